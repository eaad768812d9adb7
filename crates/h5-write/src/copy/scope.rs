//! The caller's choice of what to copy.

use std::collections::HashSet;

use array_core::{ReadArray, Result, Slice};
use h5_conventions::matlab::{self, REFS, SUBSYSTEM};
use h5_conventions::netcdf::NOT_A_COORDINATE;
use h5_read::{Dataset, Group, Object, path};

use super::array::Selected;
use super::subset::Subset;

/// Paths are normal, and relative to the source.
#[derive(Debug, Default)]
pub struct Scope {
    /// `None` picks everything.
    pub picks: Option<Vec<Vec<u8>>>,
    pub excluded: HashSet<Vec<u8>>,
    pub subset: Option<Subset>,
    /// The datasets and groups that the options for storage apply to. With `None` they apply to all.
    pub storage_paths: Option<Vec<Vec<u8>>>,
    /// Whether a lossy filter also applies to what it would spare. `None` leaves that to the kind of the source.
    pub rounds_all: Option<bool>,
    pub keeps_virtual: bool,
    pub loses_nothing: bool,
    pub duplicates_referents: bool,
    pub is_shallow: bool,
    pub omits_attributes: bool,
    pub expands_soft_links: bool,
    pub expands_external_links: bool,
    pub expands_references: bool,
    /// Whether `#refs#` and `#subsystem#` of a MAT-file get only what the copied values refer to.
    skips_matlab_items: bool,
}

impl Scope {
    /// Checks that what is excluded exists, and lets a netCDF variable be named as netCDF names it.
    pub fn complete(&mut self, source: &Group) -> Result<()> {
        self.excluded.iter().filter(|path| !path.is_empty()).try_for_each(|path| source.link(path).map(drop))?;
        let variable_behind = |path: &Vec<u8>| {
            let (group, name) = path::split(path);
            let variable = path::join(group, &[NOT_A_COORDINATE.as_bytes(), name].concat());
            (!name.is_empty() && source.link(&variable).is_ok()).then_some(variable)
        };
        let variables: Vec<_> = self.excluded.iter().filter_map(variable_behind).collect();
        self.excluded.extend(variables);
        for paths in self.picks.iter_mut().chain(&mut self.storage_paths) {
            let variables: Vec<_> = paths.iter().filter_map(variable_behind).collect();
            paths.extend(variables);
        }
        let file = source.file();
        let picks_all = self.picks.as_ref().is_none_or(|picks| picks.iter().any(Vec::is_empty));
        self.skips_matlab_items =
            !self.excluded.is_empty() && picks_all && source.id() == file.id() && matlab::is_marked(&file)?;
        self.expands_references |= self.skips_matlab_items;
        Ok(())
    }

    /// Whether the variables that CF's attributes name come along. They do not in a copy that is to equal libhdf5's.
    pub fn brings_companions(&self) -> bool {
        self.expands_references && !self.duplicates_referents && !self.omits_attributes
    }

    /// Whether the listing of a group passes over the member at `path`.
    pub fn skips(&self, path: &[u8]) -> bool {
        let holds_items = || [REFS, SUBSYSTEM].iter().any(|group| &group.as_bytes()[1..] == path);
        self.excluded.contains(path) || (self.skips_matlab_items && holds_items())
    }

    /// Whether `path` or a group above it is excluded.
    pub fn excludes(&self, path: &[u8]) -> bool {
        path::ancestors(path).any(|above| self.excluded.contains(above))
    }

    /// Whether only some elements of an object are copied.
    pub fn cuts(&self, object: &Object) -> bool {
        matches!((object, &self.subset), (Object::Dataset(dataset), Some(subset)) if subset.concerns(dataset))
    }

    pub fn selected_of<'a>(&self, dataset: &'a Dataset) -> Result<Selected<'a>> {
        let selection = self.subset.as_ref().map_or(Ok(None), |subset| subset.selection_of(dataset))?;
        Ok(Selected { dataset, part: selection.map(|part| Slice::new(dataset.clone(), part)).transpose()? })
    }

    /// The shape of a dataset after its dimensions are cut.
    pub fn shape_of(&self, dataset: &Dataset) -> Vec<u64> {
        self.subset.as_ref().map_or_else(|| dataset.shape().into(), |subset| subset.shape_of(dataset))
    }
}
