//! Filter 307: one bzip2 stream. The first client value, if there is one, is the level.

mod decode;
mod huffman;
mod runs;
mod symbols;
mod unsort;

use std::io;

use array_core::Result;
use array_core::internal::bail;
use bzip2::Compression;
use bzip2::bufread::BzEncoder;

use crate::ChunkInfo;
use crate::filter::{Call, Filter};

pub(super) struct Bzip2;

impl Filter for Bzip2 {
    fn decode(&self, input: &[u8], output: &mut [u8], call: &mut Call<'_>) -> Result<usize> {
        call.state::<decode::Decoder>().decode(input, output)
    }

    fn encode(&self, input: &[u8], output: &mut [u8], call: &mut Call<'_>) -> Result<Option<usize>> {
        let level = Compression::new(level(call.client_values())?);
        Ok(Some(io::copy(&mut BzEncoder::new(input, level), &mut &mut *output)? as usize))
    }

    fn configure(&self, given: &[u32], _: &ChunkInfo) -> Result<Vec<u32>> {
        Ok(vec![level(given)?])
    }
}

fn level(values: &[u32]) -> Result<u32> {
    match values.first().copied().unwrap_or(9) {
        level @ 1..=9 => Ok(level),
        level => bail!(InvalidInput, "the level must be from 1 to 9, not {level}"),
    }
}
