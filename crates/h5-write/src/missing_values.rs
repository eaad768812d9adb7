//! Tells a dataset's lossy filter which numbers stand for missing data: its fill value, and those that its attributes
//! name by the CF conventions (section 2.5.1 there).

use std::cmp::Ordering;

use array_core::internal::{Mode, RawArray, bail};
use array_core::{DType, Kind, ReadArray, Result, Selection};
use h5_filters::{MissingValues, StoredFilter};
use h5_format::Decoder;
use h5_format::StoredType;
use h5_format::message::{Attribute, Dataspace, Datatype, MessageType, Part};
use h5_read::Object;

use crate::Writer;
use crate::dataset::Dataset;
use crate::file::unless_damaged;
use crate::location::Place;
use crate::object::{Found, ObjectId};

const MARKS: [&[u8]; 2] = [b"_FillValue", b"missing_value"];
const VALID_RANGE: &[u8] = b"valid_range";
const VALID_MIN: &[u8] = b"valid_min";
const VALID_MAX: &[u8] = b"valid_max";

/// netCDF masks this in floats that have no `_FillValue`.
const NETCDF_DEFAULT_FILL: f64 = 9.969_209_968_386_869e36;

/// A number that differs from a mark by less than this share of it is taken for that mark after rounding.
const NEAR: f64 = 1.0 / 64.0;

impl Writer {
    /// Call it when a dataset has been loaded. It does nothing unless a filter of the dataset rounds.
    pub(crate) fn protect_missing_values(&mut self, id: ObjectId) -> Result<()> {
        if self.objects.loaded_dataset(Found::Known(id)).is_some_and(|dataset| dataset.rounds()) {
            let missing = self.missing_values(id)?;
            self.objects.loaded_dataset_mut(id).into_iter().for_each(|dataset| dataset.protect(missing.clone()));
        }
        Ok(())
    }

    /// Call it when the attribute `name` of any object has changed.
    pub(crate) fn notice_attribute(&mut self, id: ObjectId, name: &[u8]) -> Result<()> {
        if concerns_missing(name) { self.protect_missing_values(id) } else { Ok(()) }
    }

    /// Fails if the attribute `name` is about to get `numbers`, and these change the meaning of what a filter has rounded
    /// already: a mark would mask none of it, and a bound would mask what was valid.
    pub(crate) fn refuse_late_mark(
        &mut self,
        id: ObjectId,
        name: &[u8],
        numbers: impl FnOnce(&Self) -> Result<Vec<f64>>,
    ) -> Result<()> {
        if !concerns_missing(name) || !self.rounds(id)? {
            return Ok(());
        }
        let mut known = self.numbers_in_attribute(id, name)?;
        let handle = self.make_handle(id, Place::Nowhere);
        let dataset = self.view(&handle)?.into_dataset()?;
        let numbers = in_type(numbers(self)?, dataset.dtype());
        if MARKS.contains(&name) {
            for name in MARKS {
                known.extend(self.numbers_in_attribute(id, name)?);
            }
            known.extend(dataset.fill_value()?.map(|fill| fill.cast().read_scalar::<f64>()).transpose()?);
        }
        let known = in_type(known, dataset.dtype());
        let mut limits = Limit::all(name, &numbers);
        limits.retain(|limit| !known.contains(&limit.number));
        if limits.is_empty() {
            return Ok(());
        }
        for chunk in dataset.chunks()? {
            let ranges = chunk.origin().iter().zip(dataset.chunk_shape().unwrap_or_default());
            let part = ranges.map(|(&start, &len)| start..start.saturating_add(len)).collect::<Selection>();
            let stored = dataset.cast().read_slice::<f64>(part)?;
            limits.iter().try_for_each(|limit| limit.check(&stored))?;
        }
        Ok(())
    }

    fn rounds(&self, id: ObjectId) -> Result<bool> {
        let object = Found::Known(id);
        if let Some(dataset) = self.objects.loaded_dataset(object) {
            return Ok(dataset.rounds());
        }
        if self.objects.pending(object).is_some_and(|draft| draft.header.stored().is_none()) {
            return Ok(false);
        }
        let stored = unless_damaged(self.file.disk.snapshot()?.object(self.objects.placed_address(object), None))?;
        let Some(Object::Dataset(dataset)) = stored else { return Ok(false) };
        Ok(unless_damaged(dataset.filters())?.is_some_and(|filters| filters.iter().any(StoredFilter::rounds)))
    }

    fn missing_values(&self, id: ObjectId) -> Result<MissingValues> {
        let Some(dataset) = self.objects.loaded_dataset(Found::Known(id)) else { return Ok(MissingValues::default()) };
        let dtype = dataset.datatype.dtype();
        let mut marks = fill_marks(dataset);
        for name in MARKS {
            marks.extend(self.numbers_in_attribute(id, name)?);
        }
        let bounds = |name| self.numbers_in_attribute(id, name).map(|numbers| in_type(numbers, dtype));
        let valid = match (&bounds(VALID_RANGE)?[..], bounds(VALID_MIN)?, bounds(VALID_MAX)?) {
            (&[low, high], ..) => low..=high,
            (_, low, high) => *low.first().unwrap_or(&f64::NEG_INFINITY)..=*high.first().unwrap_or(&f64::INFINITY),
        };
        Ok(MissingValues { marks: in_type(marks, dtype), valid })
    }

    /// None if the attribute is missing, damaged or of another type.
    pub(crate) fn numbers_in_attribute(&self, id: ObjectId, name: &[u8]) -> Result<Vec<f64>> {
        let read = || {
            let Some(stored) = self.find_attribute(Found::Known(id), name)? else { return Ok(Vec::new()) };
            let attribute = Attribute::decode(&mut Decoder::new(&stored.message, self.file.disk.sizes()))?;
            let limits = self.file.disk.readers.limits();
            let datatype = self.decode(attribute.datatype, MessageType::DATATYPE, |d| Datatype::decode(d, limits))?;
            let space = self.decode(attribute.dataspace, MessageType::DATASPACE, Dataspace::decode)?;
            let dtype = StoredType::new(datatype).dtype()?.clone();
            let bytes = attribute.data.get(..space.byte_size(dtype.size())? as usize).unwrap_or_default();
            Ok(RawArray::from_bytes(&space.shape, dtype, bytes).map_or(Vec::new(), numbers))
        };
        Ok(unless_damaged(read())?.unwrap_or_default())
    }

    /// A new file has nothing to look shared messages up in until it is staged.
    fn decode<T>(&self, part: Part, kind: MessageType, decode: impl FnOnce(&mut Decoder) -> Result<T>) -> Result<T> {
        let disk = &self.file.disk;
        match part.is_shared {
            false => decode(&mut Decoder::new(part.bytes, disk.sizes())),
            true if disk.has_root() => disk.snapshot()?.decode(part, kind, decode),
            true => bail!(Unsupported, "its type is not stored yet"),
        }
    }
}

fn concerns_missing(name: &[u8]) -> bool {
    MARKS.contains(&name) || [VALID_RANGE, VALID_MIN, VALID_MAX].contains(&name)
}

/// A mark or a bound.
struct Limit {
    number: f64,
    /// For a bound, how the valid numbers compare to it.
    valid_side: Option<Ordering>,
}

impl Limit {
    fn all(attribute: &[u8], numbers: &[f64]) -> Vec<Self> {
        let sides: &[_] = match attribute {
            VALID_RANGE => &[Ordering::Greater, Ordering::Less],
            VALID_MIN => &[Ordering::Greater],
            VALID_MAX => &[Ordering::Less],
            _ => &[],
        };
        numbers.iter().enumerate().map(|(at, &number)| Self { number, valid_side: sides.get(at).copied() }).collect()
    }

    /// Fails if any number of a chunk looks like this one after rounding.
    fn check(&self, stored: &[f64]) -> Result<()> {
        let is_valid = |number: f64| self.valid_side.is_some() && number.partial_cmp(&self.number) == self.valid_side;
        // A bound is often zero, so the valid numbers give the scale too.
        let valid = stored.iter().filter(|&&number| is_valid(number) && number.abs() < NETCDF_DEFAULT_FILL / 2.0);
        let scale = valid.fold(self.number.abs(), |scale, number| scale.max(number.abs()));
        let is_near = |number: f64| number != self.number && (number - self.number).abs() < scale * NEAR;
        match stored.iter().find(|&&number| is_near(number) && !is_valid(number)) {
            None => Ok(()),
            Some(number) => bail!(
                InvalidInput,
                "the lossy filter has stored {number}, which may have been {}; name missing values before the \
                 elements are written",
                self.number
            ),
        }
    }
}

/// For a new dataset, which has no attributes yet.
pub fn protect_fill_value(dataset: &mut Dataset) {
    if dataset.rounds() {
        dataset.protect(MissingValues { marks: fill_marks(dataset), ..MissingValues::default() });
    }
}

/// Without a fill value of its own, a dataset has zeros, which are numbers like any other.
fn fill_marks(dataset: &Dataset) -> Vec<f64> {
    let fill = RawArray::from_bytes(&[], dataset.datatype.dtype().clone(), dataset.fill_element());
    [fill.map_or(Vec::new(), numbers), vec![NETCDF_DEFAULT_FILL]].concat()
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
fn in_type(mut numbers: Vec<f64>, dtype: &DType) -> Vec<f64> {
    if matches!(dtype.kind(), Kind::Float(_)) && dtype.size() == size_of::<f32>() {
        numbers.iter_mut().for_each(|number| *number = f64::from(*number as f32));
    }
    numbers
}
