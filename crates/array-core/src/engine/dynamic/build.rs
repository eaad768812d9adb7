//! Builds arrays of records and sequences at run time, from arrays of their parts. The two ways nest to any depth.

use std::borrow::Cow;

use crate::engine::copy::strided::{self, Strides};
use crate::engine::{DynArray, Mode};
use crate::model::{
    Context, DType, Dims, Heap, RawArray, Result, ToArray, ToShape, byte_count, element_count, ensure, owned, reserve,
    to_usize, with_capacity, zeroed_bytes,
};

impl DynArray {
    /// An array of variable-length sequences of `base`, with one axis. Each of `rows` gives its elements to one sequence.
    ///
    /// ```
    /// use array_core::{DType, DynArray, ReadArray};
    ///
    /// let ragged = DynArray::from_sequences(&DType::of::<u8>(), [vec![1, 2], vec![], vec![3]])?;
    /// assert_eq!(ragged.read::<Vec<u8>>()?[..], [vec![1, 2], vec![], vec![3]]);
    /// # Ok::<(), array_core::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a value would change in `base`, or its elements have no size.
    pub fn from_sequences(base: &DType, rows: impl IntoIterator<Item = impl ToArray>) -> Result<Self> {
        ensure!(base.size() > 0, InvalidInput, "a sequence cannot count elements of {base}, which have no size");
        let dtype = DType::sequence(base.clone());
        let mut pointers = Vec::new();
        let mut heap = Heap::new();
        let mut count = 0;
        for row in rows {
            let row = row.to_raw()?.convert(base, Mode::Checked).context(|| format!("sequence {count}"))?;
            let items = adopt(row, &mut heap)?;
            let start = pointers.len();
            reserve(&mut pointers, dtype.size())?;
            pointers.resize(start + dtype.size(), 0);
            heap.push_bytes(&items, &mut pointers[start..])?;
            count += 1;
        }
        Ok(Self::assemble(Dims::from_elem(count, 1), dtype, pointers, heap))
    }

    /// An array of records from one array for each member, of any type. Each has `shape`; one with further axes after
    /// those becomes an array member. The records are packed: [`astype`](Self::astype) gives them another layout.
    ///
    /// ```
    /// use array_core::{DynArray, ReadArray};
    ///
    /// let columns = [("station", DynArray::new(["Oslo", "Bergen"])?), ("rain", DynArray::new([0.5, 12.0])?)];
    /// let table = DynArray::from_fields([2], columns)?;
    /// assert_eq!(table.field("station")?.read::<String>()?[1], "Bergen");
    /// # Ok::<(), array_core::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a member's shape does not start with `shape`, or two members share a name.
    pub fn from_fields(
        shape: impl ToShape,
        fields: impl IntoIterator<Item = (impl Into<String>, impl ToArray)>,
    ) -> Result<Self> {
        let shape = shape.to_shape()?;
        let fields: Vec<(String, _)> = fields.into_iter().map(|(name, column)| (name.into(), column)).collect();
        let mut members = Vec::new();
        let mut columns = Vec::new();
        for (name, column) in &fields {
            let column = column.to_raw()?;
            members.push((name, member_type(&column, &shape).context(|| format!("member {name:?}"))?));
            columns.push(column);
        }
        let dtype = DType::record(members)?;
        let mut bytes = zeroed_bytes(byte_count(&shape, dtype.size())?)?;
        let mut heap = Heap::new();
        let count = to_usize(element_count(&shape)?)?;
        for (field, column) in dtype.fields().iter().zip(columns).filter(|(_, column)| !column.bytes().is_empty()) {
            let size = field.dtype().size();
            let strides = Strides { from: size, to: dtype.size() };
            strided::copy(&adopt(column, &mut heap)?, &mut bytes[field.offset()..], strides, size, count);
        }
        Ok(Self::assemble(shape, dtype, bytes, heap))
    }

    /// One axis of elements of `dtype`, which all `parts` have. Each of the `runs` takes the next so many elements of
    /// the part at its index, until all are taken.
    #[doc(hidden)]
    pub fn interleaved(dtype: &DType, mut parts: Vec<Self>, runs: impl Iterator<Item = (usize, u64)>) -> Result<Self> {
        let count = parts.iter().map(|part| part.values().len() as u64).sum();
        if parts.len() == 1 {
            return parts.remove(0).reshape([count]);
        }
        let mut heap = Heap::new();
        let parts = parts.into_iter().map(|part| adopt(part.0, &mut heap)).collect::<Result<Vec<_>>>()?;
        let mut untaken: Vec<&[u8]> = parts.iter().map(|part| &**part).collect();
        let mut bytes = with_capacity(byte_count(&[count], dtype.size())?)?;
        for (part, length) in runs {
            let (run, rest) = untaken[part].split_at(to_usize(length)? * dtype.size());
            bytes.extend_from_slice(run);
            untaken[part] = rest;
        }
        Ok(Self::assemble(Dims::from_elem(count, 1), dtype.clone(), bytes, heap))
    }

    /// An empty array of one axis, with room to [`append`](Self::append) `count` elements.
    pub(crate) fn with_capacity(dtype: DType, count: u64) -> Result<Self> {
        let bytes = with_capacity(byte_count(&[count], dtype.size())?)?;
        Ok(Self::assemble(Dims::from_elem(0, 1), dtype, bytes, Heap::new()))
    }

    /// Both arrays have one axis and the same type.
    pub(crate) fn append(&mut self, other: Self) -> Result<()> {
        self.0.shape[0] += other.shape()[0];
        let elements = adopt(other.0, self.0.heap.to_mut())?;
        self.0.bytes.to_mut().extend_from_slice(&elements);
        Ok(())
    }

    pub(super) fn assemble(shape: Dims, dtype: DType, bytes: Vec<u8>, heap: Heap) -> Self {
        Self(RawArray { shape, is_null: false, dtype, bytes: Cow::Owned(bytes), heap: Cow::Owned(heap) })
    }
}

fn member_type(column: &RawArray<'_>, shape: &[u64]) -> Result<DType> {
    let own = column.shape();
    ensure!(own.starts_with(shape), InvalidInput, "its shape {own:?} does not start with {shape:?}");
    match &own[shape.len()..] {
        [] => Ok(column.dtype().clone()),
        further => DType::array(column.dtype().clone(), further),
    }
}

/// The elements of `part`, with what they point to copied into `heap`.
fn adopt<'a>(part: RawArray<'a>, heap: &mut Heap) -> Result<Cow<'a, [u8]>> {
    if !part.dtype.has_pointers() {
        return Ok(part.bytes);
    }
    let mut elements = owned(part.bytes)?;
    heap.resolve(&part.dtype, &mut elements, &mut &*part.heap)?;
    Ok(Cow::Owned(elements))
}
