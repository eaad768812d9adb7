//! The benchmark's operations in other Rust crates. An operation that a crate has no API for is left out.

mod hdf5_metno;
mod hdf5_reader;
mod ndarray_npy;
mod rust_hdf5;

use anyhow::{Result, bail};
use bench_harness::{Digest, Task};
use ndarray::{Array, Array3, Dimension};

fn main() -> Result<()> {
    let task = Task::from_arguments()?;
    match task.implementation.as_str() {
        "hdf5-metno" => hdf5_metno::run(&task),
        "hdf5-reader" => hdf5_reader::run(&task),
        "ndarray-npy" => ndarray_npy::run(&task),
        "rust-hdf5" => rust_hdf5::run(&task),
        other => bail!("{other} is no peer"),
    }
}

/// The values of a write.
fn field(task: &Task) -> Result<Array3<f32>> {
    Ok(::ndarray_npy::read_npy(&task.input)?)
}

fn feed_array<T: bytemuck::Pod, D: Dimension>(digest: &mut Digest, array: &Array<T, D>) {
    digest.numbers(array.as_slice().expect("results are in C order"));
}

fn feed_arrays<D: Dimension>(digest: &mut Digest, arrays: &impl AsRef<[Array<f32, D>]>) {
    arrays.as_ref().iter().for_each(|array| feed_array(digest, array));
}
