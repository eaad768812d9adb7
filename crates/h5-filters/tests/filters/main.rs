//! h5-filters against chunks from libhdf5, against arithmetic, and against damage. Tests of a codec that is not
//! compiled in are left out.

#[cfg(feature = "blosc")]
mod blosc;
#[cfg(feature = "bzip2")]
mod bzip2;
mod damage;
#[cfg(feature = "deflate")]
mod deflate;
mod fixtures;
mod json;
mod packing;
#[cfg(all(feature = "bitshuffle", feature = "blosc"))]
mod partial;
mod pipeline;
mod quantised;
mod round_trips;
mod samples;
mod shuffles;
#[cfg(feature = "zstd")]
mod vbz;
#[cfg(all(feature = "bitshuffle", feature = "blosc"))]
mod workers;
#[cfg(feature = "zfp")]
mod zfp;
