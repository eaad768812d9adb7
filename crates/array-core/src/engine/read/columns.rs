//! Several members of a table, each as an array of its own, from one pass over the file.

use super::Projection;
use super::backend::{Backend, check_size, read_dyn_as};
use crate::engine::convert::Regrouping;
use crate::engine::{DynArray, ReadArray};
use crate::model::element::for_tuples;
use crate::model::{Array, Context, DType, Dims, Element, Plan, Result, element_count, ensure, pages, with_capacity};

/// The rows that are split at a time, which should stay in a core's cache while each column takes its part.
const STEP_BYTES: usize = 128 << 10;
/// The least that a step has for each column, so that planning its conversion stays a small part of the work.
const COLUMN_BYTES: usize = 8 << 10;

/// What [`ReadArray::read_columns`] can return: a tuple, a Rust array or a `Vec` of [`Array`]s or [`DynArray`]s, with
/// one for each name.
///
/// ```
/// use array_core::{Array, DynArray, ReadArray};
///
/// let table = DynArray::new([(1u8, 0.5f32), (2, 1.5)])?;
/// let [first, second]: [Array<f64>; 2] = table.read_columns(["f0", "f1"])?;
/// assert_eq!((first[1], second[1]), (2.0, 1.5));
/// let as_stored: Vec<DynArray> = table.read_columns(table.dtype().fields().iter().map(|field| field.name()))?;
/// assert_eq!(as_stored[1].to_string(), "[0.5, 1.5]");
/// # Ok::<(), array_core::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "columns cannot be read as `{Self}`",
    note = "use a tuple, a Rust array or a `Vec` of `Array<T>` or `DynArray`, with one for each name"
)]
pub trait Columns: Sized {
    #[doc(hidden)]
    fn read(table: &Table<'_>) -> Result<Self>;
}

/// An array that takes one member from some rows at a time.
pub trait Column: Sized {
    type Values;

    /// Makes room for the member `index`, and fails before anything is read if its type does not fit.
    fn start(table: &Table<'_>, index: usize) -> Result<Self::Values>;

    fn extend(values: &mut Self::Values, part: &Projection<'_, Projection<'_, DynArray>>) -> Result<()>;

    fn finish(values: Self::Values, table: &Table<'_>) -> Result<Self>;
}

/// The rows and members that are to be read.
#[allow(missing_debug_implementations, reason = "it holds a trait object")]
pub struct Table<'a> {
    array: &'a dyn Backend,
    plan: &'a Plan,
    /// A packed record of the members, in the order of the columns.
    record: DType,
}

impl<'a> Table<'a> {
    pub(super) fn new(
        array: &'a dyn Backend,
        plan: &'a Plan,
        names: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Self> {
        let fields = names.into_iter().map(|name| array.stored_dtype().field(name.as_ref()).cloned());
        Ok(Self { array, plan, record: DType::packed(fields.collect::<Result<Vec<_>>>()?)? })
    }

    fn check_count(&self, columns: usize) -> Result<()> {
        let names = self.record.fields().len();
        ensure!(names == columns, InvalidInput, "{names} members are named for {columns} columns");
        Ok(())
    }

    fn in_member<T>(&self, index: usize, result: Result<T>) -> Result<T> {
        result.context(|| format!("member {:?}", self.record.fields()[index].name()))
    }

    fn start<C: Column>(&self, index: usize) -> Result<C::Values> {
        self.in_member(index, C::start(self, index))
    }

    fn extend<C: Column>(&self, index: usize, values: &mut C::Values, rows: &DynArray) -> Result<()> {
        let rows = Projection::converting(rows, self.array.read_mode());
        self.in_member(index, C::extend(values, &rows.field(self.record.fields()[index].name())?))
    }

    /// Reads the rows at once, so that all columns are of one state of the file, and hands them out in steps. Their
    /// memory is given back as the columns grow.
    fn for_each_step(&self, mut visit: impl FnMut(&DynArray) -> Result<()>) -> Result<()> {
        let mut step = read_dyn_as(self.array, self.plan, self.record.clone())?;
        let mut bytes = std::mem::take(&mut step.0.bytes).into_owned();
        let size = self.record.size();
        let count = self.plan.len() as usize;
        let step_bytes = STEP_BYTES.max(COLUMN_BYTES * self.record.fields().len());
        let rows_in_step = step_bytes.checked_div(size).unwrap_or(count).max(1);
        let mut released = 0;
        for first in (0..count).step_by(rows_in_step) {
            let rows = rows_in_step.min(count - first);
            released += pages::release(&mut bytes[released..first * size]);
            step.0.shape = Dims::from_elem(rows as u64, 1);
            bytes[first * size..][..rows * size].clone_into(step.0.bytes.to_mut());
            visit(&step)?;
        }
        Ok(())
    }
}

impl<T: Element> Column for Array<T> {
    type Values = (Dims, Vec<T>);

    fn start(table: &Table<'_>, index: usize) -> Result<Self::Values> {
        let stored = table.record.fields()[index].dtype();
        let shape = Regrouping::new(table.plan.shape(), stored, T::dtype(), table.array.read_mode())?.shape;
        let spans_rows = shape.len() < table.plan.shape().len();
        ensure!(!spans_rows, TypeMismatch, "cannot convert {stored} to {}", T::dtype());
        check_size(table.array, &shape, size_of::<T>())?;
        let values = with_capacity(element_count(&shape)?)?;
        Ok((shape, values))
    }

    fn extend((_, values): &mut Self::Values, part: &Projection<'_, Projection<'_, DynArray>>) -> Result<()> {
        values.append(&mut part.read::<T>()?.into_vec());
        Ok(())
    }

    fn finish((shape, values): Self::Values, _: &Table<'_>) -> Result<Self> {
        Self::from_shape_vec(&shape[..], values)
    }
}

impl Column for DynArray {
    type Values = Self;

    fn start(table: &Table<'_>, index: usize) -> Result<Self> {
        let dtype = table.record.fields()[index].dtype();
        check_size(table.array, table.plan.shape(), dtype.size())?;
        Self::with_capacity(dtype.clone(), table.plan.len())
    }

    fn extend(values: &mut Self, part: &Projection<'_, Projection<'_, DynArray>>) -> Result<()> {
        values.append(part.read_dyn()?)
    }

    fn finish(values: Self, table: &Table<'_>) -> Result<Self> {
        values.reshape(table.plan.shape())
    }
}

impl<C: Column> Columns for Vec<C> {
    fn read(table: &Table<'_>) -> Result<Self> {
        let indices = 0..table.record.fields().len();
        let mut columns = indices.map(|index| table.start::<C>(index)).collect::<Result<Vec<_>>>()?;
        table.for_each_step(|rows| {
            columns.iter_mut().enumerate().try_for_each(|(index, values)| table.extend::<C>(index, values, rows))
        })?;
        columns.into_iter().map(|values| C::finish(values, table)).collect()
    }
}

impl<C: Column, const N: usize> Columns for [C; N] {
    fn read(table: &Table<'_>) -> Result<Self> {
        table.check_count(N)?;
        Ok(Vec::read(table)?.try_into().unwrap_or_else(|_| unreachable!("the count was checked")))
    }
}

macro_rules! tuple_of_columns {
    ($($column:ident $index:tt)*) => {
        impl<$($column: Column),*> Columns for ($($column,)*) {
            fn read(table: &Table<'_>) -> Result<Self> {
                table.check_count([$($index),*].len())?;
                let mut columns = ($(table.start::<$column>($index)?,)*);
                table.for_each_step(|rows| {
                    $(table.extend::<$column>($index, &mut columns.$index, rows)?;)*
                    Ok(())
                })?;
                Ok(($($column::finish(columns.$index, table)?,)*))
            }
        }
    };
}
for_tuples!(tuple_of_columns);
