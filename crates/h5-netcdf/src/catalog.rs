//! The model of an open file, with what is needed to find its parts by their paths.

use std::collections::HashMap;

use array_core::Result;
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
}

/// All positions are those of the model's lists.
pub struct Catalog {
    pub model: Model,
    pub dimensions: Vec<Dimension>,
    pub groups_by_path: HashMap<String, usize>,
    pub variables_by_path: HashMap<String, usize>,
}

impl Catalog {
    pub fn read(file: &h5_read::File) -> Result<Self> {
        let model = netcdf::read(file)?;
        let dimension = |stored: &netcdf::Dimension| Dimension {
            path: stored.path.clone(),
            length: stored.length,
            is_unlimited: stored.is_unlimited,
        };
        Ok(Self {
            dimensions: model.dimensions.iter().map(dimension).collect(),
            groups_by_path: model.groups.iter().map(|group| group.path.clone()).zip(0..).collect(),
            variables_by_path: model.variables.iter().map(|variable| variable.path.clone()).zip(0..).collect(),
            model,
        })
    }
}
