//! How one file stores a variable's values: their type, and the attributes that say what they mean.

use std::collections::BTreeMap;

use array_core::internal::ensure;
use array_core::{ByteOrder, DType, ReadArray, Result, Value};
use h5_conventions::cf::{CALENDAR, MEANING, PACKING, UNITS};
use h5_read::Dataset;

use crate::cf::numbers::Numbers;
use crate::cf::{TimeUnits, text_of};

pub const ACTUAL_RANGE: &str = "actual_range";

#[derive(Clone, Debug)]
pub struct Coding {
    pub dtype: DType,
    /// Malformed attributes matter only if the numbers have to be converted.
    pub numbers: Result<Option<Numbers>>,
    /// For bounds, these two can be those of their coordinate.
    pub units: Option<String>,
    calendar: Option<String>,
    /// For times, the nanoseconds of which all its known values and bounds are multiples. Zero says nothing.
    pub grain: i128,
    /// The values of the attributes, as messages show them.
    attributes: BTreeMap<&'static str, String>,
}

impl Coding {
    pub fn of(dtype: &DType, dataset: Option<&Dataset>) -> Result<Self> {
        let mut attributes = BTreeMap::new();
        for name in MEANING.into_iter().chain([ACTUAL_RANGE]) {
            if let Some(dataset) = dataset
                && dataset.has_attr(name)?
            {
                let values: Vec<_> = dataset.attr(name)?.read_dyn()?.values().map(shown).collect();
                attributes.insert(name, values.join(", "));
            }
        }
        let text = |name| text_of(dataset?, name).ok()?;
        let numbers = dataset.map_or(Ok(None), Numbers::of_dataset);
        Ok(Self { dtype: dtype.clone(), numbers, units: text(UNITS), calendar: text(CALENDAR), grain: 0, attributes })
    }

    pub fn inherit(&mut self, parent: &Self) {
        if parent.has_time_units() {
            self.units = self.units.take().or_else(|| parent.units.clone());
            self.calendar = self.calendar.take().or_else(|| parent.calendar.clone());
        }
    }

    pub fn has_time_units(&self) -> bool {
        self.units.as_ref().is_some_and(|units| units.to_lowercase().contains(" since "))
    }

    pub fn time_units(&self) -> Result<TimeUnits> {
        TimeUnits::new(self.units.as_deref().unwrap_or_default(), self.calendar.as_deref().unwrap_or("standard"))
    }

    /// The numbers for comparing values between files, which attributes that cannot be applied must not stop.
    pub fn numbers_to_compare(&self) -> Option<Numbers> {
        let mut numbers = self.numbers.clone().ok()??;
        numbers.unusable.clear();
        Some(numbers)
    }

    pub fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes.get(name).map(String::as_str)
    }

    pub fn has_attributes_of(&self, other: &Self) -> bool {
        self.dtype == other.dtype && self.attributes == other.attributes
    }

    pub fn has_type(&self, dtype: &DType) -> bool {
        self.dtype.with_order(ByteOrder::Little) == dtype.with_order(ByteOrder::Little)
    }

    /// Whether equal stored numbers decode alike.
    pub fn is_packed_like(&self, other: &Self) -> bool {
        self.has_type(&other.dtype) && PACKING.iter().all(|name| self.attribute(name) == other.attribute(name))
    }

    /// Whether they are times, with units or a calendar that are spelled differently.
    pub fn counts_time_unlike(&self, other: &Self) -> bool {
        self.has_time_units()
            && other.has_time_units()
            && (&self.units, &self.calendar) != (&other.units, &other.calendar)
    }

    /// Fails if the values are of different things, which no conversion of numbers can mend.
    pub fn check_quantity(&self, other: &Self) -> Result<()> {
        let are_times = self.has_time_units() && other.has_time_units();
        let is_converted = |name: &&str| PACKING.contains(name) || (are_times && [UNITS, CALENDAR].contains(name));
        self.check_attributes(other, MEANING.into_iter().filter(|name| !is_converted(name)))
    }

    /// Fails unless equal stored values mean the same.
    pub fn check_stored_alike(&self, other: &Self) -> Result<()> {
        ensure!(self.has_type(&other.dtype), InvalidInput, "the types are {} and {}", self.dtype, other.dtype);
        self.check_attributes(other, MEANING)
    }

    pub fn check_attributes(&self, other: &Self, names: impl IntoIterator<Item = &'static str>) -> Result<()> {
        for name in names {
            let [ours, theirs] = [self, other].map(|coding| coding.attribute(name).unwrap_or("absent"));
            ensure!(ours == theirs, InvalidInput, "the attribute {name} is {ours} and {theirs}");
        }
        Ok(())
    }
}

fn shown(value: Value<'_>) -> String {
    match value {
        Value::String(text) => format!("\"{}\"", text.trim_ascii().escape_ascii()),
        Value::Int(number) | Value::Enum(number, _) => number.to_string(),
        Value::UInt(number) => number.to_string(),
        Value::Float(number) => format!("{number:?}"),
        Value::List(items) => format!("[{}]", items.map(shown).collect::<Vec<_>>().join(", ")),
        Value::Record(record) => {
            format!("({})", record.iter().map(|(_, member)| shown(member)).collect::<Vec<_>>().join(", "))
        }
        other => format!("{other:?}"),
    }
}
