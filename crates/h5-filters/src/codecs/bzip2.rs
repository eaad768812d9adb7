//! Filter 307: one bzip2 stream. The first client value, if there is one, is the level.

use std::io::{self, Read};

use array_core::Result;
use array_core::internal::{bail, error};
use bzip2::Compression;
use bzip2::bufread::{BzDecoder, BzEncoder};

use crate::ChunkInfo;
use crate::filter::{Call, Filter};

pub(super) struct Bzip2;

impl Filter for Bzip2 {
    fn decode(&self, input: &[u8], output: &mut [u8], _: &mut Call<'_>) -> Result<usize> {
        drain(BzDecoder::new(input), output).map_err(|cause| error!(Corrupt, "the stream is damaged: {cause}"))
    }

    fn encode(&self, input: &[u8], output: &mut [u8], call: &mut Call<'_>) -> Result<Option<usize>> {
        let level = Compression::new(level(call.client_values())?);
        Ok(Some(drain(BzEncoder::new(input, level), output)?))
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

/// Reads `stream` to its end, which is where its checksum is compared.
fn drain(mut stream: impl Read, output: &mut [u8]) -> io::Result<usize> {
    let mut written = 0;
    while written < output.len() {
        match stream.read(&mut output[written..])? {
            0 => return Ok(written),
            len => written += len,
        }
    }
    match stream.read(&mut [0])? {
        0 => Ok(written),
        _ => Err(io::Error::other(format!("it holds more than the {written} bytes that fit"))),
    }
}
