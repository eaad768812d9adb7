//! What stands in place of a message that is kept elsewhere (section IV.A.2).

use array_core::Result;

use crate::{Address, Decoder, Encoder};

const IN_HEAP: u8 = 1;
const COMMITTED: u8 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shared {
    /// In the header of another object: a committed datatype.
    Committed(Address),
    /// In the file's fractal heap for shared messages of this type.
    InHeap([u8; 8]),
}

impl Shared {
    pub fn decode(d: &mut Decoder) -> Result<Self> {
        match (d.version(1..=3)?, d.u8()?) {
            // Version 1 holds the start of a symbol table entry, unlike what the specification says.
            (1, _) => d.skip(6 + d.sizes.lengths(1))?,
            (3, IN_HEAP) => return Ok(Self::InHeap(d.u64()?.to_le_bytes())),
            _ => {}
        }
        d.defined_address("a shared message").map(Self::Committed)
    }

    pub fn encode(&self, e: &mut Encoder) {
        match self {
            Self::Committed(address) => e.u8(2).u8(COMMITTED).address(*address),
            Self::InHeap(id) => e.u8(3).u8(IN_HEAP).bytes(id),
        };
    }
}
