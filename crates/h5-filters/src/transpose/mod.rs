//! Regrouping the bytes or bits of elements by significance.
//!
//! The loops are plain Rust in a shape that the compiler turns into vector code. They are compiled once for the
//! baseline (SSE2, NEON) and once for AVX2, and the processor decides at run time.

#[cfg(any(feature = "bitshuffle", feature = "blosc"))]
pub(crate) mod bits;
mod bytes;

pub(crate) use bytes::{join_planes, shuffle, unshuffle};
