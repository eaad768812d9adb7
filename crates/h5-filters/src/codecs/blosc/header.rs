//! The header of a Blosc chunk: 16 bytes, and 16 more in Blosc2.

use array_core::Result;
use array_core::internal::{bail, ensure, error};

use super::settings::{Generation, Settings};
use super::transform::Transform;
use crate::BloscCompressor;
use crate::BloscCompressor::{BloscLz, Lz4, Lz4Hc, Snappy, Zlib, Zstd};
use crate::codecs::cursor::Cursor;

const LEN: usize = 16;
pub(super) const MAX_LEN: usize = 2 * LEN;
/// The format version of Blosc 1. Those of Blosc2 follow.
pub(super) const BLOSC1: u8 = 2;
/// The version that every stable release of c-blosc2 reads.
const BLOSC2: u8 = 5;

/// The flags. Their three highest bits are the place of the compressor in [`FORMATS`].
const SHUFFLE: u8 = 0x01;
const COPIED: u8 = 0x02;
const BITSHUFFLE: u8 = 0x04;
const DELTA: u8 = 0x08;
const UNSPLIT: u8 = 0x10;
const EXTENDED: u8 = SHUFFLE | BITSHUFFLE;

/// LZ4HC is a slower way to LZ4's format.
const FORMATS: [BloscCompressor; 5] = [BloscLz, Lz4, Snappy, Zlib, Zstd];

/// The numbers of the transforms, which Blosc2 calls filters.
pub(super) const NO_TRANSFORM_ID: u8 = 0;
pub(super) const SHUFFLE_ID: u8 = 1;
pub(super) const BITSHUFFLE_ID: u8 = 2;
pub(super) const DELTA_ID: u8 = 3;
pub(super) const TRUNCATION_ID: u8 = crate::options::blosc::TRUNCATION;
const FIRST_BYTE_DELTA_ID: u8 = 34;
const BYTE_DELTA_ID: u8 = 35;
const INTEGER_TRUNCATION_ID: u8 = 36;

#[derive(Clone, Copy)]
pub(super) struct Header {
    pub(super) version: u8,
    pub(super) flags: u8,
    pub(super) type_size: usize,
    pub(super) decoded_len: usize,
    pub(super) block_len: usize,
    /// The length of the stored chunk, including this header.
    pub(super) stored_len: usize,
    /// Blosc2's six filters, two bytes on codecs, the filters' six parameters, and two bytes of flags.
    pub(super) extension: Option<[u8; 16]>,
}

impl Header {
    /// The stored length is yet to be set.
    pub(super) fn new(settings: &Settings<'_>, decoded_len: usize, block_len: usize) -> Self {
        let (version, transform, extension) = match (settings.generation, settings.transform_id) {
            (Generation::Two, _) => (BLOSC2, EXTENDED, Some(Self::extension_of(settings))),
            (_, SHUFFLE_ID) => (BLOSC1, SHUFFLE, None),
            (_, BITSHUFFLE_ID) => (BLOSC1, BITSHUFFLE, None),
            _ => (BLOSC1, 0, None),
        };
        let format = if settings.compressor == Lz4Hc { Lz4 } else { settings.compressor };
        let format = FORMATS.iter().take_while(|&&other| other != format).count() as u8;
        let flags = format << 5 | transform | if settings.splits(block_len) { 0 } else { UNSPLIT };
        Self { version, flags, type_size: settings.type_size(), decoded_len, block_len, stored_len: 0, extension }
    }

    /// The transform goes in the last of the six slots, and the compressor after it.
    pub(super) fn extension_of(settings: &Settings<'_>) -> [u8; 16] {
        let mut extension = [0; 16];
        extension[5..7].copy_from_slice(&[settings.transform_id, settings.compressor as u8]);
        extension
    }

    /// The header of a chunk that holds its bytes uncompressed.
    pub(super) fn copied(self) -> Self {
        Self { flags: self.flags | COPIED, stored_len: self.len() + self.decoded_len, ..self }
    }

    pub(super) fn len(&self) -> usize {
        LEN + self.extension.map_or(0, |extension| extension.len())
    }

    pub(super) fn decode(input: &mut Cursor<'_>) -> Result<Self> {
        let [version, _, flags, type_size] = input.array()?;
        ensure!((BLOSC1..=6).contains(&version), Unsupported, "Blosc's format version {version} is unknown");
        let mut length = || input.array().map(|bytes| u32::from_le_bytes(bytes) as usize);
        let decoded_len = length()?;
        let block_len = length()?;
        let stored_len = length()?;
        ensure!(type_size > 0 && block_len > 0, Corrupt, "the size of a number or of a block is 0");
        let extension = (version > BLOSC1 && flags & EXTENDED == EXTENDED).then(|| input.array::<16>()).transpose()?;
        if let Some([.., more_flags, flags]) = extension {
            let is_ordinary = more_flags == 0 && flags & 0x89 == 0;
            ensure!(is_ordinary, Unsupported, "the chunk is lazy, instrumented, or has a dictionary or uneven blocks");
        }
        Ok(Self { version, flags, type_size: type_size.into(), decoded_len, block_len, stored_len, extension })
    }

    pub(super) fn encode(&self, output: &mut [u8]) {
        let lengths = [self.decoded_len, self.block_len, self.stored_len].map(|len| (len as u32).to_le_bytes());
        output[..4].copy_from_slice(&[self.version, 1, self.flags, self.type_size as u8]);
        output[4..LEN].copy_from_slice(lengths.as_flattened());
        output[LEN..self.len()].copy_from_slice(self.extension.as_slice().as_flattened());
    }

    pub(super) fn is_copied(&self) -> bool {
        self.flags & COPIED != 0
    }

    /// Blosc2's code for a chunk of one repeated value, or 0.
    pub(super) fn special(&self) -> u8 {
        self.extension.map_or(0, |extension| extension[15] >> 4 & 7)
    }

    pub(super) fn compressor(&self) -> Result<BloscCompressor> {
        match FORMATS.get(usize::from(self.flags >> 5)) {
            Some(&compressor) => Ok(compressor),
            None => bail!(Unsupported, "the chunk needs a compressor that is a plugin of Blosc"),
        }
    }

    /// The number of separately compressed streams into which a block of `len` bytes is split.
    pub(super) fn streams(&self, len: usize) -> usize {
        let is_whole = len == self.block_len.min(self.decoded_len);
        // Blosc 1 had this rule before it had the flag.
        let is_allowed = self.version > BLOSC1 || (self.type_size <= 16 && len / self.type_size >= 128);
        if self.flags & UNSPLIT == 0 && is_whole && is_allowed { self.type_size } else { 1 }
    }

    /// What is done to each block before it is compressed, in that order. `item_size` is that of the frame.
    pub(super) fn transforms(&self, item_size: usize) -> Result<Vec<Transform>> {
        let mut slots = match self.extension {
            Some(extension) => extension,
            None if self.flags & DELTA != 0 => bail!(Unsupported, "the chunk has a flag that Blosc 1 reserves"),
            None if self.flags & SHUFFLE != 0 && self.type_size > 1 => {
                return Ok(vec![Transform::Bytes(self.type_size)]);
            }
            None if self.flags & BITSHUFFLE != 0 => return Ok(vec![self.bit_transform()]),
            None => return Ok(Vec::new()),
        };
        // The first version of Blosc2 had five slots, and left the sixth undefined.
        if self.version == 3 {
            slots[5] = 0;
        }
        let or_default = |parameter: u8, size: usize| if parameter == 0 { size.max(1) } else { parameter.into() };
        let transform = |(&id, &parameter): (&u8, &u8)| match id {
            // Truncation has nothing to undo.
            NO_TRANSFORM_ID | TRUNCATION_ID | INTEGER_TRUNCATION_ID => None,
            SHUFFLE_ID => Some(Ok(Transform::Bytes(or_default(parameter, self.type_size)))),
            BITSHUFFLE_ID => Some(Ok(self.bit_transform())),
            DELTA_ID => Some(Ok(Transform::Delta(self.type_size))),
            FIRST_BYTE_DELTA_ID | BYTE_DELTA_ID => {
                let planes = or_default(parameter, item_size);
                Some(Ok(Transform::ByteDelta { planes, restarts: id == FIRST_BYTE_DELTA_ID }))
            }
            _ => Some(Err(error!(Unsupported, "the chunk needs Blosc's plugin filter {id}"))),
        };
        slots[..6].iter().zip(&slots[8..]).filter_map(transform).collect()
    }

    fn bit_transform(&self) -> Transform {
        Transform::Bits { size: self.type_size, needs_whole_groups: self.version == BLOSC1 }
    }
}
