//! hdf5-metno, on the system's libhdf5.

use anyhow::Result;
use bench_harness::{CHUNK, Digest, Task, Totals, channel_values, channels, in_threads};
use hdf5_metno::filters::{Filter, ZfpMode};
use hdf5_metno::types::VarLenUnicode;
use hdf5_metno::{Dataset, File, H5Type};
use ndarray::{Array1, Array3, s};

use crate::{feed_array, feed_arrays, field};

#[derive(H5Type, Clone, Copy)]
#[repr(C)]
struct Value {
    value: f32,
}

pub fn run(task: &Task) -> Result<()> {
    let data = || -> Result<Dataset> { Ok(File::open(&task.input)?.dataset("data")?) };
    let row = |data: &Dataset, row: usize| -> Result<Array1<f32>> { Ok(data.read_slice_1d(s![row, ..])?) };
    let rows =
        |data: Dataset| task.rows(data.shape()[0]).into_iter().map(|at| row(&data, at)).collect::<Result<Vec<_>>>();
    let sum_rows =
        |data: Dataset| task.sum_rows(data.shape()[0], |at, digest| row(&data, at).map(|row| feed_array(digest, &row)));
    match task.operation.as_str() {
        "h5-read-f32" => task.time(|| Ok(data()?.read_dyn::<f32>()?), feed_array),
        "h5-read-f64" => task.time(|| Ok(data()?.read_dyn::<f64>()?), feed_array),
        "h5-read-i16" => task.time(|| Ok(data()?.read_dyn::<i16>()?), feed_array),
        "h5-read-u8" => task.time(|| Ok(data()?.read_dyn::<u8>()?), feed_array),
        "h5-rows" => task.time(|| sum_rows(data()?), Digest::append),
        "h5-row-list" => task.time(|| rows(data()?), feed_arrays),
        "h5-rows-threads" => task
            .time(|| data().and_then(|data| in_threads(&task.rows(data.shape()[0]), |at| row(&data, at))), feed_arrays),
        "h5-strided" => {
            task.time(|| -> Result<Array3<f32>> { Ok(data()?.read_slice(s![..;2, ..;3, ..;4])?) }, feed_array)
        }
        "h5-column" => task.time(|| Ok(data()?.read_slice_1d::<f32, _>(s![.., 100])?), feed_array),
        "h5-field" => task.time(
            || Ok(data()?.read_raw::<Value>()?),
            |digest, values| values.iter().for_each(|row| digest.numbers(&[row.value])),
        ),
        "h5-strings" => {
            task.time(|| Ok(data()?.read_raw::<VarLenUnicode>()?), |digest, strings| digest.strings(strings))
        }
        "h5-walk" => task.time(|| walk(task), Digest::totals),
        "h5-write-deflate" => time_write(task, &[Filter::Shuffle, Filter::Deflate(4)]),
        "h5-write-zfp" => time_write(task, &[Filter::Zfp(ZfpMode::FixedAccuracy(0.01), CHUNK.to_vec(), 4)]),
        "h5-write-tree" => task.time(|| write_tree(task), Digest::nothing),
        _ => Ok(()),
    }
}

fn walk(task: &Task) -> Result<Totals> {
    let mut totals = Totals::default();
    for group in File::open(&task.input)?.groups()? {
        for data in group.datasets()? {
            let units: VarLenUnicode = data.attr("units")?.read_scalar()?;
            totals.add(
                data.shape()[0] as u64,
                &units,
                data.attr("index")?.read_scalar()?,
                data.attr("scale")?.read_scalar()?,
            );
        }
    }
    Ok(totals)
}

fn time_write(task: &Task, filters: &[Filter]) -> Result<()> {
    let field = field(task)?;
    let write = || {
        let file = File::create(&task.output)?;
        file.new_dataset_builder().with_data(&field).chunk(CHUNK).set_filters(filters).create("data")?;
        Ok(file.close()?)
    };
    task.time(write, Digest::nothing)
}

fn write_tree(task: &Task) -> Result<()> {
    let file = File::create(&task.output)?;
    let units = "kelvin".parse::<VarLenUnicode>()?;
    for name in task.groups() {
        let group = file.create_group(&name)?;
        for (index, name) in channels() {
            let data = group.new_dataset_builder().with_data(&channel_values()).create(name.as_str())?;
            data.new_attr::<VarLenUnicode>().create("units")?.write_scalar(&units)?;
            data.new_attr::<i64>().create("index")?.write_scalar(&index)?;
            data.new_attr::<f64>().create("scale")?.write_scalar(&0.5)?;
        }
    }
    Ok(file.close()?)
}
