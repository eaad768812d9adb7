//! The writer's side of filling a dataset from many processes. Encoders and reservations are passed as bytes.

use arrayio::h5::{Locality, Reservation};
use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;

use super::Node;
use crate::workers::EncodedChunks;

#[pymethods]
impl Node {
    fn chunk_encoder(&self, py: Python<'_>) -> PyResult<Option<Vec<u8>>> {
        self.edit::<PyOSError, _>(py, |writer, dataset| Ok(writer.chunk_encoder(dataset)?.map(|own| own.to_bytes())))
    }

    fn reserve(&self, py: Python<'_>, len: u64, is_local: bool) -> PyResult<Option<Vec<u8>>> {
        let locality = if is_local { Locality::SameMachine } else { Locality::AnyMachine };
        self.edit::<PyOSError, _>(py, |writer, _| Ok(writer.reserve(len, locality)?.map(|range| range.to_bytes())))
    }

    fn cancel_reservation(&self, py: Python<'_>, reservation: &[u8]) -> PyResult<()> {
        self.edit::<PyOSError, _>(py, |writer, _| writer.cancel(&Reservation::from_bytes(reservation)?))
    }

    fn adopt(&self, py: Python<'_>, chunks: &EncodedChunks) -> PyResult<()> {
        self.edit::<PyOSError, _>(py, |writer, dataset| writer.adopt(dataset, &chunks.0))
    }
}
