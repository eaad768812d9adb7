//! The filters that come with the crate, one module each.
//!
//! A new one needs a module here, a line in [`built_in`] and in `id.rs`, and cases in `xtask/python/filters/fixtures.py`.
//! The tests for damaged input pick up every fixture.

mod bit_reader;
mod bit_writer;
#[cfg(feature = "bitshuffle")]
mod bitshuffle;
#[cfg(feature = "blosc")]
mod blosc;
#[cfg(feature = "bzip2")]
mod bzip2;
mod cursor;
#[cfg(feature = "deflate")]
pub(crate) mod deflate;
pub(crate) mod fletcher32;
#[cfg(feature = "lz4")]
mod lz4;
mod lz77;
mod lzf;
mod lzo;
mod nbit;
mod numbers;
mod quantised;
mod scale_offset;
mod shuffle;
mod significant_bits;
mod szip;
#[cfg(feature = "zstd")]
mod vbz;
#[cfg(feature = "zfp")]
pub(crate) mod zfp;
#[cfg(feature = "zstd")]
mod zstd;

use std::sync::Arc;

use crate::filter::Filter;
use crate::id;

/// The back ends that several filters share.
#[derive(Clone, Copy, Default)]
pub(crate) struct Shared {
    #[cfg(feature = "deflate")]
    pub(crate) deflate: array_deflate::Backend,
}

#[cfg_attr(not(feature = "deflate"), allow(unused_variables))]
pub(crate) fn built_in(id: u16, shared: Shared) -> Option<Arc<dyn Filter>> {
    Some(match id {
        #[cfg(feature = "deflate")]
        id::DEFLATE => Arc::new(deflate::Deflate(shared.deflate)),
        id::SHUFFLE => Arc::new(shuffle::Shuffle),
        id::FLETCHER32 => Arc::new(fletcher32::Fletcher32),
        id::SZIP => Arc::new(szip::Szip),
        id::NBIT => Arc::new(nbit::Nbit),
        id::SCALE_OFFSET => Arc::new(scale_offset::ScaleOffset),
        id::LZO => Arc::new(lzo::Lzo),
        #[cfg(feature = "bzip2")]
        id::BZIP2 => Arc::new(bzip2::Bzip2),
        id::LZF => Arc::new(lzf::Lzf),
        #[cfg(feature = "blosc")]
        id::BLOSC => Arc::new(blosc::Blosc(shared.deflate)),
        #[cfg(feature = "lz4")]
        id::LZ4 => Arc::new(lz4::Lz4),
        #[cfg(feature = "bitshuffle")]
        id::BITSHUFFLE => Arc::new(bitshuffle::Bitshuffle),
        #[cfg(feature = "zfp")]
        id::ZFP => Arc::new(zfp::Zfp(zfp::ZfpRs)),
        #[cfg(feature = "zstd")]
        id::ZSTD => Arc::new(zstd::Zstd),
        #[cfg(feature = "zstd")]
        id::VBZ => Arc::new(vbz::Vbz),
        id::BITGROOM | id::GRANULAR_BITROUND | id::BITROUND => Arc::new(quantised::Quantised),
        #[cfg(feature = "blosc")]
        id::BLOSC2 => Arc::new(blosc::Blosc2(shared.deflate)),
        _ => return None,
    })
}
