//! Filter 5: only the significant bits of each number, packed together.
//!
//! The client values are their own count, a flag that no bit is dropped, the number of elements, and a description of
//! the element type.

mod layout;

use array_core::internal::{bail, ensure, error};
use array_core::{Kind, Result};

use super::bit_reader::BitReader;
use super::bit_writer::BitWriter;
use crate::ChunkInfo;
use crate::filter::{Call, Filter, claim};
use layout::Layout;

/// The client values before the description.
const PREFIX_LEN: usize = 3;
/// libhdf5's limit.
const MAX_CLIENT_VALUES: usize = 4096;

pub(super) struct Nbit;

/// The layout of an element and the bytes of a chunk; nothing if the filter leaves chunks as they are.
fn parse(values: &[u32]) -> Result<Option<(Layout, usize)>> {
    let &[_, drops_nothing, count, ref description @ ..] = values else {
        bail!(Corrupt, "there are too few client values");
    };
    if drops_nothing != 0 {
        return Ok(None);
    }
    let layout = Layout::parse(&mut description.iter(), 0)?;
    let len = (count as usize).saturating_mul(layout.size);
    Ok(Some((layout, len)))
}

impl Filter for Nbit {
    fn decode(&self, input: &[u8], output: &mut [u8], call: &mut Call<'_>) -> Result<usize> {
        let Some((layout, len)) = parse(call.client_values())? else {
            claim(output, input.len())?.copy_from_slice(input);
            return Ok(input.len());
        };
        let mut reader = BitReader::new(input);
        layout.unpack_chunk(&mut reader, claim(output, len)?);
        reader.check_end().map(|()| len)
    }

    fn encode(&self, input: &[u8], output: &mut [u8], call: &mut Call<'_>) -> Result<Option<usize>> {
        let Some((layout, len)) = parse(call.client_values())? else {
            output[..input.len()].copy_from_slice(input);
            return Ok(Some(input.len()));
        };
        // After another filter, the bits to be dropped would be data.
        if !call.place.is_first || len != input.len() {
            return Ok(None);
        }
        let mut writer = BitWriter::new(output);
        layout.pack_chunk(input, &mut writer);
        Ok(writer.finish_with_spare_bit())
    }

    fn configure(&self, _: &[u32], chunk: &ChunkInfo) -> Result<Vec<u32>> {
        let dtype = chunk.dtype();
        let has_numbers = matches!(dtype.kind(), Kind::Int(_) | Kind::Float(_) | Kind::Record(_) | Kind::Array(..));
        ensure!(has_numbers, InvalidInput, "N-bit takes integers, floats, and records and arrays, not {dtype}");
        let len =
            u32::try_from(chunk.byte_len()).map_err(|_| error!(InvalidInput, "N-bit takes chunks below 4 GiB"))?;
        let layout = Layout::of(dtype);
        let mut values = vec![0; PREFIX_LEN];
        layout.describe(&mut values);
        ensure!(values.len() <= MAX_CLIENT_VALUES, InvalidInput, "the type has too many members for N-bit");
        let prefix =
            [values.len() as u32, (!layout.drops_bits()).into(), len.checked_div(dtype.size() as u32).unwrap_or(0)];
        values[..PREFIX_LEN].copy_from_slice(&prefix);
        parse(&values)?;
        Ok(values)
    }
}
