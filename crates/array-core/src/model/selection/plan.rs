//! A selection resolved against a shape: positions that are known to exist.

use smallvec::SmallVec;

use super::selector::position;
use super::{Form, Selection, Selector, for_axes};
use crate::model::{Dims, Result, element_count, ensure};

/// The positions taken from one axis, in the order in which the result holds them.
#[derive(Clone, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub enum Axis {
    Stride { start: u64, step: u64, count: u64 },
    List(Vec<u64>),
}

impl Axis {
    pub fn whole(extent: u64) -> Self {
        Self::Stride { start: 0, step: 1, count: extent }
    }

    pub fn count(&self) -> u64 {
        match self {
            Self::Stride { count, .. } => *count,
            Self::List(list) => list.len() as u64,
        }
    }

    /// The position of the result's `index`th element.
    pub fn at(&self, index: u64) -> u64 {
        match self {
            Self::Stride { start, step, .. } => start + index * step,
            Self::List(list) => list[index as usize],
        }
    }

    fn fits(&self, extent: u64) -> bool {
        match *self {
            Self::Stride { count: 0, .. } => true,
            Self::Stride { start, step, count } => {
                step > 0 && u128::from(start) + u128::from(count - 1) * u128::from(step) < extent.into()
            }
            Self::List(ref list) => list.iter().all(|&at| at < extent),
        }
    }
}

/// Which elements of an array of shape `extent` make up a result, and in what order.
#[derive(Clone, Debug)]
#[doc(hidden)]
pub struct Plan {
    extent: Dims,
    shape: Dims,
    len: u64,
    axes: SmallVec<[Axis; 4]>,
    points: Option<Vec<u64>>,
}

impl Plan {
    pub fn new(selection: &Selection, extent: &[u64]) -> Result<Self> {
        match &selection.0 {
            Form::Axes(selectors) => Self::resolve_axes(selectors, extent),
            Form::Points { count, rank, coordinates } => {
                let fits = *count == 0 || *rank == Some(extent.len());
                ensure!(fits, OutOfBounds, "each point needs {} coordinates", extent.len());
                let axes = extent.iter().enumerate().cycle();
                let resolved = coordinates.iter().zip(axes).map(|(&at, (axis, &size))| position(at, axis, size));
                Self::from_points(extent, *count as u64, resolved.collect::<Result<_>>()?)
            }
        }
    }

    pub fn whole(extent: &[u64]) -> Result<Self> {
        Self::from_axes(extent, extent.iter().map(|&size| Axis::whole(size)))
    }

    /// The outer product of one [`Axis`] for each axis of `extent`. No axis is dropped.
    pub fn from_axes(extent: &[u64], axes: impl IntoIterator<Item = Axis>) -> Result<Self> {
        let axes: SmallVec<[Axis; 4]> = axes.into_iter().collect();
        let fits = axes.len() == extent.len() && axes.iter().zip(extent).all(|(axis, &size)| axis.fits(size));
        ensure!(fits, OutOfBounds, "a selection does not fit shape {extent:?}");
        let shape: Dims = axes.iter().map(Axis::count).collect();
        Ok(Self { extent: Dims::from_slice(extent), len: element_count(&shape)?, shape, axes, points: None })
    }

    /// `count` points, with their coordinates in a row.
    pub fn from_points(extent: &[u64], count: u64, coordinates: Vec<u64>) -> Result<Self> {
        let fits = count.checked_mul(extent.len() as u64) == Some(coordinates.len() as u64)
            && coordinates.iter().zip(extent.iter().cycle()).all(|(at, size)| at < size);
        ensure!(fits, OutOfBounds, "a point lies outside shape {extent:?}");
        let extent = Dims::from_slice(extent);
        let shape = Dims::from_elem(count, 1);
        Ok(Self { extent, shape, len: count, axes: SmallVec::new(), points: Some(coordinates) })
    }

    fn resolve_axes(selectors: &[Selector], extent: &[u64]) -> Result<Self> {
        let mut axes = SmallVec::<[Axis; 4]>::new();
        let mut shape = Dims::new();
        for positions in for_axes(selectors, extent)? {
            let positions = positions?;
            if positions.keeps_axis() {
                shape.push(positions.count());
            }
            axes.push(positions.into_axis()?);
        }
        Ok(Self { extent: Dims::from_slice(extent), len: element_count(&shape)?, shape, axes, points: None })
    }

    /// The shape of the array that is selected from.
    pub fn extent(&self) -> &[u64] {
        &self.extent
    }

    /// The shape of the result.
    pub fn shape(&self) -> &[u64] {
        &self.shape
    }

    /// The number of elements in the result.
    pub fn len(&self) -> u64 {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// One for each axis of the extent; none for a list of points.
    pub fn axes(&self) -> &[Axis] {
        &self.axes
    }

    /// The coordinates in a row, if this is a list of points.
    pub fn points(&self) -> Option<&[u64]> {
        self.points.as_deref()
    }

    /// Whether the result is the whole array in its own order.
    pub fn is_whole(&self) -> bool {
        let is_whole = |(axis, &size): (&Axis, &u64)| matches!(axis, Axis::Stride { count, .. } if *count == size);
        self.points.is_none() && self.axes.iter().zip(&self.extent).all(is_whole)
    }

    /// The same elements of the transposed array. An outer product then gives its result transposed too.
    pub(crate) fn transposed(&self) -> Self {
        let mut plan = self.clone();
        plan.extent.reverse();
        plan.shape.reverse();
        plan.axes.reverse();
        plan.points
            .iter_mut()
            .flat_map(|points| points.chunks_mut(self.extent.len().max(1)))
            .for_each(<[u64]>::reverse);
        plan
    }
}
