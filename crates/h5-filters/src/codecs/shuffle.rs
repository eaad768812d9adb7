//! Filter 2: byte planes. The one client value is the size of an element.

use array_core::Result;
use array_core::internal::{bail, error};

use crate::filter::{Call, Filter, claim};
use crate::{ChunkInfo, transpose};

pub(super) struct Shuffle;

impl Filter for Shuffle {
    fn decode(&self, input: &[u8], output: &mut [u8], call: &mut Call<'_>) -> Result<usize> {
        transpose::unshuffle(input, element_size(call)?, claim(output, input.len())?);
        Ok(input.len())
    }

    fn encode(&self, input: &[u8], output: &mut [u8], call: &mut Call<'_>) -> Result<Option<usize>> {
        // For variable-length data libhdf5 lists the filter without a size, and skips it in every chunk.
        let Ok(size) = element_size(call) else { return Ok(None) };
        transpose::shuffle(input, size, output);
        Ok(Some(input.len()))
    }

    fn configure(&self, _: &[u32], chunk: &ChunkInfo) -> Result<Vec<u32>> {
        let size = chunk.dtype().size();
        Ok(vec![u32::try_from(size).map_err(|_| error!(InvalidInput, "elements of {size} bytes are too large"))?])
    }

    fn max_encoded_len(&self, len: usize, _: &[u32]) -> usize {
        len
    }
}

fn element_size(call: &Call<'_>) -> Result<usize> {
    match call.client_values() {
        &[size] if size > 0 => Ok(size as usize),
        values => bail!(Corrupt, "the client values {values:?} are not an element size"),
    }
}
