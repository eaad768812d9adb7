//! NumPy's `datetime64` as a date. Its range of years is far beyond that of the calendar libraries.

use crate::model::{TimeBase, TimeUnit};

/// The date and time, with as many places as the unit has.
pub(crate) fn iso_8601(ticks: i64, unit: TimeUnit) -> String {
    let count = i128::from(ticks) * i128::from(unit.multiplier());
    let with_decimals = |places: usize| {
        let per_second = 10i128.pow(places as u32);
        format!("{}.{:0places$}", second(count.div_euclid(per_second)), count.rem_euclid(per_second))
    };
    match unit.base() {
        TimeBase::Years => format!("{:04}", 1970 + count),
        TimeBase::Months => format!("{:04}-{:02}", 1970 + count.div_euclid(12), count.rem_euclid(12) + 1),
        TimeBase::Weeks => day(7 * count),
        TimeBase::Days => day(count),
        TimeBase::Hours => hour(count),
        TimeBase::Minutes => minute(count),
        TimeBase::Seconds => second(count),
        TimeBase::Milliseconds => with_decimals(3),
        TimeBase::Microseconds => with_decimals(6),
        TimeBase::Nanoseconds => with_decimals(9),
        TimeBase::Picoseconds => with_decimals(12),
        TimeBase::Femtoseconds => with_decimals(15),
        TimeBase::Attoseconds => with_decimals(18),
        _ => count.to_string(),
    }
}

fn second(seconds: i128) -> String {
    format!("{}:{:02}", minute(seconds.div_euclid(60)), seconds.rem_euclid(60))
}

fn minute(minutes: i128) -> String {
    format!("{}:{:02}", hour(minutes.div_euclid(60)), minutes.rem_euclid(60))
}

fn hour(hours: i128) -> String {
    format!("{}T{:02}", day(hours.div_euclid(24)), hours.rem_euclid(24))
}

// Years that start in March end with their leap day, and the Gregorian calendar repeats after 400 of them.
const DAYS_IN_400_YEARS: i128 = 146_097;
const MARCH_OF_YEAR_0_TO_1970: i128 = 719_468;
const MONTHS_FROM_MARCH_TO_JANUARY: [i128; 11] = [31, 30, 31, 30, 31, 31, 30, 31, 30, 31, 31];

/// The days from the start of 1970 to the start of a month.
pub(crate) fn first_day_of(months_since_1970: i128) -> i128 {
    let months_since_march_of_year_0 = months_since_1970 + 1970 * 12 - 2;
    let years = months_since_march_of_year_0.div_euclid(12);
    let months = &MONTHS_FROM_MARCH_TO_JANUARY[..months_since_march_of_year_0.rem_euclid(12) as usize];
    let leap_days = years.div_euclid(4) - years.div_euclid(100) + years.div_euclid(400);
    365 * years + leap_days + months.iter().sum::<i128>() - MARCH_OF_YEAR_0_TO_1970
}

fn day(days_since_1970: i128) -> String {
    let days = days_since_1970 + MARCH_OF_YEAR_0_TO_1970;
    let mut year = 400 * days.div_euclid(DAYS_IN_400_YEARS);
    let mut days = days.rem_euclid(DAYS_IN_400_YEARS);
    // Centuries, then spans of four years, then years. The last of each kind can be a leap day longer than the others,
    // so no more than `most` of them are skipped.
    for (years, length, most) in [(100, 36_524, 3), (4, 1461, 24), (1, 365, 3)] {
        let periods = (days / length).min(most);
        year += periods * years;
        days -= periods * length;
    }
    // January is month 0 of the year in which this one starts, so the next February is 13.
    let mut month = 2;
    for length in MONTHS_FROM_MARCH_TO_JANUARY {
        if days < length {
            break;
        }
        month += 1;
        days -= length;
    }
    format!("{:04}-{:02}-{:02}", year + month / 12, month % 12 + 1, days + 1)
}
