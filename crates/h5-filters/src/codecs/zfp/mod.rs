//! Filter 32013: ZFP, as H5Z-ZFP writes it. The header is in the client values, and a chunk is the bare stream.

#[cfg(feature = "zfp-sys")]
mod c_library;
mod header;
mod loss;
mod mode;
mod padding;
mod rust_library;

use array_core::internal::ensure;
use array_core::{ByteOrder, Result};
use bytemuck::cast_slice_mut;

use super::cursor::cut_short;
use crate::ChunkInfo;
use crate::buffer::Buffer;
use crate::filter::{Call, Filter, claim};
#[cfg(feature = "zfp-sys")]
pub(crate) use c_library::ZfpSys;
use header::Header;
use loss::Outlook;
pub(super) use rust_library::ZfpRs;

/// An implementation of the codec, on streams of 64-bit words. `numbers` is the whole chunk, aligned and native.
pub(crate) trait Library: Send + Sync + 'static {
    /// The most words that decoding a damaged stream can read past its end.
    fn overrun(header: &Header) -> usize;

    /// Decodes from the bit at `start`, and returns the number of words up to the last bit that it used.
    fn decompress(header: &Header, stream: &mut [u64], start: u64, numbers: &mut [u8]) -> Result<usize>;

    /// Returns the number of words written.
    fn compress(header: &Header, numbers: &[u8], stream: &mut [u64]) -> Result<usize>;
}

pub(crate) struct Zfp<L>(pub(crate) L);

#[derive(Default)]
struct State {
    stream: Buffer,
    numbers: Buffer,
    decoded: Buffer,
}

impl<L: Library> Filter for Zfp<L> {
    fn decode(&self, input: &[u8], output: &mut [u8], call: &mut Call<'_>) -> Result<usize> {
        let header = Header::of(call)?;
        let output = claim(output, call.chunk().byte_len())?;
        let State { stream, numbers, .. } = call.state();
        if is_aligned(output, &header) {
            decompress::<L>(&header, input, stream, output)?;
        } else {
            let numbers = numbers.room(output.len())?;
            decompress::<L>(&header, input, stream, numbers)?;
            output.copy_from_slice(numbers);
        }
        reorder(output, &header);
        Ok(output.len())
    }

    fn encode(&self, input: &[u8], output: &mut [u8], call: &mut Call<'_>) -> Result<Option<usize>> {
        let header = Header::of(call)?;
        let chunk = call.chunk();
        let inside = call.place.inside;
        // After another filter, numbers would be rounded that are none.
        if !call.place.is_first && !header.is_lossless() {
            return Ok(None);
        }
        ensure!(input.len() == chunk.byte_len(), InvalidInput, "an earlier filter changed the chunk's length");
        let State { stream, numbers: copy, decoded } = call.state();
        let mut numbers = input;
        if header.order != ByteOrder::NATIVE || !is_aligned(input, &header) || inside.is_some() {
            let copy = copy.room(input.len())?;
            copy.copy_from_slice(input);
            reorder(copy, &header);
            if let Some(inside) = inside {
                padding::smooth(copy, chunk.shape(), inside);
            }
            numbers = copy;
        }
        let outlook = loss::outlook(&header, numbers, &chunk.missing);
        if outlook == Outlook::Hopeless {
            ensure!(
                header.fixed_len() != Some(input.len()),
                InvalidInput,
                "the chunk holds a value that ZFP cannot code, and at this rate libhdf5 would corrupt an unfiltered one"
            );
            return Ok(None);
        }
        let len = compress::<L>(&header, numbers, output)?;
        if outlook == Outlook::Doubtful {
            let decoded = decoded.room(input.len())?;
            decompress::<L>(&header, &output[..len], stream, decoded)?;
            if !loss::is_acceptable(&header, numbers, decoded, &chunk.missing) {
                return Ok(None);
            }
        }
        Ok(Some(len))
    }

    fn configure(&self, given: &[u32], chunk: &ChunkInfo) -> Result<Vec<u32>> {
        Header::for_writing(given, chunk)?.encode()
    }

    fn max_encoded_len(&self, len: usize, client_values: &[u32]) -> usize {
        Header::decode(client_values).map_or(len, |header| header.max_words().saturating_mul(8))
    }
}

pub(crate) fn is_lossless(client_values: &[u32]) -> bool {
    Header::decode(client_values).is_ok_and(|header| header.is_lossless())
}

fn compress<L: Library>(header: &Header, numbers: &[u8], output: &mut [u8]) -> Result<usize> {
    // The pipeline's buffers are aligned, and the bound is in whole words.
    let stream: &mut [u64] = cast_slice_mut(output);
    let words = L::compress(header, numbers, stream)?;
    stream[..words].iter_mut().for_each(|word| *word = word.to_le());
    Ok(header.fixed_len().unwrap_or(8 * words))
}

fn decompress<L: Library>(header: &Header, input: &[u8], buffer: &mut Buffer, numbers: &mut [u8]) -> Result<()> {
    if input.len() < header.min_len() {
        return Err(cut_short());
    }
    // H5Z-ZFP's streams end on any byte. With the padding in front, one bit too many is one word too many.
    let words = input.len().div_ceil(8);
    let padding = 8 * words - input.len();
    let stream = buffer.words(words.saturating_add(L::overrun(header)))?;
    cast_slice_mut(stream)[padding..8 * words].copy_from_slice(input);
    stream[..words].iter_mut().for_each(|word| *word = u64::from_le(*word));
    if L::decompress(header, stream, 8 * padding as u64, numbers)? > words {
        return Err(cut_short());
    }
    Ok(())
}

fn is_aligned(numbers: &[u8], header: &Header) -> bool {
    numbers.as_ptr().addr().is_multiple_of(header.number_size())
}

/// Turns native numbers into the file's, or back.
fn reorder(numbers: &mut [u8], header: &Header) {
    match header.number_size() {
        _ if header.order == ByteOrder::NATIVE => {}
        4 => numbers.as_chunks_mut::<4>().0.iter_mut().for_each(|number| number.reverse()),
        _ => numbers.as_chunks_mut::<8>().0.iter_mut().for_each(|number| number.reverse()),
    }
}
