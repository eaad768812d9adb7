//! What a selection takes from one axis.

use std::ops::{Range, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive};

use super::Axis;
use crate::Result;
use crate::internal::{bail, ensure};
use crate::model::shape::Integer;

/// One axis of a [`Selection`](crate::Selection), made with `From`: from an index, a range, a list of indices or a
/// mask of `bool`s, in any integer type. Negative positions count from the end.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Selector {
    pub(super) pick: Pick,
    step: i128,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Pick {
    Index(i128),
    Range(i128, i128),
    List(Vec<i128>),
    Mask(Vec<bool>),
    Ellipsis,
}

const END: i128 = i128::MAX;

impl Selector {
    /// NumPy's `...`: as many whole axes as the other selectors leave.
    pub const ELLIPSIS: Self = Self::of(Pick::Ellipsis);

    const fn of(pick: Pick) -> Self {
        Self { pick, step: 1 }
    }

    /// Takes every `step`th position of a range.
    #[must_use]
    pub fn step_by(self, step: impl Integer) -> Self {
        Self { step: step.widen(), ..self }
    }

    fn list<I: ListItem>(items: &[I]) -> Self {
        I::selector(items)
    }

    fn through(start: i128, last: i128) -> Self {
        Self::of(Pick::Range(start, if last == -1 { END } else { last + 1 }))
    }

    pub(super) fn resolve(&self, axis: usize, extent: u64) -> Result<Axis> {
        let step = self.step;
        ensure!(step > 0, InvalidInput, "the step on axis {axis} is {step}, and must be positive");
        Ok(match &self.pick {
            Pick::Range(start, end) => {
                let clamp = |at: i128| from_end(at, extent).clamp(0, extent.into()) as u64;
                let (start, end, step) = (clamp(*start), clamp(*end), step as u64);
                Axis::Stride { start, step, count: end.saturating_sub(start).div_ceil(step) }
            }
            _ if step != 1 => bail!(InvalidInput, "axis {axis} has a step, but no range"),
            Pick::Index(index) => Axis::Stride { start: position(*index, axis, extent)?, step: 1, count: 1 },
            Pick::List(list) => Axis::List(list.iter().map(|&at| position(at, axis, extent)).collect::<Result<_>>()?),
            Pick::Mask(mask) => {
                let length = mask.len() as u64;
                ensure!(length == extent, OutOfBounds, "a mask of {length} does not fit axis {axis} of size {extent}");
                Axis::List((0..).zip(mask).filter_map(|(at, &taken)| taken.then_some(at)).collect())
            }
            Pick::Ellipsis => Axis::whole(extent),
        })
    }
}

fn from_end(index: i128, extent: u64) -> i128 {
    if index < 0 { index + i128::from(extent) } else { index }
}

pub(super) fn position(index: i128, axis: usize, extent: u64) -> Result<u64> {
    let at = from_end(index, extent);
    ensure!((0..extent.into()).contains(&at), OutOfBounds, "index {index} is outside axis {axis} of size {extent}");
    Ok(at as u64)
}

/// What a list in a selection holds: indices, or the `bool`s of a mask.
pub trait ListItem: Sized {
    fn selector(items: &[Self]) -> Selector;
}

impl<I: Integer> ListItem for I {
    fn selector(items: &[I]) -> Selector {
        Selector::of(Pick::List(items.iter().map(|index| index.widen()).collect()))
    }
}

impl ListItem for bool {
    fn selector(items: &[bool]) -> Selector {
        Selector::of(Pick::Mask(items.to_vec()))
    }
}

macro_rules! selectors {
    ($([$($generics:tt)*] $value:ident: $from:ty => $selector:expr;)*) => {$(
        impl<$($generics)*> From<$from> for Selector {
            fn from($value: $from) -> Self {
                $selector
            }
        }
    )*};
}

selectors! {
    [I: Integer] index: I => Self::of(Pick::Index(index.widen()));
    [] _all: RangeFull => Self::of(Pick::Range(0, END));
    [I: Integer] range: Range<I> => Self::of(Pick::Range(range.start.widen(), range.end.widen()));
    [I: Integer] range: RangeFrom<I> => Self::of(Pick::Range(range.start.widen(), END));
    [I: Integer] range: RangeTo<I> => Self::of(Pick::Range(0, range.end.widen()));
    [I: Integer] range: RangeInclusive<I> => Self::through(range.start().widen(), range.end().widen());
    [I: Integer] range: RangeToInclusive<I> => Self::through(0, range.end.widen());
    [I: ListItem] list: &[I] => Self::list(list);
    [I: ListItem] list: Vec<I> => Self::list(&list);
    [I: ListItem] list: &Vec<I> => Self::list(list);
    [I: ListItem, const N: usize] list: [I; N] => Self::list(&list);
    [I: ListItem, const N: usize] list: &[I; N] => Self::list(list);
}
