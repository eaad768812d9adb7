//! The two B-trees of chunks (section III.A.1 and appendix C.5).

use std::sync::{Arc, OnceLock};

use array_core::Result;
use array_core::internal::{Dims, ensure};
use h5_format::btree2::record::Chunk;
use h5_format::chunk_entry::{ChunkEntry, EntryFormat};
use h5_format::{Address, btree1, btree2};

use super::Visit;
use crate::store::Store;
use crate::structure::Damage;
use crate::structure::btree1::CachedNode;
use crate::structure::{self, partition_point};

/// A node, and an entry in it.
pub(super) type Position<Node> = (Arc<Node>, usize);

/// A version 1 B-tree. Its keys hold the position of a chunk's first element, not the chunk's coordinates.
pub(super) struct TreeV1 {
    tree: structure::btree1::Tree,
    root: OnceLock<Arc<CachedNode>>,
    chunk_shape: Dims,
}

impl TreeV1 {
    pub fn new(root: Address, chunk_shape: &[u64]) -> Self {
        let kind = btree1::Kind::Chunks { rank: chunk_shape.len() };
        Self { tree: structure::btree1::Tree { root, kind }, root: OnceLock::new(), chunk_shape: chunk_shape.into() }
    }

    #[inline]
    fn root(&self, store: &Store) -> Result<&Arc<CachedNode>> {
        match self.root.get() {
            Some(root) => Ok(root),
            None => self.tree.root(store).map(|root| self.root.get_or_init(|| root)),
        }
    }

    #[inline]
    pub fn find(
        &self,
        store: &Store,
        last: &mut Option<Position<CachedNode>>,
        coordinates: &[u64],
    ) -> Result<Option<ChunkEntry>> {
        let entry_if_wanted = |leaf: &btree1::Node, index| {
            let key = leaf.chunk_key(index)?;
            key.origin().eq(self.origin(coordinates)).then(|| v1_entry(leaf, index, &key)).transpose()
        };
        // Try the entry after the last one found, before a search from the root.
        if let Some((leaf, index)) = last
            && *index + 1 < leaf.children()
            && let Some(entry) = entry_if_wanted(leaf, *index + 1)?
        {
            *index += 1;
            return Ok(Some(entry));
        }
        *last = self.tree.descend(store, self.root(store)?, |node| self.child_towards(node, coordinates))?;
        last.as_ref().map_or(Ok(None), |(leaf, index)| entry_if_wanted(leaf, *index))
    }

    /// Has a distant source fetch the nodes on the way to `chunks`. The addresses of one level are in the level above, so
    /// this takes one round of requests for each level, instead of one request for each node.
    pub fn announce(&self, store: &Store, chunks: &[Dims]) -> Result<()> {
        let root = self.root(store)?;
        for level in (1..=root.prefix.level).rev() {
            let mut nodes = Vec::new();
            for coordinates in chunks {
                self.tree.descend(store, root, |node| match self.child_towards(node, coordinates)? {
                    Some(index) if node.prefix.level == level => {
                        // Note the child, and end the descent before it is read.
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

    /// The last child whose key is not after the wanted chunk, which is the only one that can hold it.
    fn child_towards(&self, node: &btree1::Node, coordinates: &[u64]) -> Result<Option<usize>> {
        let is_not_after = |index| Ok(node.chunk_key(index)?.origin().le(self.origin(coordinates)));
        if let Some(guess) = self.likely_child(node, coordinates)
            && is_not_after(guess)?
            && (guess + 1 == node.children() || !is_not_after(guess + 1)?)
        {
            return Ok(Some(guess));
        }
        Ok(partition_point(node.children(), is_not_after)?.checked_sub(1))
    }

    /// Guesses the child by assuming that all keys are as far apart as the first two: with keys at rows 0, 640, ..., row
    /// 2000 is under child 3. This is usually right, and saves a binary search, whose every step misses the CPU's cache.
    fn likely_child(&self, node: &btree1::Node, coordinates: &[u64]) -> Option<usize> {
        let first = node.chunk_key(0).ok()?;
        let second = node.chunk_key(1).ok()?;
        let mut axes = first.origin().zip(second.origin()).zip(self.origin(coordinates));
        let ((first, second), wanted) = axes.find(|((first, second), _)| first != second)?;
        let guess = wanted.checked_sub(first)? / second.checked_sub(first)?;
        (guess < node.children() as u64).then_some(guess as usize)
    }

    /// The position of a chunk's first element.
    fn origin(&self, coordinates: &[u64]) -> impl Iterator<Item = u64> {
        coordinates.iter().zip(&self.chunk_shape).map(|(coordinate, extent)| coordinate * extent)
    }

    pub fn for_each(&self, store: &Store, damage: &Damage, visit: &mut Visit) -> Result<()> {
        let mut order = Order::default();
        self.tree.for_each_leaf(store, damage, &mut |leaf, _| {
            (0..leaf.children()).try_for_each(|index| {
                let key = leaf.chunk_key(index)?;
                let axes = || key.origin().zip(&self.chunk_shape);
                let is_aligned = axes().all(|(start, extent)| start % extent == 0);
                ensure!(is_aligned, Corrupt, "a chunk cannot start at {:?}", key.origin().collect::<Dims>());
                visit(order.next(axes().map(|(start, extent)| start / extent))?, v1_entry(leaf, index, &key)?)
            })
        })
    }
}

#[inline]
fn v1_entry(leaf: &btree1::Node, index: usize, key: &btree1::ChunkKey) -> Result<ChunkEntry> {
    ensure!(key.size != 0, Corrupt, "the index gives a chunk no bytes");
    Ok(ChunkEntry { address: leaf.child(index)?, size: key.size.into(), filter_mask: key.filter_mask })
}

/// A version 2 B-tree. Its records hold the coordinates of chunks, and inner nodes have records too.
pub(super) struct TreeV2 {
    tree: Arc<structure::btree2::Tree>,
    format: EntryFormat,
    rank: usize,
}

impl TreeV2 {
    pub fn open(store: &Store, address: Address, rank: usize) -> Result<Self> {
        let tree = structure::btree2::Tree::open(store, address)?;
        Ok(Self { format: Chunk::format(&tree.header, rank, store.sizes())?, tree, rank })
    }

    pub fn find(
        &self,
        store: &Store,
        last: &mut Option<Position<btree2::Node>>,
        coordinates: &[u64],
    ) -> Result<Option<ChunkEntry>> {
        let order = |chunk: &Chunk| chunk.coordinates().cmp(coordinates.iter().copied());
        // Try the record after the last one found, before a search from the root.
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

    pub fn for_each(&self, store: &Store, damage: &Damage, visit: &mut Visit) -> Result<()> {
        let mut order = Order::default();
        self.tree.for_each_intact(store, damage, &mut |record| {
            let chunk = Chunk::decode(record, self.format)?;
            ensure!(chunk.coordinates().len() == self.rank, Corrupt, "a record has the wrong number of axes");
            let coordinates = order.next(chunk.coordinates())?;
            chunk.entry.map_or(Ok(()), |entry| visit(coordinates, entry))
        })
    }
}

/// Checks that chunks come in ascending order, without which a search would miss some.
#[derive(Default)]
struct Order {
    previous: Dims,
}

impl Order {
    fn next(&mut self, coordinates: impl Iterator<Item = u64>) -> Result<&[u64]> {
        let next: Dims = coordinates.collect();
        ensure!(self.previous < next, Corrupt, "chunk {next:?} is listed after {:?}", self.previous);
        self.previous = next;
        Ok(&self.previous)
    }
}
