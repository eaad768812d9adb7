//! A chunk of which only the blocks that are asked for are read and decoded.

mod table;

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Mutex, OnceLock};
use std::{fmt, mem};

use array_core::Result;
use array_core::internal::parallel::lock;
use array_core::internal::{Input, scratch_bytes, zeroed_bytes};

use crate::Scratch;
use crate::blocks::Blocks;
use crate::states::States;
pub(crate) use table::Verify;
use table::{Stored, Table};

/// With smaller blocks, a read and an allocation for each cost more than they save. A fuzzer needs small inputs.
const MIN_BLOCK_LEN: usize = if cfg!(fuzzing) { 8 } else { 2048 };

/// What [`Pipeline::open_blocks`](crate::Pipeline::open_blocks) returns. It keeps the blocks that it has decoded.
///
/// Every range of bytes that it is given must lie within the decoded chunk, and `stored` is always the input that it was
/// opened with. It does not keep that, so that a cache of such chunks holds no file open.
pub struct PartialChunk {
    blocks: Box<dyn Blocks>,
    block_len: usize,
    chunk_len: usize,
    verify: Option<Verify>,
    table: OnceLock<Table>,
    decoded: Vec<OnceLock<Vec<u8>>>,
}

/// The memory for a block that is not kept.
#[derive(Default)]
struct Passing(Vec<u8>);

impl PartialChunk {
    pub(crate) fn new(blocks: Box<dyn Blocks>, chunk_len: usize, verify: Option<Verify>) -> Option<Self> {
        let block_len = blocks.block_len();
        (MIN_BLOCK_LEN..blocks.decoded_len()).contains(&block_len).then(|| {
            let decoded = vec![OnceLock::new(); blocks.decoded_len().div_ceil(block_len)];
            Self { blocks, block_len, chunk_len, verify, table: OnceLock::new(), decoded }
        })
    }

    /// The number of blocks.
    pub fn block_count(&self) -> usize {
        self.decoded.len()
    }

    /// Whether nothing has been read from it yet.
    pub fn is_untouched(&self) -> bool {
        self.table.get().is_none()
    }

    /// About the bytes of memory that it holds.
    pub fn weight(&self) -> usize {
        let decoded: usize = self.decoded.iter().filter_map(OnceLock::get).map(Vec::len).sum();
        let copy = self.table.get().map_or(0, Table::copied_len);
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
        let source = self.locate(stored)?;
        let is_missing = |&block: &usize| flags[block] && self.decoded[block].get().is_none();
        let missing: Vec<_> = (0..self.block_count()).filter(is_missing).collect();
        self.share(missing.into_iter(), &mut scratch.states, |states, block| {
            let mut bytes = zeroed_bytes(self.blocks.range_of(block).len() as u64)?;
            source.decode(block, &mut bytes, states)?;
            // Another thread may have been quicker, with the same bytes.
            _ = self.decoded[block].set(bytes);
            Ok(())
        })
    }

    /// The chunk's bytes in these `stretches`, side by side. It keeps no block, which spares it fresh memory for each.
    ///
    /// # Errors
    ///
    /// As for [`decode`](Self::decode).
    pub fn read_once(&self, stored: &Input<'_>, stretches: &[Range<usize>], scratch: &mut Scratch) -> Result<Vec<u8>> {
        let source = self.locate(stored)?;
        let mut packed = zeroed_bytes(stretches.iter().map(|stretch| stretch.len() as u64).sum())?;
        let mut rest = &mut packed[..];
        let mut by_block = BTreeMap::<_, Vec<_>>::new();
        for stretch in stretches {
            self.for_each_part(stretch.clone(), |block, part| {
                by_block.entry(block).or_default().extend(rest.split_off_mut(..part.len()).map(|to| (part, to)));
            });
        }
        self.share(by_block.into_iter(), &mut scratch.states, |states, (block, parts)| {
            self.with_block(source, block, states, |bytes| {
                parts.into_iter().for_each(|(part, output)| output.copy_from_slice(&bytes[part]));
            })
        })?;
        Ok(packed)
    }

    /// The whole chunk. The blocks that it has kept are not decoded again.
    ///
    /// # Errors
    ///
    /// As for [`decode`](Self::decode).
    pub fn to_whole(&self, stored: &Input<'_>, scratch: &mut Scratch) -> Result<Vec<u8>> {
        let mut whole = zeroed_bytes(self.chunk_len as u64)?;
        self.fill_whole(stored, &mut whole, &mut scratch.states).map(|()| whole)
    }

    pub(crate) fn fill_whole(&self, stored: &Input<'_>, whole: &mut [u8], states: &mut States) -> Result<()> {
        let source = self.locate(stored)?;
        if self.blocks.are_in_order() {
            return self.share(whole.chunks_mut(self.block_len).enumerate(), states, |states, (block, output)| {
                match self.decoded[block].get() {
                    Some(bytes) => output.copy_from_slice(bytes),
                    None => source.decode(block, output, states)?,
                }
                Ok(())
            });
        }
        // The rows of different tiles alternate, so the threads take turns at copying them.
        let whole = Mutex::new(whole);
        self.share(0..self.block_count(), states, |states, block| {
            self.with_block(source, block, states, |bytes| {
                let mut whole = lock(&whole);
                self.blocks.for_each_stretch(block, &mut |stretch, start| {
                    whole[stretch.clone()].copy_from_slice(&bytes[start..][..stretch.len()]);
                });
            })
        })
    }

    /// Does the `work` for some blocks, on idle threads too.
    fn share<T>(
        &self,
        blocks: impl ExactSizeIterator<Item = T> + Send,
        states: &mut States,
        work: impl Fn(&mut States, T) -> Result<()> + Sync,
    ) -> Result<()> {
        states.workers.share(blocks.len() * self.block_len, blocks, (states, States::default), work)
    }

    /// Lends `visit` a block, which is decoded just for that unless it was kept.
    fn with_block(
        &self,
        source: Stored<'_>,
        block: usize,
        states: &mut States,
        visit: impl FnOnce(&[u8]),
    ) -> Result<()> {
        if let Some(bytes) = self.decoded[block].get() {
            visit(bytes);
            return Ok(());
        }
        let mut buffer = mem::take(&mut states.get::<Passing>().0);
        let bytes = scratch_bytes(&mut buffer, self.blocks.range_of(block).len() as u64)?;
        source.decode(block, bytes, states)?;
        visit(bytes);
        states.get::<Passing>().0 = buffer;
        Ok(())
    }

    fn locate<'a>(&'a self, stored: &'a Input<'a>) -> Result<Stored<'a>> {
        let table = match self.table.get() {
            Some(table) => table,
            None => Table::read(&*self.blocks, stored, self.verify).map(|table| self.table.get_or_init(|| table))?,
        };
        Ok(table.over(&*self.blocks, stored))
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

impl fmt::Debug for PartialChunk {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PartialChunk").field("block_count", &self.block_count()).finish_non_exhaustive()
    }
}
