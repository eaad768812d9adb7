//! Which datasets the options for storage apply to.
//!
//! A lossy filter for a whole group spares some of them, since rounding counts, codes and coordinates is never meant.

use std::cell::OnceCell;
use std::collections::HashSet;

use array_core::{DType, Kind, ReadArray, Result};
use h5_conventions::{cf, scales};
use h5_read::{Dataset, Object, path};

use super::by_object::is_same_object;
use super::manifest::Manifest;

pub const HOLDS_COORDINATES: &str = "it holds coordinates or bounds";

pub struct Targets<'a> {
    manifest: &'a Manifest,
    /// The objects that `storage_for` names. `None` if it was not called.
    named: Option<Vec<Object>>,
    /// The last names of the datasets that items call their coordinates or bounds. Only a lossy filter needs them.
    coordinates: OnceCell<HashSet<Vec<u8>>>,
}

impl<'a> Targets<'a> {
    pub fn new(manifest: &'a Manifest) -> Result<Self> {
        let find = |path: &Vec<u8>| match manifest.source() {
            Object::Group(group) if !path.is_empty() => group.get(path),
            source => Ok(source.clone()),
        };
        let named = manifest.scope.storage_paths.as_ref().map(|paths| paths.iter().map(find).collect()).transpose()?;
        Ok(Self { manifest, named, coordinates: OnceCell::new() })
    }

    pub fn contains(&self, dataset: &Dataset) -> bool {
        let is_above = |named: &Object| {
            path::below(&path::relative(dataset.path_bytes()), &path::relative(named.path_bytes())).is_some()
        };
        self.named.as_ref().is_none_or(|named| named.iter().any(is_above)) || self.is_named(dataset)
    }

    fn is_named(&self, dataset: &Dataset) -> bool {
        self.named.iter().flatten().any(|named| is_same_object(named, dataset))
    }

    /// Why a lossy filter spares a dataset, if it does.
    pub fn reason_to_spare(&self, dataset: &Dataset) -> Option<&'static str> {
        let is_source = is_same_object(self.manifest.source(), dataset);
        if self.manifest.scope.rounds_all.unwrap_or(is_source) || self.is_named(dataset) {
            None
        } else if scales::is_scale(dataset) {
            Some("it is a dimension scale")
        } else if self.is_called_coordinate(dataset) || cf::is_marked_as_coordinate(dataset) {
            Some(HOLDS_COORDINATES)
        } else {
            reason_to_spare(dataset.dtype())
        }
    }

    fn is_called_coordinate(&self, dataset: &Dataset) -> bool {
        let coordinates = self.coordinates.get_or_init(|| {
            let paths = self.manifest.items().iter().flat_map(|item| cf::named_coordinates(&item.object));
            paths.map(|named| path::split(named.as_bytes()).1.into()).collect()
        });
        coordinates.contains(path::split(dataset.path_bytes()).1)
    }
}

/// Why a lossy filter spares an array of this type, if it does.
pub fn reason_to_spare(dtype: &DType) -> Option<&'static str> {
    matches!(dtype.kind(), Kind::Int(_)).then_some("it holds integers")
}
