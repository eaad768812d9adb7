//! A chunk of which only the blocks that are asked for are read and decoded.

use std::fmt;
use std::ops::Range;
use std::sync::OnceLock;

use array_core::internal::{Input, owned, zeroed_bytes};
use array_core::{MemorySource, Result};

use crate::Scratch;
use crate::blocks::Blocks;
use crate::codecs::fletcher32;

/// With smaller blocks, a read and an allocation for each cost more than they save.
const MIN_BLOCK_LEN: usize = 2048;

/// What [`Pipeline::open_blocks`](crate::Pipeline::open_blocks) returns. It keeps the blocks that it has decoded.
///
/// Every range of bytes that it is given must lie within the decoded chunk, and `stored` is always the input that it was
/// opened with. It does not keep that, so that a cache of such chunks holds no file open.
pub struct PartialChunk {
    blocks: Box<dyn Blocks>,
    block_len: usize,
    chunk_len: usize,
    has_checksum: bool,
    table: OnceLock<Table>,
    decoded: Vec<OnceLock<Vec<u8>>>,
}

/// Where the stored blocks are.
struct Table {
    /// A copy of a stored chunk that has a checksum, so that only bytes that were verified are decoded.
    verified: Option<Input<'static>>,
    ranges: Vec<Range<usize>>,
}

impl Table {
    fn read<'a>(&'a self, stored: &'a Input<'_>, block: usize, buffer: &'a mut Vec<u8>) -> Result<&'a [u8]> {
        let range = &self.ranges[block];
        self.verified.as_ref().unwrap_or(stored).read_in(range.start as u64, range.len() as u64, buffer)
    }
}

impl PartialChunk {
    pub(crate) fn new(blocks: Box<dyn Blocks>, chunk_len: usize, has_checksum: bool) -> Option<Self> {
        let block_len = blocks.block_len();
        (MIN_BLOCK_LEN..blocks.decoded_len()).contains(&block_len).then(|| {
            let decoded = vec![OnceLock::new(); blocks.decoded_len().div_ceil(block_len)];
            Self { blocks, block_len, chunk_len, has_checksum, table: OnceLock::new(), decoded }
        })
    }

    /// The number of blocks.
    pub fn block_count(&self) -> usize {
        self.decoded.len()
    }

    /// The bytes that a block decodes to.
    pub fn block_len(&self) -> usize {
        self.block_len
    }

    /// Whether no block has been decoded yet.
    pub fn is_untouched(&self) -> bool {
        self.table.get().is_none()
    }

    /// About the bytes of memory that it holds.
    pub fn weight(&self) -> usize {
        let decoded: usize = self.decoded.iter().filter_map(OnceLock::get).map(Vec::len).sum();
        let copy = self.table.get().and_then(|table| table.verified.as_ref()).map_or(0, |copy| copy.len() as usize);
        decoded + copy + self.block_count() * size_of::<(OnceLock<Vec<u8>>, Range<usize>)>()
    }

    /// Sets the flag of each block that holds some of the chunk's `bytes`.
    pub fn mark(&self, bytes: Range<usize>, flags: &mut [bool]) {
        self.for_each_part(bytes, |block, _| flags[block] = true);
    }

    /// Fills `output` with the chunk's bytes from `start` on. Returns false if one of their blocks is not decoded.
    pub fn copy_to(&self, start: usize, mut output: &mut [u8]) -> bool {
        let mut has_all = true;
        self.for_each_part(start..start + output.len(), |block, part| {
            match (self.decoded[block].get(), output.split_off_mut(..part.len())) {
                (Some(bytes), Some(output)) => output.copy_from_slice(&bytes[part]),
                _ => has_all = false,
            }
        });
        has_all
    }

    /// Decodes the blocks whose `flags` are set, unless they are decoded already.
    ///
    /// # Errors
    ///
    /// If the chunk cannot be read, its checksum differs, or the table of its blocks or one of these is damaged.
    pub fn decode(&self, stored: &Input<'_>, flags: &[bool], scratch: &mut Scratch) -> Result<()> {
        let table = self.table(stored)?;
        let is_missing = |&block: &usize| flags[block] && self.decoded[block].get().is_none();
        let missing: Vec<_> = (0..self.block_count()).filter(is_missing).collect();
        scratch.share(missing.len() * self.block_len, missing.into_iter(), |scratch, block| {
            let len = self.block_len.min(self.blocks.decoded_len() - block * self.block_len);
            let mut bytes = zeroed_bytes(len as u64)?;
            self.blocks.decode(
                table.read(stored, block, &mut scratch.stored_block)?,
                &mut bytes,
                &mut scratch.states,
            )?;
            // Another thread may have been quicker, with the same bytes.
            _ = self.decoded[block].set(bytes);
            Ok(())
        })
    }

    /// The whole chunk. No block is decoded a second time.
    ///
    /// # Errors
    ///
    /// As for [`decode`](Self::decode).
    pub fn to_whole(&self, stored: &Input<'_>, scratch: &mut Scratch) -> Result<Vec<u8>> {
        let mut whole = zeroed_bytes(self.chunk_len as u64)?;
        if !self.blocks.are_in_order() {
            self.decode(stored, &vec![true; self.block_count()], scratch)?;
            assert!(self.copy_to(0, &mut whole), "every block was just decoded");
            return Ok(whole);
        }
        let table = self.table(stored)?;
        scratch.share(self.chunk_len, whole.chunks_mut(self.block_len).enumerate(), |scratch, (block, output)| {
            match self.decoded[block].get() {
                Some(bytes) => output.copy_from_slice(bytes),
                None => self.blocks.decode(
                    table.read(stored, block, &mut scratch.stored_block)?,
                    output,
                    &mut scratch.states,
                )?,
            }
            Ok(())
        })?;
        Ok(whole)
    }

    fn table(&self, stored: &Input<'_>) -> Result<&Table> {
        if let Some(table) = self.table.get() {
            return Ok(table);
        }
        let verified = self.has_checksum.then(|| verified_copy(stored)).transpose()?;
        let ranges = self.blocks.locate(verified.as_ref().unwrap_or(stored))?;
        Ok(self.table.get_or_init(|| Table { verified, ranges }))
    }

    /// Visits the blocks that hold the chunk's `bytes`, each with the part of it that does.
    #[inline]
    fn for_each_part(&self, bytes: Range<usize>, mut visit: impl FnMut(usize, Range<usize>)) {
        self.blocks.for_each_place(bytes, &mut |mut place| {
            while !place.is_empty() {
                let start = place.start % self.block_len;
                let len = place.len().min(self.block_len - start);
                visit(place.start / self.block_len, start..start + len);
                place.start += len;
            }
        });
    }
}

/// The `stored` bytes without their checksum, if that is right.
fn verified_copy(stored: &Input<'_>) -> Result<Input<'static>> {
    let mut bytes = owned(stored.read(0, stored.len())?)?;
    bytes.truncate(fletcher32::verified(&bytes)?.len());
    Input::new(MemorySource::new(bytes))
}

impl fmt::Debug for PartialChunk {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PartialChunk").field("block_count", &self.block_count()).finish_non_exhaustive()
    }
}
