//! The array that a copy reads: a dataset, a part of one, or an array of any other kind.

use array_core::internal::Backend;
use array_core::{Block, DynArray, ReadArray, Result, Slice};
use h5_read::{Dataset, Layout};

use super::sparse;

/// Any [`ReadArray`], as a trait object.
pub trait SourceArray: Backend {
    fn read_block(&self, block: &Block) -> Result<DynArray>;
}

impl<A: ReadArray> SourceArray for A {
    fn read_block(&self, block: &Block) -> Result<DynArray> {
        self.read_slice_dyn(block.selection())
    }
}

/// The elements of a dataset that are copied.
pub struct Selected<'a> {
    pub dataset: &'a Dataset,
    /// `None` if the whole dataset is copied.
    pub part: Option<Slice<Dataset>>,
}

impl Selected<'_> {
    pub fn array(&self) -> &dyn SourceArray {
        match &self.part {
            Some(part) => part,
            None => self.dataset,
        }
    }

    /// Whether it costs no more in small blocks than in large ones. A fill value rules that out, since a copy that is
    /// not written in one call is filled first.
    pub fn suits_small_blocks(&self) -> Result<bool> {
        let dataset = self.dataset;
        let is_plain = self.part.is_none() && !dataset.dtype().has_pointers() && !dataset.is_distant();
        Ok(is_plain && dataset.layout()? == Layout::Contiguous && dataset.fill_value()?.is_none())
    }

    /// The boxes outside which all is the fill value, if such are known.
    pub fn written_parts(&self) -> Result<Option<Vec<Block>>> {
        let boxes = sparse::parts_of(self.dataset)?;
        Ok(match &self.part {
            // Where the boxes lie in a part is not worked out, but a dataset without any has none there either.
            Some(_) => boxes.filter(Vec::is_empty),
            None => boxes,
        })
    }
}
