//! `.npy` and `.npz` files. Types travel as the text of a header's `descr`, which NumPy and the library both know.

use std::io::Read;
use std::path::PathBuf;

use arrayio::{AnyArray, DynArrayView, File, ReadArray, Selection, npy, npz};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::{PyEOFError, PyKeyError, PyOSError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyTuple};

use crate::buffers::{self, Descr, NdArray, filled, shape_of};
use crate::calls::{OrRaise, Threads, invalid};
use crate::dtypes::native_number;
use crate::file_like::FileLike;
use crate::index::{Part, Slices};
use crate::origin::Origin;
use crate::signals::interruptible;
use crate::values::tuple;

/// An [`Array`] or an [`Archive`], or `None` for HDF5.
#[pyfunction]
pub fn open_any(py: Python<'_>, origin: Origin) -> PyResult<Py<PyAny>> {
    // An HDF5 file is only recognised here. The package opens it anew, with the locking that the program asks for.
    let options = File::options().hdf5(|options| options.locking(arrayio::h5::Locking::Off));
    let threads = origin.threads();
    let open = || origin.open(|path| options.open(path), |source, name| options.open_source(source, name));
    match threads.run::<PyValueError, _>(py, open)? {
        File::Npy(file) => Array { array: file.into(), threads }.into_py_any(py),
        File::Npz(file) => Archive { file, threads }.into_py_any(py),
        _ => Ok(py.None()),
    }
}

/// The array of an `.npy` file at `path` in one call, if it holds plain numbers in C order. Anything else, and every
/// error of opening, is left to [`open_any`].
#[pyfunction]
pub fn load_plain(py: Python<'_>, path: PathBuf) -> PyResult<Option<NdArray<'_>>> {
    let file = Threads::All.run::<PyValueError, _>(py, || Ok(npy::File::open(path).ok()))?;
    let Some(file) = file.filter(|file| !file.header().fortran_order()) else { return Ok(None) };
    let read = |bytes: &mut [u8]| {
        let read = || file.read_slice_into_bytes(Selection::default(), file.dtype(), bytes);
        Threads::All.run::<PyOSError, _>(py, || interruptible(read))
    };
    native_number(py, file.dtype()).map(|descr| filled(file.shape(), &descr, read)).transpose()
}

/// The archive that starts at `position` in a stream.
#[pyfunction]
pub fn open_archive_at(stream: &Bound<'_, PyAny>, position: u64) -> PyResult<Archive> {
    let file = FileLike::new(stream)?;
    let threads = file.threads;
    threads.run::<PyValueError, _>(stream.py(), || {
        let name = file.name();
        let archive = npz::File::options().open_source(file, name)?;
        if archive.offset() > position {
            return Err(invalid("another archive follows this one in the stream, and only the last can be read"));
        }
        Ok(Archive { file: archive, threads })
    })
}

#[pyclass(frozen, module = "arrayio._native")]
pub struct Array {
    array: AnyArray,
    threads: Threads,
}

#[pymethods]
impl Array {
    #[getter]
    fn shape<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        tuple(py, self.array.shape())
    }

    #[getter]
    fn descr(&self, py: Python<'_>) -> PyResult<String> {
        npy::descr(self.header()?.dtype()).or_raise::<PyValueError>(py)
    }

    #[getter]
    fn fortran_order(&self) -> PyResult<bool> {
        Ok(self.header()?.fortran_order())
    }

    #[getter]
    fn data_offset(&self) -> PyResult<u64> {
        Ok(self.header()?.data_offset())
    }

    fn in_stored_order(&self) -> Self {
        let array = match self.array.clone() {
            AnyArray::Npy(file) => file.in_stored_order().into(),
            AnyArray::Npz(member) => member.in_stored_order().into(),
            other => other,
        };
        Self { array, ..*self }
    }

    fn read<'py>(&self, key: &Bound<'py, PyAny>, descr: &Descr<'py>) -> PyResult<NdArray<'py>> {
        let part = Part::new(key, self.array.shape(), Slices::Backward)?;
        filled(&part.shape, descr, |bytes| {
            let read = || self.array.read_slice_into_bytes(&part.selection, self.array.dtype(), bytes);
            self.threads.run::<PyOSError, _>(key.py(), || interruptible(read))
        })
    }
}

impl Array {
    fn header(&self) -> PyResult<&npy::Header> {
        match &self.array {
            AnyArray::Npy(file) => Ok(file.header()),
            AnyArray::Npz(member) => Ok(member.header()),
            _ => Err(PyValueError::new_err("it is no array of NumPy's")),
        }
    }
}

#[pyclass(frozen, module = "arrayio._native")]
pub struct Archive {
    file: npz::File,
    threads: Threads,
}

#[pymethods]
impl Archive {
    fn names(&self) -> Vec<String> {
        self.file.members().map(|member| member.name().into()).collect()
    }

    /// An [`Array`], or the bytes of any other member.
    fn member(&self, py: Python<'_>, name: &str) -> PyResult<Py<PyAny>> {
        let member = self.file.member(name).or_raise::<PyKeyError>(py)?;
        let threads = self.threads;
        if let Some(array) =
            threads.run::<PyValueError, _>(py, || member.is_array()?.then(|| member.array()).transpose())?
        {
            return Array { array: array.into(), threads }.into_py_any(py);
        }
        let mut bytes = Vec::new();
        threads.run::<PyValueError, _>(py, || Ok(member.reader()?.read_to_end(&mut bytes)?))?;
        PyBytes::new(py, &bytes).into_py_any(py)
    }
}

/// Reads the array at a stream's position, and no further. A Fortran-ordered one comes back transposed.
/// `to_dtype` gets the `descr` and the offset of the elements.
#[pyfunction]
pub fn load_next<'py>(stream: &Bound<'py, PyAny>, to_dtype: &Bound<'py, PyAny>) -> PyResult<(NdArray<'py>, bool)> {
    let py = to_dtype.py();
    let stream = FileLike::new(stream)?;
    let threads = stream.threads;
    let mut reader = npy::Reader::new(stream.into_stream());
    let array = threads.run_beside_forks::<PyValueError, _>(py, || reader.next_array())?;
    let array = array.ok_or_else(|| PyEOFError::new_err("No data left in file"))?;
    let descr = npy::descr(array.header().dtype()).or_raise::<PyValueError>(py)?;
    let fortran_order = array.header().fortran_order();
    let data_offset = array.header().data_offset();
    let array = array.in_stored_order();
    let shape = array.shape().to_vec();
    let values = filled(&shape, to_dtype.call1((descr, data_offset))?.cast()?, |bytes| {
        let read = move || array.read_slice_into_bytes(Selection::default(), array.dtype(), bytes);
        threads.run_beside_forks::<PyValueError, _>(py, read)
    })?;
    Ok((values, fortran_order))
}

/// An array in C order, its `descr`, and whether it is to be stored in Fortran order.
type Item<'py> = (NdArray<'py>, String, bool);

fn view<'a>((array, descr, _): &'a Item<'_>) -> PyResult<DynArrayView<'a>> {
    let bytes = buffers::bytes(array)?;
    npy::parse_descr(descr)
        .and_then(|dtype| DynArrayView::new(shape_of(array), dtype, bytes))
        .or_raise::<PyValueError>(array.py())
}

#[pyfunction]
pub fn save(py: Python<'_>, origin: Origin, item: Item<'_>) -> PyResult<()> {
    let data = view(&item)?;
    let (.., fortran_order) = item;
    let options = npy::WriteOptions::new().fortran_order(fortran_order);
    origin.threads().run_beside_forks::<PyValueError, _>(py, || match origin {
        Origin::Path(path) => options.save(path, data),
        Origin::Object(stream) => options.write(stream.into_stream(), data),
        Origin::Url(..) => Err(invalid("a URL can only be read")),
    })
}

#[pyfunction]
pub fn save_archive(
    py: Python<'_>,
    origin: Origin,
    items: Vec<(String, Item<'_>)>,
    level: Option<u32>,
) -> PyResult<()> {
    let members = items.iter().map(|(name, item)| Ok((name, view(item)?, item.2))).collect::<PyResult<Vec<_>>>()?;
    origin.threads().run_beside_forks::<PyValueError, _>(py, || {
        let mut archive = match origin {
            Origin::Path(path) => npz::Writer::create(path)?,
            Origin::Object(stream) => npz::Writer::new(stream.into_stream()),
            Origin::Url(..) => return Err(invalid("a URL can only be read")),
        };
        for (name, data, fortran_order) in members {
            let member = archive.array(name).fortran_order(fortran_order);
            let member = if let Some(level) = level { member.deflate(level) } else { member };
            member.write(data)?;
        }
        archive.finish()
    })
}
