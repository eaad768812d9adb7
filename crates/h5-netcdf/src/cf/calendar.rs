//! CF's calendars, and dates in them (CF Conventions, section 4.4).
//!
//! An instant is a number of nanoseconds since the start of 1970. The calendars of the real world share their instants,
//! which count from the Gregorian 1970; each model calendar has its own.

use std::fmt;

pub const SECOND: i128 = 1_000_000_000;
pub const DAY: i128 = 86_400 * SECOND;

/// The first day of the Gregorian calendar, and the day before it in the Julian one.
const REFORM: Day = Day { year: 1582, month: 10, day: 15 };
const EVE_OF_REFORM: Day = Day { year: 1582, month: 10, day: 4 };

/// Keeps the arithmetic on days far from overflowing.
const MOST_YEARS: i64 = 1 << 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Calendar {
    /// Julian until the reform of 1582, and Gregorian since.
    Standard,
    ProlepticGregorian,
    Julian,
    NoLeap,
    AllLeap,
    Days360,
}

/// The first name of each calendar is the usual one. Atomic time has Gregorian dates and no leap seconds.
const NAMES: [(&str, Calendar); 10] = [
    ("standard", Calendar::Standard),
    ("gregorian", Calendar::Standard),
    ("proleptic_gregorian", Calendar::ProlepticGregorian),
    ("tai", Calendar::ProlepticGregorian),
    ("julian", Calendar::Julian),
    ("noleap", Calendar::NoLeap),
    ("365_day", Calendar::NoLeap),
    ("all_leap", Calendar::AllLeap),
    ("366_day", Calendar::AllLeap),
    ("360_day", Calendar::Days360),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Day {
    pub year: i64,
    pub month: i64,
    pub day: i64,
}

/// A day with a time, as it is written. Only a calendar tells whether it exists.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Date {
    pub day: Day,
    /// Nanoseconds since midnight in UTC. A time zone can put them outside the day.
    pub time: i128,
}

impl Calendar {
    pub fn named(name: &str) -> Option<Self> {
        NAMES.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|&(_, calendar)| calendar)
    }

    pub fn name(self) -> &'static str {
        NAMES.iter().find(|&&(_, calendar)| calendar == self).map_or("", |&(name, _)| name)
    }

    /// Whether the instant has the date in this calendar that NumPy's `datetime64` gives it.
    pub fn is_gregorian_at(self, instant: i128) -> bool {
        match self {
            Self::Standard => instant >= i128::from(Self::ProlepticGregorian.count_days(REFORM)) * DAY,
            other => other == Self::ProlepticGregorian,
        }
    }

    /// `None` if the calendar lacks the day.
    pub fn instant_of(self, Date { mut day, time }: Date) -> Option<i128> {
        let rules = match self {
            Self::Standard if day >= REFORM => Self::ProlepticGregorian,
            Self::Standard if day <= EVE_OF_REFORM => Self::Julian,
            Self::Standard => return None,
            other => other,
        };
        let lacks_year_0 = rules == Self::Julian;
        if (lacks_year_0 && day.year == 0) || day.year.abs() > MOST_YEARS || !(1..=12).contains(&day.month) {
            return None;
        }
        day.year += i64::from(lacks_year_0 && day.year < 0);
        let days = rules.count_days(day);
        let exists = day.day >= 1 && days < rules.count_days(day.first_of_next_month());
        exists.then_some(i128::from(days) * DAY + time)
    }

    /// `None` if it is billions of years away.
    pub fn date_of(self, instant: i128) -> Option<Date> {
        let rules = match self {
            Self::Standard if self.is_gregorian_at(instant) => Self::ProlepticGregorian,
            Self::Standard => Self::Julian,
            other => other,
        };
        let days = i64::try_from(instant.div_euclid(DAY)).ok().filter(|days| days.abs() / 360 < MOST_YEARS)?;
        let new_year = |year| Day { year, month: 1, day: 1 };
        // Every calendar repeats after 400 years, so this estimate is less than a year off, and starts early enough.
        let cycle = rules.count_days(new_year(400)) - rules.count_days(new_year(0));
        let mut day = new_year(1970 + (days * 400).div_euclid(cycle) - 1);
        while rules.count_days(new_year(day.year + 1)) <= days {
            day.year += 1;
        }
        while rules.count_days(day.first_of_next_month()) <= days {
            day.month += 1;
        }
        day.day += days - rules.count_days(day);
        day.year -= i64::from(rules == Self::Julian && day.year <= 0);
        Some(Date { day, time: instant.rem_euclid(DAY) })
    }

    /// The days since the start of 1970, with a year 0 and without the reform.
    fn count_days(self, Day { year, month, day }: Day) -> i64 {
        if self == Self::Days360 {
            return 360 * (year - 1970) + 30 * (month - 1) + day - 1;
        }
        // In years that start in March the leap day comes last, and five months always have 153 days.
        let (year, month) = if month > 2 { (year, month - 3) } else { (year - 1, month + 9) };
        const MARCH_TO_JANUARY: i64 = 306;
        let without_leap_days = 365 * (year - 1969) + (153 * month + 2) / 5 + day - 1 - MARCH_TO_JANUARY;
        let gregorian_leap_days = |year: i64| year.div_euclid(4) - year.div_euclid(100) + year.div_euclid(400);
        without_leap_days
            + match self {
                Self::NoLeap => 0,
                Self::AllLeap => year - 1969,
                // The two calendars have the same dates in the third century.
                Self::Julian => year.div_euclid(4) - 2 - gregorian_leap_days(1969),
                _ => gregorian_leap_days(year) - gregorian_leap_days(1969),
            }
    }
}

impl Day {
    fn first_of_next_month(self) -> Self {
        Self { year: self.year + self.month / 12, month: self.month % 12 + 1, day: 1 }
    }
}

impl Date {
    /// The start of that month.
    pub fn of_month_since_1970(months: i128) -> Option<Self> {
        let year = i64::try_from(1970 + months.div_euclid(12)).ok()?;
        Some(Self { day: Day { year, month: months.rem_euclid(12) as i64 + 1, day: 1 }, time: 0 })
    }
}

/// ISO 8601, with decimals only where the second has a fraction.
impl fmt::Display for Date {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Day { year, month, day } = self.day;
        let seconds = self.time / SECOND;
        let digits = if year < 0 { 5 } else { 4 };
        write!(f, "{year:0digits$}-{month:02}-{day:02}")?;
        write!(f, "T{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)?;
        match self.time % SECOND {
            0 => Ok(()),
            nanoseconds if nanoseconds % 1000 == 0 => write!(f, ".{:06}", nanoseconds / 1000),
            nanoseconds => write!(f, ".{nanoseconds:09}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The expected dates are those of the Python package cftime.
    #[test]
    fn dates_are_those_of_cftime() {
        let cases = [
            ("standard", ["1900-03-01", "2009-07-08", "1571-06-05", "-0018-06-22"]),
            ("proleptic_gregorian", ["1900-03-01", "2009-07-08", "1571-06-15", "-0017-06-20"]),
            ("julian", ["1900-02-29", "2009-07-07", "1571-06-17", "-0018-07-04"]),
            ("noleap", ["1900-03-01", "2009-08-04", "1571-03-27", "-0018-03-12"]),
            ("all_leap", ["1900-02-29", "2009-04-16", "1572-02-18", "-0013-06-07"]),
            ("360_day", ["1900-02-30", "2011-02-11", "1566-09-01", "-0045-07-21"]),
        ];
        for (name, dates) in cases {
            let calendar = Calendar::named(name).unwrap();
            let start = calendar.instant_of(Date { day: Day { year: 1900, month: 1, day: 1 }, time: 0 }).unwrap();
            for (days, expected) in [59, 40_000, -120_000, -700_000].into_iter().zip(dates) {
                let date = calendar.date_of(start + days * DAY).unwrap();
                assert_eq!(date.to_string(), format!("{expected}T00:00:00"), "{name}");
            }
            for instant in (-800_000..50_000).step_by(13).map(|days| days * DAY + 1) {
                assert_eq!(calendar.instant_of(calendar.date_of(instant).unwrap()), Some(instant), "{name}");
            }
        }
    }
}
