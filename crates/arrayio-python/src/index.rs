//! What stands between Python's square brackets, as a selection. The exceptions are those of h5py.

use arrayio::{Selection, Selector};
use numpy::{PyArrayDescrMethods, PyArrayDyn, PyArrayMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::exceptions::{PyIndexError, PyTypeError, PyValueError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyInt, PyList, PySlice, PyString, PyTuple};
use smallvec::{SmallVec, smallvec};

use crate::buffers::{self, NdArray, contiguous, numpy, shape_of};
use crate::masks;
use crate::values::tuple;

/// As the end of a slice of a virtual dataset or its source, it lets the mapping grow.
pub const UNLIMITED: u64 = u64::MAX;

/// Which slices an index may hold beside ordinary ones.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Slices {
    Forward,
    Backward,
    Unlimited,
}

/// An index that has been fitted to a shape.
#[pyclass(frozen, module = "arrayio._native")]
#[derive(Clone)]
pub struct Part {
    pub selection: Selection,
    pub shape: Vec<u64>,
    /// The axis of the array on which a slice ends at [`UNLIMITED`].
    pub unlimited_axis: Option<usize>,
}

#[pymethods]
impl Part {
    #[new]
    fn of_mapping(key: &Bound<'_, PyAny>, extent: Vec<u64>) -> PyResult<Self> {
        Self::new(key, &extent, Slices::Unlimited)
    }

    #[getter(shape)]
    fn shape_tuple<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        tuple(py, &self.shape)
    }
}

impl Part {
    pub fn new(key: &Bound<'_, PyAny>, extent: &[u64], slices: Slices) -> PyResult<Self> {
        let items: SmallVec<[_; 4]> =
            key.cast::<PyTuple>().map_or_else(|_| smallvec![key.clone()], |items| items.iter().collect());
        let ellipsis = key.py().Ellipsis();
        let named = items.iter().filter(|item| !item.is(&ellipsis)).count();
        if items.iter().any(|item| item.is_instance_of::<PyString>()) {
            return Err(PyValueError::new_err("Field names only allowed for compound types"));
        } else if items.len() - named > 1 {
            return Err(PyValueError::new_err("Only one ellipsis may be used."));
        } else if items.iter().any(|item| item.is_none()) && !extent.is_empty() {
            return Err(PyTypeError::new_err("Indexing with None (or np.newaxis) is not supported"));
        } else if named > extent.len() {
            return Err(PyValueError::new_err(match extent.len() {
                0 => "Illegal slicing argument for scalar dataspace".into(),
                rank => format!("{named} indexing arguments for {rank} dimensions"),
            }));
        }
        if let [item] = &items[..]
            && let Ok(mask) = item.cast::<PyUntypedArray>()
            && mask.ndim() > 1
            && mask.dtype().kind() == b'b'
        {
            return Self::of_mask(mask, extent);
        }
        let mut selectors = Vec::with_capacity(extent.len());
        let mut shape = Vec::new();
        let mut lists = 0;
        let mut unlimited_axis = None;
        for item in &items {
            let rest = &extent[selectors.len()..];
            if item.is(&ellipsis) {
                shape.extend(&rest[..extent.len() - named]);
                selectors.extend(rest[..extent.len() - named].iter().map(|&length| Selector::from(0..length)));
            } else {
                let (selector, length) = axis(item, rest[0], slices, &mut lists)?;
                if length == Some(UNLIMITED) && unlimited_axis.replace(selectors.len()).is_some() {
                    return Err(PyValueError::new_err("Only one axis of a mapping can be unlimited"));
                }
                selectors.push(selector);
                shape.extend(length);
            }
        }
        // NumPy would pair the lists up, and the library would cross them.
        if lists > 1 {
            return Err(PyTypeError::new_err(
                "Only one indexing vector or array is currently allowed for fancy indexing",
            ));
        }
        let rest = &extent[selectors.len()..];
        shape.extend(rest);
        selectors.extend(rest.iter().map(|&length| Selector::from(0..length)));
        Ok(Self { selection: selectors.into_iter().collect(), shape, unlimited_axis })
    }

    fn of_mask(mask: &NdArray<'_>, extent: &[u64]) -> PyResult<Self> {
        if shape_of(mask) != extent {
            return Err(mask_mismatch());
        }
        let mask = contiguous(mask)?;
        let mut count = 0;
        let positions = masks::positions(buffers::bytes(&mask)?).inspect(|_| count += 1);
        let selection = Selection::points(positions.map(|position| masks::coordinates(position, extent)));
        Ok(Self { selection, shape: vec![count], unlimited_axis: None })
    }

    pub fn len(&self) -> u64 {
        self.shape.iter().fold(1, |count, &extent| count.saturating_mul(extent))
    }
}

/// What `item` takes from an axis, and how long the axis then is, unless it is dropped.
fn axis(item: &Bound<'_, PyAny>, length: u64, slices: Slices, lists: &mut u32) -> PyResult<(Selector, Option<u64>)> {
    let py = item.py();
    if let Ok(slice) = item.cast::<PySlice>() {
        return range(slice, length, slices).map(|(selector, count)| (selector, Some(count)));
    }
    // An array would raise an exception here, which takes longer than a small read.
    let is_list = item.is_exact_instance_of::<PyList>()
        || (!item.is_instance_of::<PyInt>() && item.cast_exact::<PyUntypedArray>().is_ok_and(|array| array.ndim() > 0));
    if is_list {
        return listed(item, length, lists);
    }
    let index = match item.extract::<i64>() {
        Ok(index) => Some(i128::from(index)),
        Err(_) => item.is_instance_of::<PyInt>().then(|| item.extract().unwrap_or(i128::MAX)),
    };
    if let Some(index) = index {
        return Ok((position(index, length, "Index")?.into(), None));
    }
    if item.hasattr(intern!(py, "stride"))? && item.hasattr(intern!(py, "block"))? {
        let (start, stride, count, block): (u64, u64, u64, u64) = item.call_method1("indices", (length,))?.extract()?;
        let end = start + count.saturating_sub(1) * stride + block;
        return Ok((Selector::from(start..end).step_by(stride).blocks_of(block), Some(count.saturating_mul(block))));
    }
    listed(item, length, lists)
}

fn listed(item: &Bound<'_, PyAny>, length: u64, lists: &mut u32) -> PyResult<(Selector, Option<u64>)> {
    *lists += 1;
    list(item, length).map(|positions| (Selector::from(&positions), Some(positions.len() as u64)))
}

fn range(slice: &Bound<'_, PySlice>, length: u64, slices: Slices) -> PyResult<(Selector, u64)> {
    let is_unlimited = slices == Slices::Unlimited && slice.getattr("stop")?.eq(UNLIMITED)?;
    let fitted = slice.indices(if is_unlimited { isize::MAX } else { length.try_into()? })?;
    let start = fitted.start as i128;
    let stop = fitted.stop as i128;
    let step = fitted.step as i128;
    let selector = match step {
        1.. if is_unlimited => return Ok((Selector::from(start as u64..UNLIMITED).step_by(step as u64), UNLIMITED)),
        1.. => Selector::slice(Some(start), Some(stop), step),
        _ if slices != Slices::Backward => {
            return Err(PyValueError::new_err(format!("Step must be >= 1 (got {step})")));
        }
        _ if fitted.slicelength == 0 => Selector::from(0..0),
        _ => Selector::slice(Some(start), (stop >= 0).then_some(stop), step),
    };
    Ok((selector, fitted.slicelength as u64))
}

fn list(item: &Bound<'_, PyAny>, length: u64) -> PyResult<Vec<u64>> {
    let array: NdArray<'_> = match item.cast_exact() {
        Ok(array) => array.clone(),
        Err(_) => numpy(item.py())?.call_method1(intern!(item.py(), "asarray"), (item,))?.cast_into()?,
    };
    let positions =
        |indices: &mut dyn Iterator<Item = i128>| indices.map(|at| position(at, length, "Fancy index")).collect();
    match (array.ndim(), array.dtype().kind()) {
        (0, _) => Err(PyTypeError::new_err(format!("Selection can't process {item:?}"))),
        (1, b'b') if array.len() as u64 == length => {
            Ok(masks::positions(buffers::bytes(&contiguous(&array)?)?).collect())
        }
        (_, b'b') => Err(mask_mismatch()),
        (1, _) if array.is_empty() => Ok(Vec::new()),
        (1, b'i') => positions(&mut values_of::<i64>(&array)?.into_iter().map(i128::from)),
        (1, b'u') => positions(&mut values_of::<u64>(&array)?.into_iter().map(i128::from)),
        (1, _) => Err(PyTypeError::new_err("Indexing arrays must have integer dtypes")),
        _ => Err(PyTypeError::new_err("Only 1D arrays allowed for fancy indexing")),
    }
}

fn values_of<T: numpy::Element>(array: &Bound<'_, PyAny>) -> PyResult<Vec<T>> {
    let converted = array.call_method1(intern!(array.py(), "astype"), (numpy::dtype::<T>(array.py()),))?;
    Ok(contiguous(&converted)?.cast::<PyArrayDyn<T>>()?.to_vec()?)
}

fn position(index: i128, length: u64, what: &str) -> PyResult<u64> {
    let at = u64::try_from(if index < 0 { index + i128::from(length) } else { index });
    at.ok().filter(|&at| at < length).ok_or_else(|| match length {
        0 => PyIndexError::new_err(format!("{what} ({index}) out of range for empty dimension")),
        _ => PyIndexError::new_err(format!("{what} ({index}) out of range for (0-{})", length - 1)),
    })
}

fn mask_mismatch() -> PyErr {
    PyTypeError::new_err("Boolean indexing array has incompatible shape")
}
