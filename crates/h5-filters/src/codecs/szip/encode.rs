//! The writer's side of the coder in [`decode`](super::decode): it gives each block the option that is shortest.

use super::Coding;
use crate::codecs::bit_writer::BitWriter;

/// libaec decodes pairs with a table, which ends at this sum.
const MAX_PAIR_SUM: u32 = 12;

pub(super) struct Encoder<'a> {
    pub(super) writer: BitWriter<'a>,
    coding: Coding,
}

#[derive(Clone, Copy)]
enum BlockOption {
    Pairs,
    Split { low_bits: u32 },
    Plain,
}

impl<'a> Encoder<'a> {
    pub(super) fn new(output: &'a mut [u8], coding: Coding) -> Self {
        Self { writer: BitWriter::new(output), coding }
    }

    /// `line` holds from one sample to a whole line, each in range. It is overwritten.
    pub(super) fn write_line(&mut self, line: &mut Vec<u32>) {
        let Coding { block_len, is_predicted, .. } = self.coding;
        let mut reference = is_predicted.then(|| predict(line, self.coding.largest()));
        line.resize(self.coding.blocks_per_line() * block_len, 0);
        let is_zero = |block: &[u32]| block.iter().all(|&sample| sample == 0);
        let mut index = 0;
        while index < self.coding.blocks_per_line() {
            let longest_run = self.coding.blocks_to_segment_end(index);
            let blocks = line[index * block_len..].chunks(block_len);
            let run = blocks.take(longest_run).take_while(|block| is_zero(block)).count();
            match run {
                0 => self.write_block(&line[index * block_len..][..block_len], reference.take()),
                _ => self.write_zeros(run as u32, run == longest_run, reference.take()),
            }
            index += run.max(1);
        }
    }

    fn write_zeros(&mut self, blocks: u32, ends_segment: bool, reference: Option<u32>) {
        self.start_block(0, self.coding.option_bits() + 1, reference);
        self.writer.unary(match blocks {
            ..=Coding::REST_OF_SEGMENT => blocks - 1,
            _ if ends_segment => Coding::REST_OF_SEGMENT,
            _ => blocks,
        });
    }

    /// With a reference, the block's first sample is a zero that only keeps its place.
    fn write_block(&mut self, block: &[u32], reference: Option<u32>) {
        let (samples, option_bits) = (&block[usize::from(reference.is_some())..], self.coding.option_bits());
        match self.shortest_option(block, samples) {
            BlockOption::Pairs => {
                self.start_block(1, option_bits + 1, reference);
                block.as_chunks().0.iter().for_each(|&pair| self.writer.unary(pair_number(pair)));
            }
            BlockOption::Split { low_bits } => {
                self.start_block(low_bits + 1, option_bits, reference);
                samples.iter().for_each(|sample| self.writer.unary(sample >> low_bits));
                samples.iter().for_each(|&sample| self.writer.put(sample.into(), low_bits));
            }
            BlockOption::Plain => {
                self.start_block(self.coding.plain_option(), option_bits, reference);
                samples.iter().for_each(|&sample| self.writer.put(sample.into(), self.coding.bits));
            }
        }
    }

    fn shortest_option(&self, block: &[u32], samples: &[u32]) -> BlockOption {
        let count = samples.len() as u64;
        let high_parts = |low_bits: u32| samples.iter().map(|sample| u64::from(sample >> low_bits)).sum::<u64>();
        let mut best = (count * u64::from(self.coding.bits), BlockOption::Plain);
        // The best split is next to the logarithm of the mean.
        let (sum, most_low_bits) = (high_parts(0), self.coding.plain_option() - 2);
        let guess = (sum / count).max(1).ilog2().min(most_low_bits);
        for low_bits in guess.saturating_sub(1)..=most_low_bits.min(guess + 1) {
            let bits = high_parts(low_bits) + count * u64::from(low_bits + 1);
            if bits < best.0 {
                best = (bits, BlockOption::Split { low_bits });
            }
        }
        let pairs = block.as_chunks::<2>().0;
        if sum < count && pairs.iter().all(|[first, second]| first + second <= MAX_PAIR_SUM) {
            let bits = 1 + pairs.iter().map(|&pair| u64::from(pair_number(pair)) + 1).sum::<u64>();
            if bits < best.0 {
                return BlockOption::Pairs;
            }
        }
        best.1
    }

    fn start_block(&mut self, option: u32, option_bits: u32, reference: Option<u32>) {
        self.writer.put(option.into(), option_bits);
        if let Some(reference) = reference {
            self.writer.put(reference.into(), self.coding.bits);
        }
    }
}

/// Cantor's numbering of pairs.
fn pair_number([first, second]: [u32; 2]) -> u32 {
    let sum = first + second;
    sum * (sum + 1) / 2 + second
}

/// Replaces each sample with the code of its step from the one before. Returns the first, whose step is zero.
fn predict(line: &mut [u32], largest: u32) -> u32 {
    let (first, mut last) = (line[0], line[0]);
    for sample in line {
        let (step, room) = (sample.abs_diff(last), last.min(largest - last));
        let code = if step <= room { 2 * step - u32::from(*sample < last) } else { room + step };
        last = std::mem::replace(sample, code);
    }
    first
}
