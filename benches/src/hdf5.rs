//! The operations on HDF5 files.

use anyhow::{Result, bail};
use arrayio::h5::{self, Codec, Dataset, Object, Zfp};
use arrayio::{Array, Mapping, MemorySource, ReadArray, Selection, npy, sel};
use bench_harness::{CHUNK, Digest, Task, Totals, channel_values, channels, in_threads};

use crate::{feed_array, feed_arrays};

pub fn run(task: &Task) -> Result<()> {
    let data = || -> Result<Dataset> { Ok(h5::File::open(&task.input)?.dataset("data")?) };
    let part = |data: &Dataset, selection: Selection| -> Result<Array<f32>> { Ok(data.read_slice(selection)?) };
    let wanted = |data: &Dataset| task.rows(data.shape()[0] as usize);
    let rows = |data: Dataset| {
        task.sum_rows(data.shape()[0] as usize, |at, digest| part(&data, sel![at]).map(|row| feed_array(digest, &row)))
    };
    let rows_in_threads = |data: Dataset| in_threads(&wanted(&data), |row| part(&data, sel![row]));
    match task.operation.as_str() {
        "h5-read-f32" => task.time(|| Ok(data()?.read::<f32>()?), feed_array),
        "h5-read-f64" => task.time(|| Ok(data()?.read::<f64>()?), feed_array),
        "h5-read-i16" => task.time(|| Ok(data()?.read::<i16>()?), feed_array),
        "h5-read-u8" => task.time(|| Ok(data()?.read::<u8>()?), feed_array),
        "h5-rows" => task.time(|| rows(data()?), Digest::append),
        "h5-rows-threads" => task.time(|| rows_in_threads(data()?), feed_arrays),
        "h5-row-list" => task.time(|| data().and_then(|data| part(&data, sel![wanted(&data)])), feed_array),
        "h5-strided" => task.time(|| part(&data()?, sel![..;2, ..;3, ..;4]), feed_array),
        "h5-column" => task.time(|| part(&data()?, sel![.., 100]), feed_array),
        "h5-column-mapped" => task.time(|| part(&mapped(task)?, sel![.., 100]), feed_array),
        "h5-field" => task.time(|| Ok(data()?.field("value")?.read::<f32>()?), feed_array),
        "h5-strings" => task.time(|| Ok(data()?.read::<String>()?), |digest, strings| digest.strings(strings)),
        "h5-walk" => task.time(|| walk(task), Digest::totals),
        "h5-write-deflate" => time_write(task, &[Codec::shuffle(), Codec::deflate(4)]),
        "h5-write-zfp" => time_write(task, &[Codec::zfp(Zfp::Accuracy(0.01))]),
        "h5-write-tree" => task.time(|| write_tree(task), Digest::nothing),
        other => bail!("{other} is no operation"),
    }
}

#[allow(unsafe_code)]
fn mapped(task: &Task) -> Result<Dataset> {
    // SAFETY: nothing changes the inputs while the benchmark runs.
    let mapping = unsafe { Mapping::open(&task.input) }?;
    Ok(h5::File::options().open_source(MemorySource::new(mapping), "input")?.dataset("data")?)
}

fn walk(task: &Task) -> Result<Totals> {
    let mut totals = Totals::default();
    for entry in h5::File::open(&task.input)?.walk() {
        if let Object::Dataset(data) = entry?.open()? {
            let units: String = data.attr("units")?.read_scalar()?;
            totals.add(data.shape()[0], &units, data.attr("index")?.read_scalar()?, data.attr("scale")?.read_scalar()?);
        }
    }
    Ok(totals)
}

fn time_write(task: &Task, codecs: &[Codec]) -> Result<()> {
    let field: Array<f32> = npy::load(&task.input)?;
    let write = || {
        let mut file = h5::Writer::create(&task.output)?;
        codecs.iter().cloned().fold(file.dataset("data").chunks(CHUNK), h5::DatasetBuilder::filter).write(&field)?;
        Ok(file.finish()?)
    };
    task.time(write, Digest::nothing)
}

fn write_tree(task: &Task) -> Result<()> {
    let mut file = h5::Writer::create(&task.output)?;
    for group in task.groups() {
        for (index, name) in channels() {
            let data = file.dataset(format!("{group}/{name}")).write(channel_values())?;
            file.set_attr(&data, "units", "kelvin")?;
            file.set_attr(&data, "index", index)?;
            file.set_attr(&data, "scale", 0.5)?;
        }
    }
    Ok(file.finish()?)
}
