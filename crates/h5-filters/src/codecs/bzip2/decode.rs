//! Decoding a bzip2 stream: blocks, each of which went through run lengths, the Burrows-Wheeler transform, move-to-front
//! and Huffman codes, in that order.
//!
//! libbz2 and its ports take one bit and one cache miss at a time, which makes them several times slower.

use array_core::Result;
use array_core::internal::{bail, ensure};
use multiversion::multiversion;

use super::unsort::Unsorter;
use super::{runs, symbols};
use crate::buffer::Buffer;
use crate::codecs::bit_reader::BitReader;

/// The 48 bits that start a block and the stream's end: the first digits of pi, and of its root.
const BLOCK_MAGIC: [u32; 2] = [0x31_4159, 0x26_5359];
const END_MAGIC: [u32; 2] = [0x17_7245, 0x38_5090];

/// The bytes that a block can hold, for each step of the level.
const BYTES_PER_LEVEL: usize = 100_000;

#[derive(Default)]
pub(super) struct Decoder {
    block: Buffer,
    unsorter: Unsorter,
}

impl Decoder {
    /// Bytes after the stream's end are ignored, as the plugin does.
    pub(super) fn decode(&mut self, input: &[u8], output: &mut [u8]) -> Result<usize> {
        let [b'B', b'Z', b'h', level @ b'1'..=b'9', rest @ ..] = input else {
            bail!(Corrupt, "the data is not a bzip2 stream");
        };
        // Run lengths turn four bytes into five at worst.
        let longest_block = (usize::from(level - b'0') * BYTES_PER_LEVEL).min(output.len() + output.len() / 4 + 1);
        let mut bits = BitReader::new(rest);
        let mut written = 0;
        let mut checksum = 0u32;
        loop {
            let magic = [bits.take(24), bits.take(24)];
            let stored_checksum = bits.take(32);
            bits.check_end()?;
            if magic == END_MAGIC {
                return compare(stored_checksum, checksum).map(|()| written);
            }
            ensure!(magic == BLOCK_MAGIC, Corrupt, "a block of the stream starts wrongly");
            let len = self.decode_block(&mut bits, longest_block, &mut output[written..])?;
            compare(stored_checksum, crc(&output[written..][..len]))?;
            checksum = checksum.rotate_left(1) ^ stored_checksum;
            written += len;
        }
    }

    fn decode_block(&mut self, bits: &mut BitReader<'_>, longest: usize, output: &mut [u8]) -> Result<usize> {
        ensure!(bits.take(1) == 0, Unsupported, "a block is randomised, as only bzip2 before 0.9.5 did");
        let origin = bits.take(24) as usize;
        let room = self.block.room(longest + symbols::SLACK)?;
        let len = symbols::decode(bits, room)?;
        ensure!(origin < len, Corrupt, "a block of {len} bytes starts at its byte {origin}");
        self.unsorter.unsort(&mut room[..len], origin);
        runs::expand(&room[..len], output)
    }
}

fn compare(stored: u32, computed: u32) -> Result<()> {
    let is_right = stored == computed || cfg!(fuzzing);
    ensure!(is_right, Corrupt, "the checksum is {stored:#010x}, but the data gives {computed:#010x}");
    Ok(())
}

/// This is zlib's CRC-32 with the bits of each byte, and of the result, in the other order.
#[multiversion(targets("x86_64+avx2"))]
fn crc(bytes: &[u8]) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    let mut mirrored = [0; 4096];
    for part in bytes.chunks(mirrored.len()) {
        mirrored.iter_mut().zip(part).for_each(|(to, from)| *to = from.reverse_bits());
        hasher.update(&mirrored[..part.len()]);
    }
    hasher.finalize().reverse_bits()
}
