//! How and where a dataset's elements are stored.

use arrayio::h5::{Chunk, Dataset, Layout, VirtualMapping};
use arrayio::{ReadArray, Result};
use pyo3::exceptions::{PyOSError, PyRuntimeError};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyTuple};

use super::{Node, dataset};
use crate::buffers::{self, NdArray};
use crate::calls::invalid;
use crate::index::UNLIMITED;
use crate::opening::Target;
use crate::spaces::Space;
use crate::values::tuple;

/// A filter's id, flags, values and name.
type FilterFacts = (u16, u16, Vec<u32>, String);

/// A chunk's origin, filter mask, offset in the file and size.
type ChunkFacts = (Vec<u64>, u32, u64, u64);
/// The part of a virtual dataset, and the file, name and part of its source.
type MappingFacts = (Space, Vec<u8>, Vec<u8>, Space);

#[pymethods]
impl Node {
    fn max_shape(&self, py: Python<'_>) -> PyResult<Vec<Option<u64>>> {
        self.check_open::<PyRuntimeError>("Unable to synchronously get dataspace")?;
        self.describe(py, |dataset| Ok(dataset.max_shape()))
    }

    fn chunk_shape<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyTuple>>> {
        let shape = self.describe(py, |dataset| Ok(dataset.chunk_shape().map(<[u64]>::to_vec)))?;
        shape.map(|shape| tuple(py, &shape)).transpose()
    }

    /// The number that `h5d` has for the layout.
    fn layout(&self, py: Python<'_>) -> PyResult<u8> {
        Ok(match self.inspect::<PyRuntimeError, _>(py, |object| dataset(object)?.layout())? {
            Layout::Compact => 0,
            Layout::Chunked => 2,
            Layout::Virtual => 3,
            _ => 1,
        })
    }

    fn filters(&self, py: Python<'_>) -> PyResult<Vec<FilterFacts>> {
        let filters = self.describe(py, Dataset::filters)?;
        Ok(filters
            .iter()
            .map(|filter| (filter.id(), filter.flags(), filter.client_values().into(), filter.name().into()))
            .collect())
    }

    fn external_files(&self, py: Python<'_>) -> PyResult<Vec<(Vec<u8>, u64, u64)>> {
        let files = self.describe(py, Dataset::external_files)?;
        Ok(files
            .iter()
            .map(|file| (file.name_bytes().into(), file.offset(), file.size().unwrap_or(UNLIMITED)))
            .collect())
    }

    fn mappings(&self, py: Python<'_>) -> PyResult<Vec<MappingFacts>> {
        self.describe(py, |dataset| {
            let facts = |mapping: &VirtualMapping| {
                let target = mapping.target().dataspace(Some(dataset.shape()))?.into();
                let source = mapping.source().dataspace(None)?.into();
                Ok((target, mapping.file_name_bytes().into(), mapping.dataset_name_bytes().into(), source))
            };
            dataset.virtual_sources()?.iter().map(facts).collect()
        })
    }

    /// The numbers that `h5d` has for when storage is filled, and for when it is allocated.
    fn fill_times(&self, py: Python<'_>) -> PyResult<(u8, u8)> {
        self.describe(py, |dataset| Ok((dataset.fill_time()? as u8, dataset.allocation_time()? as u8)))
    }

    fn storage_size(&self, py: Python<'_>) -> PyResult<u64> {
        self.stored(py, Dataset::storage_size)
    }

    fn offset(&self, py: Python<'_>) -> PyResult<Option<u64>> {
        Ok(self.describe(py, Dataset::byte_range)?.map(|range| range.start))
    }

    fn chunks(&self, py: Python<'_>) -> PyResult<Vec<ChunkFacts>> {
        Ok(self.stored(py, Dataset::chunks)?.iter().map(facts).collect())
    }

    fn chunk_count(&self, py: Python<'_>) -> PyResult<usize> {
        self.stored(py, Dataset::chunk_count)
    }

    fn nth_chunk(&self, py: Python<'_>, index: usize) -> PyResult<Option<ChunkFacts>> {
        Ok(self.stored(py, |dataset| dataset.nth_chunk(index))?.as_ref().map(facts))
    }

    fn chunk_at(&self, py: Python<'_>, position: Vec<u64>) -> PyResult<Option<ChunkFacts>> {
        Ok(self.stored(py, |dataset| dataset.chunk_at(&position))?.as_ref().map(facts))
    }

    fn read_chunk<'py>(&self, py: Python<'py>, origin: Vec<u64>) -> PyResult<(u32, Bound<'py, PyBytes>)> {
        let (mask, bytes) = self.stored(py, |dataset| {
            let chunk = dataset.chunk_at(&origin)?.filter(|chunk| chunk.origin() == origin);
            let chunk = chunk.ok_or_else(|| invalid(format!("no chunk is stored at {origin:?}")))?;
            Ok((chunk.filter_mask(), dataset.read_chunk(&chunk)?))
        })?;
        Ok((mask, PyBytes::new(py, &bytes)))
    }

    fn write_chunk(&self, origin: Vec<u64>, data: NdArray<'_>, filter_mask: u32) -> PyResult<()> {
        let bytes = buffers::bytes(&data)?;
        self.edit::<PyOSError, _>(data.py(), |writer, dataset| writer.write_chunk(dataset, origin, bytes, filter_mask))
    }
}

impl Node {
    fn describe<T: Send>(&self, py: Python<'_>, read: impl FnOnce(&Dataset) -> Result<T> + Send) -> PyResult<T> {
        self.view::<PyRuntimeError, _>(py, |object| read(&dataset(object)?))
    }

    /// Reads the dataset once all its chunks are in the file.
    fn stored<T: Send>(&self, py: Python<'_>, read: impl FnOnce(&Dataset) -> Result<T> + Send) -> PyResult<T> {
        match self.target::<PyOSError>()? {
            Target::Read(_) => self.view::<PyOSError, _>(py, |object| read(&dataset(object)?)),
            Target::Write(..) => self.edit::<PyOSError, _>(py, |writer, handle| {
                if writer.chunk_shape(handle)?.is_some() {
                    writer.store_chunks(handle)?;
                }
                read(&dataset(&writer.view(handle)?)?)
            }),
        }
    }
}

fn facts(chunk: &Chunk) -> ChunkFacts {
    let range = chunk.byte_range();
    (chunk.origin().into(), chunk.filter_mask(), range.start, range.end - range.start)
}
