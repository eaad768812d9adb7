//! Filter 3: a Fletcher checksum over big-endian 16-bit words, appended as four little-endian bytes.

use array_core::Result;
use array_core::internal::{bail, ensure};
use multiversion::multiversion;

use crate::filter::{Call, Filter, claim};

/// The bytes of the checksum.
pub(crate) const LEN: usize = 4;

pub(super) struct Fletcher32;

impl Filter for Fletcher32 {
    fn decode(&self, input: &[u8], output: &mut [u8], _: &mut Call<'_>) -> Result<usize> {
        let data = verified(input)?;
        claim(output, data.len())?.copy_from_slice(data);
        Ok(data.len())
    }

    fn encode(&self, input: &[u8], output: &mut [u8], _: &mut Call<'_>) -> Result<Option<usize>> {
        let (data, trailer) = output.split_at_mut(input.len());
        data.copy_from_slice(input);
        trailer.copy_from_slice(&checksum(input).to_le_bytes());
        Ok(Some(output.len()))
    }

    fn max_encoded_len(&self, len: usize, _: &[u32]) -> usize {
        len.saturating_add(LEN)
    }
}

/// `input` without its checksum, if that is right.
pub(crate) fn verified(input: &[u8]) -> Result<&[u8]> {
    let Some((data, trailer)) = input.split_last_chunk() else {
        bail!(Corrupt, "{} bytes are too few to hold a checksum", input.len());
    };
    let stored = u32::from_le_bytes(*trailer);
    let computed = checksum(data);
    // Before 1.6.3, libhdf5 summed little-endian words on little-endian machines.
    let legacy = computed.swap_bytes().rotate_left(16);
    ensure!(
        stored == computed || stored == legacy || cfg!(fuzzing),
        Corrupt,
        "the checksum is {stored:#010x}, but the data gives {computed:#010x}"
    );
    Ok(data)
}

/// Words in a block, few enough that their weighted sum fits in 32 bits.
const BLOCK_WORDS: usize = 256;

#[multiversion(targets("x86_64+avx2"))]
fn checksum(data: &[u8]) -> u32 {
    let (words, odd) = data.as_chunks::<2>();
    let last = odd.first().map(|&byte| [byte, 0]);
    let mut low = 0;
    let mut high = 0;
    for block in words.chunks(BLOCK_WORDS).chain([last.as_slice()]) {
        // Each word enters the second sum once for every word from it to the block's end. Put so, the loop vectorises.
        let mut plain = 0u32;
        let mut weighted = 0u32;
        let mut weight = block.len() as u32;
        for word in block {
            let word = u32::from(u16::from_be_bytes(*word));
            plain += word;
            weighted += word * weight;
            weight -= 1;
        }
        high = reduce(high + low * block.len() as u32 + weighted);
        low = reduce(low + plain);
    }
    high << 16 | low
}

/// Modulo 65535 as in ones' complement: only a sum of zeros is zero.
fn reduce(sum: u32) -> u32 {
    sum.checked_sub(1).map_or(0, |sum| sum % 65535 + 1)
}
