//! Iteration over a dataset, which takes small rows from blocks that are read ahead on all cores.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use arrayio::h5::Dataset;
use arrayio::{ReadArray, sel};
use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;

use super::{Node, Types};
use crate::buffers::{filled, unwrap_scalar};
use crate::signals::interruptible;

/// A larger row is better read straight into its array.
const LARGEST_ROW: u64 = 64 << 10;
/// A block is worth a second thread, and still stays in the caches.
const BLOCK_BYTES: u64 = 1 << 20;

#[pyclass(module = "arrayio._native")]
pub struct Rows {
    node: Py<Node>,
    /// The rows that `bytes` starts with.
    held: Range<u64>,
    bytes: Vec<u8>,
    /// How often the node had been refreshed when those were read.
    refreshes: u64,
}

#[pymethods]
impl Rows {
    #[new]
    fn new(node: Py<Node>) -> Self {
        Self { node, held: 0..0, bytes: Vec::new(), refreshes: 0 }
    }

    /// The row at `index`, or `None` if it has to be read on its own.
    fn get<'py>(&mut self, py: Python<'py>, index: u64) -> PyResult<Option<Bound<'py, PyAny>>> {
        let node = self.node.clone_ref(py);
        let node = node.get();
        let refreshes = node.refreshes.load(Relaxed);
        let Some(dataset) = node.fixed_dataset() else { return Ok(None) };
        let Some((&count, shape)) = dataset.shape().split_first() else { return Ok(None) };
        let types = node.types(py)?;
        let size = shape.iter().fold(types.in_memory.size() as u64, |size, &extent| size.saturating_mul(extent));
        if index >= count || !(1..=LARGEST_ROW).contains(&size) || types.stored.has_pointers() {
            return Ok(None);
        }
        if !dataset.is_unchanged() || std::mem::replace(&mut self.refreshes, refreshes) != refreshes {
            self.held = 0..0;
            return Ok(None);
        }
        if !self.held.contains(&index) {
            // Each block is twice the last, so a loop that ends early has read little in vain.
            let length = (2 * (self.held.end - self.held.start)).clamp(1, BLOCK_BYTES.div_ceil(size));
            match self.read(py, &dataset, types, index..count.min(index.saturating_add(length)), size) {
                // Damage is for the read of its own row to report.
                Err(error) if error.is_instance_of::<PyOSError>(py) => return Ok(None),
                outcome => outcome?,
            }
        }
        let row = &self.bytes[((index - self.held.start) * size) as usize..][..size as usize];
        let copy = |bytes: &mut [u8]| {
            bytes.copy_from_slice(row);
            Ok(())
        };
        unwrap_scalar(filled(shape, types.descr.bind(py), copy)?).map(Some)
    }
}

impl Rows {
    fn read(&mut self, py: Python<'_>, dataset: &Dataset, types: &Types, rows: Range<u64>, size: u64) -> PyResult<()> {
        self.held = 0..0;
        self.bytes.resize(((rows.end - rows.start) * size) as usize, 0);
        let bytes = &mut self.bytes;
        let read = || dataset.cast().read_slice_into_bytes(sel![rows.clone()], &types.in_memory, bytes);
        self.node.get().opening.threads.run::<PyOSError, _>(py, || interruptible(read))?;
        self.held = rows;
        Ok(())
    }
}
