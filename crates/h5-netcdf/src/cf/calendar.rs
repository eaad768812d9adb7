//! Reads units of time such as `hours since 1900-01-01 00:00:00 +1:00` (CF Conventions, section 4.4).

pub const SECOND: i128 = 1_000_000_000;
const DAY: i128 = 86_400 * SECOND;

/// The first day of the Gregorian calendar. Before it, CF's standard calendar is the Julian one.
const REFORM: (i64, i64, i64) = (1582, 10, 15);

/// The start of the Gregorian calendar, in nanoseconds since 1970 as all instants here are.
pub fn reform() -> i128 {
    i128::from(days_since_1970(REFORM, false)) * DAY
}

/// The nanoseconds in a unit. Months and years have no fixed length.
pub fn length_of(unit: &str) -> Option<i128> {
    Some(match unit {
        "weeks" | "week" => 7 * DAY,
        "days" | "day" | "d" => DAY,
        "hours" | "hour" | "hrs" | "hr" | "h" => 3600 * SECOND,
        "minutes" | "minute" | "mins" | "min" => 60 * SECOND,
        "seconds" | "second" | "secs" | "sec" | "s" => SECOND,
        "milliseconds" | "millisecond" | "millisecs" | "millisec" | "msecs" | "msec" | "ms" => 1_000_000,
        "microseconds" | "microsecond" | "microsecs" | "microsec" | "us" => 1000,
        "nanoseconds" | "nanosecond" | "ns" => 1,
        _ => return None,
    })
}

/// The instant that a date in lower case names. It may have a time of day and a zone.
pub fn parse_instant(text: &str, is_julian_before_reform: bool) -> Option<i128> {
    let (date, rest) = text.split_once([' ', 't']).unwrap_or((text.trim_end_matches('z'), ""));
    let rest = rest.trim().trim_end_matches("utc").trim_end_matches("gmt").trim_end_matches('z').trim_end();
    let (time, zone) = rest.split_at(rest.find(['+', '-', ' ']).unwrap_or(rest.len()));
    Some(i128::from(parse_date(date, is_julian_before_reform)?) * DAY + parse_time(time)? - parse_zone(zone.trim())?)
}

fn parse_date(text: &str, is_julian_before_reform: bool) -> Option<i64> {
    let (sign, text) = text.strip_prefix('-').map_or((1, text), |rest| (-1, rest));
    let parts: Vec<i64> = text.split('-').map(|part| part.parse::<u32>().ok().map(i64::from)).collect::<Option<_>>()?;
    let mut year = sign * parts[0];
    let month = *parts.get(1).unwrap_or(&1);
    let day = *parts.get(2).unwrap_or(&1);
    let is_julian = is_julian_before_reform && (year, month, day) < REFORM;
    if is_julian {
        // That calendar has no year 0, and the reform left ten days out.
        if year == 0 || (year, month, day) > (1582, 10, 4) {
            return None;
        }
        year += i64::from(year < 0);
    }
    let next_month = if month == 12 { (year + 1, 1, 1) } else { (year, month + 1, 1) };
    let days = days_since_1970((year, month, day), is_julian);
    let exists =
        parts.len() <= 3 && (1..=12).contains(&month) && day >= 1 && days < days_since_1970(next_month, is_julian);
    exists.then_some(days)
}

fn days_since_1970((year, month, day): (i64, i64, i64), is_julian: bool) -> i64 {
    // In years that start in March the leap day comes last, and five months always have 153 days.
    let (year, month) = if month > 2 { (year, month - 3) } else { (year - 1, month + 9) };
    let julian = 365 * year + year.div_euclid(4) + (153 * month + 2) / 5 + day - 1;
    const JULIAN_DAYS_TO_1970: i64 = 719_470;
    let dropped_leap_days = if is_julian { 0 } else { year.div_euclid(100) - year.div_euclid(400) - 2 };
    julian - dropped_leap_days - JULIAN_DAYS_TO_1970
}

fn parse_time(text: &str) -> Option<i128> {
    if text.is_empty() {
        return Some(0);
    }
    let mut parts = text.split(':');
    let mut whole = |limit| parts.next().map_or(Some(0), |part| part.parse::<i128>().ok().filter(|&n| n < limit));
    let minutes = whole(24)? * 60 + whole(60)?;
    let seconds =
        parts.next().map_or(Some(0.0), |part| part.parse::<f64>().ok().filter(|s| (0.0..60.0).contains(s)))?;
    parts.next().is_none().then_some(minutes * 60 * SECOND + (seconds * SECOND as f64).round() as i128)
}

/// `+1`, `-6:00` or `+0530`.
fn parse_zone(text: &str) -> Option<i128> {
    if text.is_empty() {
        return Some(0);
    }
    let (sign, digits) = text.strip_prefix('-').map_or((1, text.trim_start_matches('+')), |digits| (-1, digits));
    let without_colon =
        || if digits.len() > 2 { digits.split_at_checked(digits.len() - 2) } else { Some((digits, "0")) };
    let (hours, minutes) = digits.split_once(':').or_else(without_colon)?;
    Some(sign * parse_time(&format!("{hours}:{minutes}"))?)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The expected values are those of the Python package cftime.
    #[test]
    fn instants_are_those_of_cftime() {
        let seconds = |text, is_mixed| parse_instant(text, is_mixed).map(|instant| instant / SECOND);
        assert_eq!(seconds("1970-01-01", true), Some(0));
        assert_eq!(seconds("1900-1-1 00:00:0.0", true), Some(-2_208_988_800));
        assert_eq!(seconds("2000-03-01t12:30:00z", true), Some(951_913_800));
        assert_eq!(seconds("1992-10-8 15:15:42 -6:00", true), Some(718_578_942));
        assert_eq!(seconds("1970-01-01 05:30+0530", true), Some(0));
        assert_eq!(seconds("0001-01-01", false), Some(-62_135_596_800));
        assert_eq!(seconds("0001-01-01", true), Some(-62_135_769_600));
        assert_eq!(seconds("1582-10-04", true), Some(reform() / SECOND - 86_400));
        for wrong in ["1582-10-10", "0-1-1", "1900-02-29", "2000-13-01", "2000-01-01 25:00", "yesterday", ""] {
            assert_eq!(seconds(wrong, true), None, "{wrong}");
        }
    }
}
