//! Archives that need zip64, both ways with NumPy. `numpy_reference/large.py` says what they hold.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};
use npz::{DType, ReadArray};

use crate::{process, python, workspace};

const SHAPE: [u64; 2] = [4100, 1 << 17];
const MEMBERS: u64 = 70_000;

pub fn run() -> Result<()> {
    let folder = workspace::empty_folder("target/large-npz")?;
    let theirs = folder.join("numpy.npz");
    let ours = folder.join("ours.npz");
    for kind in ["many", "deflated", "stored"] {
        let numpy = |task| process::run(python::module("numpy_reference")?.arg(task).arg(&folder).arg(kind));
        numpy("write-large")?;
        if kind == "many" { read_many(&theirs) } else { read_big(&theirs) }?;
        let their_size = remove(&theirs)?;
        if kind == "many" { write_many(&ours) } else { write_big(&ours, kind == "deflated") }?;
        numpy("check-large")?;
        println!("{kind}: read NumPy's {their_size} bytes, and NumPy read our {}", remove(&ours)?);
    }
    Ok(())
}

fn remove(path: &Path) -> Result<u64> {
    let size = path.metadata()?.len();
    fs::remove_file(path)?;
    Ok(size)
}

fn read_many(path: &Path) -> Result<()> {
    let archive = npz::File::open(path)?;
    ensure!(archive.members().len() as u64 == MEMBERS, "there are {} members", archive.members().len());
    for index in 0..MEMBERS {
        ensure!(archive.array(&format!("n{index}"))?.read_scalar::<u64>()? == index, "n{index} differs");
    }
    Ok(())
}

fn write_many(path: &Path) -> Result<()> {
    let mut archive = npz::Writer::create(path)?;
    (0..MEMBERS).try_for_each(|index| archive.array(&format!("n{index}")).write(index))?;
    Ok(archive.finish()?)
}

/// Doubles what it has, which is quick in a debug build too.
fn row(number: u64) -> Vec<u64> {
    [number].repeat(SHAPE[1] as usize)
}

fn read_big(path: &Path) -> Result<()> {
    let archive = npz::File::open(path)?;
    let big = archive.array("big")?;
    ensure!(big.shape() == SHAPE, "the shape is {:?}", big.shape());
    for number in 0..SHAPE[0] {
        ensure!(big.read_slice::<u64>(npz::sel![number])?[..] == row(number), "row {number} differs");
    }
    ensure!(archive.array("last")?.read_scalar::<u64>()? == 7, "the last member differs");
    Ok(())
}

fn write_big(path: &Path, is_deflated: bool) -> Result<()> {
    let mut archive = npz::Writer::create(path)?;
    let big = archive.array("big");
    let mut big = if is_deflated { big.deflate(6) } else { big }.stream(&DType::of::<u64>(), SHAPE)?;
    (0..SHAPE[0]).try_for_each(|number| big.write(row(number)))?;
    big.finish()?;
    archive.array("last").write(7u64)?;
    Ok(archive.finish()?)
}
