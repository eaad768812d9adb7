//! The operations on data of any type, in any layout.

use anyhow::{Context, Result, bail};
use arrayio::h5::{self, Codec, Dataset, DatasetBuilder};
use arrayio::{DynArray, ReadArray, sel};
use bench_harness::{Digest, Task};

pub fn run(task: &Task) -> Result<()> {
    let data = || -> Result<Dataset> { Ok(h5::File::open(&task.input)?.dataset("data")?) };
    match task.operation.as_str() {
        "kind-read" => task.time(|| Ok(data()?.read_dyn()?), |digest, values| digest.numbers(bytes(values))),
        "kind-rows" => task.time(|| first_bytes_of_rows(task, &data()?), |digest, kept| digest.numbers(kept)),
        "kind-write" => time_write(task, &data()?),
        other => bail!("{other} is no operation"),
    }
}

fn bytes(values: &DynArray) -> &[u8] {
    values.as_bytes().expect("the elements have a fixed size")
}

fn first_bytes_of_rows(task: &Task, data: &Dataset) -> Result<Vec<u8>> {
    let mut kept = Vec::new();
    for row in task.rows(data.shape()[0] as usize) {
        kept.extend_from_slice(&bytes(&data.read_slice_dyn(sel![row])?)[..64]);
    }
    Ok(kept)
}

/// Writes the values of `source` with its chunks and filters.
fn time_write(task: &Task, source: &Dataset) -> Result<()> {
    let values = source.read_dyn()?;
    let filters = source.filters()?;
    let chunk = source.chunk_shape().context("the input has no chunks")?;
    let write = || {
        let mut file = h5::Writer::create(&task.output)?;
        let plain = file.dataset("data").chunks(chunk);
        filters.iter().map(Codec::from).fold(plain, DatasetBuilder::filter).write(&values)?;
        Ok(file.finish()?)
    };
    task.time(write, Digest::nothing)
}
