//! Puts files in the order of the coordinate along which they are joined.

use std::cmp::Ordering;

use array_core::internal::{Backend, ensure};
use array_core::{ReadArray, Result};

use super::coding::Coding;
use crate::Variable;
use crate::cf::numbers::Number;

const BLOCK_BYTES: u64 = 4 << 20;

/// The ends of one file's coordinate, in terms that compare between files.
pub struct Span {
    place: String,
    /// `None` if it has no values.
    ends: Option<[Number; 2]>,
    rises: bool,
    falls: bool,
    is_time: bool,
}

impl Span {
    /// `None` if the coordinate holds no numbers.
    pub fn of(coordinate: &Variable) -> Result<Option<Self>> {
        let coding = Coding::of(coordinate.dtype(), Some(coordinate.dataset()))?;
        let Some(numbers) = coding.numbers_to_compare() else { return Ok(None) };
        let is_time = coding.has_time_units();
        let mut span = Self { place: coordinate.error_place(), ends: None, rises: false, falls: false, is_time };
        for block in coordinate.blocks(BLOCK_BYTES) {
            let values = numbers.decode_with(&coordinate.read_slice_dyn(block.selection())?, Ok)?;
            for number in values.into_iter().flatten().filter(|number| !number.to_f64().is_nan()) {
                let [_, last] = span.ends.get_or_insert([number; 2]);
                span.rises |= number > *last;
                span.falls |= number < *last;
                *last = number;
            }
        }
        // Times whose units cannot be read are joined only if all files have the same, so their numbers will do.
        if let (true, Ok(units)) = (is_time, coding.time_units()) {
            span.ends = span.ends.map(|ends| ends.map(|number| units.instant_of(number).map_or(number, Number::Int)));
        }
        Ok(Some(span))
    }
}

/// Leaves the files as they are if one has no coordinate, or the coordinates do not all run the same way.
///
/// # Errors
/// If two files overlap.
pub fn sort<T>(files: &mut [T], span_of: impl Fn(&T) -> Option<&Span>) -> Result<()> {
    let Some(spans) = files.iter().map(&span_of).collect::<Option<Vec<_>>>() else { return Ok(()) };
    let rises = spans.iter().any(|span| span.rises);
    let falls = spans.iter().any(|span| span.falls);
    if rises && falls {
        return Ok(());
    }
    // Files with one value each show no direction. Levels that are given from high to low are meant so.
    let starts = Vec::from_iter(spans.iter().filter_map(|span| Some(span.ends?[0])));
    let is_given_falling = !rises && !spans[0].is_time && starts.is_sorted_by(|a, b| compare(*a, *b).is_gt());
    let is_descending = falls || is_given_falling;
    let in_direction = |a, b| if is_descending { compare(b, a) } else { compare(a, b) };
    let ends_of = |file: &T| span_of(file).and_then(|span| span.ends);
    files.sort_by(|a, b| match (ends_of(a), ends_of(b)) {
        (Some([a, _]), Some([b, _])) => in_direction(a, b),
        (a, b) => a.is_none().cmp(&b.is_none()),
    });
    for pair in files.windows(2) {
        if let [
            Some(Span { place, ends: Some([_, end]), .. }),
            Some(Span { place: next, ends: Some([start, _]), .. }),
        ] = [&pair[0], &pair[1]].map(&span_of)
        {
            ensure!(
                in_direction(*end, *start).is_lt(),
                InvalidInput,
                "the values of {place} and of {next} overlap; `JoinOptions::keep_order` joins the files as they are given"
            );
        }
    }
    Ok(())
}

fn compare(a: Number, b: Number) -> Ordering {
    match (a, b) {
        (Number::Int(a), Number::Int(b)) => a.cmp(&b),
        _ => (a.to_f64() + 0.0).total_cmp(&(b.to_f64() + 0.0)),
    }
}
