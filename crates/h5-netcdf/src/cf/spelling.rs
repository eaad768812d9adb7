//! Reads dates as CF's units and people write them, such as `1900-1-1 00:00:00 +1:00` (CF Conventions, section 4.4).

use super::calendar::{Date, Day, SECOND};

/// A missing month or day is the first, and a missing time is midnight in UTC.
pub fn parse_date(text: &str) -> Option<Date> {
    let text = text.trim().to_lowercase();
    let (day, rest) = text.split_once([' ', 't']).unwrap_or((text.trim_end_matches('z'), ""));
    let rest = rest.trim().trim_end_matches("utc").trim_end_matches("gmt").trim_end_matches('z').trim_end();
    let (time, zone) = rest.split_at(rest.find(['+', '-', ' ']).unwrap_or(rest.len()));
    Some(Date { day: parse_day(day)?, time: parse_time(time)? - parse_zone(zone.trim())? })
}

fn parse_day(text: &str) -> Option<Day> {
    let (sign, text) = text.strip_prefix('-').map_or((1, text), |rest| (-1, rest));
    let parts: Vec<i64> = text.split('-').map(|part| part.parse::<u32>().ok().map(i64::from)).collect::<Option<_>>()?;
    // UDUNITS also takes a day without dashes.
    if let ([digits], 8) = (&parts[..], text.len()) {
        return Some(Day { year: sign * (digits / 10_000), month: digits / 100 % 100, day: digits % 100 });
    }
    let day = Day { year: sign * parts[0], month: *parts.get(1).unwrap_or(&1), day: *parts.get(2).unwrap_or(&1) };
    (parts.len() <= 3).then_some(day)
}

fn parse_time(text: &str) -> Option<i128> {
    if text.is_empty() {
        return Some(0);
    }
    let mut parts = text.split(':');
    let mut whole = |limit| parts.next().map_or(Some(0), |part| part.parse::<u8>().ok().filter(|&n| n < limit));
    let minutes = i128::from(whole(24)?) * 60 + i128::from(whole(60)?);
    let seconds =
        parts.next().map_or(Some(0.0), |part| part.parse::<f64>().ok().filter(|s| (0.0..60.0).contains(s)))?;
    parts.next().is_none().then_some(minutes * 60 * SECOND + (seconds * SECOND as f64).round() as i128)
}

/// `+1`, `-6:00` or `+0530`.
fn parse_zone(text: &str) -> Option<i128> {
    if text.is_empty() {
        return Some(0);
    }
    let sign = if text.starts_with('-') { -1 } else { 1 };
    let digits = Some(text.strip_prefix(['+', '-']).unwrap_or(text)).filter(|rest| !rest.contains(['+', '-']))?;
    let without_colon =
        || if digits.len() > 2 { digits.split_at_checked(digits.len() - 2) } else { Some((digits, "0")) };
    let (hours, minutes) = digits.split_once(':').or_else(without_colon)?;
    Some(sign * parse_time(&format!("{hours}:{minutes}"))?)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cf::calendar::Calendar::{self, ProlepticGregorian, Standard};

    /// The expected values are those of the Python package cftime.
    #[test]
    fn instants_are_those_of_cftime() {
        let seconds = |text, calendar: Calendar| Some(calendar.instant_of(parse_date(text)?)? / SECOND);
        assert_eq!(seconds("1970-01-01", Standard), Some(0));
        assert_eq!(seconds("1900-1-1 00:00:0.0", Standard), Some(-2_208_988_800));
        assert_eq!(seconds("2000-03-01T12:30:00Z", Standard), Some(951_913_800));
        assert_eq!(seconds("1992-10-8 15:15:42 -6:00", Standard), Some(718_578_942));
        assert_eq!(seconds("1970-01-01 05:30+0530", Standard), Some(0));
        assert_eq!(seconds("0001-01-01", ProlepticGregorian), Some(-62_135_596_800));
        assert_eq!(seconds("19700102", Standard), Some(86_400));
        assert_eq!(seconds("0001-01-01", Standard), Some(-62_135_769_600));
        assert_eq!(seconds("1582-10-04", Standard), seconds("1582-10-14", ProlepticGregorian));
        for wrong in ["1582-10-10", "0-1-1", "1900-02-29", "2000-13-01", "2000-01-01 25:00", "yesterday", ""] {
            assert_eq!(seconds(wrong, Standard), None, "{wrong}");
        }
    }

    #[test]
    fn a_zone_has_only_one_sign() {
        for zone in ["+-5", "--5", "++5", "-+5", "+1:-30", "+1:+30", "-0:-02226666666666666666666666666666"] {
            assert_eq!(parse_date(&format!("2000-01-01 00:00 {zone}")), None, "{zone}");
        }
    }
}
