//! The six ways to find a dataset's chunks (appendix C). A chunk's *coordinates* are its position in the grid of chunks.

mod arrays;
mod slots;
mod trees;

use std::sync::Arc;

use array_core::Result;
use array_core::internal::{Context, Dims};
use h5_format::Address;
use h5_format::chunk_entry::ChunkEntry;
use h5_format::message::Dataspace;
use h5_format::message::layout::{ChunkIndex as Kind, Chunking};

use self::arrays::{ArrayIndex, Segment};
use self::slots::Slots;
use self::trees::{TreeV1, TreeV2};
use crate::store::{Place, Store};
use crate::structure::Damage;
use crate::structure::btree1::CachedNode;

/// Takes a chunk's coordinates and its entry.
pub(crate) type Visit<'a> = dyn FnMut(&[u64], ChunkEntry) -> Result<()> + 'a;

/// The coordinates and entries of chunks, in C order.
pub(crate) type ChunkList = Arc<[(Dims, ChunkEntry)]>;

pub(crate) struct ChunkIndex {
    method: Method,
    /// The size of a chunk in an index that states none.
    chunk_bytes: u64,
    rank: usize,
}

enum Method {
    /// No chunk has been written.
    Empty,
    /// The layout message points to the only chunk.
    Single(ChunkEntry),
    /// All chunks lie one after another from this address, unfiltered.
    Implicit(Address, Slots),
    /// A fixed or an extensible array.
    Array(ArrayIndex),
    TreeV1(TreeV1),
    TreeV2(TreeV2),
    /// A list in memory that takes the place of the stored index.
    Listed(ChunkList),
}

/// Where the last look-up ended. Reads mostly ask for the next chunk, which is then found without a search from the root.
/// Only the field for the dataset's kind of index is used.
#[derive(Default)]
pub(crate) struct Cursor {
    segment: Option<Segment>,
    v1_leaf: Option<trees::Position<CachedNode>>,
    v2_node: Option<trees::Position<h5_format::btree2::Node>>,
}

impl ChunkIndex {
    pub fn open(store: &Store, chunking: &Chunking, space: &Dataspace, chunk_bytes: u64) -> Result<Self> {
        let method = match chunking.address {
            Some(address) => Method::open(store, address, chunking, space).context(|| Place("chunk index", address))?,
            None => Method::Empty,
        };
        Ok(Self { method, chunk_bytes, rank: chunking.shape.len() })
    }

    pub fn of_list(chunks: ChunkList, chunk_bytes: u64) -> Self {
        let rank = chunks.first().map_or(0, |(coordinates, _)| coordinates.len());
        Self { method: if chunks.is_empty() { Method::Empty } else { Method::Listed(chunks) }, chunk_bytes, rank }
    }

    pub fn is_empty(&self) -> bool {
        matches!(self.method, Method::Empty)
    }

    #[inline]
    pub fn find(&self, store: &Store, cursor: &mut Cursor, coordinates: &[u64]) -> Result<Option<ChunkEntry>> {
        let entry = match &self.method {
            Method::Empty => None,
            Method::Single(entry) => coordinates.iter().all(|&coordinate| coordinate == 0).then_some(*entry),
            Method::Implicit(start, slots) => slots.slot_of(coordinates).map(|slot| self.implicit(*start, slot)),
            Method::Array(array) => array.find(store, &mut cursor.segment, coordinates)?,
            Method::TreeV1(tree) => tree.find(store, &mut cursor.v1_leaf, coordinates)?,
            Method::TreeV2(tree) => tree.find(store, &mut cursor.v2_node, coordinates)?,
            Method::Listed(chunks) => {
                chunks.binary_search_by(|(listed, _)| listed[..].cmp(coordinates)).ok().map(|index| chunks[index].1)
            }
        };
        Ok(entry.map(|entry| self.with_size(entry)))
    }

    /// Tells a distant source what finding these chunks will read. Only a version 1 B-tree has enough nodes to need it.
    pub fn announce(&self, store: &Store, chunks: impl Iterator<Item = Dims>) -> Result<()> {
        match &self.method {
            Method::TreeV1(tree) if store.input().is_distant() => tree.announce(store, &Vec::from_iter(chunks)),
            _ => Ok(()),
        }
    }

    /// Visits every stored chunk, in time proportional to what is stored.
    pub fn for_each(&self, store: &Store, visit: &mut Visit) -> Result<()> {
        // Chunks do not overlap, so an index whose chunks add up to more than the file holds is damaged.
        let mut budget = store.budget();
        self.for_each_unchecked(store, &Damage::refused(), &mut |coordinates, entry| {
            store.offset_of(entry.address, entry.size).context(|| Place("chunk", entry.address))?;
            budget.spend(entry.size)?;
            visit(coordinates, entry)
        })
    }

    /// Visits every chunk that the index lists, even those that lie outside the file.
    pub fn for_each_unchecked(&self, store: &Store, damage: &Damage, visit: &mut Visit) -> Result<()> {
        let visit = &mut |coordinates: &[u64], entry| visit(coordinates, self.with_size(entry));
        match &self.method {
            Method::Empty => Ok(()),
            Method::Single(entry) => visit(&vec![0; self.rank], *entry),
            Method::Implicit(start, slots) => (0..slots.count()).try_for_each(|slot| {
                let entry = self.implicit(*start, slot);
                // Nothing but the end of the file bounds their number.
                store.offset_of(entry.address, self.chunk_bytes).context(|| Place("chunk", entry.address))?;
                visit(&slots.coordinates_of(slot), entry)
            }),
            Method::Array(array) => array.for_each(store, damage, visit),
            Method::TreeV1(tree) => tree.for_each(store, damage, visit),
            Method::TreeV2(tree) => tree.for_each(store, damage, visit),
            Method::Listed(chunks) => chunks.iter().try_for_each(|(coordinates, entry)| visit(coordinates, *entry)),
        }
    }

    fn implicit(&self, start: Address, slot: u64) -> ChunkEntry {
        unfiltered(start.plus(slot.saturating_mul(self.chunk_bytes)))
    }

    /// Indexes of unfiltered chunks store no sizes, and their entries have zero there.
    fn with_size(&self, entry: ChunkEntry) -> ChunkEntry {
        if entry.size == 0 { ChunkEntry { size: self.chunk_bytes, ..entry } } else { entry }
    }
}

impl Method {
    fn open(store: &Store, address: Address, chunking: &Chunking, space: &Dataspace) -> Result<Self> {
        let slots = || Slots::new(space.max_shape(), &chunking.shape);
        Ok(match chunking.index {
            Kind::Single { filtered: None } => Self::Single(unfiltered(address)),
            Kind::Single { filtered: Some(chunk) } => {
                Self::Single(ChunkEntry { address, size: chunk.size, filter_mask: chunk.filter_mask })
            }
            Kind::Implicit => Self::Implicit(address, slots()?),
            Kind::FixedArray { .. } => Self::Array(ArrayIndex::fixed(store, address, slots()?)?),
            Kind::ExtensibleArray { .. } => Self::Array(ArrayIndex::extensible(store, address, slots()?)?),
            Kind::BTreeV1 => Self::TreeV1(TreeV1::new(address, &chunking.shape)),
            Kind::BTreeV2 { .. } => Self::TreeV2(TreeV2::open(store, address, chunking.shape.len())?),
        })
    }
}

fn unfiltered(address: Address) -> ChunkEntry {
    ChunkEntry { address, size: 0, filter_mask: 0 }
}
