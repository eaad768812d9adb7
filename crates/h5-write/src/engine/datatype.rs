//! An element type as the file stores it.

use std::sync::Arc;

use array_core::internal::{Mode, RawArray, ensure};
use array_core::{DType, Result};
use h5_format::message::{Part, Shared};
use h5_format::{Address, Sizes, StoredType};

use super::SlotId;
use crate::store::encoded;

pub struct FileType {
    dtype: DType,
    /// A datatype message, or a pointer to the committed one.
    message: Vec<u8>,
    /// A committed datatype counts its uses with its links, so that libhdf5 keeps it when its name is deleted.
    pub committed: Option<SlotId>,
    /// Whether libhdf5 accepts `message` only in a header of version 2.
    pub needs_checksum: bool,
}

impl FileType {
    pub fn new(stored: &StoredType, sizes: Sizes) -> Result<Arc<Self>> {
        let dtype = stored.dtype()?.clone();
        ensure!(dtype.size() > 0, Unsupported, "HDF5 has no type of zero bytes, such as {dtype}");
        let message = encoded(sizes, |e| stored.datatype().encode(e));
        let needs_checksum = stored.datatype().needs_checksummed_header();
        Ok(Arc::new(Self { dtype, message, committed: None, needs_checksum }))
    }

    /// A use of the committed datatype `id`, which lies at `address`.
    pub fn committed(dtype: DType, id: SlotId, address: Address, sizes: Sizes) -> Arc<Self> {
        let message = encoded(sizes, |e| Shared::Committed(address).encode(e));
        Arc::new(Self { dtype, message, committed: Some(id), needs_checksum: false })
    }

    pub fn dtype(&self) -> &DType {
        &self.dtype
    }

    pub fn part(&self) -> Part<'_> {
        Part { bytes: &self.message, is_shared: self.committed.is_some() }
    }

    pub fn convert<'a>(&self, data: RawArray<'a>) -> Result<RawArray<'a>> {
        self.convert_as(data, Mode::Checked)
    }

    pub fn convert_as<'a>(&self, data: RawArray<'a>, mode: Mode) -> Result<RawArray<'a>> {
        if *data.dtype() == self.dtype { data } else { data.convert(&self.dtype, mode)? }.with_clear_gaps()
    }

    /// Adds the likely cause to an error about a shape, if the elements are arrays.
    pub fn explain_axes<T>(&self, result: Result<T>) -> Result<T> {
        let (item, axes) = self.dtype.split_axes();
        if axes.is_empty() {
            return result;
        }
        result.map_err(|error| {
            let cause = format_args!("each element is a whole {}, whose axes are not in the shape", self.dtype);
            array_core::Error::new(
                error.kind(),
                format_args!("{error}: {cause}; to have them there, make the dataset with the `dtype` {item}"),
            )
        })
    }
}
