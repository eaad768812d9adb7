//! New datasets and committed datatypes.

use arrayio::h5::filter::{ChunkInfo, Pipeline};
use arrayio::h5::{
    Codec, DatasetBuilder, FillTime, Handle, Registry, StoredFilter, StoredType, Unnamed, VirtualMapping, VirtualSource,
};
use arrayio::{DType, DynArray, Result};
use numpy::PyUntypedArrayMethods;
use pyo3::exceptions::{PyKeyError, PyOSError, PyValueError};
use pyo3::prelude::*;

use super::{Name, Node, NodeKind};
use crate::buffers::{NdArray, contiguous};
use crate::descriptions::from_description;
use crate::dtypes::from_numpy;
use crate::file_like::FileLike;
use crate::given;
use crate::index::Part;
use crate::spaces::Space;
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
    /// The number that `h5d` has for it.
    fill_time: u8,
    is_compact: bool,
}

/// The part of a virtual dataset, and the file, name, shape and part of its source.
#[derive(FromPyObject)]
enum Mapping {
    Indexed(Py<Part>, Vec<u8>, Vec<u8>, Vec<u64>, Option<Py<Part>>),
    /// The low-level calls give dataspaces, and names that are patterns.
    Selected(Py<Space>, Vec<u8>, Vec<u8>, Py<Space>),
}

impl Mapping {
    fn apply<'a>(&self, builder: DatasetBuilder<'a>) -> Result<DatasetBuilder<'a>> {
        match self {
            Self::Indexed(target, file, name, shape, part) => {
                let target = target.get();
                let part = part.as_ref().map(Py::get);
                let source = VirtualSource::new(file, name, shape);
                let source = if let Some(part) = part { source.slice(&part.selection) } else { source };
                let source = match (part.and_then(|part| part.unlimited_axis), target.unlimited_axis) {
                    (Some(source_axis), Some(axis)) => source.growing(source_axis, axis),
                    _ => source,
                };
                Ok(builder.map(&target.selection, source))
            }
            Self::Selected(target, file, name, source) => {
                let [target, source] = [target, source].map(|space| space.get().lock().clone());
                Ok(builder.copy_mapping(VirtualMapping::new(&target, file, name, &source)?, None))
            }
        }
    }
}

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
        for mapping in self.mappings.iter().flatten() {
            builder = mapping.apply(builder)?;
        }
        if self.is_compact {
            builder = builder.compact();
        }
        let fill_time = match self.fill_time {
            0 => FillTime::OnAllocation,
            1 => FillTime::Never,
            _ => FillTime::IfSet,
        };
        Ok(builder.track_times(self.track_times).fill_time(fill_time))
    }

    /// The names of the other files that it involves.
    fn other_files(&self) -> impl Iterator<Item = &Vec<u8>> {
        let sources = self.mappings.iter().flatten().map(|mapping| match mapping {
            Mapping::Indexed(_, file, ..) | Mapping::Selected(_, file, ..) => file,
        });
        sources.chain(self.external.iter().map(|(name, ..)| name))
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
    /// Without `shape`, it has a null dataspace. `data` has the dataset's dtype, unless it is numbers to `cast`.
    #[pyo3(signature = (path, shape, dtype, data, track_order, storage, cast = false))]
    #[allow(clippy::too_many_arguments, reason = "they are those of the call in Python")]
    fn create_dataset(
        &self,
        path: Option<Name<'_>>,
        shape: Option<Vec<u64>>,
        dtype: &Bound<'_, PyAny>,
        data: Option<NdArray<'_>>,
        track_order: bool,
        storage: Option<Storage>,
        cast: bool,
    ) -> PyResult<Self> {
        let py = dtype.py();
        self.check_open::<PyValueError>("Unable to synchronously create dataset")?;
        let path = path.map(|path| path.0);
        let file_type = self.file_type(dtype)?;
        if data.is_some() {
            self.check_stream_takes(py, file_type.dtype())?;
        }
        let data = data.map(|data| contiguous(&data)).transpose()?;
        let data = match (&shape, &data) {
            (None, _) => Some(Elements::Converted(DynArray::null(file_type.dtype().clone()))),
            (Some(shape), Some(data)) if cast => Some(elements(data, &from_numpy(&data.dtype())?, shape)?),
            (Some(shape), data) => data.as_ref().map(|data| elements(data, file_type.dtype(), shape)).transpose()?,
        };
        let fill_value = storage.as_ref().and_then(|storage| storage.fillvalue.as_ref());
        let fill_value = fill_value.map(|value| contiguous(value.bind(py))).transpose()?;
        let fill_value = fill_value.as_ref().map(|value| elements(value, file_type.dtype(), &[])).transpose()?;
        let handle = self.edit::<PyValueError, _>(py, |writer, group| {
            storage.iter().flat_map(Storage::other_files).for_each(|name| writer.allow_other_file(name));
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
                Some(data) if cast => with_elements!(data, data => builder.write_cast(data)),
                Some(data) => with_elements!(data, data => builder.write(data)),
                None => builder.shape(shape.unwrap_or_default()).create_dyn(),
            }
        })?;
        self.child(handle, path, NodeKind::Dataset)
    }

    /// Like `create_dataset` without options, if `data` is [common](given::elements). Otherwise it returns `None`.
    fn create_common_dataset(
        &self,
        path: Option<Name<'_>>,
        data: &Bound<'_, PyAny>,
        track_order: bool,
    ) -> PyResult<Option<Self>> {
        let (Some(Name(path)), true) = (path, self.is_writable()) else { return Ok(None) };
        let Some(elements) = given::elements(data)? else { return Ok(None) };
        match &elements {
            Elements::Converted(scalar) => self.check_stream_takes(data.py(), scalar.dtype()),
            Elements::Borrowed(_) => self.check_stream(data.py(), FileLike::check_writable),
        }?;
        let handle = self.edit::<PyValueError, _>(data.py(), |writer, group| {
            let builder = writer.dataset((group, path)).track_order(track_order).track_times(false);
            with_elements!(elements, elements => builder.write(elements))
        })?;
        self.child(handle, Some(path), NodeKind::Dataset).map(Some)
    }

    /// Like `set_attr`, if `value` is [common](given::elements). It tells whether that is so.
    fn set_common_attr(&self, name: Name<'_>, value: &Bound<'_, PyAny>) -> PyResult<bool> {
        if !self.is_writable() {
            return Ok(false);
        }
        let Some(elements) = given::elements(value)? else { return Ok(false) };
        self.edit::<PyOSError, _>(
            value.py(),
            |writer, object| with_elements!(elements, elements => writer.set_attr(object, name.0, elements)),
        )?;
        Ok(true)
    }

    fn create_datatype(&self, path: Name<'_>, dtype: &Bound<'_, PyAny>) -> PyResult<Self> {
        let stored = self.file_type(dtype)?.dtype().clone();
        let create = |writer: &mut arrayio::h5::Writer, group: &Handle| {
            writer.datatype((group, path.0)).track_order(false).create(stored)
        };
        self.child(self.edit::<PyKeyError, _>(dtype.py(), create)?, Some(path.0), NodeKind::Datatype)
    }
}

impl Node {
    pub(super) fn is_writable(&self) -> bool {
        self.opening.turns.is_some() && self.is_open()
    }

    /// The type that a dtype, a description or a committed datatype stands for. The latter is shared if it is in this file.
    pub(super) fn file_type(&self, dtype: &Bound<'_, PyAny>) -> PyResult<FileType> {
        let Ok(committed) = dtype.cast::<Self>().map(Bound::get) else {
            let described = dtype.cast().map_or_else(|_| from_description(dtype), from_numpy);
            return described.map(FileType::Described);
        };
        let stored = committed.types(dtype.py())?.stored.clone();
        Ok(match self.handle_of::<PyValueError>(committed) {
            Ok(handle) => FileType::Committed(handle, stored),
            Err(_) => FileType::Described(stored),
        })
    }
}
