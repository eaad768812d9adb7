//! hdf5-reader, which maps the file and decodes on rayon.

use anyhow::Result;
use bench_harness::{Digest, Task, Totals, in_threads};
use hdf5_reader::{Dataset, Hdf5File, SliceInfo, SliceInfoElem};
use ndarray::ArrayD;

use crate::{feed_array, feed_arrays};

pub fn run(task: &Task) -> Result<()> {
    let data = || -> Result<Dataset> { Ok(Hdf5File::open(&task.input)?.dataset("data")?) };
    let every = |step| SliceInfoElem::Slice { start: 0, end: u64::MAX, step };
    let part = |selections| -> Result<ArrayD<f32>> { Ok(data()?.read_slice_parallel(&SliceInfo { selections })?) };
    let row = |data: &Dataset, row: usize| -> Result<ArrayD<f32>> {
        Ok(data.read_slice(&SliceInfo { selections: vec![SliceInfoElem::Index(row as u64), every(1)] })?)
    };
    let wanted = |data: &Dataset| task.rows(data.shape()[0] as usize);
    let rows = |data: Dataset| wanted(&data).into_iter().map(|at| row(&data, at)).collect::<Result<Vec<_>>>();
    let sum_rows = |data: Dataset| {
        task.sum_rows(data.shape()[0] as usize, |at, digest| row(&data, at).map(|row| feed_array(digest, &row)))
    };
    match task.operation.as_str() {
        "h5-read-f32" => task.time(|| Ok(data()?.read_array_uncached_parallel::<f32>()?), feed_array),
        "h5-read-f64" => task.time(|| Ok(data()?.read_array_uncached_parallel::<f64>()?), feed_array),
        "h5-read-i16" => task.time(|| Ok(data()?.read_array_uncached_parallel::<i16>()?), feed_array),
        "h5-read-u8" => task.time(|| Ok(data()?.read_array_uncached_parallel::<u8>()?), feed_array),
        "h5-rows" => task.time(|| sum_rows(data()?), Digest::append),
        "h5-row-list" => task.time(|| rows(data()?), feed_arrays),
        "h5-rows-threads" => {
            task.time(|| data().and_then(|data| in_threads(&wanted(&data), |at| row(&data, at))), feed_arrays)
        }
        "h5-strided" => task.time(|| part(vec![every(2), every(3), every(4)]), feed_array),
        "h5-column" => task.time(|| part(vec![every(1), SliceInfoElem::Index(100)]), feed_array),
        "h5-strings" => task.time(|| Ok(data()?.read_strings()?), |digest, strings| digest.strings(strings)),
        "h5-walk" => task.time(|| walk(task), Digest::totals),
        _ => Ok(()),
    }
}

fn walk(task: &Task) -> Result<Totals> {
    let mut totals = Totals::default();
    for group in Hdf5File::open(&task.input)?.root_group()?.groups()? {
        for data in group.datasets()? {
            let index = data.attribute("index")?.read_scalar()?;
            let scale = data.attribute("scale")?.read_scalar()?;
            totals.add(data.shape()[0], &data.attribute("units")?.read_string()?, index, scale);
        }
    }
    Ok(totals)
}
