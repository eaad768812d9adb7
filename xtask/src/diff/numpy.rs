//! npy-core and npz against NumPy. `numpy_reference/cases.py` draws the cases and says which files they have.

use std::fs;
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use npy_core::{Appender, DynArray, ReadArray, Reader, Selection, Selector, WriteOptions, Writer};
use serde_json::{Value as Json, json};

use crate::json::spelling::spell;
use crate::json::{same, selection};
use crate::{process, python, workspace};

pub fn run(seeds: Range<u64>) -> Result<()> {
    let folder = workspace::empty_folder("target/diff/numpy")?;
    let bounds = [seeds.start.to_string(), seeds.end.to_string()];
    let numpy = |task| process::run(python::module("numpy_reference")?.arg(task).arg(&folder).args(&bounds));
    numpy("write-cases")?;
    for seed in seeds.clone() {
        compare(&folder.join(seed.to_string())).with_context(|| format!("seed {seed}, in {}", folder.display()))?;
    }
    numpy("check-cases")?;
    println!("numpy: no difference in {} cases", seeds.count());
    Ok(fs::remove_dir_all(folder)?)
}

fn compare(stem: &Path) -> Result<()> {
    let path = |suffix| stem.with_extension(suffix);
    let case: Json = serde_json::from_slice(&fs::read(path("json"))?)?;
    let selection = selection::parse(&case)?;
    let bytes = fs::read(path("npy"))?;
    let part = fs::read(path("part.npy"))?;
    let file = npy_core::File::open(path("npy"))?;
    let member = npz::File::open(path("npz"))?.array("data")?;
    let is_fortran = file.header().fortran_order();

    let whole = file.read_dyn()?;
    let count = case["values"].as_array().map_or(0, Vec::len);
    let first_values = whole
        .values()
        .take(count)
        .map(|value| spell(value, whole.dtype(), &|_| bail!("there are no references")))
        .collect::<Result<Vec<_>>>()?;
    same(&json!([case["shape"], case["values"]]), &json!([whole.shape(), first_values]))?;
    for (selection, is_fortran, expected) in [(&Selection::default(), is_fortran, &bytes), (&selection, false, &part)] {
        let streamed = Reader::new(&bytes[..]).next_array()?.context("no array")?.read_slice_dyn(selection)?;
        let reads = [
            ("file", file.read_slice_dyn(selection)?),
            ("member", member.read_slice_dyn(selection)?),
            ("stream", streamed),
        ];
        for (source, array) in reads {
            ensure!(saved(&array, is_fortran)? == *expected, "{selection:?} of the {source} is saved differently");
        }
    }

    let in_c_order = saved(&whole, false)?;
    ensure!(saved_in_blocks(&member)? == in_c_order, "blocks are saved differently");
    if !whole.shape().is_empty() {
        ensure!(saved_by_appending(&whole, &path("ours.npy"))? == in_c_order, "appending gives other bytes");
    }

    let mut archive = npz::Writer::create(path("ours.npz"))?;
    archive.array("stored").fortran_order(is_fortran).write(&whole)?;
    archive.array("deflated").fortran_order(is_fortran).deflate(bytes.len() as u32 / 64 % 10).write(&whole)?;
    Ok(archive.finish()?)
}

fn saved(array: &DynArray, is_fortran: bool) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    WriteOptions::new().fortran_order(is_fortran).write(&mut bytes, array)?;
    Ok(bytes)
}

fn saved_in_blocks(array: &npz::MemberArray) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut writer = Writer::new(&mut bytes, &npy_core::dtype_for(array)?, array.shape())?;
    for block in array.blocks(array.header().data_len() / 3).in_c_order() {
        writer.write(array.read_slice_dyn(block.selection())?)?;
    }
    writer.finish()?;
    Ok(bytes)
}

fn saved_by_appending(array: &DynArray, path: &Path) -> Result<Vec<u8>> {
    let rows = |range: Selector| array.read_slice_dyn(Selection::from_iter([range]));
    npy_core::save(path, rows((..1).into())?)?;
    let mut appender = Appender::open(path)?;
    appender.append(rows((1..).into())?)?;
    appender.finish()?;
    Ok(fs::read(path)?)
}
