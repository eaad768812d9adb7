//! Values that are copied into the reference set, because no range of bytes holds them as Zarr needs them.

use array_core::internal::{bail, ensure};
use array_core::{Blocks, DType, DynArray, ReadArray, Result, Value};
use serde_json::json;

use crate::chunks::Encoding;
use crate::types;

const MAX_BYTES: u64 = 1 << 20;
pub const MAX_PADDED_BYTES: u64 = 64 << 20;

/// When files are joined, every array up to this size is read, as is every axis that can be inlined.
const MAX_SAMPLE_BYTES: u64 = 64 << 10;

/// The elements of an array in C order.
#[derive(Clone, PartialEq)]
pub struct Inline {
    pub encoding: Encoding,
    bytes: Vec<u8>,
    sizes: Sizes,
    count: usize,
}

#[derive(Clone, PartialEq)]
enum Sizes {
    /// The size of every element.
    Fixed(usize),
    /// Where each string ends. As numcodecs wants it, a string starts with its length in four bytes.
    Variable { ends: Vec<usize> },
}

fn size_of(array: &impl ReadArray) -> u64 {
    array.shape().iter().copied().fold(array.dtype().size() as u64, u64::saturating_mul)
}

impl Inline {
    pub fn can_hold(dtype: &DType) -> bool {
        dtype.is_text() || types::dtype(dtype).is_ok()
    }

    /// The values, if they are few and of a type that Zarr has.
    pub fn read(array: &impl ReadArray) -> Result<Option<Self>> {
        (Self::can_hold(array.dtype()) && size_of(array) <= MAX_BYTES)
            .then(|| Self::new(&array.read_dyn()?))
            .transpose()
    }

    /// The values, if joining files may need them.
    pub fn sample(array: &impl ReadArray) -> Result<Option<Self>> {
        if array.shape().len() == 1 || size_of(array) <= MAX_SAMPLE_BYTES { Self::read(array) } else { Ok(None) }
    }

    pub fn new(values: &DynArray) -> Result<Self> {
        let count = values.values().len();
        if let (Ok(dtype), Some(bytes)) = (types::dtype(values.dtype()), values.as_bytes()) {
            let encoding = Encoding { dtype, filters: Vec::new(), is_fortran: false };
            return Ok(Self { encoding, bytes: bytes.into(), sizes: Sizes::Fixed(values.dtype().size()), count });
        }
        let mut bytes = Vec::new();
        let mut ends = Vec::new();
        let mut codec = "vlen-utf8";
        for value in values.values() {
            let Value::String(text) = &value else { bail!(Unsupported, "Zarr has no type for {}", values.dtype()) };
            if str::from_utf8(text).is_err() {
                codec = "vlen-bytes";
            }
            let Ok(length) = u32::try_from(text.len()) else { bail!(Unsupported, "a string has over 4 GiB") };
            bytes.extend(length.to_le_bytes());
            bytes.extend_from_slice(text);
            ends.push(bytes.len());
        }
        let encoding = Encoding { dtype: json!("|O"), filters: vec![json!({"id": codec})], is_fortran: false };
        Ok(Self { encoding, bytes, sizes: Sizes::Variable { ends }, count })
    }

    /// The array's one chunk, unless it is empty.
    pub fn chunk(&self) -> Option<Vec<u8>> {
        match self.sizes {
            _ if self.count == 0 => None,
            Sizes::Fixed(_) => Some(self.bytes.clone()),
            Sizes::Variable { .. } => Some([&(self.count as u32).to_le_bytes()[..], &self.bytes].concat()),
        }
    }

    /// Joins arrays of one encoding along an axis before which they have `rows` positions.
    pub fn join(parts: &[&Self], rows: usize) -> Self {
        let mut joined = parts[0].without_elements();
        let filled: Vec<_> = parts.iter().filter(|part| part.count > 0).collect();
        if filled.is_empty() {
            return joined;
        }
        for row in 0..rows {
            for part in &filled {
                let row_length = part.count / rows;
                for index in row * row_length..(row + 1) * row_length {
                    joined.push(part.element(index));
                }
            }
        }
        joined
    }

    /// These elements, which have `shape`, at the start of each axis of the `larger` shape. The first element of
    /// `padding` fills the rest.
    pub fn padded(&self, shape: &[u64], larger: &[u64], padding: &Self) -> Result<Self> {
        let element_size = padding.element(0).len() as u64;
        let size = larger.iter().copied().fold(element_size, u64::saturating_mul);
        ensure!(size <= MAX_PADDED_BYTES, Unsupported, "padded to {larger:?}, it is too large to be copied");
        let mut padded = self.without_elements();
        let mut taken = 0;
        let Some((&row_length, rows)) = larger.split_last() else { return Ok(self.clone()) };
        for row in Blocks::over(rows, &[], 1) {
            let is_own = row.origin().iter().zip(shape).all(|(at, extent)| at < extent);
            let own_length = if is_own { shape[rows.len()] } else { 0 };
            for _ in 0..own_length {
                padded.push(self.element(taken));
                taken += 1;
            }
            for _ in own_length..row_length {
                padded.push(padding.element(0));
            }
        }
        Ok(padded)
    }

    fn without_elements(&self) -> Self {
        let sizes = match self.sizes {
            Sizes::Fixed(size) => Sizes::Fixed(size),
            Sizes::Variable { .. } => Sizes::Variable { ends: Vec::new() },
        };
        Self { encoding: self.encoding.clone(), bytes: Vec::new(), sizes, count: 0 }
    }

    fn element(&self, index: usize) -> &[u8] {
        match &self.sizes {
            Sizes::Fixed(size) => &self.bytes[index * size..][..*size],
            Sizes::Variable { ends } => {
                let start = if index == 0 { 0 } else { ends[index - 1] };
                &self.bytes[start..ends[index]]
            }
        }
    }

    fn push(&mut self, element: &[u8]) {
        self.bytes.extend_from_slice(element);
        if let Sizes::Variable { ends } = &mut self.sizes {
            ends.push(self.bytes.len());
        }
        self.count += 1;
    }
}
