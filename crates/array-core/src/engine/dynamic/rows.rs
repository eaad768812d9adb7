//! Arrays of strings or sequences, from rows that lie in memory as they are to be stored.

use crate::engine::DynArray;
use crate::model::{DType, Dims, Heap, Kind, Result, bail, byte_count, ensure, reserve, with_capacity};

/// Collects variable-length strings or sequences from their bytes, which is much faster than making an array of each.
///
/// ```
/// use array_core::{DType, ReadArray, Rows};
///
/// let mut names = Rows::with_capacity(DType::of::<String>(), 2)?;
/// names.push(b"Oslo")?;
/// names.push("Tromsø".as_bytes())?;
/// assert_eq!(names.finish().read::<String>()?[1], "Tromsø");
/// # Ok::<(), array_core::Error>(())
/// ```
#[derive(Debug)]
pub struct Rows {
    dtype: DType,
    item_size: usize,
    pointers: Vec<u8>,
    heap: Heap,
}

impl Rows {
    /// Starts an array of `dtype`, with room for `count` elements.
    ///
    /// # Errors
    /// Unless that is a variable-length string, or a sequence of items that have a size and no pointers. Also if
    /// memory runs out.
    pub fn with_capacity(dtype: DType, count: u64) -> Result<Self> {
        let item_size = match dtype.kind() {
            Kind::VarString(_) => 1,
            Kind::Sequence(base) if !base.has_pointers() && base.size() > 0 => base.size(),
            _ => bail!(InvalidInput, "values of {dtype} cannot be given as rows of bytes"),
        };
        let pointers = with_capacity(byte_count(&[count], dtype.size())?)?;
        Ok(Self { dtype, item_size, pointers, heap: Heap::with_capacity(count)? })
    }

    /// Adds one element.
    ///
    /// # Errors
    /// If the bytes are no whole number of items, or memory runs out.
    #[inline]
    pub fn push(&mut self, row: &[u8]) -> Result<()> {
        let is_whole = self.item_size == 1 || row.len().is_multiple_of(self.item_size);
        ensure!(is_whole, InvalidInput, "{} bytes are no whole number of items of {}", row.len(), self.dtype);
        let start = self.pointers.len();
        reserve(&mut self.pointers, self.dtype.size())?;
        self.pointers.resize(start + self.dtype.size(), 0);
        self.heap.push_bytes(row, &mut self.pointers[start..]).inspect_err(|_| self.pointers.truncate(start))
    }

    /// The elements along one axis.
    pub fn finish(self) -> DynArray {
        let count = (self.pointers.len() / self.dtype.size()) as u64;
        DynArray::assemble(Dims::from_elem(count, 1), self.dtype, self.pointers, self.heap)
    }
}
