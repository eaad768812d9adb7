//! Elements in JSON, as the reference libraries spell them. As in HDF5, a bool is 0 or 1, a complex number a compound.

use anyhow::{Result, bail};
use h5_read::{DType, Kind, Reference, Value, Values};
use serde_json::{Value as Json, json};

/// Spells a reference that is not null.
pub type Follow<'a> = &'a dyn Fn(&Reference) -> Result<Json>;

pub fn spell_all(values: Values<'_>, follow: Follow) -> Result<Vec<Json>> {
    let dtype = values.dtype();
    values.map(|value| spell(value, dtype, follow)).collect()
}

pub fn spell(value: Value<'_>, dtype: &DType, follow: Follow) -> Result<Json> {
    Ok(match value {
        Value::Bool(value) => u8::from(value).into(),
        Value::Int(value) | Value::Enum(value, _) => serde_json::to_value(value)?,
        Value::UInt(value) => serde_json::to_value(value)?,
        Value::DateTime(ticks, _) | Value::TimeDelta(ticks, _) => ticks.into(),
        Value::Float(value) => real(value),
        Value::Complex(re, im) => json!({ "r": real(re), "i": real(im) }),
        Value::String(bytes) => String::from_utf8_lossy(&bytes).into(),
        Value::Opaque(bytes) => bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>().into(),
        Value::Record(record) => record
            .iter()
            .map(|(field, value)| Ok((field.name(), spell(value, field.dtype(), follow)?)))
            .collect::<Result<_>>()?,
        // An array of arrays is one flat list.
        Value::List(rows) if matches!((dtype.kind(), rows.dtype().kind()), (Kind::Array(..), Kind::Array(..))) => {
            spell_all(rows, follow)?.iter().flat_map(|row| row.as_array().into_iter().flatten().cloned()).collect()
        }
        Value::List(values) => spell_all(values, follow)?.into(),
        Value::Reference(reference) if reference.is_null() => Json::Null,
        Value::Reference(reference) => follow(&reference)?,
        other => bail!("the references have no {other:?}"),
    })
}

fn real(value: f64) -> Json {
    serde_json::Number::from_f64(value).map_or_else(|| value.to_string().replace("inf", "Infinity").into(), Json::from)
}
