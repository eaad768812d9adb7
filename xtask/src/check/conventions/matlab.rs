//! matio has to find in a file what we wrote into it, and what we read from it. The command is held against mat-io and mat73.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use arrayio::matlab::{File, Sparse, Struct, Value, Writer};
use arrayio::{Array, DType, DynArray, Kind, npy};
use fastrand::Rng;
use serde_json::{Map, json};

use super::Options;
use crate::{process, python, workspace};

const TYPES: [&str; 13] = ["f8", "f4", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "b1", "c8", "c16"];

type Listing = Map<String, serde_json::Value>;

pub fn run(options: &Options) -> Result<()> {
    let folder = workspace::empty_folder("target/xtask/matlab")?;
    let others = compare_with_matio(&folder, options.seeds, options.files.as_deref(), &[])?;
    python::environment_with("requirements-matlab.txt")?;
    let mut command = python::module("conventions.matlab_command")?;
    command.arg(&options.arrayio).arg(&folder).arg(options.seeds.to_string());
    process::run(command.args(&others))
}

/// Runs matio with these `variables` in its environment. Returns the MAT-files that were found below `files`.
pub fn compare_with_matio(
    folder: &Path,
    seeds: u64,
    files: Option<&Path>,
    variables: &[(&str, &Path)],
) -> Result<Vec<PathBuf>> {
    let compare = |task: &str, files: Listing| {
        fs::write(folder.join("expected.json"), serde_json::to_vec(&files)?)?;
        let mut matio = python::module("conventions.matio")?;
        process::run(matio.envs(variables.iter().copied()).arg(task).arg(folder.join("expected.json")))
    };
    let mut written = Listing::new();
    let mut others = Vec::new();
    for seed in 0..seeds {
        let path = folder.join(format!("{seed}.mat"));
        written.insert(path.display().to_string(), write_random(&path, &mut Rng::with_seed(seed))?.into());
        others.push(path.with_extension("matio"));
    }
    compare("rewrite", written)?;
    if let Some(folder) = files {
        others.extend(workspace::files_below(folder, &["mat"])?);
    }
    let read = |path: &PathBuf| {
        Ok((path.display().to_string(), read_all(path).with_context(|| path.display().to_string())?.into()))
    };
    compare("read", others.iter().map(read).collect::<Result<_>>()?)?;
    Ok(others.split_off(seeds as usize))
}

fn write_random(path: &Path, rng: &mut Rng) -> Result<Listing> {
    let mut out = Writer::create(path)?;
    let mut listing = Listing::new();
    for name in (0..8).map(|number| format!("v{number}")) {
        let value = random_value(rng, 0)?;
        match &value {
            Value::Array(array) if rng.bool() => out.copy_array(&name, array.clone(), |copy| copy.create())?,
            _ => out.write(&name, &value)?,
        }
        listing.insert(name, describe(&value)?);
    }
    out.finish()?;
    Ok(listing)
}

fn read_all(path: &Path) -> Result<Listing> {
    let file = File::open(path)?;
    let read = |name: String| {
        let value = describe(&file.variable(&name)?.read()?)?;
        Ok((name, value))
    };
    file.names()?.into_iter().map(read).collect()
}

fn random_value(rng: &mut Rng, depth: u32) -> Result<Value> {
    let shape: Vec<u64> = (0..rng.usize(..4)).map(|_| if rng.u8(..12) == 0 { 0 } else { rng.u64(1..4) }).collect();
    let count = shape.iter().product::<u64>() as usize;
    Ok(match rng.u8(..if depth < 2 { 7 } else { 5 }) {
        0..3 => {
            let name = TYPES[rng.usize(..TYPES.len())];
            Value::Array(random_numbers(rng, name, &shape)?)
        }
        3 => Value::Char(Array::from_shape_vec(&shape, (0..count).map(|_| rng.u16(32..0x3000)).collect())?),
        4 => {
            let rows = rng.u64(1..6);
            let mut column_starts = vec![0];
            let mut row_indices = Vec::new();
            for _ in 0..rng.u8(1..5) {
                row_indices.extend((0..rows).filter(|_| rng.u8(..3) == 0));
                column_starts.push(row_indices.len() as u64);
            }
            let name = ["f8", "c16", "b1"][if row_indices.is_empty() { 0 } else { rng.usize(..3) }];
            let values = random_numbers(rng, name, &[row_indices.len() as u64])?;
            Value::Sparse(Sparse { rows, column_starts, row_indices, values })
        }
        5 => {
            let cells = (0..count).map(|_| random_value(rng, depth + 1)).collect::<Result<_>>()?;
            Value::Cell(Array::from_shape_vec(&shape, cells)?)
        }
        _ => {
            let fields: Vec<_> = ["z", "alpha", "B_2"][..rng.usize(1..4)].iter().map(|&name| name.to_owned()).collect();
            let mut element = |_| fields.iter().map(|_| random_value(rng, depth + 1)).collect::<Result<Vec<_>>>();
            let elements = Array::from_shape_vec(&shape, (0..count).map(&mut element).collect::<Result<_>>()?)?;
            Value::Struct(Struct { fields, elements })
        }
    })
}

fn random_numbers(rng: &mut Rng, name: &str, shape: &[u64]) -> Result<DynArray> {
    let dtype = npy::parse_descr(&format!("<{name}"))?;
    // Bytes this small make no NaN, whose bits need not survive.
    let limit = if name == "b1" { 2 } else { 100 };
    let bytes = (0..shape.iter().product::<u64>() as usize * dtype.size()).map(|_| rng.u8(..limit)).collect();
    Ok(DynArray::from_bytes(shape, dtype, bytes)?)
}

fn describe(value: &Value) -> Result<serde_json::Value> {
    let two_axes = |shape: &[u64]| [&[1, 1][shape.len().min(2)..], shape].concat();
    let numbers = |array: &DynArray| {
        Ok::<_, anyhow::Error>(json!([npy::type_string(array.dtype()), array.clone().into_bytes()?]))
    };
    let all = |values: &[Value]| values.iter().map(describe).collect::<Result<Vec<_>>>();
    Ok(match value {
        Value::Array(array) if is_of_object(array.dtype()) => json!("object"),
        Value::Array(array) if array.shape().contains(&0) => json!({"shape": two_axes(array.shape()), "numbers": null}),
        Value::Array(array) => json!({"shape": two_axes(array.shape()), "numbers": numbers(array)?}),
        Value::Char(units) if units.shape() == [0] => json!({"shape": [0, 0], "char": []}),
        Value::Char(units) => json!({"shape": two_axes(units.shape()), "char": units[..]}),
        Value::Cell(cells) => json!({"shape": two_axes(cells.shape()), "cell": all(cells)?}),
        Value::Sparse(matrix) => {
            let values = if matrix.row_indices.is_empty() { json!(null) } else { numbers(&matrix.values)? };
            json!({"shape": matrix.shape(), "sparse": [matrix.column_starts, matrix.row_indices, values]})
        }
        Value::Struct(Struct { fields, elements }) => {
            let values = elements.iter().map(|element| all(element)).collect::<Result<Vec<_>>>()?;
            json!({"shape": two_axes(elements.shape()), "fields": fields, "struct": values})
        }
        _ => json!("object"),
    })
}

/// Whether the elements are those of a string, a time or a table, which matio does not read.
fn is_of_object(dtype: &DType) -> bool {
    match dtype.kind() {
        Kind::Record(fields) => !fields.iter().map(|field| field.name()).eq(["real", "imag"]),
        kind => matches!(kind, Kind::VarString(_) | Kind::DateTime(..) | Kind::TimeDelta(..)),
    }
}
