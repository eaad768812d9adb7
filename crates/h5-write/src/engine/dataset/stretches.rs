//! Sees contiguous elements as chunks that lie end to end. These *stretches* are what is copied before it is overwritten.

use array_core::Result;
use array_core::internal::{Dims, slab_shape};
use h5_format::Address;
use h5_format::chunk_entry::{ChunkEntry, EntryFormat};
use h5_format::message::Layout;
use h5_format::message::layout::{ChunkIndex, Chunking};

use super::chunked::positions_in;
use crate::index::ChunkGrid;
use crate::store::{Disk, Extent, encoded};

/// Elements of no more than this size are one stretch.
const MAX_UNDIVIDED: u64 = 128 << 10;
const MIN_STRETCH: u64 = 32 << 10;
const MAX_STRETCH: u64 = 1 << 30;
/// What a stretch costs in the index that a commit writes. A stretch is as large as that whole index.
const ENTRY_WEIGHT: u64 = 32;

pub struct Stretches {
    home: Extent,
    shape: Dims,
    element_size: u64,
    chunk: Dims,
    chunk_bytes: u64,
    /// The bytes along the axis that is divided. The last stretch of each such row can be short.
    row_bytes: u64,
}

impl Stretches {
    /// The shape has elements.
    pub fn new(address: Address, shape: &[u64], element_size: u64) -> Self {
        let size = shape.iter().product::<u64>() * element_size;
        let wanted = match size {
            ..=MAX_UNDIVIDED => size,
            _ => size.saturating_mul(ENTRY_WEIGHT).isqrt().next_power_of_two().max(MIN_STRETCH),
        };
        let mut chunk = slab_shape(shape, wanted / element_size);
        let mut row_bytes = size;
        if let Some(axis) = (0..shape.len()).rfind(|&axis| chunk[axis] < shape[axis]) {
            row_bytes = shape[axis..].iter().product::<u64>() * element_size;
            // Each commit copies all the short stretches, so whole rows can be cheaper.
            let has_short_ones = !shape[axis].is_multiple_of(chunk[axis]);
            if has_short_ones && row_bytes <= MAX_STRETCH.min((size / row_bytes).saturating_mul(wanted)) {
                chunk[axis] = shape[axis];
            }
        }
        let chunk_bytes = chunk.iter().product::<u64>() * element_size;
        Self { home: Extent::new(address, size), shape: shape.into(), element_size, chunk, chunk_bytes, row_bytes }
    }

    /// The size of a stretch that is not short, and of every copy.
    pub fn chunk_bytes(&self) -> u64 {
        self.chunk_bytes
    }

    pub fn containing(&self, address: Address) -> Extent {
        let within_row = (address.0 - self.home.address.0) % self.row_bytes;
        let start = within_row - within_row % self.chunk_bytes;
        Extent::new(Address(address.0 - within_row + start), self.chunk_bytes.min(self.row_bytes - start))
    }

    /// A layout message that gives the present values without the stretches that have copies. `None` if none has.
    pub fn layout_with_copies(&self, disk: &mut Disk) -> Result<Option<Vec<u8>>> {
        let layout = match &disk.copies_within(self.home)[..] {
            [] => return Ok(None),
            [all] if all.home == self.home => {
                Layout::Contiguous { address: Some(all.place.address), size: Some(self.home.size) }
            }
            _ => Layout::Chunked(self.index(disk)?),
        };
        Ok(Some(encoded(disk.sizes(), |e| layout.encode(e))))
    }

    fn index(&self, disk: &mut Disk) -> Result<Chunking> {
        let bounds: Vec<_> =
            self.shape.iter().zip(&self.chunk).map(|(extent, &size)| 0..extent.div_ceil(size)).collect();
        let mut entries = Vec::new();
        let mut next = self.home.address;
        for at in positions_in(&bounds) {
            let stretch = self.containing(next);
            next = Address(stretch.range().end);
            // As a chunk, a short stretch would reach into what follows it.
            if stretch.size < self.chunk_bytes && disk.copy_containing(stretch.address).is_none() {
                disk.add_copy(stretch, self.chunk_bytes, false)?;
            }
            let address = disk.copy_containing(stretch.address).map_or(stretch.address, |copy| copy.place.address);
            entries.push((at, Some(ChunkEntry { address, size: self.chunk_bytes, filter_mask: 0 })));
        }
        let format = EntryFormat::for_chunks(self.chunk_bytes, false, disk.sizes());
        let grid = ChunkGrid {
            chunk: self.chunk.clone(),
            max_shape: self.shape.clone(),
            element_size: self.element_size,
            format,
        };
        let mut chunking = Chunking::new(self.chunk.clone(), self.element_size);
        chunking.index = ChunkIndex::BTreeV1;
        grid.update(&mut chunking, entries, disk)?;
        Ok(chunking)
    }
}
