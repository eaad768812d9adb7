//! Sparse matrices, which are stored by columns: a group with the `data`, their rows `ir` and the columns' starts `jc`.

use array_core::internal::{Plan, ensure, zeroed_bytes};
use array_core::{Decoded, DynArray, Result};

/// A matrix in compressed sparse column form, as SciPy's `csc_array`.
#[derive(Clone, Debug)]
pub struct Sparse {
    /// The number of rows.
    pub rows: u64,
    /// Where each column starts in `row_indices` and `values`, and at last their length.
    pub column_starts: Vec<u64>,
    /// Ascending within each column.
    pub row_indices: Vec<u64>,
    /// `f64`, complex numbers of those, or `bool`.
    pub values: DynArray,
}

impl Sparse {
    /// The numbers of rows and of columns.
    pub fn shape(&self) -> [u64; 2] {
        [self.rows, self.column_starts.len().saturating_sub(1) as u64]
    }

    /// Tells what is wrong, if anything.
    pub(crate) fn fault(&self) -> Option<&'static str> {
        let starts = &self.column_starts;
        let count = self.row_indices.len() as u64;
        if starts.first() != Some(&0) || starts.last() != Some(&count) || !starts.is_sorted() {
            return Some("the starts of its columns (jc) do not rise from 0 to the number of its values");
        }
        let is_valid = |rows: &[u64]| rows.is_sorted_by(|a, b| a < b) && rows.last().is_none_or(|&row| row < self.rows);
        if !starts.windows(2).all(|column| is_valid(&self.row_indices[column[0] as usize..column[1] as usize])) {
            return Some(
                "the rows of its values (ir) do not rise within each column, or pass the last (MATLAB_sparse)",
            );
        }
        (self.values.shape() != [count]).then_some("it has not as many values (data) as rows for them (ir)")
    }

    /// The elements of `plan`, with the zeros.
    pub(crate) fn read_dense(&self, plan: &Plan) -> Result<DynArray> {
        let dtype = self.values.dtype().clone();
        let size = self.values.dtype().size();
        let values = self.values.as_bytes().unwrap_or_default();
        ensure!(values.len() == self.row_indices.len() * size, Corrupt, "its values (data) are no numbers");
        let mut bytes = zeroed_bytes(plan.len().saturating_mul(size as u64))?;
        let mut elements = bytes.chunks_mut(size);
        Decoded::for_each_position(plan, |position| {
            let row = position[0];
            let column = position[1] as usize;
            let start = self.column_starts[column] as usize;
            let end = self.column_starts[column + 1] as usize;
            if let (Some(element), Ok(at)) = (elements.next(), self.row_indices[start..end].binary_search(&row)) {
                element.copy_from_slice(&values[(start + at) * size..][..size]);
            }
        });
        DynArray::from_bytes([plan.len()], dtype, bytes)
    }
}
