//! What filters know about the chunks of a dataset.

use array_core::internal::{Dims, byte_count, error};
use array_core::{DType, Result, ToShape};

use crate::MissingValues;

/// The shape and element type of a dataset's chunks.
///
/// ```
/// use h5_filters::{ChunkInfo, DType};
///
/// assert_eq!(ChunkInfo::new([16, 16], DType::of::<f32>())?.byte_len(), 1024);
/// # Ok::<(), h5_filters::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct ChunkInfo {
    shape: Dims,
    dtype: DType,
    byte_len: usize,
    /// One element as it is stored, or empty if the fill value is all zeros.
    pub(crate) fill_value: Vec<u8>,
    pub(crate) missing: MissingValues,
}

impl ChunkInfo {
    /// Describes chunks of `shape`, whose elements are stored as `dtype`.
    ///
    /// # Errors
    ///
    /// If such a chunk cannot fit in memory.
    pub fn new(shape: impl ToShape, dtype: DType) -> Result<Self> {
        let shape = shape.to_shape()?;
        let bytes = byte_count(&shape, dtype.size())?;
        // Filters add their overhead to this length, which must not overflow.
        let byte_len = usize::try_from(bytes)
            .ok()
            .filter(|&len| len <= usize::MAX / 4)
            .ok_or_else(|| error!(Limit, "a chunk of {bytes} bytes does not fit in memory"))?;
        Ok(Self { shape, dtype, byte_len, fill_value: Vec::new(), missing: MissingValues::default() })
    }

    /// Sets the dataset's fill value: one element as stored, or nothing for zeros. Scale-offset keeps it exact.
    #[doc(hidden)]
    #[must_use]
    pub fn with_fill_value(self, element: &[u8]) -> Self {
        Self { fill_value: element.into(), ..self }
    }

    /// Elements along each axis.
    pub fn shape(&self) -> &[u64] {
        &self.shape
    }

    /// The element type, as stored.
    pub fn dtype(&self) -> &DType {
        &self.dtype
    }

    /// Bytes in one unfiltered chunk.
    pub fn byte_len(&self) -> usize {
        self.byte_len
    }
}
