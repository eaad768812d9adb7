//! What a format provides to be a [`ReadArray`](crate::ReadArray), and the reads that are built on it.

use std::borrow::Cow;

use super::decoder::ValueDecoder;
use crate::engine::convert::{Converter, Regrouping};
use crate::engine::{DynArray, Mode, Target};
use crate::model::{
    Array, Context, DType, Dims, Element, Heap, Kind, Limit, Limits, Plan, RawArray, Result, Selection, byte_count,
    element_count, ensure, to_usize, zeroed_bytes,
};

/// A stored array. The names differ from `ReadArray`'s so that both traits can be in scope.
#[doc(hidden)]
pub trait Backend {
    /// `[0]` for a null dataspace.
    fn stored_shape(&self) -> &[u64];

    fn stored_dtype(&self) -> &DType;

    /// Writes every element of `target`, which may hold anything before. It is called for an empty plan too. Where the
    /// type has pointers, it ends with [`Target::resolve`], which consumes the elements. An array that is laid over a
    /// background starts with [`Target::resolve_background`] instead.
    fn fill(&self, plan: &Plan, target: &mut Target<'_>) -> Result<()>;

    /// The array that this one shows in another way. The methods below ask that one, unless they are overridden.
    fn underlying(&self) -> Option<&dyn Backend> {
        None
    }

    fn stores_null(&self) -> bool {
        self.underlying().is_some_and(Backend::stores_null)
    }

    /// The shape of the boxes that are cheapest to read whole.
    fn stored_chunk(&self) -> Option<&[u64]> {
        self.underlying()?.stored_chunk()
    }

    /// How elements that are not in chunks lie in a file. `None` if any box is as cheap to read as another.
    fn stored_order(&self) -> Option<StoredOrder> {
        self.underlying()?.stored_order()
    }

    fn read_limits(&self) -> &Limits {
        self.underlying().map_or(&Limits::DEFAULT, Backend::read_limits)
    }

    /// The file and object, put in front of every error of a read.
    fn error_place(&self) -> String {
        self.underlying().map(Backend::error_place).unwrap_or_default()
    }

    /// Refuses a read before its result is allocated, where the stored data cannot be all that the shape says.
    fn check_readable(&self) -> Result<()> {
        self.underlying().map_or(Ok(()), Backend::check_readable)
    }

    fn read_mode(&self) -> Mode {
        self.underlying().map_or(Mode::Lossless, Backend::read_mode)
    }
}

#[derive(Clone, Copy, Debug, Default)]
#[doc(hidden)]
pub struct StoredOrder {
    pub is_fortran: bool,
    /// Whether an element may be reached only through all that precede it.
    pub is_stream: bool,
}

pub(super) fn with_plan<R>(
    array: &dyn Backend,
    selection: &Selection,
    read: impl FnOnce(&Plan) -> Result<R>,
) -> Result<R> {
    let plan = array.check_readable().and_then(|()| Plan::new(selection, array.stored_shape()));
    plan.and_then(|plan| read(&plan)).context(|| array.error_place())
}

/// Reads in the stored type.
pub fn read_dyn(array: &dyn Backend, plan: &Plan) -> Result<DynArray> {
    read_dyn_as(array, plan, array.stored_dtype().clone())
}

/// Any pointers in `dtype` must be of the stored types, since workers cannot follow them.
pub(super) fn read_dyn_as(array: &dyn Backend, plan: &Plan, dtype: DType) -> Result<DynArray> {
    let converter = Converter::new(array.stored_dtype(), &dtype, array.read_mode())?;
    let mut bytes = zeroed_bytes(check_size(array, plan.shape(), dtype.size())?)?;
    let mut target = Target::new(&mut bytes, dtype.clone(), converter, Heap::within(array.read_limits()));
    array.fill(plan, &mut target)?;
    let shape = Dims::from_slice(plan.shape());
    let heap = Cow::Owned(target.into_heap());
    Ok(DynArray(RawArray { shape, is_null: array.stores_null(), dtype, bytes: Cow::Owned(bytes), heap }))
}

/// Plans a read as elements of `T`.
pub(super) fn regroup<T: Element>(array: &dyn Backend, plan: &Plan) -> Result<Regrouping> {
    Regrouping::new(plan.shape(), array.stored_dtype(), T::dtype(), array.read_mode())
}

pub(super) fn read_array<T: Element>(array: &dyn Backend, plan: &Plan, regrouping: Regrouping) -> Result<Array<T>> {
    let Regrouping { shape, part, converter } = regrouping;
    let count = to_usize(element_count(&shape)?)?;
    check_size(array, &shape, size_of::<T>())?;
    if let Some(plain) = T::PLAIN {
        let mut values = plain.zeroed(count)?;
        array.fill(plan, &mut Target::new(plain.bytes_mut(&mut values), part, converter, Heap::new()))?;
        return Array::from_shape_vec(&shape[..], values);
    }
    let is_regrouped = shape[..] != *plan.shape();
    // Workers convert as they copy, but cannot add to the heap; that takes a second step.
    let (part, converter) = match part.has_pointers() || part.has_narrower_times_than(array.stored_dtype()) {
        true => {
            let projected = array.stored_dtype().projected(&part)?;
            let converter = Converter::new(array.stored_dtype(), &projected, array.read_mode())?;
            (projected, converter)
        }
        false => (part, converter),
    };
    let element = if is_regrouped { part.with_axes(&T::dtype().split_axes().1)? } else { part.clone() };
    let mut bytes = zeroed_bytes(check_size(array, plan.shape(), part.size())?)?;
    let mut decoder = ValueDecoder::new(array, &element, count)?;
    Target::new(&mut bytes, part, converter, Heap::within(array.read_limits()))
        .fill_for(&mut |elements, file| decoder.decode(elements, file), |target| array.fill(plan, target))?;
    Array::from_shape_vec(&shape[..], decoder.values)
}

pub(super) fn read_into<T: Element>(array: &dyn Backend, plan: &Plan, buffer: &mut [T]) -> Result<()> {
    let regrouping = regroup::<T>(array, plan)?;
    let needed = element_count(&regrouping.shape)?;
    let found = buffer.len() as u64;
    ensure!(needed == found, InvalidInput, "the selection has {needed} elements, but the buffer {found}");
    if let Some(plain) = T::PLAIN {
        let Regrouping { part, converter, .. } = regrouping;
        return array.fill(plan, &mut Target::new(plain.bytes_mut(buffer), part, converter, Heap::new()));
    }
    buffer.iter_mut().zip(read_array(array, plan, regrouping)?).for_each(|(place, value)| *place = value);
    Ok(())
}

pub(super) fn read_into_bytes(array: &dyn Backend, plan: &Plan, dtype: &DType, buffer: &mut [u8]) -> Result<()> {
    ensure!(!dtype.has_pointers(), InvalidInput, "values of {dtype} cannot be read as bytes");
    let needed = byte_count(plan.shape(), dtype.size())?;
    let found = buffer.len() as u64;
    ensure!(needed == found, InvalidInput, "the selection takes {needed} bytes as {dtype}, but the buffer has {found}");
    let converter = Converter::new(array.stored_dtype(), dtype, array.read_mode())?;
    if array.stored_dtype().has_pointers() {
        // Workers cannot follow pointers, which a variable-length string needs to become a fixed one.
        let stored = read_dyn(array, plan)?.0;
        return converter.run(&stored.bytes, buffer, to_usize(plan.len())?, &mut stored.heap.into_owned());
    }
    if dtype.size() == 0 {
        // The buffer's length does not bound the work.
        check_size(array, plan.shape(), 0)?;
    }
    array.fill(plan, &mut Target::new(buffer, dtype.clone(), converter, Heap::new()))
}

pub(super) fn check_size(array: &dyn Backend, shape: &[u64], element_size: usize) -> Result<u64> {
    let bytes = byte_count(shape, element_size)?;
    // Elements of no size still take time.
    let values = element_count(shape)?.saturating_mul(empty_values(array.stored_dtype()).max(1));
    array.read_limits().check(Limit::ReadBytes, bytes.max(values))?;
    Ok(bytes)
}

/// How many values of no size one element has. Their number is not bounded by what a file holds.
fn empty_values(dtype: &DType) -> u64 {
    let within = match dtype.kind() {
        Kind::Record(fields) => fields.iter().map(|field| empty_values(field.dtype())).fold(0, u64::saturating_add),
        Kind::Array(base, shape) => {
            let each = empty_values(base).max(shape.contains(&0).into());
            shape.iter().fold(each, |count, &extent| count.saturating_mul(extent.max(1)))
        }
        _ => 0,
    };
    within.max((dtype.size() == 0).into())
}
