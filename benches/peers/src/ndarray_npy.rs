//! ndarray-npy.

use std::fs::File;
use std::io::{BufReader, BufWriter};
use std::path::Path;

use anyhow::Result;
use bench_harness::{Digest, Task};
use ndarray::{Array3, ArrayD, Axis};
use ndarray_npy::{NpzReader, NpzWriter, read_npy};

use crate::{feed_array, feed_arrays, field};

pub fn run(task: &Task) -> Result<()> {
    match task.operation.as_str() {
        "npy-read" => task.time(|| read(&task.input), feed_array),
        "npy-read-folder" => {
            task.time(|| task.samples().map(|path| read(&path)).collect::<Result<Vec<_>>>(), feed_arrays)
        }
        "npz-read" => task.time(|| read_archive(&task.input), feed_arrays),
        "npz-write" => field(task).and_then(|field| task.time(|| write_archive(&task.output, &field), Digest::nothing)),
        _ => Ok(()),
    }
}

fn read(path: &Path) -> Result<ArrayD<f32>> {
    let array: ArrayD<f32> = read_npy(path)?;
    if array.is_standard_layout() {
        return Ok(array);
    }
    let mut transposed = ArrayD::zeros(array.shape());
    transposed.assign(&array);
    Ok(transposed)
}

fn read_archive(path: &Path) -> Result<Vec<Array3<f32>>> {
    let mut archive = NpzReader::new(BufReader::new(File::open(path)?))?;
    (0..archive.len()).map(|index| Ok(archive.by_index(index)?)).collect()
}

fn write_archive(path: &Path, field: &Array3<f32>) -> Result<()> {
    let mut archive = NpzWriter::new_compressed(BufWriter::new(File::create(path)?));
    for (number, part) in field.axis_chunks_iter(Axis(0), field.dim().0 / 8).enumerate() {
        archive.add_array(format!("part{number}"), &part)?;
    }
    archive.finish()?.into_inner()?;
    Ok(())
}
