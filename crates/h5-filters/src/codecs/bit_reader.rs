//! Reading bits, the most significant of each byte first.

use array_core::Result;

use super::cursor::cut_short;

/// The fewest bits that a window holds, since it starts within a byte.
const WINDOW_BITS: u32 = 57;

pub(super) struct BitReader<'a> {
    bytes: &'a [u8],
    position: u64,
}

impl<'a> BitReader<'a> {
    pub(super) fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, position: 0 }
    }

    /// A number of up to 64 bits.
    #[inline]
    pub(super) fn take(&mut self, count: u32) -> Result<u64> {
        if count > WINDOW_BITS {
            return Ok(self.take_short(count - 32)? << 32 | self.take_short(32)?);
        }
        self.take_short(count)
    }

    /// Counts zeros up to the next one, which it also takes.
    #[inline]
    pub(super) fn unary(&mut self) -> Result<u64> {
        let start = self.position;
        loop {
            let zeros = self.window().leading_zeros();
            if zeros < WINDOW_BITS {
                self.advance(zeros + 1)?;
                return Ok(self.position - start - 1);
            }
            self.advance(WINDOW_BITS)?;
        }
    }

    #[inline]
    fn take_short(&mut self, count: u32) -> Result<u64> {
        let value = self.window().unbounded_shr(64 - count);
        self.advance(count)?;
        Ok(value)
    }

    /// The next bits from the top down, with zeros past the end.
    #[inline]
    fn window(&self) -> u64 {
        let rest = &self.bytes[(self.position / 8) as usize..];
        let word = rest.first_chunk().copied().unwrap_or_else(|| {
            let mut padded = [0; 8];
            padded[..rest.len()].copy_from_slice(rest);
            padded
        });
        u64::from_be_bytes(word) << (self.position % 8)
    }

    #[inline]
    fn advance(&mut self, count: u32) -> Result<()> {
        let end = self.position + u64::from(count);
        if end > self.bytes.len() as u64 * 8 {
            return Err(cut_short());
        }
        self.position = end;
        Ok(())
    }
}
