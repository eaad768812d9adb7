//! The block in which libhdf5 can save its metadata cache. The specification leaves it out; see `H5Cimage.c`.
//!
//! The structures in it may never have been written to their own addresses, so readers lay it over the file.

use array_core::Result;

use crate::checksum::Lookup3;
use crate::{Address, Decoder, Encoder, Sizes, checksum};

const SIGNATURE: &[u8; 4] = b"MDCI";
/// The entry has yet to be written to its address.
const DIRTY: u8 = 0x01;
/// The entry is in the cache's list of what may be evicted, and has a rank there.
const IN_LRU: u8 = 0x02;
/// libhdf5 flushes its cache ring by ring. This one holds all that belongs to objects.
const USER_RING: u8 = 1;

/// The kinds of block that libhdf5 caches, by its numbers for them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BlockKind {
    BTree1Node = 0,
    SymbolTableNode = 1,
    /// A local heap's header, with the heap's data if that follows it at once.
    LocalHeapHeader = 2,
    LocalHeapData = 3,
    GlobalHeapCollection = 4,
    ObjectHeader = 5,
    Continuation = 6,
    BTree2Header = 7,
    BTree2Internal = 8,
    BTree2Leaf = 9,
    FractalHeapHeader = 10,
    DirectBlock = 11,
    IndirectBlock = 12,
    FreeSpaceHeader = 13,
    FreeSpaceSections = 14,
    ExtensibleArrayHeader = 17,
    ExtensibleArrayIndex = 18,
    ExtensibleArraySuper = 19,
    ExtensibleArrayData = 20,
    ExtensibleArrayPage = 21,
    FixedArrayHeader = 22,
    FixedArrayData = 23,
    FixedArrayPage = 24,
}

/// The address and the bytes of each structure.
pub fn decode(block: &[u8], sizes: Sizes) -> Result<Vec<(Address, &[u8])>> {
    let d = &mut Decoder::new(checksum::strip(block)?, sizes);
    d.signature(SIGNATURE)?;
    d.version(0..=0)?;
    d.flags(0)?;
    let _size = d.length()?;
    let count = d.u32()?;
    d.repeat(count.into(), |d| {
        // The rest of an entry is what the cache needs to flush and evict in the right order.
        d.skip(8)?;
        let parents = d.u16()?;
        let _rank = d.u32()?;
        let address = d.defined_address("an entry")?;
        let size = d.length()?;
        d.skip(sizes.addresses(parents.into()))?;
        Ok((address, d.bytes(size.try_into().unwrap_or(usize::MAX))?))
    })
}

/// Encodes an image in parts, since it can be larger than the memory that a writer may take.
#[derive(Debug)]
pub struct ImageEncoder {
    /// The bytes of the whole image.
    pub size: u64,
    sizes: Sizes,
    entries: u32,
    unsent: Vec<u8>,
    hash: Lookup3,
}

impl ImageEncoder {
    const PART_SIZE: usize = 1 << 20;

    /// Starts an image of `count` entries, at least one, whose blocks have `block_bytes` in all.
    pub fn new(count: u32, block_bytes: u64, sizes: Sizes) -> Self {
        // The fixed fields of the prefix take 10 bytes, and those of an entry 14.
        let prefix = 10 + sizes.lengths(1);
        let entry = 14 + sizes.addresses(1) + sizes.lengths(1);
        let covered = prefix as u64 + u64::from(count) * entry as u64 + block_bytes;
        let size = covered + checksum::SIZE as u64;
        let mut unsent = Vec::new();
        Encoder::new(&mut unsent, sizes).bytes(SIGNATURE).u8(0).u8(0).length(size).u32(count);
        Self { size, sizes, entries: 0, unsent, hash: Lookup3::new(covered) }
    }

    /// `bytes` have to be exactly one block as libhdf5 caches it. Returns the next part of the image, if one is ready.
    pub fn push(&mut self, kind: BlockKind, address: Address, bytes: &[u8]) -> Option<Vec<u8>> {
        self.entries += 1;
        let e = &mut Encoder::new(&mut self.unsent, self.sizes);
        // The zeros are its age, and three counts of entries that have to be flushed before or after it.
        e.u8(kind as u8).u8(DIRTY | IN_LRU).u8(USER_RING).zeros(7).u32(self.entries);
        e.address(address).length(bytes.len() as u64).bytes(bytes);
        (self.unsent.len() >= Self::PART_SIZE).then(|| {
            let rest = self.unsent.split_off(self.hash.update(&self.unsent));
            std::mem::replace(&mut self.unsent, rest)
        })
    }

    /// The last part.
    pub fn finish(mut self) -> Vec<u8> {
        self.unsent.extend(self.hash.finish(&self.unsent).to_le_bytes());
        self.unsent
    }
}
