//! rust-hdf5, with its parallel codecs and its memory map.

use anyhow::Result;
use bench_harness::{CHUNK, Digest, Task, Totals, channel_values, channels, in_threads, replacement};
use rust_hdf5::{H5Dataset, H5File, H5Type, VarLenUnicode};

use crate::field;

pub fn run(task: &Task) -> Result<()> {
    let row = |data: &H5Dataset, row: usize| Ok(data.read_slice::<f32>(&[row as u64, 0], &[1, 512])?);
    let feed_rows = |digest: &mut Digest, rows: &Vec<Vec<f32>>| rows.iter().for_each(|row| digest.numbers(row));
    let sum_rows = |data: &H5Dataset, shape: &[u64]| {
        task.sum_rows(shape[0] as usize, |at, digest| row(data, at).map(|row: Vec<f32>| digest.numbers(&row)))
    };
    match task.operation.as_str() {
        "h5-read-f32" => time_numbers(task, whole::<f32>),
        "h5-read-f64" => time_numbers(task, whole::<f64>),
        "h5-read-i16" => time_numbers(task, whole::<i16>),
        "h5-read-u8" => time_numbers(task, whole::<u8>),
        "h5-rows" => task.time(|| with_data(task, sum_rows), Digest::append),
        "h5-row-list" => task.time(
            || {
                with_data(task, |data, shape| {
                    task.rows(shape[0] as usize).into_iter().map(|at| row(data, at)).collect()
                })
            },
            feed_rows,
        ),
        "h5-rows-threads" => task.time(
            || with_data(task, |data, shape| in_threads(&task.rows(shape[0] as usize), |at| row(data, at))),
            feed_rows,
        ),
        "h5-strided" => time_numbers(task, |data, shape| {
            let steps = [2, 3, 4];
            let counts: Vec<u64> = shape.iter().zip(steps).map(|(extent, step)| extent.div_ceil(step)).collect();
            Ok(data.read_hyperslab::<f32>(&[0; 3], &steps, &counts, &[1; 3])?)
        }),
        "h5-column" => time_numbers(task, |data, shape| Ok(data.read_slice::<f32>(&[0, 100], &[shape[0], 1])?)),
        "h5-strings" => task.time(
            || with_data(task, |data, _| Ok(data.read_vlen_strings()?)),
            |digest, strings| digest.strings(strings),
        ),
        "h5-walk" => task.time(|| walk(task), Digest::totals),
        "h5-write-deflate" => time_write(task),
        "h5-write-tree" => task.time(|| write_tree(task), Digest::nothing),
        "h5-edit-attribute" => {
            time_edit(task, |file| Ok(file.root_group().group("settings")?.set_attr_numeric("revision", &2_i64)?))
        }
        "h5-edit-add-remove" => time_edit(task, |file| add_and_remove(task, file)),
        "h5-edit-replace" => time_edit(task, |file| replace(task, file)),
        _ => Ok(()),
    }
}

fn with_data<R>(task: &Task, read: impl Fn(&H5Dataset, &[u64]) -> Result<R>) -> Result<R> {
    let file = H5File::open(&task.input)?;
    let data = file.dataset("data")?;
    read(&data, &data.shape()?)
}

fn whole<T: H5Type>(data: &H5Dataset, _: &[u64]) -> Result<Vec<T>> {
    Ok(data.read_raw()?)
}

fn time_numbers<T: bytemuck::Pod>(task: &Task, read: impl Fn(&H5Dataset, &[u64]) -> Result<Vec<T>>) -> Result<()> {
    task.time(|| with_data(task, &read), |digest, values| digest.numbers(values))
}

fn walk(task: &Task) -> Result<Totals> {
    let file = H5File::open(&task.input)?;
    let mut totals = Totals::default();
    for name in file.dataset_names()? {
        let data = file.dataset(&name)?;
        let index = data.attr("index")?.read_numeric()?;
        let scale = data.attr("scale")?.read_numeric()?;
        totals.add(data.shape()?[0], &data.attr("units")?.read_string()?, index, scale);
    }
    Ok(totals)
}

fn time_write(task: &Task) -> Result<()> {
    let field = field(task)?;
    let shape: Vec<u64> = field.shape().iter().map(|&extent| extent as u64).collect();
    let values = field.into_raw_vec_and_offset().0;
    let write = || {
        let file = H5File::create(&task.output)?;
        let builder = file.new_dataset::<f32>().shape(&shape).chunk(&CHUNK.map(|extent| extent as u64));
        builder.shuffle_deflate(4).create("data")?.write_raw(&values)?;
        Ok(file.close_no_sync()?)
    };
    task.time(write, Digest::nothing)
}

fn write_tree(task: &Task) -> Result<()> {
    let file = H5File::create(&task.output)?;
    for name in task.groups() {
        let group = file.create_group(&name)?;
        for (index, name) in channels() {
            let data = group.new_dataset::<f32>().shape([16]).create(&name)?;
            data.write_raw(&channel_values())?;
            data.new_attr::<VarLenUnicode>().shape(()).create("units")?.write_string("kelvin")?;
            data.new_attr::<i64>().shape(()).create("index")?.write_numeric(&index)?;
            data.new_attr::<f64>().shape(()).create("scale")?.write_numeric(&0.5)?;
        }
    }
    Ok(file.close_no_sync()?)
}

fn time_edit(task: &Task, change: impl Fn(&H5File) -> Result<()>) -> Result<()> {
    let edit = || {
        let file = H5File::open_rw(&task.output)?;
        change(&file)?;
        Ok(file.close_no_sync()?)
    };
    task.time(edit, Digest::nothing)
}

fn add_and_remove(task: &Task, file: &H5File) -> Result<()> {
    for name in task.additions() {
        file.new_dataset::<f32>().shape([16]).create(&name)?.write_raw(&channel_values())?;
    }
    file.flush()?;
    Ok(task.additions().skip(1).try_for_each(|name| file.delete_dataset(&name))?)
}

fn replace(task: &Task, file: &H5File) -> Result<()> {
    for values in task.replacements().map(replacement) {
        file.delete_dataset("data")?;
        file.new_dataset::<f32>().shape([values.len() as u64]).create("data")?.write_raw(&values)?;
        file.flush()?;
    }
    Ok(())
}
