//! The program that a copy is meant for, and the filters that it comes with.

use array_core::Result;
use h5_conventions::netcdf;
use h5_filters::{BloscCompressor, BloscShuffle, Codec, StoredFilter};

use super::event::Reporter;

/// The filters that are a part of libhdf5, and so of MATLAB, have ids below this.
const FIRST_PLUGIN: u16 = 256;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Program {
    Netcdf,
    Matlab,
}

impl Program {
    pub fn note_plugins(self, codecs: &[Codec], reporter: &mut Reporter<'_>) -> Result<()> {
        for codec in codecs {
            let (program, has_filter) = match self {
                Self::Netcdf => ("netCDF", netcdf::FILTERS.contains(&codec.id()) && !is_snappy(codec)),
                Self::Matlab => ("MATLAB", codec.id() < FIRST_PLUGIN),
            };
            if !has_filter {
                let filter = StoredFilter::new(codec.id(), []);
                let name = if is_snappy(codec) { "blosc with snappy" } else { filter.name() };
                let rest = format!(
                    " does not come with the filter {name}, so readers of this file need that plugin in HDF5_PLUGIN_PATH; \
                     deflate needs none"
                );
                reporter.note(program.as_bytes(), &rest)?;
            }
        }
        Ok(())
    }
}

/// Blosc is usually built without Snappy.
pub fn is_snappy(codec: &Codec) -> bool {
    (0..=9).any(|level| {
        let shuffles = [BloscShuffle::None, BloscShuffle::Byte, BloscShuffle::Bit];
        shuffles.into_iter().any(|shuffle| *codec == Codec::blosc(BloscCompressor::Snappy, level, shuffle))
    })
}
