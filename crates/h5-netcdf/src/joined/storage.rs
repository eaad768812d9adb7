//! How a file stores a variable in chunks. They can move as they are to a variable that is stored alike.

use array_core::{DynArray, ReadArray, Result};
use h5_read::Dataset;
use h5_write::StoredFilter;

#[derive(Clone, Debug, PartialEq)]
pub struct Storage {
    pub chunk: Vec<u64>,
    pub filters: Vec<StoredFilter>,
    /// What chunks that were never written read as.
    pub fill: Option<Vec<u8>>,
}

impl Storage {
    /// `None` if its chunks cannot move: it has none, they point into its file, or it is shorter than its variable.
    pub fn of(dataset: &Dataset, shape: &[u64]) -> Result<Option<Self>> {
        if dataset.shape() != shape || dataset.dtype().has_pointers() {
            return Ok(None);
        }
        let Some(chunk) = dataset.chunk_shape() else { return Ok(None) };
        let fill = dataset.fill_value()?.map(DynArray::into_bytes).transpose()?;
        Ok(Some(Self { chunk: chunk.into(), filters: dataset.filters()?, fill }))
    }
}
