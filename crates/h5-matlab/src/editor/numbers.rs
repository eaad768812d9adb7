//! Writes into arrays of numbers, whose stored axes are MATLAB's in reverse.

use array_core::internal::{Axis, Backend, Context, Mode, Plan, Target, check_broadcast, ensure, error, read_dyn};
use array_core::{DType, Decoded, DynArray, ReadArray, Result, Selection, Selector, Slice};
use h5_read::Dataset;
use h5_write::Writer;

use crate::classes;
use crate::stored::Stored;

pub fn assign(
    out: &mut Writer,
    value: &Stored,
    dataset: &Dataset,
    part: &Selection,
    source: &dyn Backend,
) -> Result<()> {
    let array = value.elements()?;
    let slice = Slice::new(array.clone(), part)?;
    check_broadcast(source.stored_shape(), slice.shape()).context(|| value.place())?;
    // Broadcasting lines the axes up from the last.
    let mut source_axes = vec![None; value.shape.len()];
    for (&axis, own) in slice.axes().iter().rev().zip((0..source.stored_shape().len()).rev()) {
        source_axes[axis] = Some(own);
    }
    let rank = dataset.shape().len();
    let values = AsStored::new(source, &source_axes[..rank], array.dtype())?;
    out.assign(dataset, stored_selection(&Plan::new(part, &value.shape)?, rank), &values)
}

pub fn append(out: &mut Writer, value: &Stored, dataset: &Dataset, source: &dyn Backend) -> Result<()> {
    let (axis, steps) = growth(value, dataset, source.stored_shape()).context(|| value.place())?;
    let before = dataset.shape();
    let start = value.shape[axis];
    let mut after = before.to_vec();
    after[before.len() - 1 - axis] = start.saturating_add(steps);
    let is_one_step = source.stored_shape().len() < value.shape.len() && steps == 1;
    let added = if is_one_step { Selector::from(start) } else { Selector::from(start..) };
    let mut part = vec![Selector::from(..); value.shape.len()];
    if source.stored_shape().len() == 1 && !is_one_step {
        part.fill(Selector::from(0));
    }
    part[axis] = added;
    let handle = out.handle(dataset)?;
    out.resize(&handle, &after[..])?;
    let written = out.view(&handle).and_then(|grown| {
        let value = Stored::of(grown.clone(), &Default::default())?;
        assign(out, &value, &grown.into_dataset()?, &Selection::from_iter(part), source)
    });
    written.inspect_err(|_| _ = out.resize(&handle, before))
}

/// The axis that grows for values of the shape `given`, and by how much.
fn growth(value: &Stored, dataset: &Dataset, given: &[u64]) -> Result<(usize, u64)> {
    let shape = &value.shape;
    let limits: Vec<_> = dataset.max_shape().iter().rev().copied().collect();
    let open: Vec<_> = (0..limits.len()).filter(|&axis| limits[axis].is_none_or(|limit| limit > shape[axis])).collect();
    ensure!(!open.is_empty(), InvalidInput, "the array cannot grow beyond its shape {shape:?}");
    let steps_along = |axis: usize| {
        let without_axis = |shape: &[u64]| [&shape[..axis], &shape[axis + 1..]].concat();
        let others = without_axis(shape);
        match given {
            _ if given.len() == shape.len() && without_axis(given) == others => Some(given[axis]),
            _ if given == others => Some(1),
            // MATLAB's vectors have two axes.
            [] | [_] if others.iter().all(|&extent| extent == 1) => Some(given.iter().product()),
            _ => None,
        }
    };
    // A row stays a row, although values as many as it has could also be a second one.
    let along_row = open.iter().filter(|&&axis| given.len() < 2 && axis == 1 && shape[..] == [1, shape[1]]);
    let growth = along_row.chain(&open).find_map(|&axis| Some((axis, steps_along(axis)?)));
    growth.ok_or_else(|| {
        error!(InvalidInput, "data of shape {given:?} does not continue shape {shape:?} along axis {}", open[0])
    })
}

/// The elements of a plan in a dataset of `rank` axes. None of those is dropped.
pub fn stored_selection(plan: &Plan, rank: usize) -> Selection {
    let selector = |axis: &Axis| match *axis {
        Axis::Stride { start, step, count } => {
            Selector::from(start..start.saturating_add(count.saturating_mul(step))).step_by(step)
        }
        Axis::List(ref list) => list.clone().into(),
    };
    plan.axes()[..rank].iter().rev().map(selector).collect()
}

/// Reads from `source` as `dtype`. Values change only if it is a cast.
pub fn read_as(source: &dyn Backend, plan: &Plan, dtype: &DType) -> Result<DynArray> {
    ensure!(!source.stores_null(), InvalidInput, "the source is a null dataspace, which has no values");
    source.check_readable()?;
    let values = read_dyn(source, plan).context(|| source.error_place())?;
    if source.read_mode() == Mode::Cast { values.astype(dtype) } else { values.astype_checked(dtype) }
}

/// A source with the axes and the type of the dataset that it goes into.
struct AsStored<'a> {
    source: &'a dyn Backend,
    /// For each stored axis, the source's that runs along it.
    source_axes: Vec<Option<usize>>,
    shape: Vec<u64>,
    class_dtype: DType,
    stored_dtype: DType,
}

impl<'a> AsStored<'a> {
    /// `source_axes` are in MATLAB's order.
    fn new(source: &'a dyn Backend, source_axes: &[Option<usize>], class_dtype: &DType) -> Result<Self> {
        let source_axes: Vec<_> = source_axes.iter().rev().copied().collect();
        let shape = source_axes.iter().map(|axis| axis.map_or(1, |axis| source.stored_shape()[axis])).collect();
        let (_, none) = classes::encode(Decoded::of(DynArray::from_bytes([0], class_dtype.clone(), Vec::new())?))?;
        Ok(Self { source, source_axes, shape, class_dtype: class_dtype.clone(), stored_dtype: none.dtype().clone() })
    }
}

impl Backend for AsStored<'_> {
    fn stored_shape(&self) -> &[u64] {
        &self.shape
    }

    fn stored_dtype(&self) -> &DType {
        &self.stored_dtype
    }

    /// An assignment reads boxes, and never lists of points.
    fn fill(&self, plan: &Plan, target: &mut Target<'_>) -> Result<()> {
        let extent = self.source.stored_shape();
        let mut axes = vec![Axis::whole(1); extent.len()];
        for (own, axis) in self.source_axes.iter().zip(plan.axes()) {
            own.inspect(|&own| axes[own] = axis.clone());
        }
        let shape: Vec<_> = plan.axes().iter().rev().map(Axis::count).collect();
        let values = read_as(self.source, &Plan::from_axes(extent, axes)?, &self.class_dtype)?.reshape(shape)?;
        let stored = classes::encode(Decoded::of(values))?.1.transposed();
        stored.fill(&Plan::whole(stored.shape())?, target)
    }
}

impl ReadArray for AsStored<'_> {}
