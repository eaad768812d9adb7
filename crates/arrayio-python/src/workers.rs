//! What a worker does with a block of a dataset whose writer is in another thread or process.

use arrayio::h5::{self, ChunkEncoder, Registry, Reservation};
use pyo3::exceptions::{PyOSError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyType};

use crate::buffers::{NdArray, shape_of};
use crate::calls::{OrRaise, Threads};
use crate::values::{elements, with_elements};

#[pyclass(frozen, module = "arrayio._native")]
pub struct EncodedChunks(pub h5::EncodedChunks);

/// `values` is in C order and has the dataset's dtype. The scheduler decides how many threads work, so this takes one.
#[pyfunction]
pub fn encode_chunks(encoder: &[u8], origin: Vec<u64>, values: NdArray<'_>) -> PyResult<EncodedChunks> {
    let py = values.py();
    let encoder = ChunkEncoder::from_bytes(encoder, &Registry::default()).or_raise::<PyValueError>(py)?;
    let data = elements(&values, encoder.dtype(), &shape_of(&values))?;
    let encode = || with_elements!(data, data => encoder.encode(origin, data));
    Threads::CallerOnly.run::<PyOSError, _>(py, encode).map(EncodedChunks)
}

#[pymethods]
impl EncodedChunks {
    #[new]
    fn from_bytes(py: Python<'_>, bytes: &[u8]) -> PyResult<Self> {
        h5::EncodedChunks::from_bytes(bytes).map(Self).or_raise::<PyValueError>(py)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> (Bound<'py, PyType>, (Bound<'py, PyBytes>,)) {
        (py.get_type::<Self>(), (PyBytes::new(py, &self.0.to_bytes()),))
    }

    #[getter]
    fn stored_len(&self) -> u64 {
        self.0.stored_len()
    }

    /// `None` if this process does not see the writer's file.
    fn place(&self, py: Python<'_>, reservation: &[u8]) -> PyResult<Option<Self>> {
        let place = || self.0.place(&Reservation::from_bytes(reservation)?);
        Ok(Threads::CallerOnly.run::<PyOSError, _>(py, place)?.map(Self))
    }
}
