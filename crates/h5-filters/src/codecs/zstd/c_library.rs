//! Zstandard frames on libzstd.

use array_core::Result;
use array_core::internal::error;
use zstd_safe::{CCtx, DCtx, get_error_name};

/// A decompressor and a compressor, each made when first needed.
#[derive(Default)]
pub(in crate::codecs) struct Contexts {
    decompressor: Option<DCtx<'static>>,
    compressor: Option<CCtx<'static>>,
}

impl Contexts {
    pub(in crate::codecs) fn decompress(&mut self, input: &[u8], output: &mut [u8]) -> Result<usize> {
        made(&mut self.decompressor, DCtx::try_create)?
            .decompress(output, input)
            .map_err(|code| error!(Corrupt, "the Zstandard frame is damaged: {}", get_error_name(code)))
    }

    pub(in crate::codecs) fn compress(&mut self, input: &[u8], output: &mut [u8], level: i32) -> Result<usize> {
        made(&mut self.compressor, CCtx::try_create)?
            .compress(output, input, level)
            .map_err(|code| error!(Limit, "Zstandard failed: {}", get_error_name(code)))
    }
}

fn made<T>(context: &mut Option<T>, make: fn() -> Option<T>) -> Result<&mut T> {
    *context = context.take().or_else(make);
    context.as_mut().ok_or_else(|| error!(Limit, "no memory for Zstandard's tables"))
}
