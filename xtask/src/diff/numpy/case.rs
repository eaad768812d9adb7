//! What NumPy says about one case: the shape, the first values, and the selection that it made.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use npy_core::{DynArray, Selection, Selector, Value, Values};
use serde_json::{Value as Json, from_value, json};

pub struct Case {
    pub selection: Selection,
    shape: Vec<u64>,
    values: Vec<Json>,
}

impl Case {
    pub fn load(path: &Path) -> Result<Self> {
        let mut case: Json = serde_json::from_slice(&fs::read(path)?)?;
        let selection = match case["axes"].take() {
            Json::Array(axes) => axes.into_iter().map(selector).collect::<Result<_>>()?,
            _ => Selection::points(from_value::<Vec<Vec<u64>>>(case["points"].take())?),
        };
        Ok(Self { selection, shape: from_value(case["shape"].take())?, values: from_value(case["values"].take())? })
    }

    pub fn check_values(&self, array: &DynArray) -> Result<()> {
        ensure!(array.shape() == self.shape, "the shape is {:?}, not {:?}", array.shape(), self.shape);
        for (index, (found, expected)) in array.values().map(spell).zip(&self.values).enumerate() {
            ensure!(found == *expected, "element {index} is {found}, not {expected}");
        }
        Ok(())
    }
}

fn selector(item: Json) -> Result<Selector> {
    let part = |name| item[name].as_i64().context("no range");
    Ok(match item {
        Json::Object(_) => Selector::from(part("start")?..part("stop")?).step_by(part("step")?),
        Json::Array(_) => from_value::<Vec<i64>>(item)?.into(),
        _ => from_value::<i64>(item)?.into(),
    })
}

/// As `listing/numpy_file.py` does.
fn spell(value: Value<'_>) -> Json {
    let real = |number: f64| match number {
        f64::INFINITY => json!("Infinity"),
        f64::NEG_INFINITY => json!("-Infinity"),
        _ if number.is_nan() => json!("NaN"),
        _ => json!(number),
    };
    match value {
        Value::Bool(truth) => json!(truth),
        Value::Int(number) => json!(number),
        Value::UInt(number) => json!(number),
        Value::DateTime(ticks, _) | Value::TimeDelta(ticks, _) => json!(ticks),
        Value::Float(number) => real(number),
        Value::Complex(re, im) => json!([real(re), real(im)]),
        Value::String(bytes) => json!(String::from_utf8_lossy(&bytes)),
        Value::Opaque(bytes) => json!(bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>()),
        Value::Record(record) => record.iter().map(|(field, member)| (field.name(), spell(member))).collect(),
        Value::List(items) => flat(items).into(),
        other => json!(format!("{other:?}")),
    }
}

/// A subarray of subarrays is one list.
fn flat(items: Values<'_>) -> Vec<Json> {
    items.flat_map(|item| if let Value::List(inner) = item { flat(inner) } else { vec![spell(item)] }).collect()
}
