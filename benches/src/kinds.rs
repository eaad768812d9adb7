//! The operations on data of any type, in any layout.

use anyhow::{Context, Result, bail};
use arrayio::h5::{self, Codec, Dataset, DatasetBuilder};
use arrayio::{Array, DynArray, ReadArray, sel};
use bench_harness::{Digest, Task};

use crate::{feed_array, feed_arrays};

pub fn run(task: &Task) -> Result<()> {
    let data = || -> Result<Dataset> { Ok(h5::File::open(&task.input)?.dataset("data")?) };
    match task.operation.as_str() {
        "kind-read" => task.time(|| Ok(data()?.read_dyn()?), |digest, values| digest.numbers(bytes(values))),
        "kind-rows" => task.time(|| first_bytes_of_rows(task, &data()?), |digest, kept| digest.numbers(kept)),
        "kind-row" => task.time(|| Ok(data()?.read_slice::<f32>(sel![3, 7])?), feed_array),
        "kind-lines" => task.time(|| take_lines(task, &data()?), feed_arrays),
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

/// Scattered rows of the planes of a volume.
fn take_lines(task: &Task, data: &Dataset) -> Result<Vec<Array<f32>>> {
    let rows = data.shape()[1] as usize;
    let lines = task.rows(data.shape()[0] as usize * rows);
    lines.into_iter().map(|line| Ok(data.read_slice(sel![line / rows, line % rows])?)).collect()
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
