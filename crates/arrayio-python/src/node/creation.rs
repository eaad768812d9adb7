//! New datasets and committed datatypes.

use arrayio::h5::filter::{ChunkInfo, Pipeline};
use arrayio::h5::{Codec, DatasetBuilder, Handle, Registry, StoredFilter, StoredType, Unnamed, VirtualSource};
use arrayio::{DType, DynArray, Result};
use pyo3::exceptions::{PyKeyError, PyValueError};
use pyo3::prelude::*;

use super::{Name, Node, NodeKind};
use crate::buffers::{NdArray, contiguous};
use crate::dtypes::from_numpy;
use crate::index::Part;
use crate::values::{Elements, elements, with_elements};

/// A type in the file, with what it means.
pub enum FileType {
    Described(DType),
    Stored(StoredType, DType),
    Committed(Handle, DType),
}

impl FileType {
    pub fn dtype(&self) -> &DType {
        let (Self::Described(dtype) | Self::Stored(_, dtype) | Self::Committed(_, dtype)) = self;
        dtype
    }
}

/// Calls a generic function of the writer with whichever [`FileType`] this is.
macro_rules! with_type {
    ($file_type:expr, $name:ident => $call:expr) => {
        match $file_type {
            FileType::Described($name) => $call,
            FileType::Stored($name, _) => $call,
            FileType::Committed($name, _) => $call,
        }
    };
}
pub(super) use with_type;

/// The attributes of the package's `Storage`.
#[derive(FromPyObject)]
struct Storage {
    maxshape: Option<Vec<u64>>,
    chunks: Option<Vec<u64>>,
    filters: Vec<(u16, Vec<u32>)>,
    fillvalue: Option<Py<PyAny>>,
    external: Vec<(Vec<u8>, u64, u64)>,
    mappings: Option<Vec<Mapping>>,
    track_times: bool,
}

/// The part of a virtual dataset, and the file, name, shape and part of its source.
#[derive(FromPyObject)]
struct Mapping(Py<Part>, Vec<u8>, Vec<u8>, Vec<u64>, Option<Py<Part>>);

impl Storage {
    fn apply<'a>(&self, mut builder: DatasetBuilder<'a>, dtype: &DType) -> Result<DatasetBuilder<'a>> {
        if let Some(max_shape) = &self.maxshape {
            builder = builder.max_shape(max_shape);
        }
        if let Some(chunks) = &self.chunks {
            builder = self.add_filters(builder.chunks(chunks), chunks, dtype)?;
        }
        for (name, offset, size) in &self.external {
            builder = builder.external(name, *offset, *size);
        }
        if self.mappings.is_some() {
            builder = builder.virtual_layout();
        }
        for Mapping(target, file, name, shape, part) in self.mappings.iter().flatten() {
            let source = VirtualSource::new(file, name, shape);
            let source = if let Some(part) = part { source.slice(&part.get().selection) } else { source };
            let source = match (part.as_ref().and_then(|part| part.get().unlimited_axis), target.get().unlimited_axis) {
                (Some(source_axis), Some(axis)) => source.growing(source_axis, axis),
                _ => source,
            };
            builder = builder.map(&target.get().selection, source);
        }
        Ok(builder.track_times(self.track_times))
    }

    /// A filter that the library lacks is only listed, for chunks that the program encodes itself.
    fn add_filters<'a>(
        &self,
        builder: DatasetBuilder<'a>,
        chunks: &[u64],
        dtype: &DType,
    ) -> Result<DatasetBuilder<'a>> {
        let registry = Registry::default();
        let codecs = self.filters.iter().map(|(id, options)| Codec::new(*id, options.clone()));
        if self.filters.iter().all(|(id, _)| registry.contains(*id)) {
            return Ok(codecs.fold(builder, DatasetBuilder::filter));
        }
        let mut stored = Vec::new();
        for (codec, (id, options)) in codecs.zip(&self.filters) {
            if registry.contains(*id) {
                stored.extend(
                    Pipeline::for_writing(&[codec], ChunkInfo::new(chunks, dtype.clone())?, &registry)?
                        .filters()
                        .cloned(),
                );
            } else {
                stored.push(StoredFilter::new(*id, options.clone()).with_flags(StoredFilter::OPTIONAL));
            }
        }
        Ok(builder.stored_filters(stored))
    }
}

#[pymethods]
impl Node {
    /// Without `shape`, it has a null dataspace.
    fn create_dataset(
        &self,
        path: Option<Name<'_>>,
        shape: Option<Vec<u64>>,
        dtype: &Bound<'_, PyAny>,
        data: Option<NdArray<'_>>,
        track_order: bool,
        storage: Option<Storage>,
    ) -> PyResult<Self> {
        let py = dtype.py();
        let path = path.map(|path| path.0);
        let file_type = self.file_type(dtype)?;
        let data = data.map(|data| contiguous(&data)).transpose()?;
        let data = match (&shape, &data) {
            (None, _) => Some(Elements::Converted(DynArray::null(file_type.dtype().clone()))),
            (Some(shape), data) => data.as_ref().map(|data| elements(data, file_type.dtype(), shape)).transpose()?,
        };
        let fill_value = storage.as_ref().and_then(|storage| storage.fillvalue.as_ref());
        let fill_value = fill_value.map(|value| contiguous(value.bind(py))).transpose()?;
        let fill_value = fill_value.as_ref().map(|value| elements(value, file_type.dtype(), &[])).transpose()?;
        let handle = self.edit::<PyValueError, _>(py, |writer, group| {
            let builder = if let Some(path) = path { writer.dataset((group, path)) } else { writer.dataset(Unnamed) };
            let mut builder =
                with_type!(&file_type, dtype => builder.dtype(dtype)).track_order(track_order).track_times(false);
            if let Some(storage) = &storage {
                builder = storage.apply(builder, file_type.dtype())?;
            }
            if let Some(value) = fill_value {
                builder = with_elements!(value, value => builder.fill_value(value));
            }
            match data {
                Some(data) => with_elements!(data, data => builder.write(data)),
                None => builder.shape(shape.unwrap_or_default()).create_dyn(),
            }
        })?;
        self.child(handle, path, NodeKind::Dataset)
    }

    fn create_datatype(&self, path: Name<'_>, dtype: &Bound<'_, PyAny>) -> PyResult<Self> {
        let stored = from_numpy(dtype.cast()?)?;
        let create = |writer: &mut arrayio::h5::Writer, group: &Handle| {
            writer.datatype((group, path.0)).track_order(false).create(stored)
        };
        self.child(self.edit::<PyKeyError, _>(dtype.py(), create)?, Some(path.0), NodeKind::Datatype)
    }
}

impl Node {
    /// The type that a dtype or a committed datatype stands for. The latter is shared if it is in this file.
    pub(super) fn file_type(&self, dtype: &Bound<'_, PyAny>) -> PyResult<FileType> {
        let Ok(committed) = dtype.cast::<Self>().map(Bound::get) else {
            return from_numpy(dtype.cast()?).map(FileType::Described);
        };
        let stored = committed.types(dtype.py())?.stored.clone();
        Ok(match self.handle_of::<PyValueError>(committed) {
            Ok(handle) => FileType::Committed(handle, stored),
            Err(_) => FileType::Described(stored),
        })
    }
}
