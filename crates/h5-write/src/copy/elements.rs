//! Fills the copy of a dataset by reading and writing its values, in bounded memory.

use array_core::{Block, DynArray, Result};

use super::array::SourceArray;
use super::blocks::{BlockReader, MemoryLimit};
use super::event::{CopyEvent, Reporter};
use crate::{Handle, Writer};

/// An array whose values go into a dataset of the same shape.
pub struct Transfer<'a> {
    /// The path that events name.
    pub path: &'a [u8],
    pub array: &'a dyn SourceArray,
    /// If these boxes are known, all outside them is the fill value, and is not copied.
    pub written_parts: Option<Vec<Block>>,
    pub copy: &'a Handle,
    pub memory: MemoryLimit,
}

impl Transfer<'_> {
    /// `adjust` may change each block of values before it is written.
    pub fn run(
        self,
        writer: &mut Writer,
        reporter: &mut Reporter<'_>,
        mut adjust: impl FnMut(&mut Writer, &mut Reporter<'_>, &mut DynArray) -> Result<()>,
    ) -> Result<()> {
        let Self { path, array, written_parts, copy, memory } = self;
        let bytes_of = |count: u64| count.saturating_mul(array.stored_dtype().size() as u64);
        let chunk_shape = writer.chunk_shape(copy)?;
        let mut blocks = BlockReader::new(array, written_parts, chunk_shape.as_deref(), memory);
        reporter.send(CopyEvent::Elements { path, bytes: bytes_of(blocks.element_count) })?;
        // No element is copied yet, but the listener can cancel.
        blocks.rechunk(|_| reporter.send(CopyEvent::Progress(0)))?;
        while let Some((block, mut values)) = blocks.read_next()? {
            adjust(writer, reporter, &mut values)?;
            writer.write_slice(copy, block.selection(), &values)?;
            reporter.send(CopyEvent::Progress(bytes_of(block.element_count())))?;
        }
        let exact_chunks = if chunk_shape.is_some() { writer.exact_chunks(copy)? } else { 0 };
        let chunks = match exact_chunks {
            0 => return Ok(()),
            1 => "1 chunk is".to_owned(),
            count => format!("{count} chunks are"),
        };
        let reason =
            "the lossy filter would spoil NaN, infinity, or fill or missing values there, or the numbers beside them";
        reporter.note(path, &format!(": {chunks} stored exactly, since {reason}"))
    }
}
