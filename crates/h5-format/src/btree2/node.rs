//! The nodes of a version 2 B-tree, and the capacities and field widths that follow from its header.

use array_core::Result;
use array_core::internal::{ensure, error};

use super::{Header, Kind, Pointer};
use crate::{Decoder, Encoder, Sizes, bytes_to_hold};

/// Signature, version and type.
const PREFIX_SIZE: usize = 6;
const OVERHEAD: usize = PREFIX_SIZE + 4;

/// Every internal node has two children or more, so a deeper tree would have over 2^64 records.
const MAX_DEPTH: u16 = 64;

/// The widths of the fields in a pointer to a child.
#[derive(Clone, Copy, Debug, Default)]
struct PointerFormat {
    records: usize,
    /// The width of a child's total of records, which is zero where the child is a leaf.
    total_records: usize,
    size: usize,
}

/// What the nodes at one depth are like.
#[derive(Clone, Copy, Debug)]
struct Level {
    capacity: usize,
    pointer: PointerFormat,
}

#[derive(Clone, Debug)]
pub struct Geometry {
    kind: Kind,
    record_size: usize,
    sizes: Sizes,
    /// The levels from the leaves up, as far as a node has room for a record.
    levels: Vec<Level>,
}

impl Geometry {
    /// Covers the depths up to that of the header's root.
    pub fn new(header: &Header, sizes: Sizes) -> Result<Self> {
        let depth = header.root.map_or(0, |root| root.depth);
        let geometry = Self::up_to(depth.min(MAX_DEPTH), header, sizes);
        geometry.level(depth)?;
        Ok(geometry)
    }

    /// Covers the depths up to `depth`, whatever the header's root.
    pub fn up_to(depth: u16, header: &Header, sizes: Sizes) -> Self {
        let record_size = usize::from(header.record_size);
        let room = (header.node_size as usize).saturating_sub(OVERHEAD);
        let mut levels = Vec::new();
        let mut pointer = PointerFormat::default();
        let mut most_below = 0u64;
        while levels.len() <= depth.into() && record_size > 0 {
            let capacity = room.saturating_sub(pointer.size) / (record_size + pointer.size);
            if capacity == 0 {
                break;
            }
            levels.push(Level { capacity, pointer });
            most_below = most_below.saturating_mul(capacity as u64 + 1).saturating_add(capacity as u64);
            let records = bytes_to_hold(levels[0].capacity as u64);
            let total_records = if levels.len() > 1 { bytes_to_hold(most_below) } else { 0 };
            pointer = PointerFormat { records, total_records, size: sizes.addresses(1) + records + total_records };
        }
        Self { kind: header.kind, record_size, sizes, levels }
    }

    fn level(&self, depth: u16) -> Result<Level> {
        let level = self.levels.get(usize::from(depth)).copied();
        level.ok_or_else(|| error!(Corrupt, "the B-tree's nodes cannot hold a record at depth {depth}"))
    }

    /// The most records in a node at `depth`.
    pub fn capacity(&self, depth: u16) -> usize {
        self.level(depth).map_or(0, |level| level.capacity)
    }

    /// The bytes in use of the node behind `pointer`, up to and including its checksum.
    pub fn used_size(&self, pointer: &Pointer) -> Result<usize> {
        let level = self.level(pointer.depth)?;
        let records = pointer.records;
        ensure!(records <= level.capacity as u64, Corrupt, "{records} records do not fit a node of {}", level.capacity);
        Ok(OVERHEAD + records as usize * (self.record_size + level.pointer.size) + level.pointer.size)
    }
}

/// A node whose records and children are decoded on demand, so that a search touches few of them.
#[derive(Debug)]
pub struct Node {
    bytes: Vec<u8>,
    depth: u16,
    records: usize,
    record_size: usize,
    pointer: PointerFormat,
    sizes: Sizes,
}

fn signature(depth: u16) -> &'static [u8; 4] {
    if depth == 0 { b"BTLF" } else { b"BTIN" }
}

impl Node {
    /// `bytes` holds at least [`Geometry::used_size`].
    pub fn decode(bytes: Vec<u8>, pointer: &Pointer, geometry: &Geometry) -> Result<Self> {
        let Geometry { kind, record_size, sizes, .. } = *geometry;
        let mut d = Decoder::new(&bytes, sizes);
        d.signature(signature(pointer.depth))?;
        d.version(0..=0)?;
        let found = d.u8()?;
        ensure!(found == kind.0, Corrupt, "the node has type {found} in a tree of type {}", kind.0);
        d.skip(geometry.used_size(pointer)? - OVERHEAD)?;
        d.checksum()?;
        let depth = pointer.depth;
        let records = pointer.records as usize;
        Ok(Self { bytes, depth, records, record_size, pointer: geometry.level(depth)?.pointer, sizes })
    }

    /// `records` appends the node's records. A leaf has no `children`.
    pub fn encode(
        depth: u16,
        records: impl FnOnce(&mut Encoder<'_>),
        children: impl Iterator<Item = Pointer>,
        geometry: &Geometry,
        e: &mut Encoder<'_>,
    ) {
        e.bytes(signature(depth)).u8(0).u8(geometry.kind.0);
        records(e);
        let format = geometry.levels[usize::from(depth)].pointer;
        for child in children {
            e.address(child.address).uint(child.records, format.records);
            e.uint(child.total_records, format.total_records);
        }
        e.checksum();
    }

    pub fn records(&self) -> usize {
        self.records
    }

    pub fn is_leaf(&self) -> bool {
        self.depth == 0
    }

    /// The bytes of one record, for a decoder of [`record`](super::record).
    #[inline]
    pub fn record(&self, index: usize) -> Decoder<'_> {
        self.part(PREFIX_SIZE + index * self.record_size, self.record_size)
    }

    /// One of the `records() + 1` children of an internal node.
    pub fn child(&self, index: usize) -> Result<Pointer> {
        let format = self.pointer;
        let mut d = self.part(PREFIX_SIZE + self.records * self.record_size + index * format.size, format.size);
        let address = d.defined_address("a child")?;
        let records = d.uint(format.records)?;
        let total_records = if self.depth > 1 { d.uint(format.total_records)? } else { records };
        Ok(Pointer { address, depth: self.depth.saturating_sub(1), records, total_records })
    }

    #[inline]
    fn part(&self, start: usize, size: usize) -> Decoder<'_> {
        Decoder::new(self.bytes.get(start..start + size).unwrap_or_default(), self.sizes)
    }

    /// Bytes held, for a cache's accounts.
    pub fn weight(&self) -> usize {
        self.bytes.len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn link_names(node_size: u32, depth: u16) -> Result<Geometry> {
        let root = Some(Pointer { address: crate::Address(0), depth, records: 1, total_records: 1 });
        Geometry::new(&Header { kind: Kind::LINK_NAME, node_size, record_size: 11, root }, Sizes::STANDARD)
    }

    #[test]
    fn pointers_widen_with_depth() {
        let geometry = link_names(512, 3).unwrap();
        // 502 / 11, (502 - 9) / (11 + 9), and twice (502 - 11) / (11 + 11).
        assert_eq!([0, 1, 2, 3].map(|depth| geometry.capacity(depth)), [45, 24, 22, 22]);
    }

    #[test]
    fn impossible_trees_are_refused() {
        assert!(link_names(20, 0).is_err() && link_names(30, 1).is_err() && link_names(512, u16::MAX).is_err());
    }
}
