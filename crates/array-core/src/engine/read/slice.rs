//! A part of an array as an array of its own.

use std::borrow::Borrow;

use crate::engine::{Backend, ReadArray, Target};
use crate::model::selection::Positions;
use crate::model::{Axis, Context, DType, Dims, Plan, Result, Selection, Selector, with_capacity};

/// A part of an array that has not been read yet. It is read, sliced and cut into [blocks](ReadArray::blocks) like any
/// array, so it can be larger than memory. Making one takes no memory for the positions of a range.
///
/// ```
/// use array_core::{Array, DynArray, ReadArray, Selector, Slice, sel};
///
/// let data = DynArray::new(&Array::from_shape_vec([2, 5], (0..10).collect())?)?;
/// let part = Slice::new(data, sel![1, Selector::slice(None, None, -2)])?;
/// assert_eq!((part.shape(), part.position(0, 0)), (&[3][..], Some(4)));
/// assert_eq!(part.read_slice::<i32>(sel![1..])?[..], [7, 5]);
/// # Ok::<(), array_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Slice<A> {
    array: A,
    /// One for each axis of `array`.
    positions: Vec<Positions>,
    /// For each axis of the slice, the one of `array` that it runs along.
    axes: Vec<usize>,
    shape: Dims,
    /// The shape of the array's chunks on the slice's axes, with 1 where the slice skips or reorders positions.
    chunk: Option<Dims>,
}

impl<A: ReadArray> Slice<A> {
    /// Fits `selection` to `array`.
    ///
    /// # Errors
    /// If it does not fit, or is a list of [points](Selection::points).
    pub fn new(array: A, selection: impl Borrow<Selection>) -> Result<Self> {
        let positions = selection.borrow().positions(array.shape()).context(|| array.error_place())?;
        let axes: Vec<usize> = (0..positions.len()).filter(|&axis| positions[axis].keeps_axis()).collect();
        let shape = axes.iter().map(|&axis| positions[axis].count()).collect();
        let chunk = array.stored_chunk().filter(|chunk| chunk.len() == positions.len()).map(|chunk| {
            let length = |&axis: &usize| if positions[axis].are_consecutive() { chunk[axis].max(1) } else { 1 };
            axes.iter().map(length).collect()
        });
        Ok(Self { array, positions, axes, shape, chunk })
    }

    /// The array that this is a part of.
    pub fn array(&self) -> &A {
        &self.array
    }

    /// For each axis of the slice, the one of the array that it runs along.
    pub fn axes(&self) -> &[usize] {
        &self.axes
    }

    /// Where position `at` on the slice's `axis` lies on the array's corresponding axis; `None` outside the slice.
    pub fn position(&self, axis: usize, at: u64) -> Option<u64> {
        (at < *self.shape.get(axis)?).then(|| self.positions[self.axes[axis]].at(at))
    }

    /// The selection that takes from the array what `selection` takes from the slice, in the same shape: the way to write
    /// to a slice.
    ///
    /// # Errors
    /// As [`new`](Self::new).
    pub fn selection_in_array(&self, selection: impl Borrow<Selection>) -> Result<Selection> {
        let mut own = selection.borrow().positions(&self.shape).context(|| self.error_place())?.into_iter();
        let selector = |positions: &Positions| {
            let indices = if positions.keeps_axis() { own.next() } else { None };
            Ok(match indices.unwrap_or(Positions::Index(0)) {
                Positions::Index(index) => Selector::from(positions.at(index)),
                indices => match positions.part(&indices.into_axis()?)? {
                    Axis::Stride { start, step, count } => {
                        Selector::from(start..start.saturating_add(count.saturating_mul(step))).step_by(step)
                    }
                    Axis::List(list) => list.into(),
                },
            })
        };
        self.positions.iter().map(selector).collect()
    }

    /// The plan that takes from the array what `plan` takes from the slice.
    fn plan_in_array(&self, plan: &Plan) -> Result<Plan> {
        let extent = self.array.shape();
        if let Some(points) = plan.points() {
            let mut coordinates = with_capacity(plan.len().saturating_mul(extent.len() as u64))?;
            let mut own = points.iter().copied();
            for _ in 0..plan.len() {
                coordinates.extend(self.positions.iter().map(|positions| {
                    let index = if positions.keeps_axis() { own.next() } else { None };
                    positions.at(index.unwrap_or(0))
                }));
            }
            return Plan::from_points(extent, plan.len(), coordinates);
        }
        if plan.is_empty() {
            // Its other axes may be too long to list.
            return Plan::from_axes(extent, extent.iter().map(|_| Axis::whole(0)));
        }
        let mut own = plan.axes().iter();
        let only_position = Axis::whole(1);
        let axes = self.positions.iter().map(|positions| {
            let indices = if positions.keeps_axis() { own.next() } else { None };
            positions.part(indices.unwrap_or(&only_position))
        });
        Plan::from_axes(extent, axes.collect::<Result<Vec<_>>>()?)
    }
}

impl<A: ReadArray> Backend for Slice<A> {
    fn stored_shape(&self) -> &[u64] {
        &self.shape
    }

    fn stored_dtype(&self) -> &DType {
        self.array.stored_dtype()
    }

    fn fill(&self, plan: &Plan, target: &mut Target<'_>) -> Result<()> {
        self.array.fill(&self.plan_in_array(plan)?, target)
    }

    fn stored_chunk(&self) -> Option<&[u64]> {
        self.chunk.as_deref()
    }

    fn underlying(&self) -> Option<&dyn Backend> {
        Some(&self.array)
    }
}

impl<A: ReadArray> ReadArray for Slice<A> {}
