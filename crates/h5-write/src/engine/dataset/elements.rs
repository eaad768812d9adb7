//! What each kind of storage has to know of a dataset's elements, and the care that those with pointers need.

use array_core::internal::{Piece, copied};
use array_core::{DType, Result};

use super::Fill;
use crate::engine::File;

pub struct Elements {
    pub size: usize,
    pub fill: Fill,
    /// The type, if it has variable-length values or references.
    with_pointers: Option<Box<DType>>,
}

impl Elements {
    pub fn new(dtype: &DType, fill: Fill) -> Self {
        Self { size: dtype.size(), fill, with_pointers: dtype.has_pointers().then(|| Box::new(dtype.clone())) }
    }

    pub fn has_pointers(&self) -> bool {
        self.with_pointers.is_some()
    }

    /// Whether elements have to be looked at before they are overwritten or dropped.
    pub fn need_freeing(&self, file: &File) -> bool {
        self.has_pointers() && file.frees_values()
    }

    /// Frees what `old` elements point to, unless `new` has the same in their place. `new` may be shorter.
    pub fn free_replaced(&self, old: &mut [u8], new: &[u8], file: &mut File) -> Result<()> {
        let (Some(dtype), true) = (&self.with_pointers, file.frees_values()) else { return Ok(()) };
        let mut new = new.chunks_exact(self.size);
        // A careless writer may have let elements share the values of the fill value.
        let mut gone =
            old.chunks_exact_mut(self.size).filter(|old| new.next() != Some(old) && *old != self.fill.element());
        gone.try_for_each(|element| file.free_values(dtype, element))
    }

    /// Copies the part of `data` that `piece` selects into `stored`, which holds all of its chunk.
    pub fn overwrite(&self, piece: &Piece<'_>, data: &[u8], stored: &mut [u8], file: &mut File) -> Result<()> {
        if !self.need_freeing(file) {
            return piece.gather(data, stored, self.size);
        }
        let span = piece.span().start as usize * self.size..piece.span().end as usize * self.size;
        let mut old = copied(&stored[span.clone()])?;
        piece.gather(data, stored, self.size)?;
        self.free_replaced(&mut old, &stored[span], file)
    }

    /// Gives `stored` elements the fill value.
    pub fn clear(&self, stored: &mut [u8], file: &mut File) -> Result<()> {
        self.free_replaced(stored, &[], file)?;
        self.fill.apply(stored, file)
    }
}
