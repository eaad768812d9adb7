//! An array whose elements are worked out from another's as they are read.

use std::borrow::Cow;
use std::fmt;
use std::iter::zip;
use std::sync::Arc;

use super::backend::{Backend, StoredOrder, read_dyn};
use crate::engine::{DynArray, Mode, ReadArray, Target, transpose};
use crate::model::{
    Axis, DType, Dims, Field, Limits, Plan, RawArray, Result, byte_count, ensure, owned, with_capacity, zeroed_bytes,
};

/// Gives the elements of a plan in C order. Their shape does not matter.
type Compute = dyn Fn(&Plan) -> Result<DynArray> + Send + Sync;

/// A stored array as a convention means it, such as netCDF's packed numbers or MATLAB's order of axes. It is read through
/// [`ReadArray`], and a read decodes only what it takes.
///
/// ```
/// use array_core::{Decoded, ReadArray, Result, sel};
///
/// fn first_row(temperature: &Decoded) -> Result<Vec<f64>> {
///     Ok(temperature.read_slice(sel![0])?.into_vec())
/// }
/// # let grid = array_core::DynArray::new([1.0, 2.0, 3.0, 4.0])?.reshape([2, 2])?;
/// # assert_eq!(first_row(&Decoded::of(grid))?, [1.0, 2.0]);
/// # Ok::<(), array_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Decoded {
    shape: Dims,
    dtype: DType,
    chunk: Option<Dims>,
    order: Option<StoredOrder>,
    limits: Limits,
    place: String,
    compute: Arc<Compute>,
}

/// The steps from which arrayio's own crates build a decoding.
#[doc(hidden)]
impl Decoded {
    pub fn of(array: impl Backend + Send + Sync + 'static) -> Self {
        Self {
            shape: array.stored_shape().into(),
            dtype: array.stored_dtype().clone(),
            chunk: array.stored_chunk().map(Dims::from),
            order: array.stored_order(),
            limits: *array.read_limits(),
            place: array.error_place(),
            compute: Arc::new(move |plan| array.check_readable().and_then(|()| read_dyn(&array, plan))),
        }
    }

    pub fn computed(
        shape: &[u64],
        dtype: DType,
        limits: Limits,
        place: String,
        compute: impl Fn(&Plan) -> Result<DynArray> + Send + Sync + 'static,
    ) -> Self {
        Self { shape: shape.into(), dtype, chunk: None, order: None, limits, place, compute: Arc::new(compute) }
    }

    /// `change` gives one element of `dtype` for each that it gets.
    pub fn map(self, dtype: DType, change: impl Fn(DynArray) -> Result<DynArray> + Send + Sync + 'static) -> Self {
        let stored = self.compute;
        Self { dtype, compute: Arc::new(move |plan| change(stored(plan)?)), ..self }
    }

    /// The same bytes as another type of their size.
    pub fn relabelled(self, dtype: DType) -> Self {
        self.map(dtype.clone(), move |values| {
            DynArray::from_bytes(values.shape().to_vec(), dtype.clone(), values.into_bytes()?)
        })
    }

    /// One member of records.
    pub fn member(&self, field: &Field) -> Self {
        let name = field.name().to_owned();
        self.clone().map(field.dtype().clone(), move |records| records.field(&name)?.read_dyn())
    }

    /// The same array with its axes in reverse.
    pub fn transposed(self) -> Self {
        let stored = self.compute;
        let compute = move |plan: &Plan| {
            let reversed = plan.transposed();
            if plan.points().is_some() {
                return stored(&reversed);
            }
            let values = stored(&reversed)?.0;
            let mut bytes = zeroed_bytes(values.bytes.len() as u64)?;
            transpose(&values.bytes, &mut bytes, reversed.shape(), values.dtype.size());
            Ok(DynArray(RawArray { bytes: Cow::Owned(bytes), ..values }))
        };
        let reversed = |values: &Dims| values.iter().rev().copied().collect();
        Self {
            shape: reversed(&self.shape),
            chunk: self.chunk.as_ref().map(reversed),
            order: self.order.map(|order| StoredOrder { is_fortran: !order.is_fortran, ..order }),
            compute: Arc::new(compute),
            ..self
        }
    }

    /// The same array made larger, with the one element of `fill` in all new positions.
    pub fn padded(self, shape: &[u64], fill: DynArray) -> Result<Self> {
        let fill = fill.0.convert(&self.dtype, Mode::Checked)?;
        ensure!(fill.bytes.len() == self.dtype.size(), InvalidInput, "a fill value is one element");
        let stored = self.compute;
        let extent = self.shape;
        let compute = move |plan: &Plan| {
            let is_inside = |position: &[u64]| zip(position, &extent).all(|(at, extent)| at < extent);
            let inside = stored(&part_within(plan, &extent)?)?.0;
            if inside.bytes.len() as u64 == byte_count(plan.shape(), inside.dtype.size())? {
                return Ok(DynArray(inside));
            }
            let mut heap = inside.heap.into_owned();
            let mut filler = owned(Cow::Borrowed(&*fill.bytes))?;
            heap.resolve(&fill.dtype, &mut filler, &mut fill.heap())?;
            let mut elements = inside.bytes.chunks(filler.len());
            let mut bytes = with_capacity(byte_count(plan.shape(), filler.len())?)?;
            Self::for_each_position(plan, |position| {
                let element = if is_inside(position) { elements.next() } else { None };
                bytes.extend_from_slice(element.unwrap_or(&filler));
            });
            let shape = plan.shape().into();
            let dtype = inside.dtype;
            Ok(DynArray(RawArray { shape, is_null: false, dtype, bytes: Cow::Owned(bytes), heap: Cow::Owned(heap) }))
        };
        Ok(Self { shape: shape.into(), compute: Arc::new(compute), ..self })
    }

    /// Removes the last axis. `join` gets rows along it, as an array of two axes, and gives one element for each.
    pub fn with_rows_joined(
        self,
        dtype: DType,
        join: impl Fn(DynArray) -> Result<DynArray> + Send + Sync + 'static,
    ) -> Self {
        let stored = self.compute;
        let extent = self.shape.clone();
        let mut shape = self.shape;
        let length = shape.pop();
        let compute = move |plan: &Plan| {
            let rows = match (plan.points(), length) {
                (_, None) => stored(plan)?,
                (None, Some(length)) => {
                    stored(&Plan::from_axes(&extent, plan.axes().iter().cloned().chain([Axis::whole(length)]))?)?
                }
                (Some(_), Some(length)) => {
                    let mut points = with_capacity(byte_count(&[plan.len(), length], extent.len())?)?;
                    Self::for_each_position(plan, |row| {
                        points.extend((0..length).flat_map(|at| row.iter().copied().chain([at])));
                    });
                    stored(&Plan::from_points(&extent, plan.len() * length, points)?)?
                }
            };
            join(rows.reshape([plan.len(), length.unwrap_or(1)])?)
        };
        let chunk = self.chunk.and_then(|chunk| chunk.get(..shape.len()).map(Dims::from));
        Self { shape, dtype, chunk, order: None, compute: Arc::new(compute), ..self }
    }

    /// Visits the coordinates of a plan's elements, in the order of its result.
    pub fn for_each_position(plan: &Plan, mut visit: impl FnMut(&[u64])) {
        let rank = plan.extent().len();
        if let Some(points) = plan.points() {
            return (0..plan.len() as usize).for_each(|point| visit(&points[point * rank..][..rank]));
        }
        let mut indices = vec![0; rank];
        let mut position = vec![0; rank];
        for _ in 0..plan.len() {
            zip(&mut position, zip(plan.axes(), &indices)).for_each(|(at, (axis, &index))| *at = axis.at(index));
            visit(&position);
            for (index, axis) in zip(&mut indices, plan.axes()).rev() {
                *index += 1;
                if *index < axis.count() {
                    break;
                }
                *index = 0;
            }
        }
    }
}

/// The elements of `plan` that an array of the smaller `extent` has, in their order.
fn part_within(plan: &Plan, extent: &[u64]) -> Result<Plan> {
    if let Some(points) = plan.points() {
        let is_inside = |point: &&[u64]| zip(*point, extent).all(|(at, extent)| at < extent);
        let inside: Vec<_> = points.chunks(extent.len().max(1)).filter(is_inside).collect();
        return Plan::from_points(extent, inside.len() as u64, inside.concat());
    }
    let clipped = |(axis, &extent): (&Axis, &u64)| match *axis {
        Axis::Stride { start, .. } if start >= extent => Axis::whole(0),
        Axis::Stride { start, step, count } => {
            Axis::Stride { start, step, count: count.min((extent - start).div_ceil(step.max(1))) }
        }
        Axis::List(ref list) => Axis::List(list.iter().copied().filter(|&at| at < extent).collect()),
    };
    Plan::from_axes(extent, zip(plan.axes(), extent).map(clipped))
}

impl Backend for Decoded {
    fn stored_shape(&self) -> &[u64] {
        &self.shape
    }

    fn stored_dtype(&self) -> &DType {
        &self.dtype
    }

    fn fill(&self, plan: &Plan, target: &mut Target<'_>) -> Result<()> {
        let values = (self.compute)(plan)?.reshape([plan.len()])?;
        values.fill(&Plan::whole(values.shape())?, target)
    }

    fn stored_chunk(&self) -> Option<&[u64]> {
        self.chunk.as_deref()
    }

    fn stored_order(&self) -> Option<StoredOrder> {
        self.order
    }

    fn read_limits(&self) -> &Limits {
        &self.limits
    }

    fn error_place(&self) -> String {
        self.place.clone()
    }
}

impl ReadArray for Decoded {}

impl fmt::Debug for Decoded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Decoded").field("shape", &self.shape).field("dtype", &self.dtype).finish_non_exhaustive()
    }
}
