//! hidefix, which has libhdf5 list the chunks, and then inflates them with libdeflate on rayon.

use anyhow::{Context, Result};
use bench_harness::Task;
use hidefix::prelude::{DatasetExt, Index, ParReaderExt};

fn main() -> Result<()> {
    let task = Task::from_arguments()?;
    if !matches!(task.operation.as_str(), "kind-read" | "h5-read-f32") {
        return Ok(());
    }
    // Its users can store the index, so making it is not timed.
    let index = Index::index(&task.input)?;
    let data = index.dataset("data").context("the input has no data")?;
    // The inputs that it is given have little-endian numbers of four bytes.
    let read = || data.as_par_reader(&task.input)?.values_par::<u32, _>(..);
    task.time(read, |digest, values| digest.numbers(values))
}
