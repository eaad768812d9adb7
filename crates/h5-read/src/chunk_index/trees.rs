//! The two B-trees of chunks (section III.A.1 and appendix C.5).

use std::sync::Arc;

use array_core::Result;
use array_core::internal::{Dims, ensure};
use h5_format::btree2::record::Chunk;
use h5_format::chunk_entry::{ChunkEntry, EntryFormat};
use h5_format::{Address, btree1, btree2};

use super::Visit;
use crate::store::Store;
use crate::structure::{self, partition_point};

/// A node, and an entry in it.
pub(super) type Position<Node> = (Arc<Node>, usize);

/// A version 1 B-tree. Its keys count elements, not chunks.
pub(super) struct OldTree {
    tree: structure::btree1::Tree,
    chunk_shape: Dims,
}

impl OldTree {
    pub fn new(root: Address, chunk_shape: &[u64]) -> Self {
        let kind = btree1::Kind::Chunks { rank: chunk_shape.len() };
        Self { tree: structure::btree1::Tree { root, kind }, chunk_shape: chunk_shape.into() }
    }

    #[inline]
    pub fn find(
        &self,
        store: &Store,
        last: &mut Option<Position<btree1::Node>>,
        coordinates: &[u64],
    ) -> Result<Option<ChunkEntry>> {
        let entry_if_wanted = |leaf: &btree1::Node, index| {
            let key = leaf.chunk_key(index)?;
            key.origin().eq(self.origin(coordinates)).then(|| old_entry(leaf, index, &key)).transpose()
        };
        if let Some((leaf, index)) = last
            && *index + 1 < leaf.children()
            && let Some(entry) = entry_if_wanted(leaf, *index + 1)?
        {
            *index += 1;
            return Ok(Some(entry));
        }
        *last = self.tree.descend(store, |node| self.child_towards(node, coordinates))?;
        last.as_ref().map_or(Ok(None), |(leaf, index)| entry_if_wanted(leaf, *index))
    }

    /// Announces the nodes on the way to `chunks`, a level at a time.
    pub fn announce(&self, store: &Store, chunks: &[Dims]) -> Result<()> {
        for level in (1..=self.tree.root(store)?.prefix.level).rev() {
            let mut nodes = Vec::new();
            for coordinates in chunks {
                self.tree.descend(store, |node| match self.child_towards(node, coordinates)? {
                    Some(index) if node.prefix.level == level => {
                        nodes.push(node.child(index)?);
                        Ok(None)
                    }
                    child => Ok(child),
                })?;
            }
            nodes.dedup();
            self.tree.announce(store, nodes.into_iter());
        }
        Ok(())
    }

    fn child_towards(&self, node: &btree1::Node, coordinates: &[u64]) -> Result<Option<usize>> {
        let is_before = |index| Ok(node.chunk_key(index)?.origin().le(self.origin(coordinates)));
        if let Some(guess) = self.likely_child(node, coordinates)
            && is_before(guess)?
            && (guess + 1 == node.children() || !is_before(guess + 1)?)
        {
            return Ok(Some(guess));
        }
        Ok(partition_point(node.children(), is_before)?.checked_sub(1))
    }

    /// The child if the keys go on as the first two do, along one axis. Each step of a search is a cache miss.
    fn likely_child(&self, node: &btree1::Node, coordinates: &[u64]) -> Option<usize> {
        let (first, second) = (node.chunk_key(0).ok()?, node.chunk_key(1).ok()?);
        let mut axes = first.origin().zip(second.origin()).zip(self.origin(coordinates));
        let ((first, second), wanted) = axes.find(|((first, second), _)| first != second)?;
        let guess = wanted.checked_sub(first)? / second.checked_sub(first)?;
        (guess < node.children() as u64).then_some(guess as usize)
    }

    fn origin(&self, coordinates: &[u64]) -> impl Iterator<Item = u64> {
        coordinates.iter().zip(&self.chunk_shape).map(|(coordinate, extent)| coordinate * extent)
    }

    pub fn for_each(&self, store: &Store, visit: &mut Visit) -> Result<()> {
        let mut order = Order::default();
        self.tree.for_each_leaf(store, &mut |leaf, _| {
            (0..leaf.children()).try_for_each(|index| {
                let key = leaf.chunk_key(index)?;
                let axes = || key.origin().zip(&self.chunk_shape);
                let is_aligned = axes().all(|(start, extent)| start % extent == 0);
                ensure!(is_aligned, Corrupt, "a chunk cannot start at {:?}", key.origin().collect::<Dims>());
                visit(order.next(axes().map(|(start, extent)| start / extent))?, old_entry(leaf, index, &key)?)
            })
        })
    }
}

#[inline]
fn old_entry(leaf: &btree1::Node, index: usize, key: &btree1::ChunkKey) -> Result<ChunkEntry> {
    ensure!(key.size != 0, Corrupt, "the index gives a chunk no bytes");
    Ok(ChunkEntry { address: leaf.child(index)?, size: key.size.into(), filter_mask: key.filter_mask })
}

/// A version 2 B-tree.
pub(super) struct NewTree {
    tree: Arc<structure::btree2::Tree>,
    format: EntryFormat,
    rank: usize,
}

impl NewTree {
    pub fn open(store: &Store, address: Address, rank: usize) -> Result<Self> {
        let tree = structure::btree2::Tree::open(store, address)?;
        Ok(Self { format: Chunk::format(&tree.header, rank, store.sizes)?, tree, rank })
    }

    pub fn find(
        &self,
        store: &Store,
        last: &mut Option<Position<btree2::Node>>,
        coordinates: &[u64],
    ) -> Result<Option<ChunkEntry>> {
        let order = |chunk: &Chunk| chunk.coordinates().cmp(coordinates.iter().copied());
        if let Some((node, index)) = last
            && *index + 1 < node.records()
            && let next = Chunk::decode(&mut node.record(*index + 1), self.format)?
            && order(&next).is_eq()
        {
            *index += 1;
            return Ok(next.entry);
        }
        *last = self.tree.find(store, |record| Ok(order(&Chunk::decode(record, self.format)?)))?;
        last.as_ref().map_or(Ok(None), |(node, index)| Ok(Chunk::decode(&mut node.record(*index), self.format)?.entry))
    }

    pub fn for_each(&self, store: &Store, visit: &mut Visit) -> Result<()> {
        let mut order = Order::default();
        self.tree.for_each(store, &mut |record| {
            let chunk = Chunk::decode(record, self.format)?;
            ensure!(chunk.coordinates().len() == self.rank, Corrupt, "a record has the wrong number of axes");
            let coordinates = order.next(chunk.coordinates())?;
            chunk.entry.map_or(Ok(()), |entry| visit(coordinates, entry))
        })
    }
}

/// Checks that chunks come in ascending order, without which a search would miss some.
#[derive(Default)]
struct Order(Dims);

impl Order {
    fn next(&mut self, coordinates: impl Iterator<Item = u64>) -> Result<&[u64]> {
        let next: Dims = coordinates.collect();
        ensure!(self.0 < next, Corrupt, "chunk {next:?} is listed after {:?}", self.0);
        self.0 = next;
        Ok(&self.0)
    }
}
