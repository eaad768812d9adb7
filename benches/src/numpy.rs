//! The operations on `.npy` and `.npz` files.

use anyhow::{Result, bail};
use arrayio::{Array, ArrayView, FileSource, ReadArray, npy, npz};
use bench_harness::{Digest, Task};

use crate::{feed_array, feed_arrays};

pub fn run(task: &Task) -> Result<()> {
    match task.operation.as_str() {
        "npy-read" => task.time(|| Ok(npy::load::<f32>(&task.input)?), feed_array),
        "npy-read-direct" => task.time(|| read_direct(task), feed_array),
        "npy-read-folder" => {
            task.time(|| Ok(task.samples().map(npy::load).collect::<Result<Vec<_>, _>>()?), feed_arrays)
        }
        "npz-read" => task.time(|| read_archive(task), feed_arrays),
        "npz-write" => {
            let field = npy::load(&task.input)?;
            task.time(|| write_archive(task, &field), Digest::nothing)
        }
        other => bail!("{other} is no operation"),
    }
}

fn read_direct(task: &Task) -> Result<Array<f32>> {
    Ok(npy::File::options().open_source(FileSource::open_direct(&task.input)?, "field")?.read()?)
}

fn read_archive(task: &Task) -> Result<Vec<Array<f32>>> {
    let archive = npz::File::open(&task.input)?;
    Ok(archive.read_arrays(archive.members().map(|member| member.name().to_owned()))?)
}

fn write_archive(task: &Task, field: &Array<f32>) -> Result<()> {
    let mut shape = field.shape().to_vec();
    shape[0] /= 8;
    let mut archive = npz::Writer::create(&task.output)?;
    for (number, part) in field.chunks(field.len() / 8).enumerate() {
        archive.array(&format!("part{number}")).deflate(6).write(ArrayView::from_shape(&shape, part)?)?;
    }
    Ok(archive.finish()?)
}
