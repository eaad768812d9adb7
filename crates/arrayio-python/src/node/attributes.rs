//! An object's attributes.

use arrayio::h5::Object;
use arrayio::{DynArray, ReadArray, Result};
use pyo3::exceptions::{PyKeyError, PyOSError, PyRuntimeError};
use pyo3::prelude::*;

use super::creation::{FileType, with_type};
use super::{Name, Node, name_to_python, shape_or_null};
use crate::buffers::{Descr, NdArray, contiguous};
use crate::dtypes::{padding_code, to_numpy};
use crate::opening::Target;
use crate::values::{Elements, Strings, elements, to_array, unwrap_scalar, with_elements};

#[pymethods]
impl Node {
    /// `None` for a null dataspace.
    fn attr<'py>(&self, py: Python<'py>, name: Name<'_>) -> PyResult<Option<Bound<'py, PyAny>>> {
        let value = self.view::<PyKeyError, _>(py, |object| object.attr(name.0)?.read_dyn())?;
        if value.is_null() { Ok(None) } else { unwrap_scalar(to_array(py, &value, Strings::Text)?).map(Some) }
    }

    /// Its shape, its dtype, and the padding of its strings.
    fn attr_facts<'py>(&self, py: Python<'py>, name: Name<'_>) -> PyResult<(Option<Vec<u64>>, Descr<'py>, Py<PyAny>)> {
        let attribute = self.view::<PyKeyError, _>(py, |object| object.attr(name.0))?;
        Ok((shape_or_null(&attribute), to_numpy(py, attribute.dtype())?, padding_code(py, attribute.dtype())?))
    }

    fn has_attr(&self, py: Python<'_>, name: Name<'_>) -> PyResult<bool> {
        match self.target::<PyRuntimeError>()? {
            Target::Read(_) => self.view::<PyRuntimeError, _>(py, |object| object.has_attr(name.0)),
            Target::Write(..) => self.edit::<PyRuntimeError, _>(py, |writer, object| writer.has_attr(object, name.0)),
        }
    }

    fn attr_names<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyAny>>> {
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
