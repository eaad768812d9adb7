//! What has to change in the copies of variables and dimensions, so that netCDF reads in them what it read before.

use std::collections::HashMap;

use array_core::{Array, ReadArray, Result};
use h5_conventions::netcdf::{DIMENSION_ID, IDS_OF_AXES, Model, Variable, stated_id};
use h5_read::{Attribute, Dataset, Node, Object};

use super::Netcdf;
use super::renaming::Renaming;
use crate::copy::by_object::{ByObject, is_same_file};
use crate::copy::manifest::{Coverage, Manifest};
use crate::{Handle, Writer};

/// How the copies of variables and dimensions differ from their originals.
#[derive(Default)]
pub struct Amendments {
    ids: ByObject<Ids>,
    /// The shapes to which variables are padded.
    pub shapes: ByObject<Vec<u64>>,
    pub renaming: Renaming,
}

/// The new values of the two attributes with ids. One that is `None` is left out of the copy.
struct Ids {
    own: Option<i32>,
    of_axes: Option<Vec<i32>>,
}

impl Amendments {
    /// Writes the attribute with new ids, if it is one that needs them. Tells whether it was.
    pub fn replace(&self, writer: &mut Writer, original: &Node, copy: &Handle, attribute: &Attribute) -> Result<bool> {
        let ids = match (attribute.name(), self.ids.get(original)) {
            (DIMENSION_ID, Some(ids)) => ids.own.map(|id| vec![id]),
            (IDS_OF_AXES, Some(ids)) => ids.of_axes.clone(),
            _ => return Ok(false),
        };
        if let Some(Ok(ids)) = ids.map(|ids| Array::from_shape_vec(attribute.shape(), ids)) {
            writer.set_attr_as(copy, attribute.name(), &ids, attribute.stored_type()?)?;
        }
        Ok(true)
    }

    /// States the id of a dimension whose original has none, and was numbered by its place in the file.
    pub fn complete(&self, writer: &mut Writer, original: &Node, copy: &Handle) -> Result<()> {
        match self.ids.get(original) {
            Some(Ids { own: Some(id), .. }) if !original.has_attr(DIMENSION_ID)? => {
                writer.set_attr(copy, DIMENSION_ID, *id)
            }
            _ => Ok(()),
        }
    }
}

/// An unlimited axis of a variable.
struct RecordAxis {
    axis: usize,
    /// The position of its dimension in the model.
    dimension: usize,
}

/// The lengths of the variables along an unlimited dimension. The longest is that of the dimension.
#[derive(Clone, Copy, Default)]
struct Lengths {
    longest: u64,
    longest_copied: u64,
}

impl Amendments {
    /// The dimensions that are copied get ids from `first_id` on.
    pub fn new(netcdf: &Netcdf, manifest: &Manifest, first_id: i32) -> Result<Self> {
        let mut amendments = Self { renaming: Renaming::new(manifest)?, ..Self::default() };
        amendments.renumber(netcdf, manifest, first_id);
        amendments.keep_lengths(&netcdf.model, manifest)?;
        Ok(amendments)
    }

    /// Programs for netCDF's classic model take it that the ids count from 0 without a gap.
    fn renumber(&mut self, Netcdf { file, model }: &Netcdf, manifest: &Manifest, first_id: i32) {
        let mut kept: Vec<_> = model.dimensions.iter().filter_map(|d| Some((d.id, d.scale.dataset()?))).collect();
        let count = kept.len();
        kept.retain(|(_, scale)| manifest.item_of(scale).is_some());
        if kept.len() == count && first_id == 0 {
            return;
        }
        kept.sort_by_key(|(id, _)| *id);
        let new_ids: HashMap<_, _> = kept.iter().map(|(_, scale)| scale.id()).zip(first_id..=i32::MAX).collect();
        let new_id = |scale: &Dataset| match (new_ids.get(&scale.id()), manifest.reused.get(scale)) {
            (Some(&id), _) => Some(id),
            (None, Some(reused)) => reused.dimension_id,
            (None, None) if manifest.is_within_file => stated_id(scale).ok()?,
            (None, None) => None,
        };
        for item in manifest.items().iter().filter(|item| is_same_file(&item.object, file)) {
            let Object::Dataset(dataset) = &item.object else { continue };
            let id_of = |axis| new_id(model.stated_scale(dataset, axis)?);
            // Some versions of netCDF give ordinary variables the id of their first dimension.
            let has_own_id = model.dimension_in(dataset).is_some() || matches!(stated_id(dataset), Ok(Some(_)));
            let own = if has_own_id { id_of(0) } else { None };
            self.ids.add(dataset, Ids { own, of_axes: (0..dataset.shape().len()).map(id_of).collect() });
        }
    }

    /// netCDF reads the shorter variables of an unlimited dimension as if they were padded with their fill values. If
    /// the longest is left out, they are padded for real.
    fn keep_lengths(&mut self, model: &Model, manifest: &Manifest) -> Result<()> {
        let lengths = lengths_of_dimensions(model, manifest);
        for variable in model.variables.iter().filter(|variable| is_copied(variable, manifest)) {
            let dataset = &variable.dataset;
            let unpadded = manifest.scope.shape_of(dataset);
            let mut shape = unpadded.clone();
            for RecordAxis { axis, dimension } in record_axes(variable) {
                let Lengths { longest, longest_copied } = lengths[dimension];
                let is_scale_copied = model.stated_scale(dataset, axis).is_some_and(|s| manifest.item_of(s).is_some());
                // A copy within the file that uses the original dimension cannot make that shorter.
                if longest_copied < longest && (is_scale_copied || !manifest.is_within_file) {
                    shape[axis] = longest;
                }
            }
            // Without a fill value the padding would be zeros, which netCDF takes for data.
            if shape != unpadded && (dataset.dtype().has_pointers() || dataset.fill_value()?.is_some()) {
                self.shapes.add(dataset, shape);
            }
        }
        Ok(())
    }
}

fn is_copied(variable: &Variable, manifest: &Manifest) -> bool {
    manifest.item_of(&variable.dataset).is_some_and(|item| item.coverage == Coverage::Whole)
}

fn record_axes(variable: &Variable) -> impl Iterator<Item = RecordAxis> {
    let unlimited = variable.dataset.max_shape().into_iter().enumerate().filter(|(_, max)| max.is_none());
    unlimited.filter_map(|(axis, _)| Some(RecordAxis { axis, dimension: variable.stated_dimensions[axis]? }))
}

/// In the order of the model's dimensions.
fn lengths_of_dimensions(model: &Model, manifest: &Manifest) -> Vec<Lengths> {
    let mut all = vec![Lengths::default(); model.dimensions.len()];
    for variable in &model.variables {
        for RecordAxis { axis, dimension } in record_axes(variable) {
            let length = manifest.scope.shape_of(&variable.dataset)[axis];
            let lengths = &mut all[dimension];
            lengths.longest = lengths.longest.max(length);
            if is_copied(variable, manifest) {
                lengths.longest_copied = lengths.longest_copied.max(length);
            }
        }
    }
    all
}
