//! Element types, fill values and filters in the terms of Zarr version 2 and numcodecs.

use anyhow::{Result, anyhow, bail, ensure};
use arrayio::h5::StoredFilter;
use arrayio::{ByteOrder, DType, DynArray, Encoding, IntType, Kind, Padding, Value};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value as Json, json};

/// The NumPy type that has the same bytes as `dtype`. An enum becomes its integer.
pub fn dtype(dtype: &DType) -> Result<Json> {
    match dtype.kind() {
        Kind::Record(_) => record(dtype),
        _ => type_string(dtype).map(Json::from).ok_or_else(|| anyhow!("Zarr has no type for {dtype}")),
    }
}

fn type_string(dtype: &DType) -> Option<String> {
    let size = dtype.size();
    let is_plain = |size, kind| DType::new(size, kind).is_ok_and(|number| number.is_plain_number());
    let order = |order| match order {
        _ if size == 1 => '|',
        ByteOrder::Big => '>',
        _ => '<',
    };
    let integer = |int: IntType| format!("{}{}{size}", order(int.order()), if int.is_signed() { 'i' } else { 'u' });
    Some(match *dtype.kind() {
        Kind::Bool => "|b1".into(),
        Kind::Int(int) | Kind::Bitfield(int) | Kind::Enum(int, _) if is_plain(size, Kind::Int(int)) => integer(int),
        Kind::Float(float) if dtype.is_plain_number() => format!("{}f{size}", order(float.order())),
        Kind::Complex(part) if size > 4 && is_plain(size / 2, Kind::Float(part)) => {
            format!("{}c{size}", order(part.order()))
        }
        Kind::DateTime(int, unit) => format!("{}M8[{unit}]", order(int.order())).replace("[generic]", ""),
        Kind::TimeDelta(int, unit) => format!("{}m8[{unit}]", order(int.order())).replace("[generic]", ""),
        _ if size == 0 => return None,
        Kind::String(text) if text.padding() != Padding::SpacePadded => match text.encoding() {
            Encoding::Utf32(units) => format!("{}U{}", order(units), size / 4),
            _ => format!("|S{size}"),
        },
        Kind::Opaque(_) => format!("|V{size}"),
        _ => return None,
    })
}

/// Zarr's records have no gaps, so those become members.
fn record(record: &DType) -> Result<Json> {
    let mut fields: Vec<_> = record.fields().iter().collect();
    ensure!(!fields.is_empty(), "Zarr has no type for a record without members");
    fields.sort_by_key(|field| field.offset());
    let gap = |start: usize, end: usize| {
        (start < end).then(|| json!([format!("_padding_{start}"), format!("|V{}", end - start)]))
    };
    let (mut members, mut end) = (Vec::new(), 0);
    for field in fields {
        ensure!(end <= field.offset(), "Zarr has no type for a record whose members overlap");
        ensure!(field.dtype().fields().is_empty(), "Zarr has no type for a record within a record");
        members.extend(gap(end, field.offset()));
        members.push(json!([field.name(), dtype(field.dtype())?]));
        end = field.offset() + field.dtype().size();
    }
    members.extend(gap(end, record.size()));
    Ok(members.into())
}

/// What is lost between `dtype`, or its members, and the type that Zarr is given.
pub fn caveats(dtype: &DType) -> impl Iterator<Item = &'static str> {
    dtype.fields().iter().map(|field| field.dtype()).chain([dtype]).filter_map(|dtype| match dtype.kind() {
        Kind::Enum(..) => Some("its enum becomes an integer, without the names"),
        Kind::String(text) if text.padding() == Padding::NullTerminated && dtype.size() > 1 => {
            Some("Zarr shows any bytes that follow the terminator of a string")
        }
        _ => None,
    })
}

/// The first of `values` as a `fill_value`; null if it cannot be one.
pub fn fill_value(values: &DynArray) -> Json {
    let float = |value: f64| match value {
        f64::INFINITY => json!("Infinity"),
        f64::NEG_INFINITY => json!("-Infinity"),
        _ if value.is_nan() => json!("NaN"),
        _ => json!(value),
    };
    let integer = |value: i128| serde_json::to_value(value).unwrap_or_default();
    match values.values().next() {
        None => Json::Null,
        Some(Value::Bool(value)) => json!(value),
        Some(Value::Int(value) | Value::Enum(value, _)) => integer(value),
        Some(Value::UInt(value)) => integer(value as i128),
        Some(Value::DateTime(ticks, _) | Value::TimeDelta(ticks, _)) => json!(ticks),
        Some(Value::Float(value)) => float(value),
        Some(Value::Complex(real, imaginary)) => json!([float(real), float(imaginary)]),
        Some(_) => json!(values.as_bytes().map(|bytes| BASE64_STANDARD.encode(&bytes[..values.dtype().size()]))),
    }
}

/// The codecs that undo `filters` on elements of `element_size` bytes, in the same order.
pub fn codecs(filters: &[StoredFilter], element_size: usize) -> Result<Vec<Json>> {
    const CHECKSUM_SIZE: usize = 4;

    // The number of bytes so far is a sum of multiples of these.
    let mut multiples = vec![element_size];
    let mut codec = |filter: &StoredFilter| {
        let first = filter.client_values().first().copied();
        let (codec, multiple) = match filter.id() {
            1 => (json!({"id": "zlib", "level": first.unwrap_or(6)}), 1),
            2 => {
                let size = first.map_or(element_size, |size| size as usize);
                let is_whole = multiples.iter().all(|multiple| multiple.checked_rem(size) == Some(0));
                ensure!(is_whole, "Zarr cannot shuffle what an earlier filter has given another length");
                (json!({"id": "shuffle", "elementsize": size}), 0)
            }
            3 => (json!({"id": "fletcher32"}), CHECKSUM_SIZE),
            307 => (json!({"id": "bz2", "level": first.unwrap_or(9)}), 1),
            32001 => (json!({"id": "blosc"}), 1),
            32015 => (json!({"id": "zstd", "level": first.unwrap_or(3) as i32}), 1),
            id => bail!("Zarr has no codec for filter {}", format!("{id} {}", filter.name()).trim_end()),
        };
        multiples.push(multiple);
        Ok(codec)
    };
    filters.iter().map(&mut codec).collect()
}
