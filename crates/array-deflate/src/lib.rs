#![doc = include_str!("../README.md")]

mod alphabet;
mod backend;
mod decode;
mod encode;
mod hash;
#[cfg(feature = "flate2")]
mod on_flate2;

pub use alphabet::MAX_MATCH;
pub use backend::{AnyDecoder, AnyEncoder, Backend};
pub use decode::{Damage, Decoder, Output, Stop};
pub use encode::{Encoder, Part, bound};

/// How far back a match can reach.
pub const WINDOW: usize = 32 << 10;
