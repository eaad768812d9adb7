//! How the objects of a fractal heap are located, both in the heap's own structures and in the records of B-trees
//! (sections III.G and III.A.2).

use array_core::Result;

use crate::{Address, Decoder, Encoder};

/// The size of an id in a heap of links.
pub const LINK_ID_SIZE: usize = 7;
/// The size of an id in a heap of attributes or shared messages.
pub const MESSAGE_ID_SIZE: usize = 8;

/// What a block or a huge object has in a heap with filters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Filtered {
    /// The size of a block after its filters, or of a huge object before them.
    pub size: u64,
    pub filter_mask: u32,
}

impl Filtered {
    pub(crate) fn decode(d: &mut Decoder<'_>) -> Result<Self> {
        Ok(Self { size: d.length()?, filter_mask: d.u32()? })
    }

    pub(crate) fn encode(filtered: Option<Self>, e: &mut Encoder<'_>) {
        let Self { size, filter_mask } = filtered.unwrap_or(Self { size: 0, filter_mask: 0 });
        e.length(size).u32(filter_mask);
    }
}

/// An object that is stored on its own, outside the heap's blocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HugeObject {
    pub address: Address,
    pub stored_size: u64,
    pub filtered: Option<Filtered>,
}

impl HugeObject {
    pub(crate) fn decode(d: &mut Decoder<'_>, filtered: bool) -> Result<Self> {
        let address = d.defined_address("a huge object")?;
        let stored_size = d.length()?;
        let filtered = if filtered { Some(Filtered { filter_mask: d.u32()?, size: d.length()? }) } else { None };
        Ok(Self { address, stored_size, filtered })
    }

    pub(crate) fn encode(&self, e: &mut Encoder<'_>) {
        e.address(self.address).length(self.stored_size);
        if let Some(filtered) = self.filtered {
            e.u32(filtered.filter_mask).length(filtered.size);
        }
    }
}
