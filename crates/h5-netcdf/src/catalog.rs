//! The model of an open file, with what is needed to find its parts by their paths.

use std::collections::HashMap;
use std::sync::OnceLock;

use array_core::ReadArray;
use h5_conventions::cf::BOUNDS;
use h5_conventions::netcdf::{self, Model};

use crate::names;

/// A named axis that variables share.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dimension {
    path: String,
    length: u64,
    is_unlimited: bool,
}

impl Dimension {
    /// Its name in its group. An axis that the file does not name has a dimension such as `phony_dim_0`.
    pub fn name(&self) -> &str {
        names::split(&self.path).1
    }

    /// Its name, after the path of the group that defines it.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// An unlimited dimension is as long as the longest of its variables.
    pub fn length(&self) -> u64 {
        self.length
    }

    /// Whether it can grow.
    pub fn is_unlimited(&self) -> bool {
        self.is_unlimited
    }

    /// The same dimension after files are joined along it.
    pub(crate) fn grown_to(&self, length: u64) -> Self {
        Self { path: self.path.clone(), length, is_unlimited: true }
    }
}

/// All positions are those of the model's lists.
pub struct Catalog {
    pub model: Model,
    pub dimensions: Vec<Dimension>,
    pub groups_by_path: HashMap<String, usize>,
    pub variables_by_path: HashMap<String, usize>,
    coordinates_by_bounds: OnceLock<HashMap<usize, usize>>,
}

impl Catalog {
    pub fn new(model: Model) -> Self {
        let dimension = |stored: &netcdf::Dimension| Dimension {
            path: stored.path.clone(),
            length: stored.length,
            is_unlimited: stored.is_unlimited,
        };
        Self {
            dimensions: model.dimensions.iter().map(dimension).collect(),
            groups_by_path: model.groups.iter().map(|group| group.path.clone()).zip(0..).collect(),
            variables_by_path: model.variables.iter().map(|variable| variable.path.clone()).zip(0..).collect(),
            coordinates_by_bounds: OnceLock::new(),
            model,
        }
    }

    /// The variable that holds the edges of a coordinate's cells.
    pub fn bounds_of(&self, coordinate: usize) -> Option<usize> {
        let netcdf::Variable { dataset, path, .. } = &self.model.variables[coordinate];
        let name: String = BOUNDS.iter().find_map(|name| dataset.attr(name).ok()?.read_scalar().ok())?;
        let group = if name.starts_with('/') { "" } else { names::split(path).0 };
        self.variables_by_path.get(&format!("{group}{}", names::absolute(name.trim()))).copied()
    }

    /// The coordinate whose edges a variable holds.
    pub fn bounded_by(&self, bounds: usize) -> Option<usize> {
        let find_all = || (0..self.model.variables.len()).filter_map(|at| Some((self.bounds_of(at)?, at))).collect();
        self.coordinates_by_bounds.get_or_init(find_all).get(&bounds).copied()
    }
}
