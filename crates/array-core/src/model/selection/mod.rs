//! Parts of an array, named as in NumPy.

mod plan;
mod positions;
mod selector;

pub use plan::{Axis, Plan};
pub(crate) use positions::Positions;
pub use selector::Selector;

use self::selector::Pick;
use crate::model::shape::Integer;
use crate::model::{Result, bail, ensure};

/// A part of an array, usually written with [`sel!`](crate::sel). The default is the whole array.
///
/// It is checked against a shape only when it is used, so one selection serves many arrays.
///
/// ```
/// use array_core::{Array, ReadArray, DynArray, Selection, Selector};
///
/// let data = DynArray::new(&Array::from_shape_vec([2, 3], vec![0, 1, 2, 3, 4, 5])?)?;
/// let at_run_time: Selection = [Selector::from(1), Selector::from(..).step_by(2)].into_iter().collect();
/// assert_eq!(data.read_slice::<i32>(&at_run_time)?[..], [3, 5]);
/// assert_eq!(data.read_slice::<i32>(Selection::points([[1, 2], [0, 1]]))?[..], [5, 1]);
/// # Ok::<(), array_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Selection(Form);

#[derive(Clone, Debug, PartialEq, Eq)]
enum Form {
    Axes(Vec<Selector>),
    /// The coordinates in a row. `rank` is `None` where the points differ in it.
    Points {
        count: usize,
        rank: Option<usize>,
        coordinates: Vec<i128>,
    },
}

impl Selection {
    /// Single elements by their coordinates, in any order. The result has one axis.
    ///
    /// ```
    /// use array_core::{DynArray, ReadArray, Selection};
    ///
    /// let grid = DynArray::new([0, 1, 2, 3])?.reshape([2, 2])?;
    /// assert_eq!(grid.read_slice::<i32>(Selection::points([[1, 1], [0, 0]]))?[..], [3, 0]);
    /// # Ok::<(), array_core::Error>(())
    /// ```
    pub fn points<I: Integer>(points: impl IntoIterator<Item = impl AsRef<[I]>>) -> Self {
        let mut count = 0;
        let mut rank = None;
        let mut coordinates = Vec::new();
        for point in points {
            let point = point.as_ref();
            rank = (count == 0 || rank == Some(point.len())).then_some(point.len());
            coordinates.extend(point.iter().map(|index| index.widen()));
            count += 1;
        }
        Self(Form::Points { count, rank, coordinates })
    }

    /// What it takes from each axis of `extent`.
    pub(crate) fn positions(&self, extent: &[u64]) -> Result<Vec<Positions>> {
        let Form::Axes(selectors) = &self.0 else { bail!(InvalidInput, "a list of points is no slice") };
        for_axes(selectors, extent)?.collect()
    }
}

/// Resolves one selector for each axis of `extent`. The axes that `selectors` leave out are whole.
#[inline]
fn for_axes<'a>(selectors: &'a [Selector], extent: &'a [u64]) -> Result<impl Iterator<Item = Result<Positions>> + 'a> {
    static WHOLE: Selector = Selector::ELLIPSIS;

    let is_ellipsis = |selector: &Selector| matches!(selector.pick, Pick::Ellipsis);
    let (before, ellipsis, after) = match selectors.iter().position(is_ellipsis) {
        Some(at) => (&selectors[..at], &selectors[at], &selectors[at + 1..]),
        None => (selectors, &WHOLE, &[][..]),
    };
    let named = before.len() + after.len();
    ensure!(!after.iter().any(is_ellipsis), InvalidInput, "a selection can hold only one `...`");
    ensure!(named <= extent.len(), OutOfBounds, "{named} indices are too many for shape {extent:?}");
    let all = before.iter().chain(std::iter::repeat_n(ellipsis, extent.len() - named)).chain(after);
    Ok(all.zip(extent).enumerate().map(|(axis, (selector, &length))| selector.resolve(axis, length)))
}

impl Default for Selection {
    fn default() -> Self {
        Self(Form::Axes(Vec::new()))
    }
}

/// One item for each axis, from the first.
impl<S: Into<Selector>> FromIterator<S> for Selection {
    fn from_iter<I: IntoIterator<Item = S>>(axes: I) -> Self {
        Self(Form::Axes(axes.into_iter().map(Into::into).collect()))
    }
}

/// Writes a [`Selection`] as NumPy would, with Rust's ranges and `;` before a step.
///
/// | NumPy | here | |
/// | --- | --- | --- |
/// | `a[2]`, `a[-1]` | `sel![2]`, `sel![-1]` | an index drops its axis; missing axes are whole |
/// | `a[1:3, ::2]` | `sel![1..3, ..;2]` | range ends clamp |
/// | `a[..., 0]` | `sel![..., 0]` | |
/// | `a[[4, 0, 4]]` | `sel![[4, 0, 4]]`, `sel![&rows]` | any order; several lists form an outer product |
/// | `a[::-1]`, `a[5:1:-2]` | `sel![..;-1]`, `sel![5..1;-2]` | from the start down to the end, unlike ndarray's `s!` |
/// | `a[:, mask]` | `sel![.., &mask]` | a `bool` for each position of the axis |
///
/// ```
/// use array_core::{Array, DynArray, ReadArray, sel};
///
/// let data = DynArray::new(&Array::from_shape_vec([3, 4], (0..12).collect())?)?;
/// assert_eq!(data.read_slice::<i32>(sel![1..-1, ..;2])?[..], [4, 6]);
/// assert_eq!(data.read_slice::<i32>(sel![..., [3, 0]])?[..], [3, 0, 7, 4, 11, 8]);
/// assert_eq!(data.read_slice::<i32>(sel![..;-2, 3..1;-1])?[..], [11, 10, 3, 2]);
/// # Ok::<(), array_core::Error>(())
/// ```
#[macro_export]
macro_rules! sel {
    (@ [$($done:expr,)*]) => {{
        #[allow(clippy::reversed_empty_ranges, reason = "negative ends count from the back")]
        let axes: [$crate::Selector; _] = [$($done),*];
        <$crate::Selection as ::core::iter::FromIterator<$crate::Selector>>::from_iter(axes)
    }};
    (@ [$($done:expr,)*] ... $(, $($rest:tt)*)?) => {
        $crate::sel!(@ [$($done,)* $crate::Selector::ELLIPSIS,] $($($rest)*)?)
    };
    (@ [$($done:expr,)*] $axis:expr $(; $step:expr)? $(, $($rest:tt)*)?) => {
        $crate::sel!(@ [$($done,)* $crate::Selector::from($axis) $(.step_by($step))?,] $($($rest)*)?)
    };
    (@ $($wrong:tt)*) => { ::core::compile_error!("expected indices, ranges, lists or `...`, separated by commas") };
    ($($axes:tt)*) => { $crate::sel!(@ [] $($axes)*) };
}
