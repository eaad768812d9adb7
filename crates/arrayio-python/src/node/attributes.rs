//! An object's attributes.

use arrayio::h5::Object;
use arrayio::{DynArray, ReadArray, Result};
use pyo3::exceptions::{PyKeyError, PyOSError, PyRuntimeError, PyTypeError, PyValueError};
use pyo3::prelude::*;

use super::creation::{FileType, with_type};
use super::errors::with_first_words;
use super::facts::description_of;
use super::{Name, Node, name_to_python, shape_or_null};
use crate::buffers::{NdArray, contiguous};
use crate::calls::OrRaise;
use crate::opening::Target;
use crate::values::{Elements, Strings, elements, to_array, to_value, with_elements};

type AttributeFacts<'py> = (Option<Vec<u64>>, Bound<'py, PyAny>, Option<u32>);

const NOT_OPENED: &str = "Unable to synchronously open attribute";
const NO_SEARCH: &str = "Can't synchronously determine if attribute exists by name";

#[pymethods]
impl Node {
    /// `None` for a null dataspace.
    fn attr<'py>(&self, py: Python<'py>, name: Name<'_>) -> PyResult<Option<Bound<'py, PyAny>>> {
        self.check_open::<PyKeyError>(NOT_OPENED)?;
        let value = self.view::<PyKeyError, _>(py, |object| object.attr(name.0)?.read_dyn());
        let value = value.map_err(|error| with_first_words(py, NOT_OPENED, error))?;
        if value.is_null() { Ok(None) } else { to_value(py, &value, Strings::Text).map(Some) }
    }

    /// Its elements as a dataset would give them.
    fn attr_elements<'py>(&self, py: Python<'py>, name: Name<'_>) -> PyResult<NdArray<'py>> {
        to_array(py, &self.view::<PyOSError, _>(py, |object| object.attr(name.0)?.read_dyn())?, Strings::Bytes)
    }

    /// Its shape, the description of its type, and its place in the order of creation if that is tracked.
    fn attr_facts<'py>(&self, py: Python<'py>, name: Name<'_>) -> PyResult<AttributeFacts<'py>> {
        self.check_open::<PyKeyError>(NOT_OPENED)?;
        let attribute = self.view::<PyKeyError, _>(py, |object| object.attr(name.0))?;
        let description = description_of(py, attribute.stored_type().or_raise::<PyTypeError>(py)?)?;
        Ok((shape_or_null(&attribute), description, attribute.creation_order()))
    }

    fn has_attr(&self, py: Python<'_>, name: Name<'_>) -> PyResult<bool> {
        self.check_open::<PyRuntimeError>(NO_SEARCH)?;
        match self.target::<PyRuntimeError>()? {
            Target::Read(_) => self.view::<PyRuntimeError, _>(py, |object| object.has_attr(name.0)),
            Target::Write(..) => self.edit::<PyRuntimeError, _>(py, |writer, object| writer.has_attr(object, name.0)),
        }
    }

    fn attr_count(&self, py: Python<'_>) -> PyResult<u64> {
        self.check_open::<PyValueError>("Invalid location identifier")?;
        self.view::<PyRuntimeError, _>(py, |object| object.attr_count())
    }

    fn attr_names<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyAny>>> {
        self.check_open::<PyValueError>("Invalid location identifier")?;
        let attributes = self.view::<PyRuntimeError, _>(py, |object| object.attrs_by_creation())?;
        Ok(attributes.iter().map(|attribute| name_to_python(py, attribute.name_bytes())).collect())
    }

    /// Without `value`, it has a null dataspace. Without `dtype`, it keeps the type that it has.
    fn set_attr(
        &self,
        py: Python<'_>,
        name: Name<'_>,
        value: Option<NdArray<'_>>,
        shape: Vec<u64>,
        dtype: Option<Bound<'_, PyAny>>,
    ) -> PyResult<()> {
        let _turn = self.opening.turn(py);
        self.check_open::<PyRuntimeError>(NO_SEARCH)?;
        // As in h5py, a file that is only read is reported before a value that is unfit.
        self.writable::<PyOSError>()?;
        let file_type = match dtype {
            Some(dtype) => self.file_type(&dtype)?,
            None => self.type_of_attr(py, name.0)?,
        };
        let value = value.map(|value| contiguous(&value)).transpose()?;
        let value = match &value {
            Some(value) => elements(value, file_type.dtype(), &shape)?,
            None => Elements::Converted(DynArray::null(file_type.dtype().clone())),
        };
        self.edit::<PyOSError, _>(py, |writer, object| {
            with_elements!(value, value => with_type!(&file_type, dtype => writer.set_attr_as(object, name.0, value, dtype)))
        })
    }

    fn rename_attr(&self, py: Python<'_>, old: Name<'_>, new: Name<'_>) -> PyResult<()> {
        self.edit::<PyRuntimeError, _>(py, |writer, object| writer.rename_attr(object, old.0, new.0))
    }

    fn remove_attr(&self, py: Python<'_>, name: Name<'_>) -> PyResult<()> {
        self.edit::<PyKeyError, _>(py, |writer, object| writer.remove_attr(object, name.0))
    }
}

impl Node {
    fn type_of_attr(&self, py: Python<'_>, name: &[u8]) -> PyResult<FileType> {
        self.edit::<PyOSError, _>(py, |writer, object| -> Result<_> {
            let attribute = writer.view(object)?.attr(name)?;
            Ok(match attribute.committed_type()? {
                Some(committed) => {
                    FileType::Committed(writer.handle(Object::Datatype(committed))?, attribute.dtype().clone())
                }
                None => FileType::Stored(attribute.stored_type()?.clone(), attribute.dtype().clone()),
            })
        })
    }
}
