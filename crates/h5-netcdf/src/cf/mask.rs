//! The numbers that stand for missing data (CF Conventions, section 2.5.1).

use std::cmp::Ordering;
use std::iter::zip;

use h5_conventions::cf::{VALID_MAX, VALID_MIN, VALID_RANGE, ValidRange};

/// Up to so many marks, a pass for each is faster than a search for each number.
const FEW_MARKS: usize = 8;

#[derive(Clone, Debug, PartialEq)]
pub struct Mask<T> {
    /// In ascending order, and without NaN, which masks itself.
    missing: Vec<T>,
    valid: ValidRange<T>,
}

impl<T> Default for Mask<T> {
    fn default() -> Self {
        Self { missing: Vec::new(), valid: ValidRange::default() }
    }
}

impl<T: Copy + PartialOrd> Mask<T> {
    pub fn new(mut missing: Vec<T>, valid: ValidRange<T>) -> Self {
        missing.retain(|number| number.partial_cmp(number).is_some());
        missing.sort_by(|a, b| a.partial_cmp(b).unwrap_or(Ordering::Equal));
        Self { missing, valid }
    }

    /// What one attribute with these numbers masks by itself.
    pub fn of_attribute(name: &str, numbers: Vec<T>) -> Self {
        let valid = |min: Option<&T>, max: Option<&T>| ValidRange { min: min.copied(), max: max.copied() };
        match name {
            VALID_RANGE => Self::new(Vec::new(), valid(numbers.first(), numbers.last())),
            VALID_MIN => Self::new(Vec::new(), valid(numbers.first(), None)),
            VALID_MAX => Self::new(Vec::new(), valid(None, numbers.first())),
            _ => Self::new(numbers, ValidRange::default()),
        }
    }

    pub fn map<U>(&self, convert: impl Fn(T) -> U) -> Mask<U> {
        let valid = ValidRange { min: self.valid.min.map(&convert), max: self.valid.max.map(&convert) };
        Mask { missing: self.missing.iter().copied().map(convert).collect(), valid }
    }

    #[inline]
    pub fn covers(&self, number: T) -> bool {
        self.is_invalid(number) | self.is_mark(number)
    }

    /// Says for each of the `numbers` whether it is covered, in passes that the compiler can vectorise.
    pub fn find_covered(&self, numbers: &[T], is_covered: &mut [bool]) {
        fn flag<T: Copy>(numbers: &[T], flags: &mut [bool], test: impl Fn(T) -> bool) {
            zip(flags, numbers).for_each(|(flag, &number)| *flag |= test(number));
        }
        is_covered.fill(false);
        if let Some(min) = self.valid.min {
            flag(numbers, is_covered, |number| number < min);
        }
        if let Some(max) = self.valid.max {
            flag(numbers, is_covered, |number| number > max);
        }
        if self.missing.len() > FEW_MARKS {
            flag(numbers, is_covered, |number| self.is_mark(number));
        } else {
            self.missing.iter().for_each(|&mark| flag(numbers, is_covered, |number| number == mark));
        }
    }

    #[inline]
    pub fn is_invalid(&self, number: T) -> bool {
        self.valid.min.is_some_and(|min| number < min) | self.valid.max.is_some_and(|max| number > max)
    }

    #[inline]
    fn is_mark(&self, number: T) -> bool {
        match self.missing[..] {
            [only] => number == only,
            ref all => all.get(all.partition_point(|&other| other < number)) == Some(&number),
        }
    }
}
