//! Regrouping the bytes or bits of elements by significance.
//!
//! The processor decides at run time between AVX2 and plain loops, which the compiler vectorises for the baseline.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(any(feature = "bitshuffle", feature = "blosc"))]
pub(crate) mod bits;
mod bytes;

pub(crate) use bytes::{join_planes, shuffle, unshuffle};
