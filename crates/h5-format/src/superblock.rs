//! The superblock, versions 0 to 3 (section II.A).

use array_core::Result;
use array_core::internal::{ensure, error};

use crate::message::{BTreeK, SymbolTable};
use crate::symbol_table::{Entry, ScratchPad};
use crate::{Address, Decoder, Encoder, Sizes};

/// The first bytes of the superblock.
pub const SIGNATURE: [u8; 8] = *b"\x89HDF\r\n\x1a\n";

/// The places where a superblock may start: a user block is 512 bytes or a larger power of two.
pub fn possible_offsets() -> impl Iterator<Item = u64> {
    std::iter::once(0).chain((9..64).map(|bits| 1 << bits))
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Superblock {
    pub version: u8,
    pub sizes: Sizes,
    /// Not zero while a writer has the file open.
    pub status: u8,
    /// Stored by versions 0 and 1. Later ones keep other values than the default in the extension.
    pub btree_k: BTreeK,
    /// The offset of the superblock when the file was written.
    pub base: u64,
    /// The size of the file with its user block: unlike all other addresses, this is not relative to the base.
    pub end_of_file: u64,
    pub extension: Option<Address>,
    pub driver_info: Option<Address>,
    pub root: Address,
    /// The scratch pad of the root's symbol table entry, in versions 0 and 1.
    pub root_table: Option<SymbolTable>,
}

impl Superblock {
    /// Enough for any version with the widest fields.
    pub const MAX_SIZE: usize = 256;

    pub fn decode(bytes: &[u8]) -> Result<Self> {
        let d = &mut Decoder::new(bytes, Sizes::STANDARD);
        ensure!(d.bytes(8)? == SIGNATURE, Corrupt, "the HDF5 signature is missing");
        match d.version(0..=3)? {
            version @ (0 | 1) => Self::decode_classic(d, version),
            version => Self::decode_checksummed(d, version),
        }
    }

    fn decode_classic(d: &mut Decoder, version: u8) -> Result<Self> {
        // The versions of free-space storage, of the root entry and of shared messages, around a reserved byte.
        d.version(0..=0)?;
        d.version(0..=0)?;
        d.skip(1)?;
        d.version(0..=0)?;
        let sizes = decode_sizes(d)?;
        d.skip(1)?;
        let mut btree_k = BTreeK { group_leaf: d.u16()?, group_internal: d.u16()?, ..BTreeK::DEFAULT };
        let status = d.u32()? as u8;
        if version == 1 {
            btree_k.chunk_internal = d.u16()?;
            d.skip(2)?;
        }
        let (base, extension, end_of_file) = decode_extent(d)?;
        let driver_info = d.address()?;
        let entry = Entry::decode(d)?;
        let root = entry.header.ok_or_else(|| error!(Corrupt, "the address of the root group is undefined"))?;
        let root_table = match entry.scratch_pad {
            ScratchPad::Group { btree: Some(btree), heap: Some(heap) } => Some(SymbolTable { btree, heap }),
            _ => None,
        };
        Ok(Self { version, sizes, status, btree_k, base, end_of_file, extension, driver_info, root, root_table })
    }

    fn decode_checksummed(d: &mut Decoder, version: u8) -> Result<Self> {
        let sizes = decode_sizes(d)?;
        let status = d.u8()?;
        let (base, extension, end_of_file) = decode_extent(d)?;
        let root = d.defined_address("the root group")?;
        d.checksum()?;
        let btree_k = BTreeK::DEFAULT;
        let driver_info = None;
        let root_table = None;
        Ok(Self { version, sizes, status, btree_k, base, end_of_file, extension, driver_info, root, root_table })
    }

    pub fn encode(&self, e: &mut Encoder) {
        let e = &mut e.nested();
        let Sizes { offset, length } = self.sizes;
        e.bytes(&SIGNATURE).u8(self.version);
        if self.version >= 2 {
            e.bytes(&[offset, length, self.status]);
            self.encode_extent(e).address(self.root).checksum();
            return;
        }
        e.zeros(4).bytes(&[offset, length, 0]);
        e.u16(self.btree_k.group_leaf).u16(self.btree_k.group_internal).u32(self.status.into());
        if self.version == 1 {
            e.u16(self.btree_k.chunk_internal).zeros(2);
        }
        self.encode_extent(e).address(self.driver_info);
        let scratch_pad = self.root_table.map_or(ScratchPad::Empty, |SymbolTable { btree, heap }| ScratchPad::Group {
            btree: Some(btree),
            heap: Some(heap),
        });
        Entry { name_offset: 0, header: Some(self.root), scratch_pad }.encode(e);
    }

    fn encode_extent<'e, 'a>(&self, e: &'e mut Encoder<'a>) -> &'e mut Encoder<'a> {
        e.address(Address(self.base)).address(self.extension).address(Address(self.end_of_file))
    }
}

fn decode_sizes(d: &mut Decoder) -> Result<Sizes> {
    d.sizes = Sizes { offset: d.u8()?, length: d.u8()? };
    for width in [d.sizes.offset, d.sizes.length] {
        ensure!(matches!(width, 2 | 4 | 8 | 16 | 32), Corrupt, "offsets and lengths cannot be {width} bytes wide");
    }
    Ok(d.sizes)
}

fn decode_extent(d: &mut Decoder) -> Result<(u64, Option<Address>, u64)> {
    Ok((d.defined_address("the base")?.0, d.address()?, d.defined_address("the end of the file")?.0))
}
