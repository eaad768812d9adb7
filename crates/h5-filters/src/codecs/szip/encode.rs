//! The writer's side of the coder in [`decode`](super::decode): it gives each block the option that is shortest.

use std::slice::ChunksExact;

use multiversion::multiversion;

use super::{Coding, USUAL_BLOCK_LEN};
use crate::codecs::bit_writer::BitWriter;

/// libaec decodes pairs with a table, which ends at this sum.
const MAX_PAIR_SUM: u32 = 12;

pub(super) struct Encoder<'a> {
    pub(super) writer: BitWriter<'a>,
    coding: Coding,
}

#[derive(Clone, Copy)]
enum BlockOption {
    Pairs { unary_bits: u64 },
    Split { low_bits: u32, unary_bits: u64 },
    Plain,
}

impl<'a> Encoder<'a> {
    pub(super) fn new(output: &'a mut [u8], coding: Coding) -> Self {
        Self { writer: BitWriter::new(output), coding }
    }

    /// `samples` are from one to a whole line, each in range. `line` is room for a line's blocks.
    pub(super) fn write_line(&mut self, samples: &[u32], line: &mut [u32]) {
        write_line(self, samples, line);
    }

    /// The blocks from the one at `index` on, none of which has a reference.
    #[inline(always)]
    fn write_rest(&mut self, line: &[u32], mut index: usize, block_len: usize) {
        while index < self.coding.blocks_per_line {
            index += self.write_next(line, index, block_len, None);
        }
    }

    /// Writes a block or a run of zero blocks, and returns their number. With a reference, the block's first sample is a
    /// zero that only keeps its place.
    #[inline(always)]
    fn write_next(&mut self, line: &[u32], index: usize, block_len: usize, reference: Option<u32>) -> usize {
        let rest = &line[index * block_len..];
        let block = &rest[..block_len];
        let samples = &block[usize::from(reference.is_some())..];
        let option_bits = self.coding.option_bits();
        let sum = high_parts(block, 0);
        if sum == 0 {
            return self.write_zeros(rest.chunks_exact(block_len), index, reference);
        }
        match self.shortest_option(block, samples.len() as u64, sum) {
            BlockOption::Pairs { unary_bits } => {
                self.start_block(1, option_bits + 1, reference);
                self.writer.put_unary(block.as_chunks().0.iter().map(|&pair| pair_number(pair)), unary_bits);
            }
            BlockOption::Split { low_bits, unary_bits } => {
                self.start_block(low_bits + 1, option_bits, reference);
                self.writer.put_unary(samples.iter().map(|sample| sample >> low_bits), unary_bits);
                if low_bits > 0 {
                    self.write_low_bits(samples, low_bits);
                }
            }
            BlockOption::Plain => {
                self.start_block(self.coding.plain_option(), option_bits, reference);
                self.write_low_bits(samples, self.coding.bits);
            }
        }
        1
    }

    #[inline(always)]
    fn write_low_bits(&mut self, samples: &[u32], bits: u32) {
        for &sample in samples {
            self.writer.put(sample, bits);
        }
    }

    #[inline(always)]
    fn write_zeros(&mut self, blocks: ChunksExact<'_, u32>, index: usize, reference: Option<u32>) -> usize {
        let longest = self.coding.blocks_to_segment_end(index);
        let run = blocks.take(longest).take_while(|block| high_parts(block, 0) == 0).count();
        let code = match run as u32 {
            count @ ..=Coding::REST_OF_SEGMENT => count - 1,
            _ if run == longest => Coding::REST_OF_SEGMENT,
            count => count,
        };
        self.start_block(0, self.coding.option_bits() + 1, reference);
        self.writer.put_unary([code].into_iter(), u64::from(code) + 1);
        run
    }

    /// `count` leaves out the place of a reference.
    #[inline(always)]
    fn shortest_option(&self, block: &[u32], count: u64, sum: u64) -> BlockOption {
        let pairs = block.as_chunks::<2>().0;
        // Below a mean of 1 no split pays, and only there can pairs.
        if sum < count {
            let unary_bits = pairs.iter().map(|&pair| u64::from(pair_number(pair) + 1)).sum();
            let are_known = pairs.iter().fold(true, |all, [first, second]| all & (first + second <= MAX_PAIR_SUM));
            if are_known & (unary_bits + 1 < sum + count) {
                return BlockOption::Pairs { unary_bits };
            }
            if self.coding.bits > 1 {
                return BlockOption::Split { low_bits: 0, unary_bits: sum + count };
            }
        }
        // The best split is next to the logarithm of the mean. The least of these tuples has it.
        let lowest = (sum / count).max(2).ilog2().min(self.coding.plain_option() - 3) - 1;
        let split = |low_bits: u32| (high_parts(block, low_bits) + count * u64::from(low_bits + 1), low_bits);
        let (bits, low_bits) = split(lowest).min(split(lowest + 1)).min(split(lowest + 2));
        if bits >= count * u64::from(self.coding.bits) {
            return BlockOption::Plain;
        }
        BlockOption::Split { low_bits, unary_bits: bits - count * u64::from(low_bits) }
    }

    #[inline(always)]
    fn start_block(&mut self, option: u32, option_bits: u32, reference: Option<u32>) {
        self.writer.put(option, option_bits);
        if let Some(reference) = reference {
            self.writer.put(reference, self.coding.bits);
        }
    }
}

#[multiversion(targets("x86_64+avx2+bmi1+bmi2+lzcnt"))]
fn write_line(encoder: &mut Encoder<'_>, samples: &[u32], line: &mut [u32]) {
    let Coding { block_len, is_predicted, .. } = encoder.coding;
    let (codes, padding) = line.split_at_mut(samples.len());
    if is_predicted {
        predict(samples, codes, encoder.coding.largest());
    } else {
        codes.copy_from_slice(samples);
    }
    padding.fill(0);
    let done = encoder.write_next(line, 0, block_len, is_predicted.then_some(samples[0]));
    match block_len {
        USUAL_BLOCK_LEN => encoder.write_rest(line, done, USUAL_BLOCK_LEN),
        _ => encoder.write_rest(line, done, block_len),
    }
}

/// The sum of the samples without their low bits.
#[inline(always)]
fn high_parts(samples: &[u32], low_bits: u32) -> u64 {
    samples.iter().map(|sample| u64::from(sample >> low_bits)).sum()
}

/// Cantor's numbering of pairs.
#[inline(always)]
fn pair_number([first, second]: [u32; 2]) -> u32 {
    let sum = first + second;
    sum * (sum + 1) / 2 + second
}

/// The code of each sample's step from the one before. The first has none, and gets a zero.
#[inline(always)]
fn predict(samples: &[u32], codes: &mut [u32], largest: u32) {
    codes[0] = 0;
    for ((code, &last), &sample) in codes[1..].iter_mut().zip(samples).zip(&samples[1..]) {
        let step = sample.abs_diff(last);
        let room = last.min(largest - last);
        *code = if step <= room { 2 * step - u32::from(sample < last) } else { room + step };
    }
}
