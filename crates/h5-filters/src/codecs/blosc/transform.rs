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
}

impl Transform {
    /// All three slices have the same length.
    pub(super) fn apply(self, input: &[u8], output: &mut [u8], spare: &mut [u8]) {
        match self {
            Self::Bytes(size) => transpose::shuffle(input, size, output),
            Self::Bits { size, .. } if self.changes(input) => bits::shuffle(input, size, output, spare),
            Self::Bits { .. } => output.copy_from_slice(input),
            Self::Delta(_) => unreachable!("only Blosc2 has deltas, and it is not written"),
        }
    }

    /// `first_block` is the chunk's first block, fully decoded, or empty if this is it.
    pub(super) fn undo(self, input: &[u8], output: &mut [u8], spare: &mut [u8], first_block: &[u8]) {
        match self {
            Self::Bytes(size) => transpose::unshuffle(input, size, output),
            Self::Bits { size, .. } if self.changes(input) => bits::unshuffle(input, size, output, spare),
            Self::Bits { .. } => output.copy_from_slice(input),
            Self::Delta(size) => {
                output.copy_from_slice(input);
                undo_delta(output, size, first_block);
            }
        }
    }

    fn changes(self, block: &[u8]) -> bool {
        !matches!(self, Self::Bits { size, needs_whole_groups: true } if !(block.len() / size).is_multiple_of(8))
    }
}

fn undo_delta(block: &mut [u8], size: usize, first_block: &[u8]) {
    let word = match size {
        2 | 4 => size,
        _ if size.is_multiple_of(8) => 8,
        _ => 1,
    };
    let whole = block.len() / word * word;
    if first_block.is_empty() {
        (word..whole).for_each(|index| block[index] ^= block[index - word]);
    } else {
        block[..whole].iter_mut().zip(first_block).for_each(|(byte, reference)| *byte ^= reference);
    }
}
