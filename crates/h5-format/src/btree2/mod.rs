//! Version 2 B-trees (section III.A.2).
//!
//! Internal nodes hold records too: child `i` has those between records `i - 1` and `i`. A node does not state its
//! own depth or number of records; the pointer to it does.

mod node;
pub mod record;

use array_core::Result;
use array_core::internal::ensure;
pub use node::{Geometry, Node};

use crate::{Address, Decoder, Encoder, Sizes};

/// What a tree's records are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kind(pub u8);

impl Kind {
    pub const HUGE_BY_ID: Self = Self(1);
    pub const FILTERED_HUGE_BY_ID: Self = Self(2);
    pub const HUGE_BY_ADDRESS: Self = Self(3);
    pub const FILTERED_HUGE_BY_ADDRESS: Self = Self(4);
    pub const LINK_NAME: Self = Self(5);
    pub const LINK_ORDER: Self = Self(6);
    pub const ATTRIBUTE_NAME: Self = Self(8);
    pub const ATTRIBUTE_ORDER: Self = Self(9);
    pub const CHUNK: Self = Self(10);
    pub const FILTERED_CHUNK: Self = Self(11);
}

/// Leads to a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pointer {
    pub address: Address,
    /// Zero for a leaf.
    pub depth: u16,
    /// The number of records in the node itself.
    pub records: u64,
    /// The number of records in the node and below it.
    pub total_records: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header {
    pub kind: Kind,
    pub node_size: u32,
    pub record_size: u16,
    /// `None` in an empty tree.
    pub root: Option<Pointer>,
}

impl Header {
    /// How full a node is when libhdf5 splits it, and when it merges it. It uses these for all trees.
    pub const SPLIT_PERCENT: u8 = 100;
    pub const MERGE_PERCENT: u8 = 40;

    pub const fn size(sizes: Sizes) -> usize {
        22 + sizes.addresses(1) + sizes.lengths(1)
    }

    pub fn decode(d: &mut Decoder<'_>) -> Result<Self> {
        d.signature(b"BTHD")?;
        d.version(0..=0)?;
        let kind = Kind(d.u8()?);
        let node_size = d.u32()?;
        let record_size = d.u16()?;
        let depth = d.u16()?;
        d.skip(2)?;
        let address = d.address()?;
        let records = d.u16()?.into();
        let total_records = d.length()?;
        d.checksum()?;
        let root = match address {
            Some(address) if records > 0 => Some(Pointer { address, depth, records, total_records }),
            _ => None,
        };
        Ok(Self { kind, node_size, record_size, root })
    }

    pub fn encode(&self, e: &mut Encoder<'_>) {
        let (depth, records, total) =
            self.root.map_or((0, 0, 0), |root| (root.depth, root.records, root.total_records));
        e.bytes(b"BTHD").u8(0).u8(self.kind.0).u32(self.node_size).u16(self.record_size).u16(depth);
        e.u8(Self::SPLIT_PERCENT).u8(Self::MERGE_PERCENT);
        e.address(self.root.map(|root| root.address)).u16(records as u16).length(total).checksum();
    }

    pub fn expect(&self, kind: Kind) -> Result<()> {
        ensure!(self.kind == kind, Corrupt, "the B-tree has type {}, where type {} is needed", self.kind.0, kind.0);
        Ok(())
    }
}
