//! Reading bits, the most significant of each byte first.

use array_core::Result;
use multiversion::multiversion;

use super::cursor::cut_short;

/// The fewest bits that a window holds, since it starts within a byte.
const WINDOW_BITS: u32 = 57;

/// The numbers that are cut from one window at a time, with one vector shift.
const LANES: usize = 4;

/// Zeros follow the last byte, so that a read needs no check. [`check_end`](Self::check_end) tells if any were taken.
#[derive(Clone, Copy)]
pub(super) struct BitReader<'a> {
    bytes: &'a [u8],
    position: u64,
}

impl<'a> BitReader<'a> {
    pub(super) fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, position: 0 }
    }

    #[inline(always)]
    pub(super) fn check_end(&self) -> Result<()> {
        if self.position.div_ceil(8) > self.bytes.len() as u64 { Err(cut_short()) } else { Ok(()) }
    }

    /// A number of up to 32 bits.
    #[inline(always)]
    pub(super) fn take(&mut self, count: u32) -> u32 {
        let value = self.peek(count);
        self.skip(count);
        value
    }

    /// The number that [`take`](Self::take) would give.
    #[inline(always)]
    pub(super) fn peek(&self, count: u32) -> u32 {
        (self.window() >> 32 >> (32 - count)) as u32
    }

    #[inline(always)]
    pub(super) fn skip(&mut self, count: u32) {
        self.position += u64::from(count);
    }

    /// Fills `numbers` with numbers of up to 64 `bits` each.
    pub(super) fn take_many(&mut self, bits: u32, numbers: &mut [u64]) {
        let done = if (1..=WINDOW_BITS).contains(&bits) { take_in_lanes(self, bits, numbers) } else { 0 };
        for number in &mut numbers[done..] {
            let high = self.take(bits.saturating_sub(32));
            *number = u64::from(high) << 32 | u64::from(self.take(bits.min(32)));
        }
    }

    /// Fills `numbers` with the lengths of runs of zeros, each of which ends with a one. They saturate.
    #[inline(always)]
    pub(super) fn take_unary(&mut self, numbers: &mut [u32]) -> Result<()> {
        // In reverse, the next one is the lowest, which takes a single instruction to clear.
        let mut ones = self.window().reverse_bits();
        if (ones.count_ones() as usize) < numbers.len() {
            self.position = self.take_long_unary(numbers)?;
            return Ok(());
        }
        let mut taken = 0;
        for number in numbers {
            let place = ones.trailing_zeros();
            *number = place - taken;
            taken = place + 1;
            ones &= ones.wrapping_sub(1);
        }
        self.position += u64::from(taken);
        Ok(())
    }

    /// Reads unary numbers whose runs do not fit in one window. Returns the position after them.
    fn take_long_unary(mut self, mut numbers: &mut [u32]) -> Result<u64> {
        let mut run_start = self.position;
        while !numbers.is_empty() {
            self.check_end()?;
            let mut ones = self.window().reverse_bits() & ((1 << WINDOW_BITS) - 1);
            let count = numbers.len().min(ones.count_ones() as usize);
            for number in numbers.split_off_mut(..count).unwrap_or_default() {
                let place = self.position + u64::from(ones.trailing_zeros());
                *number = (place - run_start).try_into().unwrap_or(u32::MAX);
                run_start = place + 1;
                ones &= ones - 1;
            }
            self.position += u64::from(WINDOW_BITS);
        }
        Ok(run_start)
    }

    /// The next bits from the top down, followed by zeros.
    #[inline(always)]
    fn window(&self) -> u64 {
        let start = (self.position / 8) as usize;
        let word = match self.bytes.get(start..start + 8).and_then(<[u8]>::first_chunk) {
            Some(word) => *word,
            None => padded(self.bytes, start),
        };
        u64::from_be_bytes(word) << (self.position % 8)
    }
}

#[cold]
fn padded(bytes: &[u8], start: usize) -> [u8; 8] {
    std::array::from_fn(|index| bytes.get(start + index).copied().unwrap_or(0))
}

/// Fills all of `numbers` but the last few, and returns how many. Lanes that lie beyond the window get nonsense, which
/// the next round overwrites.
#[multiversion(targets("x86_64+avx2+bmi1+bmi2"))]
fn take_in_lanes(reader: &mut BitReader<'_>, bits: u32, numbers: &mut [u64]) -> usize {
    let per_window = (WINDOW_BITS / bits).min(LANES as u32);
    let shifts: [u64; LANES] = std::array::from_fn(|lane| 64u32.saturating_sub((lane as u32 + 1) * bits).into());
    let mask = (1 << bits) - 1;
    let mut done = 0;
    while let Some(lanes) = numbers.get_mut(done..).and_then(<[u64]>::first_chunk_mut::<LANES>) {
        let window = reader.window();
        *lanes = std::array::from_fn(|lane| window >> shifts[lane] & mask);
        reader.position += u64::from(per_window * bits);
        done += per_window as usize;
    }
    done
}
