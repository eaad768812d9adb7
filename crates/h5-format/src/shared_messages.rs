//! The table of the heaps in which objects share messages (section III.I).
//!
//! Each heap has a list or a B-tree too, by which a writer finds a message that is there already. A shared message
//! holds its heap id, so a reader needs neither.

use array_core::Result;

use crate::message::MessageType;
use crate::{Address, Decoder, Sizes};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Table {
    /// For each index, a bit for each type of message that it holds, and its heap.
    heaps: Vec<(u16, Option<Address>)>,
}

impl Table {
    pub fn size(index_count: u8, sizes: Sizes) -> usize {
        8 + usize::from(index_count) * (14 + sizes.addresses(2))
    }

    pub fn decode(d: &mut Decoder, index_count: u8) -> Result<Self> {
        d.signature(b"SMTB")?;
        let heaps = d.repeat(index_count.into(), |d| {
            d.version(0..=0)?;
            let _list_or_tree = d.u8()?;
            let types = d.u16()?;
            d.skip(10 + d.sizes.addresses(1))?;
            Ok((types, d.address()?))
        })?;
        d.checksum()?;
        Ok(Self { heaps })
    }

    /// The fractal heap that holds shared messages of this type.
    pub fn heap(&self, kind: MessageType) -> Option<Address> {
        let kind = if kind == MessageType::OLD_FILL_VALUE { MessageType::FILL_VALUE } else { kind };
        let bit = 1_u16.checked_shl(kind.0.into())?;
        self.heaps.iter().find(|(types, _)| types & bit != 0)?.1
    }
}
