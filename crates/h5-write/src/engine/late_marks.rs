//! Refuses a missing value or a valid range that comes after a lossy filter has rounded the numbers near it.
//!
//! Such a mark would mask none of the elements that it stands for, and such a bound would mask valid ones.

use std::cmp::Ordering;

use array_core::internal::{RawArray, bail};
use array_core::{ReadArray, Result, Selection};
use h5_conventions::cf;
use h5_conventions::netcdf::DEFAULT_FLOAT_FILL;
use h5_filters::StoredFilter;
use h5_read::Object;

use super::missing_values::{concerns, in_type, numbers, numbers_in_attribute};
use super::{Engine, Found, Place, SlotId};
use crate::store::unless_damaged;

/// A number that differs from a mark by less than this share of it is taken for that mark after rounding.
const NEAR: f64 = 1.0 / 64.0;

/// Comes before the attribute `name` gets `value`.
pub fn check_value(engine: &mut Engine, id: SlotId, name: &[u8], value: &RawArray<'_>) -> Result<()> {
    if concerns(name) && rounds(engine, Found::Known(id))? {
        check(engine, id, name, numbers(value.clone()))
    } else {
        Ok(())
    }
}

/// Comes before the attribute `old` gets the name `new`.
pub fn check_renaming(engine: &mut Engine, id: SlotId, old: &[u8], new: &[u8]) -> Result<()> {
    if !concerns(new) || !rounds(engine, Found::Known(id))? {
        return Ok(());
    }
    let numbers = numbers_in_attribute(id, old, engine.objects(), engine.disk())?;
    check(engine, id, new, numbers)
}

fn rounds(engine: &Engine, object: Found) -> Result<bool> {
    if let Some(dataset) = engine.objects().loaded_dataset(object) {
        return Ok(dataset.rounds());
    }
    let Some(Some(Object::Dataset(dataset))) = unless_damaged(engine.objects().stored(object, engine.disk()))? else {
        return Ok(false);
    };
    Ok(unless_damaged(dataset.filters())?.is_some_and(|filters| filters.iter().any(StoredFilter::rounds)))
}

fn check(engine: &mut Engine, id: SlotId, name: &[u8], numbers: Vec<f64>) -> Result<()> {
    let handle = engine.handle(id, Place::Nowhere);
    let dataset = engine.view(&handle)?.into_dataset()?;
    let numbers_in = |name| numbers_in_attribute(id, name, engine.objects(), engine.disk());
    let mut known = numbers_in(name)?;
    let marks = cf::MARKS.map(str::as_bytes);
    if marks.contains(&name) {
        for name in marks {
            known.extend(numbers_in(name)?);
        }
        known.extend(dataset.fill_value()?.map(|fill| fill.cast().read_scalar::<f64>()).transpose()?);
    }
    let known = in_type(known, dataset.dtype());
    let mut limits = Limit::all(name, &in_type(numbers, dataset.dtype()));
    limits.retain(|limit| !known.contains(&limit.number));
    if limits.is_empty() {
        return Ok(());
    }
    for chunk in dataset.chunks()? {
        let ranges = chunk.origin().iter().zip(dataset.chunk_shape().unwrap_or_default());
        let part = ranges.map(|(&start, &len)| start..start.saturating_add(len)).collect::<Selection>();
        let stored = dataset.cast().read_slice::<f64>(part)?;
        limits.iter().try_for_each(|limit| limit.check(&stored))?;
    }
    Ok(())
}

/// A mark or a bound.
struct Limit {
    number: f64,
    /// For a bound, how the valid numbers compare to it.
    valid_side: Option<Ordering>,
}

impl Limit {
    fn all(attribute: &[u8], numbers: &[f64]) -> Vec<Self> {
        let sides: &[_] = match str::from_utf8(attribute).unwrap_or_default() {
            cf::VALID_RANGE => &[Ordering::Greater, Ordering::Less],
            cf::VALID_MIN => &[Ordering::Greater],
            cf::VALID_MAX => &[Ordering::Less],
            _ => &[],
        };
        numbers.iter().enumerate().map(|(at, &number)| Self { number, valid_side: sides.get(at).copied() }).collect()
    }

    /// Fails if any number of a chunk looks like this one after rounding.
    fn check(&self, stored: &[f64]) -> Result<()> {
        let is_valid = |number: f64| self.valid_side.is_some() && number.partial_cmp(&self.number) == self.valid_side;
        // A bound is often zero, so the valid numbers give the scale too.
        let valid = stored.iter().filter(|&&number| is_valid(number) && number.abs() < DEFAULT_FLOAT_FILL / 2.0);
        let scale = valid.fold(self.number.abs(), |scale, number| scale.max(number.abs()));
        let is_near = |number: f64| number != self.number && (number - self.number).abs() < scale * NEAR;
        match stored.iter().find(|&&number| is_near(number) && !is_valid(number)) {
            None => Ok(()),
            Some(number) => bail!(
                InvalidInput,
                "the lossy filter has stored {number}, which may have been {}; name missing values before the \
                 elements are written",
                self.number
            ),
        }
    }
}
