//! What a writer knows of its file's dimensions, variables and named types, so that no call has to read them again.

use std::collections::HashMap;

use array_core::internal::{ensure, error};
use array_core::{DType, Result};
use h5_conventions::netcdf::{self, CLASSIC_MODEL};

use crate::{names, types};

/// All is kept by its path.
pub struct Books {
    pub dimensions: HashMap<String, DimensionState>,
    pub variables: HashMap<String, VariableState>,
    pub types: HashMap<String, DType>,
    pub next_id: i32,
    pub is_classic_model: bool,
    /// Whether anything showed that netCDF wrote the file.
    pub is_marked: bool,
}

pub struct DimensionState {
    pub id: i32,
    /// `None` is unlimited.
    pub length: Option<u64>,
    pub users: Vec<User>,
}

/// An axis that has the dimension.
pub struct User {
    /// The path of its variable.
    pub variable: String,
    pub axis: usize,
}

pub struct VariableState {
    /// The path of its dataset.
    pub stored: String,
    pub dimensions: Vec<String>,
}

impl Books {
    pub fn read(file: &h5_read::File) -> Result<Self> {
        ensure!(file.tracks_link_order(), InvalidInput, "netCDF edits only files that track the order of their names");
        let model = netcdf::read(file)?;
        let mut dimensions = HashMap::new();
        for dimension in model.dimensions.iter().filter(|dimension| dimension.scale.dataset().is_some()) {
            let length = (!dimension.is_unlimited).then_some(dimension.length);
            dimensions.insert(dimension.path.clone(), DimensionState { id: dimension.id, length, users: Vec::new() });
        }
        let mut variables = HashMap::new();
        for variable in &model.variables {
            let paths: Vec<_> = variable.dimensions.iter().map(|&at| model.dimensions[at].path.clone()).collect();
            for (axis, path) in paths.iter().enumerate() {
                if let Some(dimension) = dimensions.get_mut(path) {
                    dimension.users.push(User { variable: variable.path.clone(), axis });
                }
            }
            let stored = variable.dataset.path().into();
            variables.insert(variable.path.clone(), VariableState { stored, dimensions: paths });
        }
        let types = model.types.iter().filter_map(|named| Some((named.path().into(), named.dtype().ok()?.clone())));
        Ok(Self {
            next_id: dimensions.values().map(|dimension| dimension.id.saturating_add(1)).max().unwrap_or(0),
            dimensions,
            variables,
            types: types.collect(),
            is_classic_model: file.has_attr(CLASSIC_MODEL)?,
            is_marked: model.is_marked,
        })
    }

    pub fn variable(&self, path: &str) -> Result<&VariableState> {
        self.variables.get(path).ok_or_else(|| error!(NotFound, "there is no variable {path}"))
    }

    /// The path of the dimension that `name` means in `group`: the nearest of that name on the way to the root.
    pub fn find_dimension(&self, mut group: &str, name: &str) -> Result<String> {
        loop {
            let path = if name.starts_with('/') { names::absolute(name) } else { format!("{group}/{name}") };
            let path = self.spelled(path);
            if self.dimensions.contains_key(&path) && names::split(&path).0 == group {
                return Ok(path);
            }
            ensure!(!group.is_empty(), NotFound, "there is no dimension {name:?} in the variable's group or above it");
            group = names::split(group).0;
        }
    }

    /// The path in Unicode's NFC, as netCDF stores names, unless another program has stored it as it is.
    pub fn spelled(&self, path: String) -> String {
        if self.variables.contains_key(&path) || self.dimensions.contains_key(&path) {
            return path;
        }
        netcdf::names::normalized(&path)
    }

    /// The type with which this file stores `dtype`.
    pub fn stored_type(&self, dtype: &DType) -> Result<DType> {
        let is_allowed = !self.is_classic_model || types::is_in_classic_model(dtype);
        ensure!(is_allowed, Unsupported, "netCDF's classic model has no {dtype}");
        types::stored(dtype)
    }
}
