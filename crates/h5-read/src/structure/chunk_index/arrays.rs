//! Fixed and extensible arrays (appendix C.3 and C.4).
//!
//! Both have a numbered slot for each chunk, and store the slots in blocks. A large block is cut into pages with a
//! checksum each. Blocks and pages that hold no chunk need not exist.

use std::ops::Range;
use std::sync::Arc;

use array_core::Result;
use array_core::internal::ensure;
use h5_format::chunk_entry::{ChunkEntry, Entries, EntryFormat, PageBitmap};
use h5_format::extensible_array::{self, IndexBlock, Level, Parent, SuperBlock};
use h5_format::{Address, fixed_array};

use super::Visit;
use super::slots::Slots;
use crate::store::{Place, Store};
use crate::structure::Damage;

/// What a segment that is lost counts as, so that a search among many such ends.
const LEAST_SEGMENT_SIZE: u64 = 64;

/// Consecutive slots that are loaded together: a block or a page.
pub(super) struct Segment {
    slots: Range<u64>,
    /// `None` if the block or page was never written, so that all its slots are empty.
    entries: Option<Arc<Entries>>,
}

impl Segment {
    fn new(first: u64, count: u64, entries: Option<Arc<Entries>>) -> Self {
        Self { slots: first..first.saturating_add(count), entries }
    }

    fn get(&self, slot: u64) -> Result<Option<ChunkEntry>> {
        self.entries.as_ref().map_or(Ok(None), |entries| entries.get((slot - self.slots.start) as usize))
    }
}

pub(super) struct ArrayIndex {
    slots: Slots,
    /// All slots from this one on are empty.
    end: u64,
    blocks: Blocks,
}

enum Blocks {
    /// A fixed array without pages, or an array of either kind to which nothing was written.
    Whole(Option<Arc<Entries>>),
    /// A fixed array with pages: the address of its data block, and which of the pages after it were written.
    Paged(fixed_array::Header, Address, PageBitmap),
    /// The index block has the first few slots, and leads to data blocks for the rest.
    Extensible(extensible_array::Header, IndexBlock),
}

impl ArrayIndex {
    pub fn fixed(store: &Store, address: Address, slots: Slots) -> Result<Self> {
        let place = Place("fixed array", address);
        let size = fixed_array::Header::size(store.sizes());
        let header = store.decode(place, size as u64, |d| fixed_array::Header::decode(d, address))?;
        ensure!(header.slots >= slots.count(), Corrupt, "{} slots cannot index {} chunks", header.slots, slots.count());
        let blocks = match header.data_block {
            Some(address) => store.decode(Place("data block", address), header.data_block_size(), |d| {
                Ok(match fixed_array::DataBlock::decode(d, &header)? {
                    fixed_array::DataBlock::Entries(entries) => Blocks::Whole(Some(entries.into())),
                    fixed_array::DataBlock::Paged(written) => Blocks::Paged(header, address, written),
                })
            })?,
            None => Blocks::Whole(None),
        };
        Ok(Self { end: slots.count(), slots, blocks })
    }

    pub fn extensible(store: &Store, address: Address, slots: Slots) -> Result<Self> {
        let place = Place("extensible array", address);
        let size = extensible_array::Header::size(store.sizes());
        let header = store.decode(place, size as u64, |d| extensible_array::Header::decode(d, address))?;
        let blocks = match header.index_block {
            Some(address) => store.decode(Place("index block", address), IndexBlock::size(&header), |d| {
                Ok(Blocks::Extensible(header, IndexBlock::decode(d, &header)?))
            })?,
            None => Blocks::Whole(None),
        };
        Ok(Self { end: header.statistics.slots_used.min(slots.count()), slots, blocks })
    }

    #[inline]
    pub fn find(&self, store: &Store, last: &mut Option<Segment>, coordinates: &[u64]) -> Result<Option<ChunkEntry>> {
        let Some(slot) = self.slots.slot_of(coordinates).filter(|&slot| slot < self.end) else { return Ok(None) };
        match last {
            Some(segment) if segment.slots.contains(&slot) => segment.get(slot),
            _ => last.insert(self.segment_with(store, slot)?).get(slot),
        }
    }

    pub fn for_each(&self, store: &Store, damage: &Damage, visit: &mut Visit) -> Result<()> {
        let mut next = 0;
        let mut budget = store.budget();
        while next < self.end {
            let Some(segment) = damage.skip(self.segment_with(store, next))? else {
                budget.spend(LEAST_SEGMENT_SIZE)?;
                next = self.end_of_lost_segment(next);
                continue;
            };
            if let Some(entries) = &segment.entries {
                budget.spend(entries.weight() as u64)?;
                for slot in next..segment.slots.end.min(self.end) {
                    segment.get(slot)?.map_or(Ok(()), |entry| visit(&self.slots.coordinates_of(slot), entry))?;
                }
            }
            next = segment.slots.end;
        }
        Ok(())
    }

    /// Where to go on when the segment that starts at `slot` cannot be loaded.
    fn end_of_lost_segment(&self, slot: u64) -> u64 {
        let length = match &self.blocks {
            Blocks::Whole(_) => u64::MAX,
            Blocks::Paged(header, ..) => header.slots_per_page(),
            Blocks::Extensible(header, _) => match header.parameters.locate(slot) {
                Some(extensible_array::Place::DataBlock { level, .. }) => {
                    level.slots_per_block.min(header.parameters.slots_per_page())
                }
                _ => u64::MAX,
            },
        };
        slot.saturating_add(length.max(1))
    }

    /// Loads the segment that holds `slot`.
    fn segment_with(&self, store: &Store, slot: u64) -> Result<Segment> {
        match &self.blocks {
            Blocks::Whole(entries) => Ok(Segment::new(0, self.end, entries.clone())),
            Blocks::Paged(header, block, written) => {
                let number = slot / header.slots_per_page();
                let load =
                    || page(store, block.plus(header.page_offset(number)), header.page_size(number), header.format);
                let entries = written.contains(number).then(load).transpose()?;
                Ok(Segment::new(number * header.slots_per_page(), header.slots_in_page(number), entries))
            }
            Blocks::Extensible(header, index) => Ok(match header.parameters.locate(slot) {
                // The slot is beyond the array's capacity.
                None => Segment::new(slot, u64::MAX, None),
                Some(extensible_array::Place::IndexBlock(_)) => {
                    Segment::new(0, index.entries.count() as u64, Some(index.entries.clone().into()))
                }
                Some(extensible_array::Place::DataBlock { level, block, slot }) => {
                    extensible_segment(store, header, index, &level, block, slot)?
                }
            }),
        }
    }
}

/// The segment of an extensible array that holds slot number `slot` of data block number `block` of `level`.
///
/// A level is a series of data blocks of one size. The index block points to those of the first levels itself. Each later
/// level has a super block, which points to its data blocks and tells which of their pages were written.
fn extensible_segment(
    store: &Store,
    header: &extensible_array::Header,
    index: &IndexBlock,
    level: &Level,
    block: u64,
    slot: u64,
) -> Result<Segment> {
    use extensible_array::DataBlock;

    let first = header.parameters.first_slot(level, block);
    let pointer = |pointers: &[Option<Address>], at: u64| pointers.get(at as usize).copied().flatten();
    let (address, parent) = match level.parent {
        Parent::IndexBlock { first } => (pointer(&index.data_blocks, first as u64 + block), None),
        Parent::SuperBlock(number) => {
            let Some(address) = pointer(&index.super_blocks, number as u64) else {
                let rest_of_level = (level.data_blocks - block).saturating_mul(level.slots_per_block);
                return Ok(Segment::new(first, rest_of_level, None));
            };
            let place = Place("super block", address);
            let size = SuperBlock::size(header, level);
            let parent = store.decode_cached(place, size, size, |d| SuperBlock::decode(d, header, level))?;
            (pointer(&parent.data_blocks, block), Some(parent))
        }
    };
    let Some(address) = address else { return Ok(Segment::new(first, level.slots_per_block, None)) };
    let size = DataBlock::size(header, level);
    let unpaged = store.decode_cached(Place("data block", address), size, size, |d| {
        Ok(DataBlock::decode(d, header, level)?.entries)
    })?;
    let parent = match parent {
        Some(parent) if level.pages_per_block > 0 => parent,
        _ => return Ok(Segment::new(first, level.slots_per_block, Some(unpaged))),
    };
    let per_page = header.parameters.slots_per_page();
    let size = DataBlock::page_size(header);
    let number = slot / per_page;
    let load = || page(store, address.plus(DataBlock::page_offset(header, level, number)), size, header.format);
    let is_written = parent.written_pages.contains(block * level.pages_per_block + number);
    let entries = is_written.then(load).transpose()?;
    Ok(Segment::new(first.saturating_add(number * per_page), per_page, entries))
}

fn page(store: &Store, address: Address, size: u64, format: EntryFormat) -> Result<Arc<Entries>> {
    store.cached(Place("page", address), size, || {
        Ok((Entries::decode_page(store.read(address, size)?, format)?, size as usize))
    })
}
