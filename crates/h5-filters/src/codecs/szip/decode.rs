//! The adaptive entropy coder of CCSDS 121.0-B, for unsigned samples.
//!
//! A line is padded to whole blocks and forms one reference sample interval. Each block names the option that codes it.

use array_core::Result;
use array_core::internal::ensure;

use super::Coding;
use crate::codecs::bit_reader::BitReader;

pub(super) struct Decoder<'a> {
    reader: BitReader<'a>,
    coding: Coding,
}

impl<'a> Decoder<'a> {
    pub(super) fn new(input: &'a [u8], coding: Coding) -> Self {
        Self { reader: BitReader::new(input), coding }
    }

    /// Replaces `line` with at least `count` samples of the next line.
    pub(super) fn read_line(&mut self, count: usize, line: &mut Vec<u32>) -> Result<()> {
        line.clear();
        while line.len() < count {
            self.read_block(line)?;
        }
        let largest = self.coding.largest();
        ensure!(line.iter().fold(0, |all, sample| all | sample) <= largest, Corrupt, "a sample is out of range");
        if self.coding.is_predicted {
            undo_prediction(line, largest);
        }
        Ok(())
    }

    fn read_block(&mut self, line: &mut Vec<u32>) -> Result<()> {
        let option = self.reader.take(self.coding.option_bits())? as u32;
        let is_paired = option == 0 && self.reader.take(1)? == 1;
        let (block, end) = (line.len() / self.coding.block_len, line.len() + self.coding.block_len);
        if self.coding.is_predicted && line.is_empty() {
            line.push(self.reader.take(self.coding.bits)? as u32);
        }
        match option {
            0 if is_paired => self.read_pairs(line, end),
            0 => self.read_zeros(line, block),
            _ if option == self.coding.plain_option() => self.read_plain(line, end),
            _ => self.read_split(line, end, option - 1),
        }
    }

    fn read_plain(&mut self, line: &mut Vec<u32>, end: usize) -> Result<()> {
        while line.len() < end {
            line.push(self.reader.take(self.coding.bits)? as u32);
        }
        Ok(())
    }

    /// The high parts of all samples in unary, then their low bits.
    fn read_split(&mut self, line: &mut Vec<u32>, end: usize, low_bits: u32) -> Result<()> {
        let start = line.len();
        while line.len() < end {
            line.push(saturate(self.reader.unary()?.saturating_mul(1 << low_bits)));
        }
        for sample in &mut line[start..] {
            *sample |= self.reader.take(low_bits)? as u32;
        }
        Ok(())
    }

    /// The second extension: Cantor's number of each pair, in unary. A reference takes the place of the first sample.
    fn read_pairs(&mut self, line: &mut Vec<u32>, end: usize) -> Result<()> {
        while line.len() < end {
            let (mut second, mut sum) = (self.reader.unary()?, 0);
            while second > sum {
                sum += 1;
                second -= sum;
            }
            if line.len().is_multiple_of(2) {
                line.push(saturate(sum - second));
            }
            line.push(saturate(second));
        }
        Ok(())
    }

    fn read_zeros(&mut self, line: &mut Vec<u32>, block: usize) -> Result<()> {
        const REST_OF_SEGMENT: u64 = Coding::REST_OF_SEGMENT as u64;
        let left = self.coding.blocks_per_line() - block;
        let count = match self.reader.unary()? {
            code @ ..REST_OF_SEGMENT => code + 1,
            REST_OF_SEGMENT => self.coding.blocks_to_segment_end(block) as u64,
            code => code,
        };
        ensure!(count <= left as u64, Corrupt, "a run of {count} zero blocks passes the end of its line");
        line.resize((block + count as usize) * self.coding.block_len, 0);
        Ok(())
    }
}

/// What saturates is out of range, and is caught with the whole line.
fn saturate(sample: u64) -> u32 {
    sample.try_into().unwrap_or(u32::MAX)
}

/// Small codes alternate between steps down and up. Once one side has run out of room, they count along the other.
fn undo_prediction(line: &mut [u32], largest: u32) {
    let mut last = line[0];
    for sample in &mut line[1..] {
        let (code, room) = (*sample, last.min(largest - last));
        last = match code <= 2 * room {
            true if code % 2 == 0 => last + code / 2,
            true => last - code.div_ceil(2),
            false if room == last => code,
            false => largest - code,
        };
        *sample = last;
    }
}
