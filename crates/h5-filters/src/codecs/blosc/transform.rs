//! What Blosc does to a block before it compresses it.

use crate::transpose::{self, bits};

#[derive(Clone, Copy)]
pub(super) enum Transform {
    /// Byte planes of numbers of this size.
    Bytes(usize),
    /// Bit planes. Blosc 1 leaves a block alone unless it holds whole groups of eight numbers.
    Bits { size: usize, needs_whole_groups: bool },
    /// Exclusive or with the first block; within that block, with the preceding word.
    Delta(usize),
    /// Within each plane, each byte's difference from the one before. The first version of this filter `restarts` from
    /// zero after the last whole 16 bytes of a plane, a fault of its vector code.
    ByteDelta { planes: usize, restarts: bool },
}

impl Transform {
    /// The first three slices have the same length. `first_block` starts with the chunk's first block, or is empty if
    /// this is it.
    pub(super) fn apply(self, input: &[u8], output: &mut [u8], spare: &mut [u8], first_block: &[u8]) {
        match self {
            Self::Bytes(size) => transpose::shuffle(input, size, output),
            Self::Bits { size, .. } if self.changes(input) => bits::shuffle(input, size, output, spare),
            Self::Bits { .. } => output.copy_from_slice(input),
            Self::Delta(size) => {
                output.copy_from_slice(input);
                let (word, whole) = delta_words(input.len(), size);
                match first_block {
                    [] => xor(&mut output[word.min(whole)..whole], input),
                    _ => xor(&mut output[..whole], first_block),
                }
            }
            Self::ByteDelta { .. } => unreachable!("no settings choose it"),
        }
    }

    /// The inverse of [`apply`](Self::apply). Only bit planes need the `spare` bytes.
    pub(super) fn undo(self, input: &[u8], output: &mut [u8], spare: &mut [u8], first_block: &[u8]) {
        match self {
            Self::Bytes(size) => transpose::unshuffle(input, size, output),
            Self::Bits { size, .. } if self.changes(input) => bits::unshuffle(input, size, output, spare),
            Self::Bits { .. } => output.copy_from_slice(input),
            Self::Delta(size) => {
                output.copy_from_slice(input);
                let (word, whole) = delta_words(input.len(), size);
                match first_block {
                    [] => (word..whole).for_each(|index| output[index] ^= output[index - word]),
                    _ => xor(&mut output[..whole], first_block),
                }
            }
            Self::ByteDelta { planes, restarts } => {
                output.copy_from_slice(input);
                let len = input.len() / planes;
                for plane in output[..len * planes].chunks_exact_mut(len.max(1)) {
                    let (start, rest) = plane.split_at_mut(if restarts { len / 16 * 16 } else { len });
                    accumulate(start);
                    accumulate(rest);
                }
            }
        }
    }

    fn changes(self, block: &[u8]) -> bool {
        !matches!(self, Self::Bits { size, needs_whole_groups: true } if !(block.len() / size).is_multiple_of(8))
    }
}

/// The size of the words that the delta works on, and how many of `len` bytes are whole words.
fn delta_words(len: usize, size: usize) -> (usize, usize) {
    let word = match size {
        2 | 4 => size,
        _ if size.is_multiple_of(8) => 8,
        _ => 1,
    };
    (word, len / word * word)
}

fn xor(bytes: &mut [u8], others: &[u8]) {
    bytes.iter_mut().zip(others).for_each(|(byte, other)| *byte ^= other);
}

fn accumulate(bytes: &mut [u8]) {
    let mut sum = 0u8;
    for byte in bytes {
        sum = sum.wrapping_add(*byte);
        *byte = sum;
    }
}
