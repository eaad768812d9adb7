//! What a selection takes from one axis.

use std::ops::{Bound, Range, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive};

use super::{Axis, Positions};
use crate::model::shape::Integer;
use crate::model::{Result, bail, ensure};

/// One axis of a [`Selection`](crate::Selection), made with `From`: from an index, a range, a list of indices or a
/// mask of `bool`s, in any integer type. Negative positions count from the end.
///
/// ```
/// use array_core::{DynArray, ReadArray, Selection, Selector};
///
/// let last_two: Selection = [Selector::from(-2..)].into_iter().collect();
/// assert_eq!(DynArray::new([1, 2, 3])?.read_slice::<i32>(last_two)?[..], [2, 3]);
/// # Ok::<(), array_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Selector {
    pub(super) pick: Pick,
    step: i128,
    block: i128,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Pick {
    Index(i128),
    /// The start and the end. Where an open one lies depends on the sign of the step.
    Range(Option<i128>, Bound<i128>),
    List(Vec<i128>),
    Mask(Vec<bool>),
    Ellipsis,
}

impl Selector {
    /// NumPy's `...`: as many whole axes as the other selectors leave.
    pub const ELLIPSIS: Self = Self::of(Pick::Ellipsis);

    const fn of(pick: Pick) -> Self {
        Self { pick, step: 1, block: 1 }
    }

    /// Python's `start:stop:step`, whose step can be negative.
    ///
    /// ```
    /// use array_core::{DynArray, ReadArray, Selector, sel};
    ///
    /// let data = DynArray::new([0, 1, 2, 3, 4])?;
    /// assert_eq!(data.read_slice::<i32>(sel![Selector::slice(Some(-2), None, -2)])?[..], [3, 1]);
    /// # Ok::<(), array_core::Error>(())
    /// ```
    pub fn slice(start: Option<i128>, stop: Option<i128>, step: i128) -> Self {
        // No axis is longer, so a larger step takes the same.
        let longest = i128::from(u64::MAX);
        Self {
            step: step.clamp(-longest, longest),
            ..Self::range(start, stop.map_or(Bound::Unbounded, Bound::Excluded))
        }
    }

    /// Takes every `step`th position of a range. A negative step goes from the start down to the end, as in NumPy.
    ///
    /// A negative step is read as a list of indices, which takes tens of bytes for each selected position on the axis.
    ///
    /// ```
    /// use array_core::{DynArray, ReadArray, Selector, sel};
    ///
    /// let data = DynArray::new([0, 1, 2, 3, 4])?;
    /// assert_eq!(data.read_slice::<i32>(sel![Selector::from(3..).step_by(-2)])?[..], [3, 1]);
    /// # Ok::<(), array_core::Error>(())
    /// ```
    #[must_use]
    pub fn step_by(self, step: impl Integer) -> Self {
        Self { step: step.widen(), ..self }
    }

    /// Takes `length` consecutive positions at each step of a range, as HDF5's hyperslabs and h5py's `MultiBlockSlice`
    /// do. Only blocks that lie wholly in the range are taken. Blocks longer than the step would overlap, which is an
    /// error when the selection is used.
    ///
    /// Blocks are read as a list of indices, which takes tens of bytes for each selected position on the axis.
    ///
    /// ```
    /// use array_core::{DynArray, ReadArray, Selector, sel};
    ///
    /// let data = DynArray::new([0, 1, 2, 3, 4, 5, 6, 7, 8, 9])?;
    /// let pairs = Selector::from(1..).step_by(4).blocks_of(2);
    /// assert_eq!(data.read_slice::<i32>(sel![pairs])?[..], [1, 2, 5, 6]);
    /// # Ok::<(), array_core::Error>(())
    /// ```
    #[must_use]
    pub fn blocks_of(self, length: impl Integer) -> Self {
        Self { block: length.widen(), ..self }
    }

    fn range(start: Option<i128>, end: Bound<i128>) -> Self {
        Self::of(Pick::Range(start, end))
    }

    #[inline]
    pub(super) fn resolve(&self, axis: usize, extent: u64) -> Result<Positions> {
        let Self { step, block, .. } = *self;
        ensure!(step != 0, InvalidInput, "the step on axis {axis} is zero");
        ensure!(
            (1..=step.max(1)).contains(&block),
            InvalidInput,
            "blocks of {block} on axis {axis} do not fit its step of {step}"
        );
        let list = |positions| Positions::Plain(Axis::List(positions));
        Ok(match &self.pick {
            Pick::Range(start, end) => {
                // Going down, -1 is the place before the first position.
                let (near, far) = if step > 0 { (0, extent.into()) } else { (i128::from(extent) - 1, -1) };
                let clamp = |at: i128| if step > 0 { at.clamp(near, far) } else { at.clamp(far, near) };
                let start = start.map_or(near, |at| clamp(from_end(at, extent)));
                let stop = match *end {
                    Bound::Excluded(at) => clamp(from_end(at, extent)),
                    Bound::Included(at) => clamp(from_end(at, extent) + step.signum()),
                    Bound::Unbounded => far,
                };
                let distance = step.unsigned_abs() as u64;
                if step > 0 {
                    forward(start as u64..stop as u64, distance, block as u64)
                } else {
                    let count = ((start - stop).max(0) as u64).div_ceil(distance);
                    Positions::Backward { first: start.max(0) as u64, step: distance, count }
                }
            }
            _ if step != 1 => bail!(InvalidInput, "axis {axis} has a step, but no range"),
            Pick::Index(index) => Positions::Index(position(*index, axis, extent)?),
            Pick::List(indices) => list(indices.iter().map(|&at| position(at, axis, extent)).collect::<Result<_>>()?),
            Pick::Mask(mask) => {
                let length = mask.len() as u64;
                ensure!(length == extent, OutOfBounds, "a mask of {length} does not fit axis {axis} of size {extent}");
                list((0..).zip(mask).filter_map(|(at, &taken)| taken.then_some(at)).collect())
            }
            Pick::Ellipsis => Positions::Plain(Axis::whole(extent)),
        })
    }
}

#[inline]
fn forward(range: Range<u64>, step: u64, length: u64) -> Positions {
    let start = range.start;
    let blocks = range.end.saturating_sub(start).checked_sub(length).map_or(0, |rest| rest / step + 1);
    if length == 1 {
        Positions::Plain(Axis::Stride { start, step, count: blocks })
    } else if length == step || blocks <= 1 {
        Positions::Plain(Axis::Stride { start, step: 1, count: blocks * length })
    } else {
        Positions::Blocks { start, step, length, blocks }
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
    [] _all: RangeFull => Self::range(None, Bound::Unbounded);
    [I: Integer] range: Range<I> => Self::range(Some(range.start.widen()), Bound::Excluded(range.end.widen()));
    [I: Integer] range: RangeFrom<I> => Self::range(Some(range.start.widen()), Bound::Unbounded);
    [I: Integer] range: RangeTo<I> => Self::range(None, Bound::Excluded(range.end.widen()));
    [I: Integer] range: RangeInclusive<I> => Self::range(Some(range.start().widen()), Bound::Included(range.end().widen()));
    [I: Integer] range: RangeToInclusive<I> => Self::range(None, Bound::Included(range.end.widen()));
    [I: ListItem] list: &[I] => I::selector(list);
    [I: ListItem] list: Vec<I> => I::selector(&list);
    [I: ListItem] list: &Vec<I> => I::selector(list);
    [I: ListItem, const N: usize] list: [I; N] => I::selector(&list);
    [I: ListItem, const N: usize] list: &[I; N] => I::selector(list);
}
