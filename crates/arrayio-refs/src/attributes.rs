//! Attributes as the JSON of a `.zattrs`.

use std::collections::BTreeMap;

use array_core::internal::bail;
use array_core::{DType, DynArray, Kind, Result, Value, Values};
use serde_json::json;

/// JSON text by name. It is text because Zarr spells NaN and the infinities bare, as Python does and JSON does not.
pub type Attributes = BTreeMap<String, String>;

/// The attribute in which xarray looks for the names of an array's axes.
pub const DIMENSIONS: &str = "_ARRAY_DIMENSIONS";

pub fn to_object<'a>(members: impl IntoIterator<Item = (&'a String, &'a String)>) -> String {
    let members: Vec<_> = members.into_iter().map(|(name, value)| format!("{}:{value}", json!(name))).collect();
    format!("{{{}}}", members.join(","))
}

/// The values of an attribute as JSON. A single element loses its shape, since netCDF stores every number as a list.
pub fn to_text(attribute: &DynArray) -> Result<String> {
    let mut values = attribute.values();
    match (values.len(), attribute.dtype().kind()) {
        (0, Kind::String(_)) => Ok("\"\"".into()),
        (0, _) => Ok("[]".into()),
        (1, _) => nested(&mut values, &[]),
        _ => nested(&mut values, attribute.shape()),
    }
}

fn nested(values: &mut Values<'_>, shape: &[u64]) -> Result<String> {
    let Some((&length, rest)) = shape.split_first() else {
        let dtype = values.dtype();
        return values.next().map_or(Ok("null".into()), |value| element(value, dtype));
    };
    let items: Vec<_> = (0..length).map(|_| nested(values, rest)).collect::<Result<_>>()?;
    Ok(format!("[{}]", items.join(",")))
}

fn element(value: Value<'_>, dtype: &DType) -> Result<String> {
    Ok(match value {
        Value::Bool(value) => value.to_string(),
        Value::Int(value) | Value::Enum(value, _) => value.to_string(),
        Value::UInt(value) => value.to_string(),
        Value::Float(value) => format!("{value:?}").replace("inf", "Infinity"),
        Value::String(text) => json!(decoded(&text)).to_string(),
        Value::List(mut items) => match (dtype.kind(), items.len()) {
            (Kind::Array(_, shape), _) => nested(&mut items, shape)?,
            (_, length) => nested(&mut items, &[length as u64])?,
        },
        Value::Record(record) => {
            let members = record.iter().map(|(field, value)| Ok((field.name().into(), element(value, field.dtype())?)));
            to_object(&members.collect::<Result<Attributes>>()?)
        }
        _ => bail!(Unsupported, "JSON has no type for {dtype}"),
    })
}

/// JSON is Unicode. Text that is not UTF-8 is taken for Latin-1, which it mostly is, and which loses no byte.
pub fn decoded(text: &[u8]) -> String {
    match str::from_utf8(text) {
        Ok(text) => text.into(),
        Err(_) => text.iter().copied().map(char::from).collect(),
    }
}

/// Whether [`decoded`] has to guess at some text in `value`.
pub fn has_other_encoding(value: Value<'_>) -> bool {
    match value {
        Value::String(text) => str::from_utf8(&text).is_err(),
        Value::List(mut items) => items.any(has_other_encoding),
        Value::Record(record) => record.iter().any(|(_, member)| has_other_encoding(member)),
        _ => false,
    }
}
