//! The six ways to find a dataset's chunks (appendix C). A chunk's *coordinates* are its position in the grid of chunks.

mod arrays;
mod slots;
mod trees;

use array_core::Result;
use array_core::internal::{Context, Dims};
use h5_format::Address;
use h5_format::chunk_entry::ChunkEntry;
use h5_format::message::Dataspace;
use h5_format::message::layout::{ChunkIndex as Kind, Chunking};

use self::arrays::{ArrayIndex, Run};
use self::slots::Slots;
use self::trees::{NewTree, OldTree};
use crate::store::{Place, Store};

/// Takes a chunk's coordinates and its entry.
pub(crate) type Visit<'a> = dyn FnMut(&[u64], ChunkEntry) -> Result<()> + 'a;

pub(crate) struct ChunkIndex {
    method: Method,
    /// The size of a chunk in an index that states none.
    chunk_bytes: u64,
    rank: usize,
}

enum Method {
    Empty,
    Single(ChunkEntry),
    Implicit(Address, Slots),
    Array(ArrayIndex),
    OldTree(OldTree),
    NewTree(NewTree),
}

/// Where the last look-up ended, so that the next chunk is found without a descent.
#[derive(Default)]
pub(crate) struct Cursor {
    run: Option<Run>,
    old_leaf: Option<trees::Position<h5_format::btree1::Node>>,
    new_leaf: Option<trees::Position<h5_format::btree2::Node>>,
}

impl ChunkIndex {
    pub fn open(store: &Store, chunking: &Chunking, space: &Dataspace, chunk_bytes: u64) -> Result<Self> {
        let method = match chunking.address {
            Some(address) => Method::open(store, address, chunking, space).context(|| Place("chunk index", address))?,
            None => Method::Empty,
        };
        Ok(Self { method, chunk_bytes, rank: chunking.shape.len() })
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
            Method::Array(array) => array.find(store, &mut cursor.run, coordinates)?,
            Method::OldTree(tree) => tree.find(store, &mut cursor.old_leaf, coordinates)?,
            Method::NewTree(tree) => tree.find(store, &mut cursor.new_leaf, coordinates)?,
        };
        Ok(entry.map(|entry| self.sized(entry)))
    }

    /// Tells a distant source what finding these chunks will read. Only the old B-tree is scattered enough to need it.
    pub fn announce(&self, store: &Store, chunks: impl Iterator<Item = Dims>) -> Result<()> {
        match &self.method {
            Method::OldTree(tree) if store.input.is_distant() => tree.announce(store, &Vec::from_iter(chunks)),
            _ => Ok(()),
        }
    }

    /// Visits every stored chunk, in time proportional to what is stored.
    pub fn for_each(&self, store: &Store, visit: &mut Visit) -> Result<()> {
        let mut budget = store.budget();
        let visit = &mut |coordinates: &[u64], entry| {
            let entry = self.sized(entry);
            store.offset_of(entry.address, entry.size).context(|| Place("chunk", entry.address))?;
            budget.spend(entry.size)?;
            visit(coordinates, entry)
        };
        match &self.method {
            Method::Empty => Ok(()),
            Method::Single(entry) => visit(&vec![0; self.rank], *entry),
            Method::Implicit(start, slots) => {
                (0..slots.count()).try_for_each(|slot| visit(&slots.coordinates_of(slot), self.implicit(*start, slot)))
            }
            Method::Array(array) => array.for_each(store, visit),
            Method::OldTree(tree) => tree.for_each(store, visit),
            Method::NewTree(tree) => tree.for_each(store, visit),
        }
    }

    fn implicit(&self, start: Address, slot: u64) -> ChunkEntry {
        unfiltered(start.plus(slot.saturating_mul(self.chunk_bytes)))
    }

    fn sized(&self, entry: ChunkEntry) -> ChunkEntry {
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
            Kind::BTreeV1 => Self::OldTree(OldTree::new(address, &chunking.shape)),
            Kind::BTreeV2 { .. } => Self::NewTree(NewTree::open(store, address, chunking.shape.len())?),
        })
    }
}

fn unfiltered(address: Address) -> ChunkEntry {
    ChunkEntry { address, size: 0, filter_mask: 0 }
}
