//! The two modification time messages of version 1 headers (sections IV.A.2.o and IV.A.2.s).

use array_core::Result;
use array_core::internal::ensure;

use crate::{Decoder, Encoder};

/// When an object's header last changed, in seconds since 1970 began in UTC.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ModificationTime(pub u32);

impl ModificationTime {
    pub fn decode(d: &mut Decoder) -> Result<Self> {
        d.version(1..=1)?;
        d.skip(3)?;
        d.u32().map(Self)
    }

    /// The message before HDF5 1.6, which holds the text `YYYYMMDDhhmmss`.
    pub fn decode_old(d: &mut Decoder) -> Result<Self> {
        let text = d.bytes(14)?;
        let seconds = seconds_of(text);
        ensure!(seconds.is_some(), Corrupt, "\"{}\" is no time between 1970 and 2106", text.escape_ascii());
        Ok(Self(seconds.unwrap_or_default()))
    }

    pub fn encode(self, e: &mut Encoder) {
        e.u8(1).zeros(3).u32(self.0);
    }
}

fn seconds_of(text: &[u8]) -> Option<u32> {
    let mut digits = text.iter().map(|&byte| char::from(byte).to_digit(10));
    let mut field = |width| digits.by_ref().take(width).try_fold(0, |number, digit| Some(10 * number + digit?));
    let year = field(4)?;
    let month = field(2)?;
    let day = field(2)?;
    let hour = field(2)?;
    let minute = field(2)?;
    let second = field(2)?;
    let is_date = year >= 1970 && (1..=12).contains(&month) && (1..=days_in(year, month)).contains(&day);
    // The 60th second is a leap second.
    if !is_date || hour > 23 || minute > 59 || second > 60 {
        return None;
    }
    let days_of_earlier_years: u32 = (1970..year).map(|year| 365 + u32::from(is_leap(year))).sum();
    let days_of_earlier_months: u32 = (1..month).map(|month| days_in(year, month)).sum();
    let days = days_of_earlier_years + days_of_earlier_months + day - 1;
    days.checked_mul(86_400)?.checked_add(3600 * hour + 60 * minute + second)
}

fn is_leap(year: u32) -> bool {
    year.is_multiple_of(4) && (!year.is_multiple_of(100) || year.is_multiple_of(400))
}

fn days_in(year: u32, month: u32) -> u32 {
    match month {
        2 => 28 + u32::from(is_leap(year)),
        4 | 6 | 9 | 11 => 30,
        _ => 31,
    }
}

#[cfg(test)]
mod tests {
    use super::seconds_of;

    #[test]
    fn dates_count_from_1970() {
        assert_eq!(seconds_of(b"19700101000000"), Some(0));
        assert_eq!(seconds_of(b"20000301000000"), Some(951_868_800));
        assert_eq!(seconds_of(b"21060207062815"), Some(u32::MAX));
    }

    #[test]
    fn what_is_no_date_is_refused() {
        for text in [b"19691231235959", b"21060207062816", b"20010229000000", b"20011301000000", b"2001-1-1 00:00"] {
            assert_eq!(seconds_of(text), None);
        }
    }
}
