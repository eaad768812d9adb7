//! Element types, fill values and filters in the terms of Zarr version 2 and numcodecs.

use array_core::internal::{bail, ensure, error};
use array_core::{DType, DynArray, FloatFormat, Kind, Padding, Result, Value};
use base64::prelude::{BASE64_STANDARD, Engine};
use h5_filters::StoredFilter;
use serde_json::{Value as Json, json};

/// The NumPy type that has the same bytes as `dtype`. An enum becomes its integer.
pub fn dtype(dtype: &DType) -> Result<Json> {
    match dtype.kind() {
        Kind::Record(_) => record(dtype),
        _ => type_string(dtype).map(Json::from).ok_or_else(|| error!(Unsupported, "Zarr has no type for {dtype}")),
    }
}

/// Zarr lacks NumPy's long doubles and its types without bytes.
fn type_string(dtype: &DType) -> Option<String> {
    let is_in_zarr = match dtype.kind() {
        // As integers, PyTables' times would mean nothing.
        Kind::Time(_) => false,
        Kind::Float(float) | Kind::Complex(float) => {
            [FloatFormat::F16, FloatFormat::F32, FloatFormat::F64].contains(&float.format())
        }
        _ => dtype.size() > 0,
    };
    if is_in_zarr { npy_core::type_string(dtype) } else { None }
}

/// Zarr's records have no gaps, so those become members.
fn record(record: &DType) -> Result<Json> {
    let mut fields: Vec<_> = record.fields().iter().collect();
    ensure!(!fields.is_empty(), Unsupported, "Zarr has no type for a record without members");
    fields.sort_by_key(|field| field.offset());
    let gap = |start: usize, end: usize| {
        (start < end).then(|| json!([format!("_padding_{start}"), format!("|V{}", end - start)]))
    };
    let mut members = Vec::new();
    let mut end = 0;
    for field in fields {
        ensure!(end <= field.offset(), Unsupported, "Zarr has no type for a record whose members overlap");
        ensure!(field.dtype().fields().is_empty(), Unsupported, "Zarr has no type for a record within a record");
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
    let values = values.clone().untagged();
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

// The identifiers of filters, from the HDF Group's registry.
const DEFLATE: u16 = 1;
const SHUFFLE: u16 = 2;
const FLETCHER32: u16 = 3;
const BZIP2: u16 = 307;
const BLOSC: u16 = 32001;
const ZSTD: u16 = 32015;

/// The codecs that undo `filters` on elements of `element_size` bytes, in the same order.
pub fn codecs(filters: &[StoredFilter], element_size: usize) -> Result<Vec<Json>> {
    const CHECKSUM_SIZE: usize = 4;

    // The length of a chunk after the filters so far is a sum of multiples of these. After a compressor it is any.
    let mut units = vec![element_size];
    let mut codecs = Vec::new();
    for filter in filters {
        codecs.push(codec(filter, element_size)?);
        match filter.id() {
            SHUFFLE => {
                let size = shuffled_size(filter, element_size);
                let is_whole = units.iter().all(|unit| unit.checked_rem(size) == Some(0));
                ensure!(is_whole, Unsupported, "Zarr cannot shuffle what an earlier filter has given another length");
            }
            FLETCHER32 => units.push(CHECKSUM_SIZE),
            _ => units.push(1),
        }
    }
    Ok(codecs)
}

fn codec(filter: &StoredFilter, element_size: usize) -> Result<Json> {
    /// Which of Blosc's client values names its compressor, and the name of Snappy there.
    const BLOSC_COMPRESSOR: usize = 6;
    const SNAPPY: u32 = 3;

    let level_or = |default| filter.client_values().first().map_or(default, |level| level.cast_signed());
    Ok(match filter.id() {
        DEFLATE => json!({"id": "zlib", "level": level_or(6)}),
        SHUFFLE => json!({"id": "shuffle", "elementsize": shuffled_size(filter, element_size)}),
        FLETCHER32 => json!({"id": "fletcher32"}),
        BZIP2 => json!({"id": "bz2", "level": level_or(9)}),
        BLOSC if filter.client_values().get(BLOSC_COMPRESSOR) == Some(&SNAPPY) => {
            bail!(Unsupported, "Zarr's Blosc has no Snappy")
        }
        BLOSC => json!({"id": "blosc"}),
        ZSTD => json!({"id": "zstd", "level": level_or(3)}),
        id => bail!(Unsupported, "Zarr has no codec for filter {}", format!("{id} {}", filter.name()).trim_end()),
    })
}

fn shuffled_size(shuffle: &StoredFilter, element_size: usize) -> usize {
    shuffle.client_values().first().map_or(element_size, |&size| size as usize)
}
