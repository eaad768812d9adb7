//! The adaptive entropy coder of CCSDS 121.0-B, for unsigned samples.
//!
//! A line is padded to whole blocks and forms one reference sample interval. Each block names the option that codes it.

use std::hint::select_unpredictable;

use array_core::Result;
use array_core::internal::ensure;
use multiversion::multiversion;

use super::{Coding, MAX_BLOCK_LEN, USUAL_BLOCK_LEN};
use crate::codecs::bit_reader::BitReader;

/// The pairs with the lowest numbers, which are nearly all that occur.
const PAIRS: [[u32; 2]; 128] = {
    let mut pairs = [[0; 2]; 128];
    let mut number = 0;
    while number < pairs.len() {
        pairs[number] = pair(number as u32);
        number += 1;
    }
    pairs
};

#[derive(Clone, Copy)]
pub(super) struct Decoder<'a> {
    reader: BitReader<'a>,
    coding: Coding,
}

impl<'a> Decoder<'a> {
    pub(super) fn new(input: &'a [u8], coding: Coding) -> Self {
        Self { reader: BitReader::new(input), coding }
    }

    /// Fills `line`, which is whole blocks. Only the last line may be shorter than the others.
    pub(super) fn read_line(&mut self, line: &mut [u32]) -> Result<()> {
        read_line(self, line)
    }

    /// The blocks from the one at `index` on, none of which has a reference.
    #[inline(always)]
    fn read_rest(&mut self, line: &mut [u32], mut index: usize, block_len: usize) -> Result<()> {
        while let Some(block) = line.get_mut(index * block_len..).and_then(|rest| rest.get_mut(..block_len)) {
            index += self.read_block(block, index, false)?;
        }
        Ok(())
    }

    /// `block` holds zeros. Returns the number of blocks that are done, which is more than one for a run of zeros.
    #[inline(always)]
    fn read_block(&mut self, block: &mut [u32], index: usize, has_reference: bool) -> Result<usize> {
        let option = self.reader.take(self.coding.option_bits());
        let is_paired = option == 0 && self.reader.take(1) == 1;
        let reference = has_reference.then(|| self.reader.take(self.coding.bits));
        let samples = &mut block[usize::from(has_reference)..];
        let mut count = 1;
        match option {
            0 if is_paired => self.read_pairs(block)?,
            0 => count = self.read_zeros(index)?,
            _ if option == self.coding.plain_option() => samples.fill_with(|| self.reader.take(self.coding.bits)),
            _ => self.read_split(samples, option - 1)?,
        }
        if let Some(reference) = reference {
            block[0] = reference;
        }
        Ok(count)
    }

    /// The high parts of all samples in unary, then their low bits.
    #[inline(always)]
    fn read_split(&mut self, samples: &mut [u32], low_bits: u32) -> Result<()> {
        self.reader.take_unary(samples)?;
        if low_bits > 0 {
            for sample in samples {
                // What is cut down here is still out of range, and is caught with the whole line.
                *sample = (*sample).min(u32::MAX >> low_bits) << low_bits | self.reader.take(low_bits);
            }
        }
        Ok(())
    }

    /// The second extension: Cantor's number of each pair, in unary.
    #[inline(always)]
    fn read_pairs(&mut self, block: &mut [u32]) -> Result<()> {
        let pairs = block.as_chunks_mut().0;
        let numbers = &mut [0; MAX_BLOCK_LEN / 2][..pairs.len()];
        self.reader.take_unary(numbers)?;
        for (to, &mut number) in pairs.iter_mut().zip(numbers) {
            *to = PAIRS.get(number as usize).copied().unwrap_or_else(|| pair(number));
        }
        Ok(())
    }

    #[inline(always)]
    fn read_zeros(&mut self, index: usize) -> Result<usize> {
        let mut code = [0];
        self.reader.take_unary(&mut code)?;
        let count = match code[0] {
            code @ ..Coding::REST_OF_SEGMENT => code as usize + 1,
            Coding::REST_OF_SEGMENT => self.coding.blocks_to_segment_end(index),
            code => code as usize,
        };
        ensure!(count <= self.coding.blocks_per_line - index, Corrupt, "a run of zeros passes the end of its line");
        Ok(count)
    }
}

#[multiversion(targets("x86_64+avx2+bmi1+bmi2+lzcnt+popcnt"))]
fn read_line(shared: &mut Decoder<'_>, line: &mut [u32]) -> Result<()> {
    // A copy can stay in registers.
    let mut decoder = *shared;
    let Coding { block_len, is_predicted, .. } = decoder.coding;
    line.fill(0);
    let done = decoder.read_block(&mut line[..block_len], 0, is_predicted)?;
    match block_len {
        USUAL_BLOCK_LEN => decoder.read_rest(line, done, USUAL_BLOCK_LEN)?,
        _ => decoder.read_rest(line, done, block_len)?,
    }
    decoder.reader.check_end()?;
    *shared = decoder;
    let largest = decoder.coding.largest();
    ensure!(line.iter().fold(0, |all, sample| all | sample) <= largest, Corrupt, "a sample is out of range");
    if is_predicted {
        undo_prediction(line, largest);
    }
    Ok(())
}

/// The inverse of Cantor's numbering.
#[cold]
const fn pair(number: u32) -> [u32; 2] {
    let sum = ((8 * number as u64 + 1).isqrt() - 1) / 2;
    let second = number as u64 - sum * (sum + 1) / 2;
    [(sum - second) as u32, second as u32]
}

/// Small codes alternate between steps down and up. Once one side has run out of room, they count along the other.
#[inline(always)]
fn undo_prediction(line: &mut [u32], largest: u32) {
    let mut last = line[0];
    for sample in &mut line[1..] {
        let code = *sample;
        let distance = code - code / 2;
        let step = (code / 2) ^ (code % 2).wrapping_neg();
        let stepped = select_unpredictable(last < distance, code, last.wrapping_add(step));
        last = select_unpredictable(last > largest - distance, largest - code, stepped);
        *sample = last;
    }
}
