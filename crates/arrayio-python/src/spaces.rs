//! The selections of `h5s`.

use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use arrayio::Result;
use arrayio::h5::{Combine, Dataspace, HyperslabAxis};
use numpy::{PyArray1, PyArrayMethods, PyReadonlyArray1};
use pyo3::exceptions::{PyOSError, PyValueError};
use pyo3::prelude::*;

use crate::calls::{OrRaise, invalid};
use crate::index::{Part, UNLIMITED};

/// The starts and ends of ranges, in turns.
pub type Runs<'py> = Bound<'py, PyArray1<u64>>;
/// The first and the last position of a box.
type Corners = (Vec<u64>, Vec<u64>);

/// Only calls that hold the GIL take the lock.
#[pyclass(frozen, module = "arrayio._native")]
pub struct Space(Mutex<Dataspace>);

impl From<Dataspace> for Space {
    fn from(space: Dataspace) -> Self {
        Self(Mutex::new(space))
    }
}

impl Space {
    pub fn lock(&self) -> MutexGuard<'_, Dataspace> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Its elements in an array of shape `extent`, along one axis.
    pub fn part(&self, py: Python<'_>, extent: &[u64]) -> PyResult<Part> {
        let space = self.lock();
        let selection = space.selection_in(extent).or_raise::<PyOSError>(py)?;
        Ok(Part { selection, shape: vec![space.count().unwrap_or(0)], unlimited_axis: None })
    }
}

#[pymethods]
impl Space {
    #[new]
    fn new(py: Python<'_>, shape: Vec<u64>) -> PyResult<Self> {
        Dataspace::new(shape).map(Self::from).or_raise::<PyValueError>(py)
    }

    fn with_shape(&self, py: Python<'_>, shape: Vec<u64>) -> PyResult<Self> {
        self.lock().with_shape(shape).map(Self::from).or_raise::<PyValueError>(py)
    }

    fn shape(&self) -> Vec<u64> {
        self.lock().shape().into()
    }

    fn select_all(&self) {
        self.lock().select_all();
    }

    fn select_none(&self) {
        self.lock().select_none();
    }

    fn select_points(&self, coordinates: PyReadonlyArray1<'_, u64>) -> PyResult<()> {
        let listed = coordinates.to_vec()?;
        self.lock().select_points(listed).or_raise::<PyValueError>(coordinates.py())
    }

    /// Each axis has a start, a stride, a count and a block.
    fn select_hyperslab(&self, py: Python<'_>, axes: Vec<[u64; 4]>, operator: usize) -> PyResult<()> {
        let bounded = |number| (number != UNLIMITED).then_some(number);
        let axis =
            |[start, stride, count, block]: [u64; 4]| HyperslabAxis::new(start, stride, bounded(count), bounded(block));
        let axes: Vec<_> = axes.into_iter().map(axis).collect();
        combination(operator).and_then(|how| self.lock().select_hyperslab(&axes, how)).or_raise::<PyValueError>(py)
    }

    fn combine(&self, py: Python<'_>, other: &Self, operator: usize) -> PyResult<()> {
        let other = other.lock().clone();
        combination(operator).and_then(|how| self.lock().combine(&other, how)).or_raise::<PyValueError>(py)
    }

    fn is_all(&self) -> bool {
        self.lock().is_all()
    }

    fn count(&self) -> Option<u64> {
        self.lock().count()
    }

    fn points<'py>(&self, py: Python<'py>) -> Option<Bound<'py, PyArray1<u64>>> {
        let points = self.lock().points().map(<[u64]>::to_vec);
        points.map(|points| PyArray1::from_vec(py, points))
    }

    fn regular(&self) -> Option<Vec<[u64; 4]>> {
        let numbers = |axis: &HyperslabAxis| {
            [axis.start(), axis.stride(), axis.count().unwrap_or(UNLIMITED), axis.block().unwrap_or(UNLIMITED)]
        };
        self.lock().regular().map(|axes| axes.iter().map(numbers).collect())
    }

    fn blocks(&self, py: Python<'_>) -> PyResult<Vec<Corners>> {
        Ok(self.lock().blocks().or_raise::<PyValueError>(py)?.into_iter().map(corners).collect())
    }

    fn bounds(&self) -> Option<Corners> {
        self.lock().bounds().map(corners)
    }

    fn runs<'py>(&self, py: Python<'py>) -> PyResult<Runs<'py>> {
        let runs = self.lock().runs().or_raise::<PyOSError>(py)?;
        Ok(runs_to_numpy(py, &runs))
    }
}

/// What `h5s` means by the number of one of its `SELECT` operators.
fn combination(operator: usize) -> Result<Combine> {
    let all = [Combine::Set, Combine::Or, Combine::And, Combine::Xor, Combine::OnlyOld, Combine::OnlyNew];
    all.get(operator).copied().ok_or_else(|| invalid(format!("the operator {operator} is not for hyperslabs")))
}

fn corners(ranges: Vec<Range<u64>>) -> Corners {
    ranges.iter().map(|range| (range.start, if range.end == UNLIMITED { UNLIMITED } else { range.end - 1 })).unzip()
}

pub fn runs_to_numpy<'py>(py: Python<'py>, runs: &[Range<u64>]) -> Runs<'py> {
    PyArray1::from_iter(py, runs.iter().flat_map(|run| [run.start, run.end]))
}
