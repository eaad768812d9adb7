//! Filter 32015: one Zstandard frame. The client value, if there is one, is the level.

#[cfg_attr(not(target_family = "wasm"), path = "c_library.rs")]
#[cfg_attr(target_family = "wasm", path = "rust_library.rs")]
mod library;

use std::ops::RangeInclusive;

use array_core::Result;
use array_core::internal::ensure;
pub(super) use library::Contexts;

use crate::ChunkInfo;
use crate::filter::{Call, Filter};

/// The default level of `zstd.h`.
const DEFAULT_LEVEL: i32 = 3;
const LEVELS: RangeInclusive<i32> = -(1 << 17)..=22;

pub(super) struct Zstd;

impl Filter for Zstd {
    fn decode(&self, input: &[u8], output: &mut [u8], call: &mut Call<'_>) -> Result<usize> {
        call.state::<Contexts>().decompress(input, output)
    }

    fn encode(&self, input: &[u8], output: &mut [u8], call: &mut Call<'_>) -> Result<Option<usize>> {
        let level = level(call.client_values())?;
        let len = call.state::<Contexts>().compress(input, output, level)?;
        Ok(Some(len))
    }

    fn configure(&self, given: &[u32], _: &ChunkInfo) -> Result<Vec<u32>> {
        Ok(vec![level(given)?.cast_unsigned()])
    }
}

/// The level that the first of `values` gives.
pub(super) fn level(values: &[u32]) -> Result<i32> {
    let level = values.first().map_or(DEFAULT_LEVEL, |level| level.cast_signed());
    ensure!(LEVELS.contains(&level), InvalidInput, "Zstandard's level must be in {LEVELS:?}, not {level}");
    Ok(level)
}
