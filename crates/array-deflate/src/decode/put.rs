//! Writing one symbol, wherever in the output it falls.

use super::room::Room;
use super::symbols::Symbol;
use super::{Damage, Output};

impl Output<'_> {
    /// Writes a literal or a match. Returns false if it does not fit, or is the end.
    #[inline(always)]
    pub(super) fn put(&mut self, symbol: Symbol) -> Result<bool, Damage> {
        if let Symbol::Match { length, distance } = symbol
            && Room::of(self).is_some_and(|room| room.put_match(distance, length))
        {
            return Ok(true);
        }
        let room = self.bytes.len() - self.position;
        self.position += match symbol {
            Symbol::Match { distance, .. } if distance > self.position => {
                return Err(Damage("a match reaches back before the start"));
            }
            Symbol::Match { length, distance } if length <= room => {
                repeat(&mut self.bytes[self.position - distance..], distance, length);
                length
            }
            Symbol::Literal(byte) if room > 0 => {
                self.bytes[self.position] = byte;
                1
            }
            _ => return Ok(false),
        };
        Ok(true)
    }
}

/// Extends the first `period` bytes of `span` by `length`, and writes nothing after that.
fn repeat(span: &mut [u8], period: usize, length: usize) {
    let mut done = period;
    let end = period + length;
    while done < end {
        let count = done.min(end - done);
        span.copy_within(..count, done);
        done += count;
    }
}
