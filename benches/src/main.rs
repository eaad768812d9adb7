//! The benchmark's operations in arrayio, through its public API with default features, and bare loops to compare with.

mod bare;
mod checkpoint;
mod editing;
mod hdf5;
mod kinds;
mod live;
mod loops;
mod numpy;

use anyhow::Result;
use arrayio::Array;
use bench_harness::{Digest, Task};

fn main() -> Result<()> {
    let task = Task::from_arguments()?;
    match task.operation.as_str() {
        _ if task.implementation == "bare" => bare::run(&task),
        operation if operation.starts_with("kind-") => kinds::run(&task),
        _ if task.is_edit() => editing::run(&task),
        operation if operation.starts_with("h5-checkpoint-") => checkpoint::run(&task),
        operation if operation.starts_with("h5-loop-") => loops::run(&task),
        operation if operation.starts_with("h5-swmr-") => live::run(&task),
        operation if operation.starts_with("h5-") => hdf5::run(&task),
        _ => numpy::run(&task),
    }
}

fn feed_array<T: bytemuck::Pod>(digest: &mut Digest, array: &Array<T>) {
    digest.numbers(array);
}

fn feed_arrays(digest: &mut Digest, arrays: &impl AsRef<[Array<f32>]>) {
    arrays.as_ref().iter().for_each(|array| digest.numbers(array));
}
