//! Filters 32022, 32023 and 32032: BitGroom, Granular BitRound and BitRound. Their plugins round floats so that the next
//! filter compresses them better, and store ordinary floats. There is nothing to undo, and nothing is rounded here.

use array_core::Result;

use crate::filter::{Call, Filter, claim};

pub(super) struct Quantised;

impl Filter for Quantised {
    fn decode(&self, input: &[u8], output: &mut [u8], _: &mut Call<'_>) -> Result<usize> {
        claim(output, input.len())?.copy_from_slice(input);
        Ok(input.len())
    }

    fn encode(&self, input: &[u8], output: &mut [u8], call: &mut Call<'_>) -> Result<Option<usize>> {
        self.decode(input, output, call).map(Some)
    }

    fn max_encoded_len(&self, len: usize, _: &[u32]) -> usize {
        len
    }
}
