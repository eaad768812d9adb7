//! The header of a Blosc chunk: 16 bytes, and 16 more in Blosc2.

use array_core::Result;
use array_core::internal::{bail, ensure, error};

use super::compressors::FORMATS;
use super::transform::Transform;
use crate::BloscCompressor;
use crate::codecs::cursor::Cursor;

pub(super) const LEN: usize = 16;
/// The format version of Blosc 1. Those of Blosc2 follow.
pub(super) const BLOSC1: u8 = 2;

pub(super) const SHUFFLE: u8 = 0x01;
const COPIED: u8 = 0x02;
pub(super) const BITSHUFFLE: u8 = 0x04;
const DELTA: u8 = 0x08;
pub(super) const UNSPLIT: u8 = 0x10;
const EXTENDED: u8 = SHUFFLE | BITSHUFFLE;

pub(super) struct Header {
    pub(super) version: u8,
    pub(super) flags: u8,
    pub(super) type_size: usize,
    pub(super) decoded_len: usize,
    pub(super) block_len: usize,
    /// With the header.
    pub(super) stored_len: usize,
    /// Blosc2's six filters, two bytes on codecs, the filters' six parameters, and two bytes of flags.
    pub(super) extension: Option<[u8; 16]>,
}

impl Header {
    pub(super) fn decode(input: &mut Cursor<'_>) -> Result<Self> {
        let [version, _, flags, type_size] = input.array()?;
        ensure!((BLOSC1..=6).contains(&version), Unsupported, "Blosc's format version {version} is unknown");
        let mut length = || input.array().map(|bytes| u32::from_le_bytes(bytes) as usize);
        let (decoded_len, block_len, stored_len) = (length()?, length()?, length()?);
        ensure!(type_size > 0 && block_len > 0, Corrupt, "the size of a number or of a block is 0");
        let extension = (version > BLOSC1 && flags & EXTENDED == EXTENDED).then(|| input.array::<16>()).transpose()?;
        if let Some([.., more_flags, flags]) = extension {
            let is_ordinary = more_flags == 0 && flags & 0x89 == 0;
            ensure!(is_ordinary, Unsupported, "the chunk is lazy, instrumented, or has a dictionary or uneven blocks");
        }
        Ok(Self { version, flags, type_size: type_size.into(), decoded_len, block_len, stored_len, extension })
    }

    /// Without the extension.
    pub(super) fn encode(&self, output: &mut [u8]) {
        let lengths = [self.decoded_len, self.block_len, self.stored_len].map(|len| (len as u32).to_le_bytes());
        output[..4].copy_from_slice(&[self.version, 1, self.flags, self.type_size as u8]);
        output[4..LEN].copy_from_slice(lengths.as_flattened());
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

    /// Into how many separately compressed streams a block of `len` bytes is split.
    pub(super) fn streams(&self, len: usize) -> usize {
        let is_whole = len == self.block_len.min(self.decoded_len);
        // Blosc 1 had this rule before it had the flag.
        let is_allowed = self.version > BLOSC1 || (self.type_size <= 16 && len / self.type_size >= 128);
        if self.flags & UNSPLIT == 0 && is_whole && is_allowed { self.type_size } else { 1 }
    }

    /// What is done to each block before it is compressed, in that order.
    pub(super) fn transforms(&self) -> Result<Vec<Transform>> {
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
        let transform = |(&id, &parameter): (&u8, &u8)| match id {
            // Truncated precision has nothing to undo.
            0 | 4 => None,
            1 => Some(Ok(Transform::Bytes(if parameter == 0 { self.type_size } else { parameter.into() }))),
            2 => Some(Ok(self.bit_transform())),
            3 => Some(Ok(Transform::Delta(self.type_size))),
            _ => Some(Err(error!(Unsupported, "the chunk needs Blosc's plugin filter {id}"))),
        };
        slots[..6].iter().zip(&slots[8..]).filter_map(transform).collect()
    }

    fn bit_transform(&self) -> Transform {
        Transform::Bits { size: self.type_size, needs_whole_groups: self.version == BLOSC1 }
    }
}
