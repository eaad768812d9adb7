//! Dimension scales and labels: the attributes by which h5py, netCDF and xarray name the axes of a dataset.

use std::collections::{BTreeMap, BTreeSet};

use array_core::internal::{Referent, ensure};
use array_core::{DType, Encoding, Field, Kind, Padding, Reference, ReferenceKind, Result, StringType};
use h5_format::Address;
use h5_format::message::Dataspace;

use crate::datatype::TypeChoice;
use crate::file::encoded;
use crate::object::ObjectId;
use crate::{Location, Writer};

/// The lists go into their attributes at the next commit, since many datasets may attach one scale.
#[derive(Default)]
pub struct Scales {
    /// For each scale, the datasets and axes that it is attached to.
    users: BTreeMap<ObjectId, Vec<(Address, u32)>>,
    /// For each dataset with scales, those of each axis.
    attached: BTreeMap<ObjectId, Vec<Vec<Reference>>>,
    labels: BTreeMap<ObjectId, Vec<String>>,
    changed: BTreeSet<ObjectId>,
}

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
            let scale = writer.find(dataset.place())?;
            writer.check_scale(scale)?;
            writer.set_c_string(scale, b"NAME", name)?;
            writer.mark_as_scale(scale)
        })
    }

    /// Attaches `scale` to an axis of a dataset, and makes it a scale if it is none yet.
    ///
    /// # Errors
    /// If either is no dataset, there is no such axis, or a scale would have scales of its own.
    pub fn attach_scale(&mut self, dataset: impl Location, axis: usize, scale: impl Location) -> Result<()> {
        self.attempt(dataset.place(), |writer| {
            let (dataset, scale) = (writer.find(dataset.place())?, writer.find(scale.place())?);
            let rank = writer.rank_with_axis(dataset, axis)?;
            writer.check_scale(scale)?;
            let is_scale = dataset == scale || writer.scales.users.contains_key(&dataset);
            ensure!(!is_scale, InvalidInput, "a scale cannot have scales of its own");
            writer.mark_as_scale(scale)?;
            let (user, address) = (writer.referent(dataset)?, writer.referent(scale)?.0);
            let reference = Reference::to(Referent { address, ..Referent::default() });
            let attached = &mut writer.scales.attached.entry(dataset).or_insert_with(|| vec![Vec::new(); rank])[axis];
            if !attached.contains(&reference) {
                attached.push(reference);
                writer.scales.users.entry(scale).or_default().push((user, axis as u32));
                writer.scales.changed.extend([dataset, scale]);
            }
            Ok(())
        })
    }

    /// Labels an axis of a dataset.
    ///
    /// # Errors
    /// If there is no such dataset or axis, or the label holds a NUL.
    pub fn set_label(&mut self, dataset: impl Location, axis: usize, label: &str) -> Result<()> {
        self.attempt(dataset.place(), |writer| {
            let dataset = writer.find(dataset.place())?;
            let rank = writer.rank_with_axis(dataset, axis)?;
            let mut labels = writer.scales.labels.get(&dataset).cloned().unwrap_or_else(|| vec![String::new(); rank]);
            labels[axis] = label.into();
            writer.set_attribute(dataset, b"DIMENSION_LABELS", &labels, None)?;
            writer.scales.labels.insert(dataset, labels);
            Ok(())
        })
    }

    fn rank_with_axis(&mut self, dataset: ObjectId, axis: usize) -> Result<usize> {
        let shape = &self.objects[dataset].dataset()?.space.shape;
        ensure!(axis < shape.len(), InvalidInput, "shape {shape:?} has no axis {axis}");
        Ok(shape.len())
    }

    fn check_scale(&mut self, scale: ObjectId) -> Result<()> {
        ensure!(!self.scales.attached.contains_key(&scale), InvalidInput, "a scale cannot have scales of its own");
        self.objects[scale].dataset().map(drop)
    }

    fn mark_as_scale(&mut self, scale: ObjectId) -> Result<()> {
        self.scales.users.entry(scale).or_default();
        self.set_c_string(scale, b"CLASS", "DIMENSION_SCALE")
    }

    /// libhdf5 reads these two attributes only as terminated strings of fixed length.
    fn set_c_string(&mut self, object: ObjectId, name: &[u8], text: &str) -> Result<()> {
        let encoding = if text.is_ascii() { Encoding::Ascii } else { Encoding::Utf8 };
        let dtype = DType::new(text.len() + 1, Kind::String(StringType::new(encoding, Padding::NullTerminated)))?;
        self.set_attribute(object, name, &text, Some(TypeChoice::Described(dtype)))
    }

    pub(crate) fn commit_scales(&mut self) -> Result<()> {
        for id in std::mem::take(&mut self.scales.changed) {
            match self.scales.attached.get(&id).cloned() {
                Some(attached) => self.set_attribute(id, b"DIMENSION_LIST", &attached, None),
                None => self.set_reference_list(id),
            }?;
        }
        Ok(())
    }

    /// Laid out as the C struct that libhdf5 writes.
    fn set_reference_list(&mut self, scale: ObjectId) -> Result<()> {
        let dataset = Field::new("dataset", 0, DType::reference(ReferenceKind::Object));
        let dimension = Field::new("dimension", 8, DType::of::<i32>().with_order(array_core::ByteOrder::Little));
        let datatype = self.types.of(&DType::new(16, Kind::Record([dataset, dimension].into()))?)?;
        let users = &self.scales.users[&scale];
        let space = Dataspace { shape: [users.len() as u64][..].into(), ..Dataspace::default() };
        let data = encoded(|e| users.iter().for_each(|&(user, axis)| _ = e.address(user).u32(axis).zeros(4)));
        self.set_stored_attribute(scale, b"REFERENCE_LIST", &datatype, &space, &data)
    }
}
