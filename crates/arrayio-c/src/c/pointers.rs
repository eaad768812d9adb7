//! The `char *` and `hvl_t` within a program's elements.

use std::ffi::{CStr, c_void};
use std::{ptr, slice};

use arrayio::h5::foreign::{PointerSink, PointerSource};
use arrayio::{DType, Kind, Reference, ReferenceKind, Result};

use super::{Opaque, runtime};
use crate::failure::error;

const WORD: usize = size_of::<usize>();

/// How references are kept in a program's memory.
pub trait References {
    fn decode(&self, bytes: &[u8], kind: ReferenceKind) -> Result<Reference>;
    fn encode(&self, reference: Reference, kind: ReferenceKind, bytes: &mut [u8]) -> Result<()>;
}

/// Follows and makes the pointers in elements that a program has passed.
pub struct Pointers<'a>(pub &'a dyn References);

fn word(bytes: &[u8], index: usize) -> usize {
    usize::from_ne_bytes(bytes.as_chunks().0[index])
}

fn pointer(bytes: &[u8], index: usize) -> *mut c_void {
    ptr::with_exposed_provenance_mut(word(bytes, index))
}

/// The start and the length in bytes of what an `hvl_t` points to.
fn sequence(hvl: &[u8], item_size: usize) -> Result<Option<(*mut u8, usize)>> {
    let start = pointer(hvl, 1);
    let len = word(hvl, 0).checked_mul(item_size).filter(|&len| len <= isize::MAX as usize);
    let len = len.ok_or_else(|| error!(InvalidInput, "no sequence can have {} items", word(hvl, 0)))?;
    Ok((len > 0 && !start.is_null()).then_some((start.cast(), len)))
}

impl PointerSource for Pointers<'_> {
    fn string(&self, bytes: &[u8]) -> Option<&[u8]> {
        let text = pointer(bytes, 0);
        // SAFETY: The program's elements point to terminated strings.
        (!text.is_null()).then(|| unsafe { CStr::from_ptr(text.cast()) }.to_bytes())
    }

    fn sequence(&self, hvl: &[u8], item_size: usize) -> Result<&[u8]> {
        // SAFETY: The program's elements point to as many items as they state.
        Ok(sequence(hvl, item_size)?.map_or(&[], |(start, len)| unsafe { slice::from_raw_parts(start, len) }))
    }

    fn reference(&self, bytes: &[u8], kind: ReferenceKind) -> Result<Reference> {
        self.0.decode(bytes, kind)
    }
}

impl PointerSink for Pointers<'_> {
    fn put_string(&mut self, text: &[u8], bytes: &mut [u8]) -> Result<()> {
        bytes.copy_from_slice(&runtime::duplicate(text)?.0.expose_provenance().to_ne_bytes());
        Ok(())
    }

    fn put_sequence(&mut self, items: &[u8], count: usize, hvl: &mut [u8]) -> Result<()> {
        hvl[..WORD].copy_from_slice(&count.to_ne_bytes());
        self.put_string(items, &mut hvl[WORD..])
    }

    fn put_reference(&mut self, reference: Reference, kind: ReferenceKind, bytes: &mut [u8]) -> Result<()> {
        self.0.encode(reference, kind, bytes)
    }
}

/// Frees all that a program's `elements` point to, and makes the pointers null.
pub fn free_pointers(dtype: &DType, elements: &mut [u8], free_reference: fn(&mut [u8]) -> Result<()>) -> Result<()> {
    if !dtype.has_pointers() {
        return Ok(());
    }
    for element in elements.chunks_exact_mut(dtype.size()) {
        match dtype.kind() {
            Kind::Array(base, _) => free_pointers(base, element, free_reference)?,
            Kind::Record(fields) => {
                for field in fields.iter() {
                    let member = &mut element[field.offset()..][..field.dtype().size()];
                    free_pointers(field.dtype(), member, free_reference)?;
                }
            }
            Kind::VarString(_) => {
                runtime::free(Opaque(pointer(element, 0)));
                element.fill(0);
            }
            Kind::Sequence(base) => {
                if let Some((start, len)) = sequence(element, base.size())? {
                    // SAFETY: The program gives up the items that its elements point to.
                    free_pointers(base, unsafe { slice::from_raw_parts_mut(start, len) }, free_reference)?;
                    runtime::free(Opaque(start.cast()));
                }
                element.fill(0);
            }
            Kind::Reference(ReferenceKind::Any) => free_reference(element)?,
            _ => {}
        }
    }
    Ok(())
}
