//! Deflate on libdeflate.

use array_core::Result;
use array_core::internal::error;
use libdeflater::{CompressionLvl, Compressor, Decompressor};

use super::level;
use crate::ChunkInfo;
use crate::filter::{Call, Filter};

pub(crate) struct Libdeflate;

/// One compressor for each level that has been used.
#[derive(Default)]
struct Compressors([Option<Compressor>; 10]);

impl Filter for Libdeflate {
    fn decode(&self, input: &[u8], output: &mut [u8], call: &mut Call<'_>) -> Result<usize> {
        call.state::<Decompressor>().zlib_decompress(input, output).map_err(|cause| error!(Corrupt, "{cause}"))
    }

    fn encode(&self, input: &[u8], output: &mut [u8], call: &mut Call<'_>) -> Result<Option<usize>> {
        let level = level(call.client_values())?;
        let len = call.state::<Compressors>().0[level as usize]
            .get_or_insert_with(|| Compressor::new(CompressionLvl::new(level as i32).unwrap_or_default()))
            .zlib_compress(input, output)
            .map_err(|cause| error!(InvalidInput, "{cause}"))?;
        Ok(Some(len))
    }

    fn configure(&self, given: &[u32], _: &ChunkInfo) -> Result<Vec<u32>> {
        Ok(vec![level(given)?])
    }
}
