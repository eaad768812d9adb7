//! The operations that change an existing HDF5 file. Like the references, they do not sync.

use anyhow::{Result, bail};
use arrayio::h5::Writer;
use arrayio::sel;
use bench_harness::{Digest, Task, channel_values, replacement};

pub fn run(task: &Task) -> Result<()> {
    match task.operation.as_str() {
        "h5-edit-attribute" => time(task, set_attribute),
        "h5-edit-add-remove" => time(task, add_and_remove),
        "h5-edit-replace" => time(task, replace),
        "h5-edit-overwrite-small" => overwrite(task, 100_000_000, 1000),
        "h5-edit-overwrite-whole" => overwrite(task, 0, 1 << 28),
        other => bail!("{other} is no operation"),
    }
}

fn time(task: &Task, change: impl Fn(&Task, &mut Writer) -> Result<()>) -> Result<()> {
    let edit = || {
        let mut file = Writer::options().sync(false).edit(&task.output)?;
        change(task, &mut file)?;
        Ok(file.finish()?)
    };
    task.time(edit, Digest::nothing)
}

fn overwrite(task: &Task, start: usize, count: usize) -> Result<()> {
    let values = vec![2_f32; count];
    time(task, |_, file| Ok(file.write_slice("data", sel![start..start + count], &values)?))
}

fn set_attribute(_: &Task, file: &mut Writer) -> Result<()> {
    Ok(file.set_attr("settings", "revision", 2_i64)?)
}

fn add_and_remove(task: &Task, file: &mut Writer) -> Result<()> {
    for name in task.additions() {
        file.dataset(name).write(channel_values())?;
    }
    file.flush()?;
    Ok(task.additions().skip(1).try_for_each(|name| file.remove(name))?)
}

fn replace(task: &Task, file: &mut Writer) -> Result<()> {
    for round in task.replacements() {
        file.remove("data")?;
        file.dataset("data").write(replacement(round))?;
        file.flush()?;
    }
    Ok(())
}
