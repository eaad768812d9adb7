//! Filter 32015: one Zstandard frame. The client value, if there is one, is the level.

use array_core::Result;
use array_core::internal::{ensure, error};
use zstd_safe::{CCtx, DCtx, get_error_name};

use crate::{Call, ChunkInfo, Filter};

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
    let level = values.first().map_or(zstd_safe::CLEVEL_DEFAULT, |level| level.cast_signed());
    let levels = zstd_safe::min_c_level()..=zstd_safe::max_c_level();
    ensure!(levels.contains(&level), InvalidInput, "Zstandard's level must be in {levels:?}, not {level}");
    Ok(level)
}

/// A decompressor and a compressor, each made when first needed.
#[derive(Default)]
pub(super) struct Contexts {
    decompressor: Option<DCtx<'static>>,
    compressor: Option<CCtx<'static>>,
}

impl Contexts {
    pub(super) fn decompress(&mut self, input: &[u8], output: &mut [u8]) -> Result<usize> {
        made(&mut self.decompressor, DCtx::try_create)?
            .decompress(output, input)
            .map_err(|code| error!(Corrupt, "the Zstandard frame is damaged: {}", get_error_name(code)))
    }

    pub(super) fn compress(&mut self, input: &[u8], output: &mut [u8], level: i32) -> Result<usize> {
        made(&mut self.compressor, CCtx::try_create)?
            .compress(output, input, level)
            .map_err(|code| error!(Limit, "Zstandard failed: {}", get_error_name(code)))
    }
}

fn made<T>(context: &mut Option<T>, make: fn() -> Option<T>) -> Result<&mut T> {
    *context = context.take().or_else(make);
    context.as_mut().ok_or_else(|| error!(Limit, "no memory for Zstandard's tables"))
}
