//! The choice between the codec of this crate and `flate2`, behind one set of calls.

use crate::{Damage, Decoder, Encoder, Output, Part, Stop};

/// Which code does the work.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Backend {
    /// This crate's own codec.
    #[default]
    Own,
    /// The crate `flate2`.
    #[cfg(feature = "flate2")]
    Flate2,
}

/// A decoder on either back end, with the calls of [`Decoder`].
#[allow(missing_debug_implementations, reason = "it is mostly tables")]
pub struct AnyDecoder(Decoding);

enum Decoding {
    Own(Decoder),
    #[cfg(feature = "flate2")]
    Flate2(crate::on_flate2::Decoder),
}

impl AnyDecoder {
    /// Ready for a stream.
    pub fn new(backend: Backend) -> Self {
        Self(match backend {
            Backend::Own => Decoding::Own(Decoder::default()),
            #[cfg(feature = "flate2")]
            Backend::Flate2 => Decoding::Flate2(crate::on_flate2::Decoder::new()),
        })
    }

    /// See [`Decoder::reset`].
    pub fn reset(&mut self) {
        match &mut self.0 {
            Decoding::Own(decoder) => decoder.reset(),
            #[cfg(feature = "flate2")]
            Decoding::Flate2(decoder) => decoder.reset(),
        }
    }

    /// See [`Decoder::decode`].
    pub fn decode(&mut self, input: &mut &[u8], output: &mut Output<'_>) -> Result<Stop, Damage> {
        match &mut self.0 {
            Decoding::Own(decoder) => decoder.decode(input, output),
            #[cfg(feature = "flate2")]
            Decoding::Flate2(decoder) => decoder.decode(input, output),
        }
    }
}

/// An encoder on either back end, with the call of [`Encoder`].
#[allow(missing_debug_implementations, reason = "it is mostly tables")]
pub struct AnyEncoder(Encoding);

enum Encoding {
    Own(Encoder),
    #[cfg(feature = "flate2")]
    Flate2,
}

impl AnyEncoder {
    /// Ready for any part of any stream.
    pub fn new(backend: Backend) -> Self {
        Self(match backend {
            Backend::Own => Encoding::Own(Encoder::default()),
            #[cfg(feature = "flate2")]
            Backend::Flate2 => Encoding::Flate2,
        })
    }

    /// See [`Encoder::encode`].
    pub fn encode(&mut self, part: Part<'_>, level: u32, output: &mut [u8]) -> usize {
        match &mut self.0 {
            Encoding::Own(encoder) => encoder.encode(part, level, output),
            #[cfg(feature = "flate2")]
            Encoding::Flate2 => crate::on_flate2::encode(part, level, output),
        }
    }
}
