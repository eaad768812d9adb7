//! netCDF's groups and variables, for the engine of xarray.

use arrayio::{DType, DynArray, Kind, ReadArray, h5, netcdf};
use pyo3::exceptions::{PyKeyError, PyOSError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::buffers::{Descr, NdArray, filled};
use crate::calls::{OrRaise, Threads};
use crate::dtypes::{from_numpy, in_memory, to_numpy};
use crate::index::{Part, Slices};
use crate::origin::Origin;
use crate::signals::interruptible;
use crate::values::{Strings, to_array, tuple};

pub type Attributes<'py> = Vec<(String, NdArray<'py>)>;

#[pyclass(frozen, module = "arrayio._native")]
pub struct NetcdfGroup {
    group: netcdf::Group,
    #[pyo3(get)]
    is_classic_model: bool,
    threads: Threads,
}

#[pymethods]
impl NetcdfGroup {
    /// The root of a file.
    #[new]
    fn open(py: Python<'_>, origin: Origin, locking: bool, fill_missing: bool) -> PyResult<Self> {
        let options = open_options(locking, fill_missing);
        let threads = origin.threads();
        threads.run::<PyOSError, _>(py, || {
            let file = origin.open(|path| options.open(path), |source, name| options.open_source(source, name))?;
            let file = netcdf::File::new(&file)?;
            Ok(Self { group: netcdf::Group::clone(&file), is_classic_model: file.is_classic_model()?, threads })
        })
    }

    #[getter]
    fn path(&self) -> &str {
        self.group.path()
    }

    fn group(&self, py: Python<'_>, path: &str) -> PyResult<Self> {
        self.group.group(path).map(|group| Self { group, ..*self }).or_raise::<PyOSError>(py)
    }

    fn variable(&self, py: Python<'_>, path: &str) -> PyResult<NetcdfVariable> {
        self.group
            .variable(path)
            .map(|variable| NetcdfVariable { variable, threads: self.threads })
            .or_raise::<PyKeyError>(py)
    }

    fn groups(&self) -> Vec<Self> {
        self.group.groups().into_iter().map(|group| Self { group, ..*self }).collect()
    }

    fn variables(&self) -> Vec<NetcdfVariable> {
        self.group.variables().into_iter().map(|variable| NetcdfVariable { variable, threads: self.threads }).collect()
    }

    /// The name and the length of each, and whether it is unlimited.
    fn dimensions(&self) -> Vec<(&str, u64, bool)> {
        self.group.dimensions().into_iter().map(|own| (own.name(), own.length(), own.is_unlimited())).collect()
    }

    fn attributes<'py>(&self, py: Python<'py>) -> PyResult<Attributes<'py>> {
        read_attributes(py, self.threads, || self.group.attrs())
    }
}

#[pyclass(frozen, module = "arrayio._native")]
pub struct NetcdfVariable {
    variable: netcdf::Variable,
    threads: Threads,
}

#[pymethods]
impl NetcdfVariable {
    #[getter]
    fn name(&self) -> &str {
        self.variable.name()
    }

    #[getter]
    fn path(&self) -> &str {
        self.variable.path()
    }

    #[getter]
    fn dimensions(&self) -> Vec<&str> {
        self.variable.dimensions().into_iter().map(netcdf::Dimension::name).collect()
    }

    #[getter]
    fn shape<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        tuple(py, self.variable.shape())
    }

    #[getter]
    fn dtype<'py>(&self, py: Python<'py>) -> PyResult<Descr<'py>> {
        to_numpy(py, &in_memory(self.variable.dtype()).or_raise::<PyValueError>(py)?)
    }

    #[getter]
    fn type_name(&self) -> Option<&str> {
        self.variable.type_name()
    }

    #[getter]
    fn chunks<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyTuple>>> {
        self.variable.dataset().chunk_shape().map(|chunks| tuple(py, chunks)).transpose()
    }

    /// The id and the values of each filter.
    fn filters(&self, py: Python<'_>) -> PyResult<Vec<(u16, Vec<u32>)>> {
        let filters = self.variable.dataset().filters().or_raise::<PyOSError>(py)?;
        Ok(filters.iter().map(|filter| (filter.id(), filter.client_values().into())).collect())
    }

    fn attributes<'py>(&self, py: Python<'py>) -> PyResult<Attributes<'py>> {
        read_attributes(py, self.threads, || self.variable.attrs())
    }

    /// `descr` is the variable's dtype, in any byte order.
    fn read<'py>(&self, key: &Bound<'py, PyAny>, descr: &Descr<'py>) -> PyResult<NdArray<'py>> {
        let py = key.py();
        let part = Part::new(key, self.variable.shape(), Slices::Backward)?;
        if self.variable.dtype().has_pointers() {
            let read = || self.variable.read_slice_dyn(&part.selection)?.reshape(&part.shape);
            return to_array(py, &self.threads.run::<PyOSError, _>(py, || interruptible(read))?, Strings::Text);
        }
        let dtype = from_numpy(descr)?;
        filled(&part.shape, descr, |bytes| {
            let read = || self.variable.cast().read_slice_into_bytes(&part.selection, &dtype, bytes);
            self.threads.run::<PyOSError, _>(py, || interruptible(read))
        })
    }
}

pub fn open_options(locking: bool, fill_missing: bool) -> h5::OpenOptions {
    let options = h5::File::options().fill_missing(fill_missing);
    if locking { options } else { options.locking(h5::Locking::Off) }
}

fn read_attributes<'py>(
    py: Python<'py>,
    threads: Threads,
    list: impl FnOnce() -> arrayio::Result<Vec<h5::Attribute>> + Send,
) -> PyResult<Attributes<'py>> {
    attributes_to_python(py, threads.run::<PyOSError, _>(py, || list()?.iter().map(read_attribute).collect())?)
}

pub fn read_attribute(attribute: &h5::Attribute) -> arrayio::Result<(String, DynArray)> {
    Ok((attribute.name().to_owned(), with_inner_zeros(attribute.read_dyn()?)?))
}

pub fn attributes_to_python(py: Python<'_>, all: Vec<(String, DynArray)>) -> PyResult<Attributes<'_>> {
    all.into_iter().map(|(name, values)| Ok((name, to_array(py, &values, Strings::Text)?))).collect()
}

/// netCDF takes one fixed string for a list of characters, which goes on after a zero.
fn with_inner_zeros(values: DynArray) -> arrayio::Result<DynArray> {
    match values.dtype().kind() {
        Kind::String(text) if values.values().len() == 1 => {
            let padded = DType::fixed_string(values.dtype().size(), text.encoding())?;
            DynArray::from_bytes(values.shape().to_vec(), padded, values.into_bytes()?)
        }
        _ => Ok(values),
    }
}
