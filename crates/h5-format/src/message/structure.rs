//! The small messages that tie headers and groups together (sections IV.A.2.k, q, r and w).

use array_core::Result;

use crate::{Address, Decoder, Encoder};

/// Points to a further block of the header.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Continuation {
    pub address: Address,
    pub size: u64,
}

impl Continuation {
    pub fn decode(d: &mut Decoder) -> Result<Self> {
        Ok(Self { address: d.defined_address("a continuation block")?, size: d.length()? })
    }

    pub fn encode(&self, e: &mut Encoder) {
        e.address(self.address).length(self.size);
    }
}

/// The links of an old-style group: a version 1 B-tree, and a local heap with the names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SymbolTable {
    pub btree: Address,
    pub heap: Address,
}

impl SymbolTable {
    pub fn decode(d: &mut Decoder) -> Result<Self> {
        Ok(Self { btree: d.defined_address("a group's B-tree")?, heap: d.defined_address("a group's heap")? })
    }

    pub fn encode(&self, e: &mut Encoder) {
        e.address(self.btree).address(self.heap);
    }
}

/// A new-style group's tuning. Readers need none of it, but without this message libhdf5 cannot add to the group.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GroupInfo {
    /// The number of links above which they move to dense storage.
    pub max_compact: u16,
}

impl GroupInfo {
    /// libhdf5's default for links, and for attributes too.
    pub const DEFAULT: Self = Self { max_compact: 8 };

    pub fn decode(d: &mut Decoder) -> Result<Self> {
        const HAS_THRESHOLDS: u8 = 0x01;
        d.version(0..=0)?;
        Ok(if d.u8()? & HAS_THRESHOLDS != 0 { Self { max_compact: d.u16()? } } else { Self::DEFAULT })
    }

    pub fn encode_default(e: &mut Encoder) {
        e.u8(0).u8(0);
    }
}

/// The number of hard links to an object with a version 2 header, where it is more than one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ReferenceCount(pub u32);

impl ReferenceCount {
    pub fn decode(d: &mut Decoder) -> Result<Self> {
        d.version(0..=0)?;
        d.u32().map(Self)
    }

    pub fn encode(&self, e: &mut Encoder) {
        e.u8(0).u32(self.0);
    }
}
