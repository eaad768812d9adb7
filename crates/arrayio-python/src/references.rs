//! References as Python objects.

use pyo3::prelude::*;

/// Points to an object of an HDF5 file: `file[reference]` opens it. `Reference()` is null, and false.
#[pyclass(frozen, subclass, module = "arrayio.h5")]
pub struct Reference(pub arrayio::Reference);

#[pymethods]
impl Reference {
    #[new]
    fn null() -> Self {
        Self(arrayio::Reference::default())
    }

    fn __bool__(&self) -> bool {
        !self.0.is_null()
    }

    fn __repr__(this: &Bound<'_, Self>) -> String {
        let kind = if this.is_instance_of::<RegionReference>() { "region" } else { "object" };
        format!("<HDF5 {kind} reference{}>", if this.get().0.is_null() { " (null)" } else { "" })
    }
}

/// Points to a part of a dataset: `dataset[reference]` reads it.
#[pyclass(frozen, extends = Reference, module = "arrayio.h5")]
pub struct RegionReference;

#[pymethods]
impl RegionReference {
    #[new]
    fn null() -> PyClassInitializer<Self> {
        PyClassInitializer::from(Reference::null()).add_subclass(Self)
    }
}

pub fn to_python(py: Python<'_>, reference: arrayio::Reference, is_region: bool) -> PyResult<Py<PyAny>> {
    let base = PyClassInitializer::from(Reference(reference));
    Ok(if is_region {
        Py::new(py, base.add_subclass(RegionReference))?.into_any()
    } else {
        Py::new(py, base)?.into_any()
    })
}
