//! The link info and attribute info messages, which differ in the width of one field (sections IV.A.2.c and v).

use array_core::Result;

use crate::{Address, Decoder, Encoder};

const ORDER_TRACKED: u8 = 0x01;
const ORDER_INDEXED: u8 = 0x02;

pub type LinkInfo = DenseInfo<8>;
pub type AttributeInfo = DenseInfo<2>;

/// Whether links or attributes keep their creation order, and where they are when not in the header.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DenseInfo<const ORDER_WIDTH: usize> {
    /// The creation order of the next one to be made, if the order is tracked.
    pub next_order: Option<u64>,
    pub order_indexed: bool,
    pub dense: Option<DenseStorage>,
}

/// A fractal heap of messages, and the version 2 B-trees over it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DenseStorage {
    pub heap: Address,
    pub name_index: Address,
    pub order_index: Option<Address>,
}

impl<const ORDER_WIDTH: usize> DenseInfo<ORDER_WIDTH> {
    pub fn decode(d: &mut Decoder) -> Result<Self> {
        d.version(0..=0)?;
        let flags = d.flags(ORDER_TRACKED | ORDER_INDEXED)?;
        let next_order = (flags & ORDER_TRACKED != 0).then(|| d.uint(ORDER_WIDTH)).transpose()?;
        let order_indexed = flags & ORDER_INDEXED != 0;
        let Some(heap) = d.address()? else {
            return Ok(Self { next_order, order_indexed, dense: None });
        };
        let name_index = d.defined_address("the name index")?;
        let order_index = if order_indexed { d.address()? } else { None };
        Ok(Self { next_order, order_indexed, dense: Some(DenseStorage { heap, name_index, order_index }) })
    }

    pub fn encode(&self, e: &mut Encoder) {
        e.u8(0);
        e.u8((u8::from(self.next_order.is_some()) * ORDER_TRACKED) | (u8::from(self.order_indexed) * ORDER_INDEXED));
        if let Some(order) = self.next_order {
            e.uint(order, ORDER_WIDTH);
        }
        e.address(self.dense.map(|dense| dense.heap)).address(self.dense.map(|dense| dense.name_index));
        if self.order_indexed {
            e.address(self.dense.and_then(|dense| dense.order_index));
        }
    }
}
