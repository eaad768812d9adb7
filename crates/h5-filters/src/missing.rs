//! The numbers that stand for missing data in a dataset.

use std::ops::RangeInclusive;

/// A filter that rounds keeps these exact, and turns no other number into one.
#[derive(Clone, Debug, PartialEq)]
pub struct MissingValues {
    /// Such as -999.
    pub marks: Vec<f64>,
    /// Whatever lies outside it is missing too.
    pub valid: RangeInclusive<f64>,
}

impl Default for MissingValues {
    fn default() -> Self {
        Self { marks: Vec::new(), valid: f64::NEG_INFINITY..=f64::INFINITY }
    }
}

impl MissingValues {
    #[inline]
    pub(crate) fn contains(&self, number: f64) -> bool {
        number < *self.valid.start() || number > *self.valid.end() || self.marks.contains(&number)
    }

    /// Whether any number from `low` to `high` is missing.
    pub(crate) fn has_any_within(&self, low: f64, high: f64) -> bool {
        self.contains(low) || self.contains(high) || self.marks.iter().any(|mark| (low..=high).contains(mark))
    }

    /// Whether `number` may come back as `rounded`.
    #[inline]
    pub(crate) fn allows(&self, number: f64, rounded: f64) -> bool {
        number == rounded || !(self.contains(number) || self.contains(rounded))
    }
}
