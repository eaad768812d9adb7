//! Keeps a part of a netCDF-4 file one that netCDF can read and add to.

mod amendments;
mod renaming;

use std::collections::BTreeSet;

use array_core::{ByteOrder, DType, Kind, ReadArray, Result};
use h5_conventions::netcdf::{self, DIMENSION_ID, IDS_OF_AXES, Model, Scale};
use h5_conventions::scales::{DIMENSION_LIST, REFERENCE_LIST, is_scale};
use h5_read::{Attribute, Dataset, Datatype, File, Node, Object};

pub use self::amendments::Amendments;
use super::by_object::is_same_file;
use super::manifest::Manifest;
use crate::{Handle, Location, Writer};

/// The source's file, as netCDF sees it.
pub struct Netcdf {
    file: File,
    model: Model,
}

impl Netcdf {
    /// `None` if the source is not in a netCDF file, or the copy cannot harm it. `changes_form` is for a copy that gets
    /// other paths, or loses its chunks.
    pub fn of(manifest: &Manifest, changes_form: bool, first_id: i32) -> Option<Self> {
        let scope = &manifest.scope;
        let is_cut = manifest.is_partial() && (scope.expands_references || !scope.excluded.is_empty());
        if scope.omits_attributes || !(is_cut || changes_form || first_id > 0) {
            return None;
        }
        let file = manifest.source().file();
        // Reading all of a file is too much for copies that cannot be concerned.
        if !has_root_mark(&file) && !could_have_variables(manifest) && !excludes_scale(manifest) {
            return None;
        }
        let model = netcdf::read_intact(&file);
        let is_netcdf =
            model.is_marked || first_id > 0 || (file.tracks_link_order() && model.has_netcdfs_scale_names());
        is_netcdf.then_some(Self { file, model })
    }

    pub fn is_dimension(&self, object: &Node) -> bool {
        self.model.dimension_in(object).is_some() && is_same_file(object, &self.file)
    }

    pub fn coordinates(&self) -> impl Iterator<Item = &Dataset> {
        let scales = self.model.dimensions.iter().map(|dimension| &dimension.scale);
        scales.filter(|scale| matches!(scale, Scale::Coordinate(_))).filter_map(Scale::dataset)
    }

    pub fn scales_of<'a>(&'a self, dataset: &'a Dataset) -> impl Iterator<Item = &'a Dataset> {
        (0..dataset.shape().len()).filter_map(|axis| self.model.stated_scale(dataset, axis))
    }

    /// What netCDF needs to read an object, beside what references lead to: dimensions, and named types.
    pub fn needed_by(&self, object: &Object, attributes: &[Attribute]) -> Vec<Object> {
        if !is_same_file(object, &self.file) {
            return Vec::new();
        }
        let mut needed = Vec::new();
        let mut used: Vec<_> = attributes.iter().map(ReadArray::dtype).collect();
        match object {
            Object::Dataset(dataset) => {
                needed.extend(self.scales_of(dataset).cloned().map(Object::Dataset));
                used.push(dataset.dtype());
            }
            Object::Datatype(datatype) => used.extend(datatype.dtype().ok()),
            _ => {}
        }
        let is_used = |named: &&Datatype| named.dtype().is_ok_and(|named| used.iter().any(|used| holds(used, named)));
        needed.extend(self.model.types.iter().filter(is_used).cloned().map(Object::Datatype));
        needed
    }
}

/// Makes the dataset by which netCDF stores the dimension of `coordinate` when it has no such variable.
pub fn create_bare_dimension(
    writer: &mut Writer,
    at: &dyn Location,
    coordinate: &Dataset,
    length: u64,
) -> Result<Handle> {
    let dtype = DType::of::<f32>().with_order(ByteOrder::Big);
    let builder = writer.dataset(at).dtype(dtype).shape([length]).track_order(coordinate.tracks_attr_order());
    let is_unlimited = coordinate.max_shape().first() == Some(&None);
    let dimension = if is_unlimited { builder.unlimited(0).chunks([1]) } else { builder }.create_dyn()?;
    writer.make_scale(&dimension, &netcdf::bare_scale_name(length))?;
    Ok(dimension)
}

/// Whether a bare dimension takes this attribute over from its coordinate variable.
pub fn belongs_to_dimension(attribute: &Attribute) -> bool {
    matches!(attribute.name(), REFERENCE_LIST | DIMENSION_ID)
}

/// The id after those of the destination's dimensions, if the copy could bring more. Otherwise 0.
pub fn first_free_id(writer: &mut Writer, manifest: &Manifest) -> Result<i32> {
    if manifest.scope.omits_attributes || !could_have_variables(manifest) {
        return Ok(0);
    }
    // Reading all of the destination is too much for scales that have nothing to do with netCDF.
    let has_ids = |object: &Node| has_attribute(object, DIMENSION_ID) || has_attribute(object, IDS_OF_AXES);
    let is_concerned = has_root_mark(&manifest.source().file())
        || manifest.items().iter().any(|item| has_ids(&item.object))
        || writer.inherits_track_order();
    Ok(if is_concerned { netcdf::next_id(&writer.view("/")?.file()) } else { 0 })
}

fn has_root_mark(file: &File) -> bool {
    netcdf::has_root_mark(file).unwrap_or(false)
}

fn has_attribute(object: &Node, name: &str) -> bool {
    object.has_attr(name).unwrap_or(false)
}

fn could_have_variables(manifest: &Manifest) -> bool {
    manifest.items().iter().any(|item| {
        let Object::Dataset(dataset) = &item.object else { return false };
        let has_named_type = dataset.tracks_attr_order() && matches!(dataset.committed_type(), Ok(Some(_)));
        has_named_type || has_attribute(dataset, DIMENSION_LIST) || is_scale(dataset)
    })
}

fn excludes_scale(manifest: &Manifest) -> bool {
    let Object::Group(source) = manifest.source() else { return false };
    manifest.scope.excluded.iter().any(|path| source.dataset(path).is_ok_and(|dataset| is_scale(&dataset)))
}

/// Whether `dtype` is the `named` type or has it within. netCDF finds a type by comparing it with all that are named.
fn holds(dtype: &DType, named: &DType) -> bool {
    dtype.contains(|part| resembles(part, named))
}

/// netCDF compares types as they are in memory, so byte order and offsets do not count.
fn resembles(one: &DType, other: &DType) -> bool {
    match (one.kind(), other.kind()) {
        (Kind::Record(one), Kind::Record(other)) => {
            let [one, other] = [one, other].map(|fields| BTreeSet::from_iter(fields.iter().map(|field| field.name())));
            one == other
        }
        (Kind::Enum(_, one), Kind::Enum(_, other)) => one.len() == other.len() && one.iter().all(|a| other.contains(a)),
        (Kind::Sequence(one), Kind::Sequence(other)) => resembles(one, other),
        _ => one.with_order(ByteOrder::Little) == other.with_order(ByteOrder::Little),
    }
}
