//! h5-filters against chunks from libhdf5, against arithmetic, and against damage. Tests of a codec that is not
//! compiled in are left out.

mod damage;
#[cfg(feature = "deflate")]
mod deflate;
mod fixtures;
mod json;
mod packing;
mod pipeline;
mod round_trips;
mod samples;
mod shuffles;
#[cfg(feature = "zfp")]
mod zfp;
