//! Tells a dataset's lossy filter which numbers stand for missing data: its fill value, and those that its attributes
//! name by the CF conventions (section 2.5.1 there).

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
        let concerns_missing = MARKS.contains(&name) || [VALID_RANGE, VALID_MIN, VALID_MAX].contains(&name);
        if concerns_missing { self.protect_missing_values(id) } else { Ok(()) }
    }

    /// Fails if `value` is about to name as missing what a filter has rounded already. The attribute would then mask
    /// none of it.
    pub(crate) fn refuse_late_mark(&mut self, id: ObjectId, name: &[u8], value: &RawArray<'_>) -> Result<()> {
        if !MARKS.contains(&name) || !self.rounds(id)? {
            return Ok(());
        }
        let mut known = Vec::new();
        for name in MARKS {
            known.extend(self.numbers_in_attribute(id, name)?);
        }
        let handle = self.make_handle(id, Place::Nowhere);
        let dataset = self.view(&handle)?.into_dataset()?;
        if let Some(fill) = dataset.fill_value()? {
            known.push(fill.cast().read_scalar()?);
        }
        let known = in_type(known, dataset.dtype());
        let mut marks = in_type(numbers(value.clone()), dataset.dtype());
        marks.retain(|mark| !known.contains(mark));
        if marks.is_empty() {
            return Ok(());
        }
        for chunk in dataset.chunks()? {
            let ranges = chunk.origin().iter().zip(dataset.chunk_shape().unwrap_or_default());
            let part = ranges.map(|(&start, &len)| start..start.saturating_add(len)).collect::<Selection>();
            for &number in dataset.cast().read_slice::<f64>(part)?.iter() {
                if let Some(mark) =
                    marks.iter().find(|&&mark| number != mark && (number - mark).abs() < mark.abs() * NEAR)
                {
                    bail!(
                        InvalidInput,
                        "the lossy filter has stored {number}, which may have been {mark}; name missing values before \
                         the elements are written, or give one as the fill value"
                    );
                }
            }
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
    fn numbers_in_attribute(&self, id: ObjectId, name: &[u8]) -> Result<Vec<f64>> {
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
fn numbers(array: RawArray<'_>) -> Vec<f64> {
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
