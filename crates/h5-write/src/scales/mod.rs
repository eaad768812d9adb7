//! Dimension scales and labels: the attributes by which h5py, netCDF and xarray name the axes of a dataset.

mod lists;
mod removal;

use array_core::internal::ensure;
use array_core::{DType, Encoding, Kind, Padding, ReadArray, Result, StringType};
use h5_format::Decoder;
use h5_format::message::Attribute;
pub use lists::Scales;

use self::lists::{DIMENSION_LABELS, DIMENSION_LIST};
use crate::datatype::TypeChoice;
use crate::location::Place;
use crate::object::{Found, ObjectId};
use crate::{Handle, Location, Writer};

const CLASS: &[u8] = b"CLASS";
const SCALE_CLASS: &str = "DIMENSION_SCALE";

impl Writer {
    /// Makes a dataset a dimension scale: the coordinates along an axis of other datasets.
    ///
    /// ```
    /// let mut out = h5_write::Writer::in_memory();
    /// out.dataset("depth").write([0.0, 10.0, 50.0])?;
    /// out.dataset("salinity").write([35.1, 35.2, 35.4])?;
    /// out.make_scale("depth", "depth")?;
    /// out.attach_scale("salinity", 0, "depth")?;
    /// # Ok::<(), h5_write::Error>(())
    /// ```
    ///
    /// # Errors
    /// If there is no such dataset, or it has scales of its own.
    pub fn make_scale(&mut self, dataset: impl Location, name: &str) -> Result<()> {
        self.attempt(dataset.place(), |writer| {
            let scale = writer.open(dataset.place())?;
            writer.check_scale(scale)?;
            writer.set_c_string(scale, b"NAME", name)?;
            writer.set_c_string(scale, CLASS, SCALE_CLASS)
        })
    }

    /// Attaches `scale` to an axis of a dataset, and makes it a scale if it is none yet.
    ///
    /// # Errors
    /// If either is no dataset, there is no such axis, or a scale would have scales of its own.
    pub fn attach_scale(&mut self, dataset: impl Location, axis: usize, scale: impl Location) -> Result<()> {
        self.attempt(dataset.place(), |writer| {
            let dataset = writer.hold(dataset.place())?;
            let scale = writer.hold(scale.place())?;
            let rank = writer.rank_with_axis(dataset.object, axis)?;
            writer.check_scale(scale.object)?;
            ensure!(
                dataset != scale && !writer.is_scale(dataset.object)?,
                InvalidInput,
                "a scale cannot have scales of its own"
            );
            writer.load_lists(&dataset, rank, &scale)?;
            if !writer.is_scale(scale.object)? {
                writer.set_c_string(scale.object, CLASS, SCALE_CLASS)?;
            }
            writer.set_attachment(dataset.object, axis, scale.object, true).map(drop)
        })
    }

    /// Undoes [`attach_scale`](Self::attach_scale). The scale stays one.
    ///
    /// # Errors
    /// If either is no dataset, there is no such axis, or the scale is not attached to it.
    pub fn detach_scale(&mut self, dataset: impl Location, axis: usize, scale: impl Location) -> Result<()> {
        self.attempt(dataset.place(), |writer| {
            let dataset = writer.hold(dataset.place())?;
            let scale = writer.hold(scale.place())?;
            let rank = writer.rank_with_axis(dataset.object, axis)?;
            writer.outline(Found::Known(scale.object))?;
            writer.load_lists(&dataset, rank, &scale)?;
            let was_attached = writer.set_attachment(dataset.object, axis, scale.object, false)?;
            ensure!(was_attached, NotFound, "the scale is not attached to axis {axis}");
            Ok(())
        })
    }

    /// Labels an axis of a dataset.
    ///
    /// # Errors
    /// If there is no such dataset or axis, or the label holds a NUL.
    pub fn set_label(&mut self, dataset: impl Location, axis: usize, label: &str) -> Result<()> {
        self.attempt(dataset.place(), |writer| {
            let dataset = writer.hold(dataset.place())?;
            let rank = writer.rank_with_axis(dataset.object, axis)?;
            let mut labels = match writer.scales.labels.get(&dataset.object) {
                Some(labels) => labels.clone(),
                None => writer
                    .read_list(&dataset, DIMENSION_LABELS)?
                    .map_or(Ok(Vec::new()), |list| list.read().map(|list| list.into_vec()))?,
            };
            labels.resize(rank, String::new());
            labels[axis] = label.into();
            writer.set_attribute(dataset.object, DIMENSION_LABELS, &labels, None)?;
            writer.scales.labels.insert(dataset.object, labels);
            Ok(())
        })
    }

    /// Reading a list can take a staging, which only a handle outlasts.
    fn hold(&mut self, place: Place<'_>) -> Result<Handle> {
        self.open(place).map(|id| self.make_handle(id, place))
    }

    fn rank_with_axis(&self, dataset: ObjectId, axis: usize) -> Result<usize> {
        let shape = self.outline(Found::Known(dataset))?.shape;
        ensure!(axis < shape.len(), InvalidInput, "shape {shape:?} has no axis {axis}");
        Ok(shape.len())
    }

    fn check_scale(&self, scale: ObjectId) -> Result<()> {
        self.outline(Found::Known(scale))?;
        let has_scales = match self.scales.attached.get(&scale) {
            Some(axes) => axes.iter().any(|scales| !scales.is_empty()),
            None => self.find_attribute(Found::Known(scale), DIMENSION_LIST)?.is_some(),
        };
        ensure!(!has_scales, InvalidInput, "a scale cannot have scales of its own");
        Ok(())
    }

    fn is_scale(&self, dataset: ObjectId) -> Result<bool> {
        let Some(class) = self.find_attribute(Found::Known(dataset), CLASS)? else { return Ok(false) };
        Ok(Attribute::decode(&mut Decoder::new(&class.message, self.file.disk.sizes()))?
            .data
            .starts_with(SCALE_CLASS.as_bytes()))
    }

    /// libhdf5 reads these two attributes only as terminated strings of fixed length.
    fn set_c_string(&mut self, object: ObjectId, name: &[u8], text: &str) -> Result<()> {
        let encoding = if text.is_ascii() { Encoding::Ascii } else { Encoding::Utf8 };
        let dtype = DType::new(text.len() + 1, Kind::String(StringType::new(encoding, Padding::NullTerminated)))?;
        self.set_attribute(object, name, &text, Some(TypeChoice::Described(dtype)))
    }
}
