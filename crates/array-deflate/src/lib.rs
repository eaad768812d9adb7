#![doc = include_str!("../README.md")]

mod alphabet;
mod decode;
mod encode;
mod hash;

pub use alphabet::MAX_MATCH;
pub use decode::{Damage, Decoder, Output, Stop};
pub use encode::{Encoder, Part, bound};

/// How far back a match can reach.
pub const WINDOW: usize = 32 << 10;
