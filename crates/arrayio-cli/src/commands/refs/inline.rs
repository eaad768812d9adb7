//! Values that are copied into the reference set, because no range of bytes holds them as Zarr needs them.

use std::ops::Range;

use anyhow::{Context, Result};
use arrayio::{DynArray, Kind, ReadArray, Value};
use serde_json::json;

use super::array::Encoding;
use super::types;

const MAX_BYTES: u64 = 1 << 20;

/// When files are joined, every array up to this size is read, as is every axis that can be inlined.
const MAX_SAMPLE_BYTES: u64 = 64 << 10;

/// The elements of an array in C order.
#[derive(Clone, PartialEq)]
pub struct Inline {
    pub encoding: Encoding,
    bytes: Vec<u8>,
    /// Where each string starts, and the last one ends. Empty if the elements have one size.
    bounds: Vec<usize>,
    count: usize,
}

fn size_of(array: &impl ReadArray) -> u64 {
    array.shape().iter().copied().fold(array.dtype().size() as u64, u64::saturating_mul)
}

fn is_text(kind: &Kind) -> bool {
    matches!(kind, Kind::String(_) | Kind::VarString(_))
}

impl Inline {
    /// The values, if they are few and of a type that Zarr has.
    pub fn read(array: &impl ReadArray) -> Result<Option<Self>> {
        let has_type = is_text(array.dtype().kind()) || types::dtype(array.dtype()).is_ok();
        (has_type && size_of(array) <= MAX_BYTES).then(|| Self::new(&array.read_dyn()?)).transpose()
    }

    /// The values, if joining files may need them.
    pub fn sample(array: &impl ReadArray) -> Result<Option<Self>> {
        if array.shape().len() == 1 || size_of(array) <= MAX_SAMPLE_BYTES { Self::read(array) } else { Ok(None) }
    }

    fn new(values: &DynArray) -> Result<Self> {
        let count = values.values().len();
        if let (Ok(dtype), Some(bytes)) = (types::dtype(values.dtype()), values.as_bytes()) {
            let encoding = Encoding { dtype, filters: Vec::new(), is_fortran: false };
            return Ok(Self { encoding, bytes: bytes.into(), bounds: Vec::new(), count });
        }
        let (mut bytes, mut bounds) = (Vec::new(), vec![0]);
        for value in values.values() {
            let text = if let Value::String(text) = &value { str::from_utf8(text).ok() } else { None };
            let text = text.context("it holds strings that are not UTF-8")?;
            bytes.extend(u32::try_from(text.len())?.to_le_bytes());
            bytes.extend(text.as_bytes());
            bounds.push(bytes.len());
        }
        let encoding = Encoding { dtype: json!("|O"), filters: vec![json!({"id": "vlen-utf8"})], is_fortran: false };
        Ok(Self { encoding, bytes, bounds, count })
    }

    /// The array's one chunk, unless it is empty.
    pub fn chunk(&self) -> Option<Vec<u8>> {
        let count = (self.count as u32).to_le_bytes();
        let header = if self.bounds.is_empty() { &[][..] } else { &count };
        (self.count > 0).then(|| [header, &self.bytes].concat())
    }

    /// Joins arrays of one encoding along an axis before which they have `rows` positions.
    pub fn join(parts: &[&Self], rows: usize) -> Self {
        let bounds = parts[0].bounds.iter().take(1).copied().collect();
        let mut joined = Self { encoding: parts[0].encoding.clone(), bytes: Vec::new(), bounds, count: 0 };
        let longest = parts.iter().map(|part| part.count).max().unwrap_or(0);
        for row in 0..rows.min(longest) {
            for part in parts.iter().filter(|part| part.count > 0) {
                let length = part.count / rows;
                joined.append(part, row * length..(row + 1) * length);
            }
        }
        joined
    }

    fn append(&mut self, other: &Self, elements: Range<usize>) {
        let start_of = |index| other.bounds.get(index).copied().unwrap_or(index * (other.bytes.len() / other.count));
        for index in elements {
            self.bytes.extend(&other.bytes[start_of(index)..start_of(index + 1)]);
            self.bounds.extend(other.bounds.first().map(|_| self.bytes.len()));
            self.count += 1;
        }
    }
}
