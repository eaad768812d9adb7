//! The direct and indirect blocks of a fractal heap.

use array_core::Result;
use array_core::internal::{ensure, error};

use super::{Filtered, Header};
use crate::{Address, Decoder, Encoder, checksum};

/// Where a block is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Child {
    pub address: Address,
    /// Only a direct block of a heap with filters has this.
    pub filtered: Option<Filtered>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct IndirectBlock {
    /// Row by row; see [`Slot::index`](super::Slot::index).
    pub children: Vec<Option<Child>>,
}

impl IndirectBlock {
    /// How many of the first children have the fields of a filtered block.
    fn filtered_children(header: &Header) -> usize {
        if header.is_filtered() { usize::from(header.table.direct_rows()) * usize::from(header.table.width) } else { 0 }
    }

    pub fn size(header: &Header, rows: u16) -> usize {
        let children = usize::from(rows) * usize::from(header.table.width);
        let filtered = Self::filtered_children(header).min(children);
        prefix_size(header) + header.sizes.addresses(children) + header.sizes.lengths(filtered) + 4 * filtered + 4
    }

    /// `offset` is where the block's span starts in the heap.
    pub fn decode(d: &mut Decoder<'_>, header: &Header, offset: u64, rows: u16) -> Result<Self> {
        decode_prefix(d, b"FHIB", header, offset)?;
        let filtered_children = Self::filtered_children(header);
        let child = |index| {
            let address = d.address()?;
            let filtered = (index < filtered_children).then(|| Filtered::decode(d)).transpose()?;
            Ok(address.map(|address| Child { address, filtered }))
        };
        let children = (0..usize::from(rows) * usize::from(header.table.width)).map(child).collect::<Result<_>>()?;
        d.checksum()?;
        Ok(Self { children })
    }

    pub fn encode(&self, header: &Header, offset: u64, e: &mut Encoder<'_>) {
        encode_prefix(e, b"FHIB", header, offset);
        for (index, child) in self.children.iter().enumerate() {
            e.address(child.map(|child| child.address));
            if index < Self::filtered_children(header) {
                Filtered::encode(child.and_then(|child| child.filtered), e);
            }
        }
        e.checksum();
    }
}

#[derive(Clone, Debug)]
pub struct DirectBlock {
    bytes: Vec<u8>,
    offset: u64,
    overhead: usize,
}

impl DirectBlock {
    /// The bytes before the first object. Heap offsets count them.
    pub fn overhead(header: &Header) -> usize {
        prefix_size(header) + if header.checksums_direct_blocks { 4 } else { 0 }
    }

    /// `bytes` is the whole block, with any filters undone, and `offset` is where it starts in the heap.
    pub fn decode(mut bytes: Vec<u8>, header: &Header, offset: u64) -> Result<Self> {
        let mut d = Decoder::new(&bytes, header.sizes);
        decode_prefix(&mut d, b"FHDB", header, offset)?;
        if header.checksums_direct_blocks {
            // The checksum covers the whole block, with zeros in its own place.
            let position = d.position();
            let stored = d.u32()?;
            bytes[position..position + 4].fill(0);
            checksum::verify(&bytes, stored)?;
        }
        Ok(Self { bytes, offset, overhead: Self::overhead(header) })
    }

    /// A block of `size` bytes that starts with `objects`.
    pub fn encode(objects: &[u8], size: usize, header: &Header, offset: u64, e: &mut Encoder<'_>) {
        encode_prefix(e, b"FHDB", header, offset);
        let position = e.position();
        let overhead = Self::overhead(header);
        e.zeros(overhead - position).bytes(objects).zeros(size - overhead - objects.len());
        if header.checksums_direct_blocks {
            let sum = checksum::lookup3(e.written());
            e.written()[position..overhead].copy_from_slice(&sum.to_le_bytes());
        }
    }

    /// All that follows the block's prefix, in use or not.
    pub fn objects(&self) -> &[u8] {
        &self.bytes[self.overhead..]
    }

    /// The managed object at `offset` in the heap.
    #[inline]
    pub fn object(&self, offset: u64, len: u64) -> Result<&[u8]> {
        let start = offset.checked_sub(self.offset).and_then(|start| usize::try_from(start).ok());
        let rest = start.filter(|&start| start >= self.overhead).and_then(|start| self.bytes.get(start..));
        rest.and_then(|rest| rest.get(..usize::try_from(len).ok()?))
            .ok_or_else(|| error!(Corrupt, "the object of {len} bytes at heap offset {offset} is not within its block"))
    }
}

fn prefix_size(header: &Header) -> usize {
    5 + header.sizes.addresses(1) + header.table.offset_width()
}

fn decode_prefix(d: &mut Decoder<'_>, signature: &[u8; 4], header: &Header, offset: u64) -> Result<()> {
    d.signature(signature)?;
    d.version(0..=0)?;
    ensure!(d.address()? == Some(header.address), Corrupt, "the block is not of the heap at {}", header.address);
    let found = d.uint(header.table.offset_width())?;
    ensure!(found == offset, Corrupt, "the block for heap offset {offset} says that it starts at {found}");
    Ok(())
}

fn encode_prefix(e: &mut Encoder<'_>, signature: &[u8; 4], header: &Header, offset: u64) {
    e.bytes(signature).u8(0).address(header.address).uint(offset, header.table.offset_width());
}
