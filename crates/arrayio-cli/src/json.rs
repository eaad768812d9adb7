//! Values as JSON, written as they are read.

use std::io::{self, Write};

use anyhow::Result;
use arrayio::{DType, Kind, Value, Values};

use crate::escape::hex;
use crate::references::{Target, Targets};

/// Bytes that are not UTF-8 become U+FFFD.
pub fn write_string(out: &mut impl Write, bytes: impl AsRef<[u8]>) -> io::Result<()> {
    let text = String::from_utf8_lossy(bytes.as_ref());
    if !text.contains(char::is_control) {
        return Ok(serde_json::to_writer(out, &text)?);
    }
    let json = serde_json::to_string(&text)?;
    // JSON allows DEL and the C1 controls as they are, but a terminal obeys them.
    for piece in json.split_inclusive(char::is_control) {
        match piece.char_indices().next_back() {
            Some((at, last)) if last.is_control() => write!(out, "{}\\u{:04x}", &piece[..at], u32::from(last))?,
            _ => out.write_all(piece.as_bytes())?,
        }
    }
    Ok(())
}

pub fn write_value(out: &mut impl Write, value: Value<'_>, dtype: &DType, targets: &Targets) -> Result<()> {
    match value {
        Value::Bool(value) => write!(out, "{value}")?,
        Value::Int(value) | Value::Enum(value, _) => serde_json::to_writer(out, &value)?,
        Value::UInt(value) => serde_json::to_writer(out, &value)?,
        Value::DateTime(ticks, _) | Value::TimeDelta(ticks, _) => serde_json::to_writer(out, &ticks)?,
        Value::Float(value) => write_float(out, value)?,
        Value::Complex(real, imaginary) => {
            write_all(out, *b"[]", [real, imaginary], |out, part| Ok(write_float(out, part)?))?
        }
        Value::String(text) => write_string(out, text)?,
        Value::Opaque(bytes) => write!(out, "\"{}\"", hex(bytes))?,
        Value::List(items) => {
            let (items, dtype) = flattened(items, dtype);
            write_all(out, *b"[]", items, |out, item| write_value(out, item, dtype, targets))?;
        }
        Value::Record(record) => write_all(out, *b"{}", record.iter(), |out, (field, value)| {
            write_key(out, field.name())?;
            write_value(out, value, field.dtype(), targets)
        })?,
        Value::Reference(reference) => match targets.follow(&reference)? {
            Some(Target { path, count: Some(count), .. }) => {
                out.write_all(b"{\"target\":")?;
                write_path(out, path)?;
                write!(out, ",\"count\":{count}}}")?;
            }
            target => write_path(out, target.and_then(|target| target.path))?,
        },
        other => write_string(out, format!("{other:?}"))?,
    }
    Ok(())
}

/// The items of a `list` with their type. An array of arrays is one flat list, as in NumPy.
fn flattened<'a>(items: Values<'a>, list: &DType) -> (Box<dyn Iterator<Item = Value<'a>> + 'a>, &'a DType) {
    let mut dtype = items.dtype();
    let mut items: Box<dyn Iterator<Item = Value<'a>>> = Box::new(items);
    while let (Kind::Array(..), Kind::Array(base, _)) = (list.kind(), dtype.kind()) {
        items =
            Box::new(items.filter_map(|item| if let Value::List(inner) = item { Some(inner) } else { None }).flatten());
        dtype = base;
    }
    (items, dtype)
}

pub fn write_key(out: &mut impl Write, key: impl AsRef<[u8]>) -> io::Result<()> {
    write_string(out, key)?;
    out.write_all(b":")
}

/// Writes `items` between two brackets, with commas.
pub fn write_all<W: Write, T>(
    out: &mut W,
    [open, close]: [u8; 2],
    items: impl IntoIterator<Item = T>,
    mut write: impl FnMut(&mut W, T) -> Result<()>,
) -> Result<()> {
    out.write_all(&[open])?;
    for (index, item) in items.into_iter().enumerate() {
        out.write_all(if index == 0 { b"" } else { b"," })?;
        write(out, item)?;
    }
    Ok(out.write_all(&[close])?)
}

fn write_path(out: &mut impl Write, path: Option<Vec<u8>>) -> io::Result<()> {
    match path {
        Some(path) => write_string(out, path),
        None => out.write_all(b"null"),
    }
}

/// Narrower floats are given exactly too, since JSON's readers compute with doubles.
fn write_float(out: &mut impl Write, value: f64) -> io::Result<()> {
    match value {
        f64::INFINITY => out.write_all(b"\"Infinity\""),
        f64::NEG_INFINITY => out.write_all(b"\"-Infinity\""),
        _ if value.is_nan() => out.write_all(b"\"NaN\""),
        _ => Ok(serde_json::to_writer(out, &value)?),
    }
}
