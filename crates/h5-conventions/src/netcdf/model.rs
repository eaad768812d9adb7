//! The groups, dimensions, variables and named types of a file.

use std::collections::HashMap;

use array_core::ReadArray;
use h5_read::{Dataset, Datatype, Node, ObjectId, path};

/// A whole file as netCDF sees it. Its parts refer to each other by their positions in its lists.
///
/// A path has a slash before each name, so that of the root is empty.
#[derive(Debug, Default)]
pub struct Model {
    /// The root comes first.
    pub groups: Vec<Group>,
    pub dimensions: Vec<Dimension>,
    pub variables: Vec<Variable>,
    pub types: Vec<Datatype>,
    /// Whether anything shows that netCDF wrote the file.
    pub is_marked: bool,
    pub(super) dimensions_by_scale: HashMap<ObjectId, usize>,
    pub(super) variables_by_dataset: HashMap<ObjectId, usize>,
}

#[derive(Debug)]
pub struct Group {
    pub stored: h5_read::Group,
    pub path: String,
    pub groups: Vec<usize>,
    pub dimensions: Vec<usize>,
    pub variables: Vec<usize>,
}

#[derive(Clone, Debug)]
pub struct Dimension {
    pub path: String,
    pub id: i32,
    /// An unlimited dimension is as long as the longest of its variables.
    pub length: u64,
    pub is_unlimited: bool,
    pub scale: Scale,
}

/// What stands for a dimension in the file.
#[derive(Clone, Debug)]
pub enum Scale {
    /// A scale that is a variable too.
    Coordinate(Dataset),
    /// A scale without values.
    Bare(Dataset),
    /// Nothing: the dimension is made up for an axis without a scale.
    Phony,
}

#[derive(Debug)]
pub struct Variable {
    pub dataset: Dataset,
    /// It lacks the prefix [`NOT_A_COORDINATE`](super::NOT_A_COORDINATE) that the dataset's name may have.
    pub path: String,
    /// The dimension of each axis, where the file states one that fits.
    pub stated_dimensions: Vec<Option<usize>>,
    /// The dimension of each axis as netCDF shows it: the stated one, or else any of the group's that fits.
    pub dimensions: Vec<usize>,
}

impl Model {
    /// A model of nothing but this dataset, with a made-up dimension for each axis.
    pub fn of_dataset(dataset: &Dataset) -> Self {
        let dimension = |(&length, id)| Dimension {
            path: format!("/phony_dim_{id}"),
            id,
            length,
            is_unlimited: false,
            scale: Scale::Phony,
        };
        let rank = dataset.shape().len();
        let variable = Variable {
            dataset: dataset.clone(),
            path: dataset.path().into(),
            stated_dimensions: vec![None; rank],
            dimensions: (0..rank).collect(),
        };
        let dimensions = dataset.shape().iter().zip(0..).map(dimension).collect();
        Self { dimensions, variables: vec![variable], ..Self::default() }
    }

    /// Whether each scale is called by the name of its dataset, as in files from before netCDF 4.4.1 that lack all marks.
    pub fn has_netcdfs_scale_names(&self) -> bool {
        let has_own_name = |scale: &Dataset| {
            scale
                .scale_name()
                .is_ok_and(|name| name.unwrap_or_default().as_bytes() == path::split(scale.path_bytes()).1)
        };
        self.dimensions.iter().filter_map(|dimension| dimension.scale.dataset()).all(has_own_name)
    }

    /// The position of the dimension that an object of this file is the scale of.
    pub fn dimension_in(&self, scale: &Node) -> Option<usize> {
        self.dimensions_by_scale.get(&scale.id()).copied()
    }

    /// The position of the variable that an object of this file stores.
    pub fn variable_in(&self, dataset: &Node) -> Option<usize> {
        self.variables_by_dataset.get(&dataset.id()).copied()
    }

    /// The position of the dimension that the file states for an axis of a variable or of a bare scale.
    pub fn stated_dimension(&self, dataset: &Dataset, axis: usize) -> Option<usize> {
        match self.variable_in(dataset) {
            Some(variable) => *self.variables[variable].stated_dimensions.get(axis)?,
            None if axis == 0 => self.dimension_in(dataset),
            None => None,
        }
    }

    /// The scale of the [stated dimension](Self::stated_dimension) of an axis.
    pub fn stated_scale(&self, dataset: &Dataset, axis: usize) -> Option<&Dataset> {
        self.dimensions[self.stated_dimension(dataset, axis)?].scale.dataset()
    }
}

impl Dimension {
    pub fn name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or_default()
    }
}

impl Scale {
    pub fn dataset(&self) -> Option<&Dataset> {
        match self {
            Self::Coordinate(dataset) | Self::Bare(dataset) => Some(dataset),
            Self::Phony => None,
        }
    }
}
