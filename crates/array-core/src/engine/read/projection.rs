//! An array seen through a cast, or reduced to some members of its records.

use crate::engine::{Backend, Mode, ReadArray, Target};
use crate::model::{Context, DType, Kind, Plan, Result};

/// What [`ReadArray::cast`], [`ReadArray::checked`], [`ReadArray::field`] and [`ReadArray::fields`] return. It is read
/// like the array itself.
///
/// ```
/// use array_core::{DynArray, ReadArray, sel};
///
/// let table = DynArray::new([("a", 1.5), ("b", 2.5)])?;
/// let values = table.field("f1")?;
/// assert_eq!(values.cast().read_slice::<u8>(sel![-1])?[..], [2]);
/// # Ok::<(), array_core::Error>(())
/// ```
#[derive(Debug)]
pub struct Projection<'a, A> {
    array: &'a A,
    dtype: DType,
    /// Where the elements lie within those of `array`.
    offset: usize,
    mode: Mode,
}

impl<'a, A: Backend> Projection<'a, A> {
    pub(super) fn converting(array: &'a A, mode: Mode) -> Self {
        Self { array, dtype: array.stored_dtype().clone(), offset: 0, mode }
    }

    pub(super) fn field(array: &'a A, name: &str) -> Result<Self> {
        let field = array.stored_dtype().field(name).context(|| array.error_place())?;
        Ok(Self { array, dtype: field.dtype().clone(), offset: field.offset(), mode: array.read_mode() })
    }

    /// The members keep their offsets, as in NumPy.
    pub(super) fn fields(array: &'a A, names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        let record = array.stored_dtype();
        let fields = names.into_iter().map(|name| record.field(name.as_ref()).cloned()).collect::<Result<_>>();
        let dtype = fields.and_then(|fields| DType::new(record.size(), Kind::Record(fields)));
        Ok(Self { array, dtype: dtype.context(|| array.error_place())?, offset: 0, mode: array.read_mode() })
    }
}

impl<A: Backend> Backend for Projection<'_, A> {
    fn stored_shape(&self) -> &[u64] {
        self.array.stored_shape()
    }

    fn stored_dtype(&self) -> &DType {
        &self.dtype
    }

    fn fill(&self, plan: &Plan, target: &mut Target<'_>) -> Result<()> {
        let record_size = self.array.stored_dtype().size();
        if self.dtype.size() != record_size {
            target.converter_mut().enter_record(self.offset, record_size);
        }
        self.array.fill(plan, target)
    }

    fn underlying(&self) -> Option<&dyn Backend> {
        Some(self.array)
    }

    fn read_mode(&self) -> Mode {
        self.mode
    }
}

impl<A: Backend> ReadArray for Projection<'_, A> {}
