//! Tells a dataset's lossy filter which numbers stand for missing data: its fill value, and those that its attributes
//! name by the CF conventions (section 2.5.1 there).

use array_core::internal::{Mode, RawArray};
use array_core::{DType, Kind, Result};
use h5_conventions::cf;
use h5_conventions::netcdf::DEFAULT_FLOAT_FILL;
use h5_filters::MissingValues;
use h5_format::Decoder;
use h5_format::message::Attribute;

use super::SlotId;
use super::dataset::Dataset;
use super::objects::{Found, Objects, Values};
use crate::store::{Disk, unless_damaged};

/// Whether an attribute of this name says which numbers are missing.
pub fn concerns(name: &[u8]) -> bool {
    cf::MARKS.iter().chain(&cf::VALID_BOUNDS).any(|known| known.as_bytes() == name)
}

/// Follows the loading of a dataset, and each change to an attribute that [`concerns`] missing data. It does nothing
/// unless a filter of the dataset rounds.
pub fn protect(id: SlotId, objects: &mut Objects, disk: &Disk) -> Result<()> {
    let Some(dataset) = objects.loaded_dataset(Found::Known(id)).filter(|dataset| dataset.rounds()) else {
        return Ok(());
    };
    let dtype = dataset.datatype.dtype();
    let numbers_in =
        |name: &str| numbers_in_attribute(id, name.as_bytes(), objects, disk).map(|numbers| in_type(numbers, dtype));
    let mut marks = in_type(fill_marks(dataset), dtype);
    for name in cf::MARKS {
        marks.extend(numbers_in(name)?);
    }
    let cf::ValidRange { min, max } = cf::valid_range(numbers_in)?;
    let valid = min.unwrap_or(f64::NEG_INFINITY)..=max.unwrap_or(f64::INFINITY);
    if let Some(dataset) = objects.loaded_dataset_mut(id) {
        dataset.protect(MissingValues { marks, valid });
    }
    Ok(())
}

/// None if the attribute is missing, damaged or of another type.
pub fn numbers_in_attribute(id: SlotId, name: &[u8], objects: &Objects, disk: &Disk) -> Result<Vec<f64>> {
    let read = || {
        let Some(stored) = objects.find_attribute(Found::Known(id), name, disk)? else { return Ok(Vec::new()) };
        let attribute = Attribute::decode(&mut Decoder::new(&stored.message, disk.sizes()))?;
        let Values { dtype, shape, bytes } = Values::of(&attribute, disk)?;
        Ok(RawArray::from_bytes(&shape, dtype, bytes).map_or(Vec::new(), numbers))
    };
    Ok(unless_damaged(read())?.unwrap_or_default())
}

/// Protects the fill value of a new dataset, which has no attributes yet.
pub fn protect_fill_value(dataset: &mut Dataset) {
    if dataset.rounds() {
        dataset.protect(MissingValues { marks: fill_marks(dataset), ..MissingValues::default() });
    }
}

/// Without a fill value of its own, a dataset has zeros, which are numbers like any other.
fn fill_marks(dataset: &Dataset) -> Vec<f64> {
    let fill = RawArray::from_bytes(&[], dataset.datatype.dtype().clone(), dataset.fill_element());
    [fill.map_or(Vec::new(), numbers), vec![DEFAULT_FLOAT_FILL]].concat()
}

/// None unless the elements are numbers.
pub fn numbers(array: RawArray<'_>) -> Vec<f64> {
    let is_number = matches!(array.dtype().kind(), Kind::Int(_) | Kind::Float(_));
    match is_number.then(|| array.convert(&DType::of::<f64>(), Mode::Cast)) {
        Some(Ok(doubles)) => doubles.bytes().as_chunks().0.iter().map(|&bytes| f64::from_ne_bytes(bytes)).collect(),
        _ => Vec::new(),
    }
}

/// An attribute is often a double where the elements are singles.
pub fn in_type(mut numbers: Vec<f64>, dtype: &DType) -> Vec<f64> {
    if matches!(dtype.kind(), Kind::Float(_)) && dtype.size() == size_of::<f32>() {
        numbers.iter_mut().for_each(|number| *number = f64::from(*number as f32));
    }
    numbers
}
