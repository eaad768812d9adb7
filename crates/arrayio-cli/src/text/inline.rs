//! One value, or the start of an array, on one line.

use std::io::Write;

use anyhow::Result;
use arrayio::{DType, Kind, NOT_A_TIME, Value};

use super::float::{Precision, number_of, write_number};
use crate::escape::{escaped, hex, quoted, tuple};
use crate::part::View;
use crate::references::Targets;

/// NumPy's `threshold`: the most values that are printed in full by default.
pub const THRESHOLD: u64 = 1000;
const GLIMPSED_VALUES: u64 = 8;

pub fn inline(value: &Value<'_>, dtype: &DType, targets: &Targets) -> Result<String> {
    let mut text = String::new();
    write_inline(&mut text, value, dtype, targets)?;
    Ok(text)
}

/// Appends what [`inline`] gives. Numbers, of which there can be billions, need no memory of their own.
pub fn write_inline(out: &mut String, value: &Value<'_>, dtype: &DType, targets: &Targets) -> Result<()> {
    match *value {
        Value::Bool(value) => out.push_str(if value { "True" } else { "False" }),
        Value::Int(value) | Value::Enum(value, None) => out.push_str(itoa::Buffer::new().format(value)),
        Value::UInt(value) => out.push_str(itoa::Buffer::new().format(value)),
        Value::Float(value) => write_number(out, value, Precision::of(dtype)),
        _ => out.push_str(&other_than_number(value, dtype, targets)?),
    }
    Ok(())
}

fn other_than_number(value: &Value<'_>, dtype: &DType, targets: &Targets) -> Result<String> {
    Ok(match value {
        Value::Complex(real, imaginary) => {
            let [real, imaginary] = [real, imaginary].map(|part| number_of(*part, dtype));
            let plus = if imaginary.starts_with('-') { "" } else { "+" };
            format!("({}{plus}{}j)", real.trim_end_matches(".0"), imaginary.trim_end_matches(".0"))
        }
        Value::String(text) => quoted(text),
        Value::Opaque(bytes) => format!("0x{}", hex(bytes)),
        Value::Enum(_, Some(name)) => escaped(name),
        Value::DateTime(NOT_A_TIME, _) | Value::TimeDelta(NOT_A_TIME, _) => "'NaT'".into(),
        Value::DateTime(..) => format!("'{value}'"),
        Value::TimeDelta(ticks, _) => ticks.to_string(),
        Value::Record(record) => tuple(
            record.iter().map(|(field, value)| inline(&value, field.dtype(), targets)).collect::<Result<Vec<_>>>()?,
        ),
        Value::List(items) => {
            // Items of no size cost a file nothing, so there can be any number of them.
            let shown = if items.dtype().size() == 0 { THRESHOLD as usize } else { usize::MAX };
            let words = items.clone().take(shown).map(|item| inline(&item, items.dtype(), targets));
            let shape = if let Kind::Array(_, shape) = dtype.kind() { &shape[..] } else { &[] };
            list(words.collect::<Result<_>>()?, shape, items.len() > shown)
        }
        Value::Reference(reference) => {
            targets.follow(reference)?.map_or("<null>".into(), |target| format!("<{target}>"))
        }
        other => escaped(format!("{other:?}")),
    })
}

/// The first few values of an array.
pub fn glimpse(view: &View) -> Result<String> {
    let mut words = Vec::new();
    for block in view.blocks().up_to(GLIMPSED_VALUES) {
        for value in view.read(&block)?.values() {
            words.push(inline(&value, view.dtype(), view.targets())?);
        }
    }
    Ok(match view.shape() {
        _ if view.is_null() => "null".into(),
        [] => words.concat(),
        shape => list(words, shape, view.count() > GLIMPSED_VALUES),
    })
}

/// Prints a line for each position on the first axis.
pub fn print_rows(out: &mut dyn Write, view: &View) -> Result<()> {
    let row_shape = view.shape().get(1..).unwrap_or_default();
    let row_length = row_shape.iter().product::<u64>();
    let mut words = Vec::new();
    view.for_each_value(|value| {
        words.push(inline(&value, view.dtype(), view.targets())?);
        if words.len() as u64 == row_length {
            let words = std::mem::take(&mut words);
            writeln!(out, "{}", if row_shape.is_empty() { words.concat() } else { list(words, row_shape, false) })?;
        }
        Ok(())
    })
}

/// Nests `words` as `shape` says, unless they are only the start of it.
fn list(mut words: Vec<String>, shape: &[u64], is_cut: bool) -> String {
    if is_cut {
        words.push("...".into());
    } else if !words.is_empty() {
        for &extent in shape.iter().skip(1).rev() {
            words = words.chunks(extent as usize).map(|row| format!("[{}]", row.join(", "))).collect();
        }
    }
    format!("[{}]", words.join(", "))
}
