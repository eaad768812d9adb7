//! Repeats the random steps that netCDF4 made in a mirror. netCDF4 takes every other turn in our file too.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use arrayio::netcdf::Writer;
use arrayio::{DType, DynArray, npy};
use serde_json::Value;

use super::Options;
use crate::{process, python, workspace};

pub fn run(options: &Options) -> Result<()> {
    let folder = workspace::empty_folder("target/xtask/netcdf-steps")?;
    let python = |task: &str| {
        process::run(python::module("conventions.netcdf_steps")?.arg(task).arg(&folder).arg(options.seeds.to_string()))
    };
    let our_turn = |round: usize| {
        (0..options.seeds).try_for_each(|seed| play(&folder, seed, round).with_context(|| format!("seed {seed}")))
    };
    python("script")?;
    our_turn(0)?;
    python("second-round")?;
    our_turn(2)?;
    python("last-round")?;
    let outputs = workspace::empty_folder("target/xtask/netcdf-outputs")?;
    process::run(python::module("conventions.netcdf_outputs")?.arg(&options.arrayio).arg(outputs))?;
    process::run(python::module("conventions.netcdf_files")?.arg(&options.arrayio).arg(&folder).args(&options.files))
}

fn play(folder: &Path, seed: u64, round: usize) -> Result<()> {
    let script: Value = serde_json::from_slice(&fs::read(folder.join(format!("{seed}.json")))?)?;
    let path = folder.join(format!("{seed}.nc"));
    let mut out = if round == 0 { Writer::create(path) } else { Writer::edit(path) }?;
    for step in script[round].as_array().context("no steps")? {
        apply(&mut out, step).with_context(|| step.to_string())?;
    }
    Ok(out.finish()?)
}

fn apply(out: &mut Writer, step: &Value) -> Result<()> {
    let text = |key: &str| step[key].as_str().unwrap_or_default();
    let path = text("path");
    match text("action") {
        "group" => drop(out.group(path).create()?),
        "dimension" => out.add_dimension(path, step["length"].as_u64())?,
        "attribute" => out.set_attr(path, text("name"), array(&step["values"])?)?,
        "write" => {
            out.write(path, serde_json::from_value::<Vec<u64>>(step["origin"].clone())?, array(&step["values"])?)?
        }
        _ => {
            let dimensions: Vec<String> = serde_json::from_value(step["dimensions"].clone())?;
            let mut variable = out.variable(path, &Vec::from_iter(dimensions.iter().map(String::as_str)));
            if !step["fill"].is_null() {
                variable = variable.fill_value(array(&step["fill"])?);
            }
            if let Some(level) = step["deflate"].as_u64() {
                variable = variable.shuffle().deflate(level.try_into()?);
            }
            variable.create(dtype(text("type"))?)?;
        }
    }
    Ok(())
}

fn dtype(name: &str) -> Result<DType> {
    Ok(if name == "str" { DType::of::<String>() } else { npy::parse_descr(name)? })
}

fn array(values: &Value) -> Result<DynArray> {
    let shape: Vec<u64> = serde_json::from_value(values["shape"].clone())?;
    Ok(match values["type"].as_str().context("no type")? {
        "str" => DynArray::new(serde_json::from_value::<Vec<String>>(values["items"].clone())?)?.reshape(shape)?,
        name => DynArray::from_bytes(shape, dtype(name)?, serde_json::from_value(values["items"].clone())?)?,
    })
}
