//! Filter 1: a zlib stream (RFC 1950). The one client value is the level.

#[cfg(feature = "libdeflate")]
mod libdeflate;
mod zlib;

use array_core::Result;
use array_core::internal::bail;
use array_deflate::Backend;

use crate::ChunkInfo;
use crate::filter::{Call, Filter};
#[cfg(feature = "libdeflate")]
pub(crate) use libdeflate::Libdeflate;
pub(super) use zlib::Zlib;

pub(super) struct Deflate(pub(super) Backend);

impl Filter for Deflate {
    fn decode(&self, input: &[u8], output: &mut [u8], call: &mut Call<'_>) -> Result<usize> {
        call.state::<Zlib>().on(self.0).decompress(input, output)
    }

    fn encode(&self, input: &[u8], output: &mut [u8], call: &mut Call<'_>) -> Result<Option<usize>> {
        let level = level(call.client_values())?;
        Ok(Some(call.state::<Zlib>().on(self.0).compress(input, output, level)))
    }

    fn configure(&self, given: &[u32], _: &ChunkInfo) -> Result<Vec<u32>> {
        Ok(vec![level(given)?])
    }
}

fn level(values: &[u32]) -> Result<u32> {
    match values {
        &[level @ 0..=9] => Ok(level),
        _ => bail!(InvalidInput, "the level must be one number from 0 to 9, not {values:?}"),
    }
}
