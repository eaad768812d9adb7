//! Deflate (RFC 1951), for both `.npz` and HDF5. `docs/architecture.md` says why it is not a dependency.

mod alphabet;
mod decode;
mod encode;

pub use alphabet::MAX_MATCH;
pub use decode::{Damage, Decoder, Output, Stop};
pub use encode::{Encoder, Part, bound};

/// How far back a match can reach.
pub const WINDOW: usize = 32 << 10;
