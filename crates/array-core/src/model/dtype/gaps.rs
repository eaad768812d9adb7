//! The bytes of an element that belong to no member. In memory they can hold anything, such as a dropped field.

use std::borrow::Cow;

use super::{DType, Kind};
use crate::model::{Result, owned, zeroed_bytes};

/// Small elements are masked this many bytes at a time, so that the loops use vector instructions.
const MASK_BYTES: usize = 4096;

impl DType {
    #[doc(hidden)]
    pub fn has_gaps(&self) -> bool {
        match &self.kind {
            Kind::Record(fields) => {
                let covered: usize = fields.iter().map(|field| field.dtype.size).sum();
                covered < self.size || fields.iter().any(|field| field.dtype.has_gaps())
            }
            Kind::Array(base, _) => self.size > 0 && base.has_gaps(),
            _ => false,
        }
    }
}

/// Copies borrowed elements only if a gap in them is not zero.
pub(crate) fn clear_gaps<'a>(dtype: &DType, elements: Cow<'a, [u8]>) -> Result<Cow<'a, [u8]>> {
    if elements.is_empty() || !dtype.has_gaps() {
        return Ok(elements);
    }
    let mut mask = zeroed_bytes(MASK_BYTES.next_multiple_of(dtype.size).min(elements.len()) as u64)?;
    mark_members(dtype, &mut mask);
    let stray_bits = |block: &[u8]| block.iter().zip(&mask).fold(0, |bits, (byte, kept)| bits | (byte & !kept));
    if elements.chunks(mask.len()).all(|block| stray_bits(block) == 0) {
        return Ok(elements);
    }
    let mut elements = owned(elements)?;
    for block in elements.chunks_mut(mask.len()) {
        block.iter_mut().zip(&mask).for_each(|(byte, kept)| *byte &= kept);
    }
    Ok(elements.into())
}

/// Sets all bits of the members in `elements`, which is not empty.
fn mark_members(dtype: &DType, elements: &mut [u8]) {
    match &dtype.kind {
        Kind::Record(fields) => {
            let (first, others) = elements.split_at_mut(dtype.size);
            for field in fields.iter().filter(|field| field.dtype.size > 0) {
                mark_members(&field.dtype, &mut first[field.span()]);
            }
            others.chunks_exact_mut(dtype.size).for_each(|element| element.copy_from_slice(first));
        }
        Kind::Array(base, _) => mark_members(base, elements),
        _ => elements.fill(u8::MAX),
    }
}
