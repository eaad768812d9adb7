//! The ids by which the objects of a fractal heap are found.

use array_core::Result;
use array_core::internal::bail;

use super::{Header, HugeObject};
use crate::{Decoder, Encoder, btree2, bytes_to_hold};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Id<'a> {
    Managed {
        offset: u64,
        len: u64,
    },
    Huge(HugeObject),
    /// The key of a [`btree2::record::Huge`] in the heap's tree of huge objects.
    HugeKey(u64),
    Tiny(&'a [u8]),
}

const MANAGED: u8 = 0x00;
const HUGE: u8 = 0x10;
const TINY: u8 = 0x20;

impl<'a> Id<'a> {
    #[inline]
    pub fn decode(bytes: &'a [u8], header: &Header) -> Result<Self> {
        let mut d = Decoder::new(bytes, header.sizes);
        let first = d.u8()?;
        Ok(match first & 0xf0 {
            MANAGED => Self::Managed { offset: d.uint(header.table.offset_width())?, len: d.uint(header.len_width())? },
            HUGE if header.ids_hold_huge_objects() => Self::Huge(HugeObject::decode(&mut d, header.is_filtered())?),
            HUGE => Self::HugeKey(d.uint(header.huge_key_width())?),
            TINY => {
                let high = usize::from(first & 0x0f);
                let last = if header.has_long_tiny_ids() { high << 8 | usize::from(d.u8()?) } else { high };
                Self::Tiny(d.bytes(last + 1)?)
            }
            _ => bail!(Corrupt, "a heap id starts with the unknown byte {first:#04x}"),
        })
    }

    pub fn encode(&self, header: &Header, e: &mut Encoder<'_>) {
        let end = e.position() + usize::from(header.id_size);
        match *self {
            Self::Managed { offset, len } => {
                e.u8(MANAGED).uint(offset, header.table.offset_width()).uint(len, header.len_width());
            }
            Self::Huge(object) => object.encode(e.u8(HUGE)),
            Self::HugeKey(key) => {
                e.u8(HUGE).uint(key, header.huge_key_width());
            }
            Self::Tiny(object) => {
                let [low, high] = (object.len() as u16 - 1).to_le_bytes();
                if header.has_long_tiny_ids() { e.u8(TINY | high).u8(low) } else { e.u8(TINY | low) }.bytes(object);
            }
        }
        e.zeros(end - e.position());
    }
}

impl Header {
    fn len_width(&self) -> usize {
        (self.table.max_direct_size.ilog2().div_ceil(8) as usize).min(bytes_to_hold(self.max_managed_size.into()))
    }

    /// Whether an id has room for a huge object's address and size. If not, it holds a key.
    pub fn ids_hold_huge_objects(&self) -> bool {
        usize::from(self.id_size)
            > if self.is_filtered() {
                self.sizes.addresses(1) + self.sizes.lengths(2) + 4
            } else {
                self.sizes.addresses(1) + self.sizes.lengths(1)
            }
    }

    /// Whether an id is long enough for the offset and the length of a managed object.
    pub fn has_room_in_ids(&self) -> bool {
        usize::from(self.id_size) > self.table.offset_width() + self.len_width()
    }

    fn huge_key_width(&self) -> usize {
        usize::from(self.id_size).saturating_sub(1).min(8)
    }

    fn has_long_tiny_ids(&self) -> bool {
        self.id_size > 18
    }

    /// The type of the tree at [`Header::huge_tree`].
    pub fn huge_tree_kind(&self) -> btree2::Kind {
        match (self.ids_hold_huge_objects(), self.is_filtered()) {
            (false, false) => btree2::Kind::HUGE_BY_ID,
            (false, true) => btree2::Kind::FILTERED_HUGE_BY_ID,
            (true, false) => btree2::Kind::HUGE_BY_ADDRESS,
            (true, true) => btree2::Kind::FILTERED_HUGE_BY_ADDRESS,
        }
    }
}
