//! Filter 6: each number's distance from the chunk's minimum, in as few bits as the largest needs. Floats are first
//! multiplied by a power of ten and rounded.
//!
//! A chunk is the width of its codes in four bytes, the size of the minimum in one, the minimum in sixteen, and the
//! codes. If those are as wide as the numbers, they are the numbers themselves, little-endian.

mod decode;
mod encode;
mod settings;

use array_core::Result;

use crate::ChunkInfo;
use crate::filter::{Call, Filter};
use settings::Settings;

pub(super) struct ScaleOffset;

impl Filter for ScaleOffset {
    fn decode(&self, input: &[u8], output: &mut [u8], call: &mut Call<'_>) -> Result<usize> {
        decode::chunk(input, output, &Settings::parse(call.client_values())?)
    }

    fn encode(&self, input: &[u8], output: &mut [u8], call: &mut Call<'_>) -> Result<Option<usize>> {
        // After another filter, floats would be rounded that are none.
        let rounding = call.place.is_first.then_some(&call.chunk().missing);
        Ok(encode::chunk(input, output, &Settings::parse(call.client_values())?, rounding))
    }

    fn configure(&self, given: &[u32], chunk: &ChunkInfo) -> Result<Vec<u32>> {
        settings::client_values(given, chunk)
    }
}

/// Turns the codes of floats back into their bits. The arithmetic is libhdf5's to the last rounding.
#[derive(Clone, Copy)]
enum Restorer {
    Single { divisor: f32, minimum: f32 },
    Double { divisor: f64, minimum: f64 },
}

impl Restorer {
    fn new(size: usize, power: i32, minimum: u64) -> Self {
        match size {
            4 => Self::Single { divisor: 10f32.powf(power as f32), minimum: f32::from_bits(minimum as u32) },
            _ => Self::Double { divisor: 10f64.powf(power.into()), minimum: f64::from_bits(minimum) },
        }
    }

    /// A code has fewer bits than its float, so it can be converted as a signed number, which is quicker.
    #[inline(always)]
    fn restore(self, code: u64) -> u64 {
        match self {
            Self::Single { divisor, minimum } => (code as i32 as f32 / divisor + minimum).to_bits().into(),
            Self::Double { divisor, minimum } => (code as i64 as f64 / divisor + minimum).to_bits(),
        }
    }
}
