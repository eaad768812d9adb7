//! NumPy's dates and durations in the forms that serde has for the types of the standard library, chrono and jiff.

use array_core::internal::serde::{DateText, nanoseconds, split_seconds};
use array_core::{NOT_A_TIME, TimeBase, TimeUnit, Value};
use serde::de::{Error, Visitor};

use super::Part;
use crate::de::access::{visit_map, visit_seq};
use crate::de::number::Number;
use crate::failure::{Failure, Result};
use crate::form::{DURATION, SYSTEM_TIME};

impl<'a> Part<'a> {
    /// The value, if this is a date or a duration.
    pub(super) fn time(&self) -> Option<&Value<'a>> {
        match self {
            Self::Element(time @ (Value::DateTime(..) | Value::TimeDelta(..))) | Self::Date(time, _) => Some(time),
            _ => None,
        }
    }
}

pub fn is_not_a_time(time: &Value<'_>) -> bool {
    matches!(time, Value::DateTime(NOT_A_TIME, _) | Value::TimeDelta(NOT_A_TIME, _))
}

/// For a type that does not say what it wants, a time that could come from `SystemTime` or `Duration` has their form.
pub fn visit_any<'de, V: Visitor<'de>>(time: &Value<'_>, visitor: V) -> Result<V::Value> {
    match *time {
        Value::DateTime(0.., unit) | Value::TimeDelta(0.., unit) if unit == TimeUnit::new(1, TimeBase::Nanoseconds) => {
            visit_struct(time, visitor)
        }
        _ => visitor.visit_string(time.to_string()),
    }
}

/// Visits it with the fields of `SystemTime` or `Duration`.
pub fn visit_struct<'de, V: Visitor<'de>>(time: &Value<'_>, visitor: V) -> Result<V::Value> {
    let (name, fields) = if matches!(time, Value::DateTime(..)) { SYSTEM_TIME } else { DURATION };
    let (seconds, fraction) = split_seconds(count(time)?);
    if seconds < 0 {
        return Err(Failure::custom(format_args!("{time} is before the zero of serde's {name}")));
    }
    visit_map(fields.into_iter().zip([seconds, fraction.into()].map(Number::Signed)), false, visitor)
}

/// Visits a duration as the seconds and nanoseconds of chrono's `TimeDelta`.
pub fn visit_pair<'de, V: Visitor<'de>>(duration: &Value<'_>, visitor: V) -> Result<V::Value> {
    let (seconds, fraction) = split_seconds(count(duration)?);
    visit_seq([seconds, fraction.into()].into_iter().map(Number::Signed), visitor)
}

/// Visits it as ISO 8601. Without a `spelling`, a date has as many places as its unit.
pub fn visit_text<'de, V: Visitor<'de>>(time: &Value<'_>, spelling: Option<DateText>, visitor: V) -> Result<V::Value> {
    let text = match (time, spelling) {
        (Value::TimeDelta(..), _) => {
            let nanoseconds = count(time)?;
            let (seconds, fraction) = split_seconds(nanoseconds.saturating_abs());
            format!("{}PT{seconds}.{fraction:09}S", if nanoseconds < 0 { "-" } else { "" })
        }
        (_, Some(spelling)) => {
            let changed =
                || Failure::custom(format_args!("{time} would change as {}", std::any::type_name::<V::Value>()));
            spelling.spell(count(time)?).ok_or_else(changed)?
        }
        (_, None) => time.to_string(),
    };
    visitor.visit_string(text)
}

fn count(time: &Value<'_>) -> Result<i128> {
    if is_not_a_time(time) {
        return Err(Failure::custom("a value is NaT, which only an `Option` can hold"));
    }
    nanoseconds(time).ok_or_else(|| Failure::custom(format_args!("{time} cannot be counted in nanoseconds")))
}
