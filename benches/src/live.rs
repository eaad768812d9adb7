//! The operations on an HDF5 file that readers follow while it grows.

use anyhow::{Result, bail};
use arrayio::ReadArray;
use arrayio::h5::{File, Format, Writer};
use bench_harness::{Digest, Task, channel_values};

pub fn run(task: &Task) -> Result<()> {
    match task.operation.as_str() {
        "h5-swmr-append" => task.time(|| append(task), Digest::nothing),
        "h5-swmr-refresh" => task.time(|| refresh(task), |digest, length| digest.strings([length.to_string()])),
        other => bail!("{other} is no operation"),
    }
}

fn append(task: &Task) -> Result<()> {
    let mut file = Writer::options().format(Format::V1_10).sync(false).create(&task.output)?;
    let data = file.dataset("data").shape([0]).unlimited(0).chunks([1024]).create::<f32>()?;
    file.start_swmr()?;
    for _ in task.live_steps() {
        file.append(&data, channel_values())?;
        file.flush()?;
    }
    Ok(file.finish()?)
}

fn refresh(task: &Task) -> Result<u64> {
    let data = File::options().swmr(true).open(&task.input)?.dataset("data")?;
    Ok(task.live_steps().try_fold(data, |data, _| data.refresh())?.shape()[0])
}
