//! Bytes that reach each of the decoder's loops. The fuzzer starts from them too.

use array_deflate::WINDOW;
use fastrand::Rng;
use zlib_rs::{Deflate, DeflateFlush, Status};

/// Stretches of the kinds that take different ways through the codec.
pub fn sample(rng: &mut Rng) -> Vec<u8> {
    let mut bytes: Vec<u8> = Vec::new();
    let longest = 1 << rng.usize(2..17);
    for _ in 0..rng.usize(0..6) {
        let kind = rng.u8(..6);
        let small = rng.usize(1..40);
        let start = bytes.len();
        let distance = if rng.bool() { small } else { WINDOW + 1 - rng.usize(..3) };
        for at in start..start + rng.usize(..longest) {
            bytes.push(match kind {
                0 => rng.u8(..),
                1 => rng.u8(..=small as u8),
                2 => (at as u32 / 4).to_le_bytes()[at % 4],
                3 => (rng.u32(..).leading_zeros() * 8) as u8 | rng.u8(..2),
                4 if at >= distance && rng.u16(..300) > 0 => bytes[at - distance],
                5 if at >= distance => bytes[at - distance],
                _ => rng.u8(..),
            });
        }
    }
    bytes
}

/// Numbers that wander or rise, so that literals and short matches alternate.
pub fn numbers(rng: &mut Rng) -> Vec<u8> {
    let width = 1 << rng.usize(1..4);
    let spread = 1 << rng.u32(3..10);
    let mut value = rng.i64(0..1 << 40);
    let drift = if rng.bool() { spread } else { 0 };
    let next = |_| {
        value += drift + rng.i64(-spread..spread);
        value.to_le_bytes().into_iter().take(width)
    };
    (0..10_000).flat_map(next).collect()
}

/// Bytes that are nearly all literals, with a few matches. The last kind has words of nearly one length, with which a
/// decoder that starts within a word seldom falls into step.
pub fn noisy(rng: &mut Rng) -> Vec<u8> {
    let mut bytes: Vec<u8> = Vec::new();
    for _ in 0..rng.usize(1..4) {
        let kind = rng.u8(..3);
        let between_matches = 1 << rng.usize(5..12);
        for _ in 0..rng.usize(1000..40_000) {
            bytes.push(match kind {
                0 => (0..4).map(|_| rng.u8(..40)).sum(),
                1 => (rng.u32(..).leading_zeros() as u8) << 3 | rng.u8(..8) | u8::from(rng.u8(..) == 0) << 7,
                _ => rng.u8(..128),
            });
            if rng.usize(..between_matches) == 0 {
                let start = bytes.len().saturating_sub(rng.usize(1..2000));
                (start..start + rng.usize(3..300)).for_each(|at| bytes.push(bytes[at]));
            }
        }
    }
    bytes
}

pub fn zlib_deflate(bytes: &[u8], level: i32) -> Vec<u8> {
    let mut state = Deflate::new(level, false, 15);
    let mut output = vec![0; 2 * bytes.len() + 100];
    assert_eq!(state.compress(bytes, &mut output, DeflateFlush::Finish), Ok(Status::StreamEnd));
    output[..state.total_out() as usize].to_vec()
}
