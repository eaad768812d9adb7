//! Finds netCDF's groups, dimensions and variables in an HDF5 file (NetCDF Users Guide, "The NetCDF-4 Format").
//!
//! A dimension is a dimension scale with a number, its id. An unlimited one is as long as its longest variable, so the
//! whole file is looked through at once.

use std::collections::{HashMap, HashSet};
use std::iter::zip;

use array_core::internal::{Backend, Context, ensure, error};
use array_core::{Array, ErrorKind, ReadArray, Result};
use h5_read::{Dataset, Link, Object, ObjectId};

use crate::names::{
    self, BARE, CLASSIC_MODEL, DIMENSION_ID, DIMENSION_LIST, IDS_OF_AXES, NOT_A_COORDINATE, PROPERTIES,
};

/// A named axis that variables share.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dimension {
    pub(crate) path: String,
    pub(crate) id: i32,
    length: u64,
    is_unlimited: bool,
    pub(crate) storage: Scale,
}

/// What stands for a dimension in the file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scale {
    Coordinate,
    /// A dataset without values.
    Bare,
    /// Nothing: it is made up for an axis without a scale.
    Phony,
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

/// Its parts refer to each other by their positions in it.
#[derive(Default)]
pub struct Model {
    /// The root comes first.
    pub groups: Vec<GroupEntry>,
    pub dimensions: Vec<Dimension>,
    pub variables: Vec<VariableEntry>,
    pub groups_by_path: HashMap<String, usize>,
    pub variables_by_path: HashMap<String, usize>,
    pub variables_by_object: HashMap<ObjectId, usize>,
    pub bare_scales: HashSet<ObjectId>,
    /// Whether anything shows that netCDF wrote the file.
    pub is_marked: bool,
    pub next_id: i32,
    by_scale: HashMap<ObjectId, usize>,
    by_id: HashMap<i32, usize>,
}

pub struct GroupEntry {
    pub stored: h5_read::Group,
    pub path: String,
    pub groups: Vec<usize>,
    pub dimensions: Vec<usize>,
    pub variables: Vec<usize>,
}

pub struct VariableEntry {
    pub dataset: Dataset,
    pub path: String,
    pub dimensions: Vec<usize>,
}

impl Model {
    pub fn read(file: &h5_read::File) -> Result<Self> {
        let is_marked = file.has_attr(PROPERTIES)? || file.has_attr(CLASSIC_MODEL)?;
        let mut model = Self { is_marked, ..Self::default() };
        let mut unread = vec![model.add_group((**file).clone(), String::new())];
        let mut seen = HashSet::from([file.id()]);
        // netCDF numbers scales that state no id in this order: a group's own before those of its groups.
        while let Some(group) = unread.pop() {
            model.read_group(group, &mut seen)?;
            unread.extend(model.groups[group].groups.iter().rev());
        }
        for group in model.groups_from_below() {
            let mut by_extent = HashMap::<_, Vec<_>>::new();
            for &position in &model.groups[group].dimensions {
                let dimension = &model.dimensions[position];
                by_extent.entry((dimension.length, dimension.is_unlimited)).or_default().push(position);
            }
            for variable in model.groups[group].variables.clone() {
                let dataset = model.variables[variable].dataset.clone();
                model.variables[variable].dimensions = model.dimensions_of(&dataset, group, &mut by_extent)?;
            }
        }
        model.measure_unlimited();
        Ok(model)
    }

    fn add_group(&mut self, stored: h5_read::Group, path: String) -> usize {
        self.groups_by_path.insert(path.clone(), self.groups.len());
        self.groups.push(GroupEntry {
            stored,
            path,
            groups: Vec::new(),
            dimensions: Vec::new(),
            variables: Vec::new(),
        });
        self.groups.len() - 1
    }

    fn read_group(&mut self, group: usize, seen: &mut HashSet<ObjectId>) -> Result<()> {
        for entry in self.groups[group].stored.entries_by_creation()? {
            let object = match entry.link() {
                Link::Hard(_) => entry.open()?,
                Link::Soft(_) => match entry.open() {
                    Err(error) if error.kind() == ErrorKind::NotFound => continue,
                    object => object?,
                },
                _ => continue,
            };
            let path = format!("{}/{}", self.groups[group].path, entry.name());
            match object {
                Object::Group(member) if seen.insert(member.id()) => {
                    let member = self.add_group(member, path);
                    self.groups[group].groups.push(member);
                }
                Object::Dataset(dataset) if !dataset.is_null() => self.add_dataset(dataset, group, path)?,
                _ => {}
            }
        }
        Ok(())
    }

    fn add_dataset(&mut self, dataset: Dataset, group: usize, path: String) -> Result<()> {
        if let (Some(name), Some(&length)) = (dataset.scale_name()?, dataset.shape().first()) {
            let stated_id = ids_in(&dataset, DIMENSION_ID)?.and_then(|ids| ids.first().copied());
            let storage = if name.starts_with(BARE) { Scale::Bare } else { Scale::Coordinate };
            self.is_marked |= stated_id.is_some() || storage == Scale::Bare;
            let id = stated_id.unwrap_or(self.next_id);
            let is_unlimited = dataset.max_shape()[0].is_none();
            let position =
                self.add_dimension(group, Dimension { path: path.clone(), id, length, is_unlimited, storage });
            self.by_scale.entry(dataset.id()).or_insert(position);
            if storage == Scale::Bare {
                self.bare_scales.insert(dataset.id());
                return Ok(());
            }
        }
        let (parent, name) = names::split(&path);
        let path = format!("{parent}/{}", name.strip_prefix(NOT_A_COORDINATE).unwrap_or(name));
        self.groups[group].variables.push(self.variables.len());
        self.variables_by_path.insert(path.clone(), self.variables.len());
        self.variables_by_object.entry(dataset.id()).or_insert(self.variables.len());
        self.variables.push(VariableEntry { dataset, path, dimensions: Vec::new() });
        Ok(())
    }

    fn add_dimension(&mut self, group: usize, dimension: Dimension) -> usize {
        let position = self.dimensions.len();
        self.next_id = self.next_id.max(dimension.id.saturating_add(1));
        self.by_id.insert(dimension.id, position);
        self.groups[group].dimensions.push(position);
        self.dimensions.push(dimension);
        position
    }

    /// Each group after its members, which is the order in which netCDF makes up dimensions.
    fn groups_from_below(&self) -> Vec<usize> {
        let mut order = Vec::new();
        let mut unvisited = vec![0];
        while let Some(group) = unvisited.pop() {
            order.push(group);
            unvisited.extend(&self.groups[group].groups);
        }
        order.reverse();
        order
    }

    /// An axis without a scale gets one of the group's dimensions that fits it, from `by_extent`, or a new one.
    fn dimensions_of(
        &mut self,
        dataset: &Dataset,
        group: usize,
        by_extent: &mut HashMap<(u64, bool), Vec<usize>>,
    ) -> Result<Vec<usize>> {
        let stated = self.stated_dimensions(dataset)?;
        let mut dimensions = Vec::new();
        for (axis, (&length, max)) in zip(dataset.shape(), dataset.max_shape()).enumerate() {
            if let Some(dimension) = stated[axis] {
                dimensions.push(dimension);
                continue;
            }
            let fitting = by_extent.entry((length, max.is_none())).or_default();
            let is_free = |dimension: &usize| !dimensions.contains(dimension) && !stated.contains(&Some(*dimension));
            dimensions.push(fitting.iter().copied().find(is_free).unwrap_or_else(|| {
                let id = self.next_id;
                let is_unlimited = max.is_none() || length == 0;
                let path = format!("{}/phony_dim_{id}", self.groups[group].path);
                let position =
                    self.add_dimension(group, Dimension { path, id, length, is_unlimited, storage: Scale::Phony });
                fitting.push(position);
                position
            }));
        }
        Ok(dimensions)
    }

    fn stated_dimensions(&self, dataset: &Dataset) -> Result<Vec<Option<usize>>> {
        let shape = dataset.shape();
        let fits = |axis: usize, dimension: &usize| {
            let dimension = &self.dimensions[*dimension];
            dimension.is_unlimited || dimension.length == shape[axis]
        };
        let mut dimensions = Vec::new();
        for axis in 0..shape.len() {
            let scales = dataset.scales(axis).context(|| DIMENSION_LIST)?;
            let scale =
                if axis == 0 && self.by_scale.contains_key(&dataset.id()) { Some(dataset) } else { scales.last() };
            // Other programs also attach scales of another length, such as the edges of bins.
            dimensions.push(scale.and_then(|scale| self.by_scale.get(&scale.id()).copied()).filter(|d| fits(axis, d)));
        }
        // A scale cannot have scales, so a coordinate variable with several axes has only the ids.
        if dimensions.contains(&None)
            && let Some(ids) = ids_in(dataset, IDS_OF_AXES)?
        {
            let place = dataset.error_place();
            ensure!(ids.len() == shape.len(), Corrupt, "{place}: {IDS_OF_AXES} is {ids:?}, for shape {shape:?}");
            for (axis, (dimension, id)) in zip(&mut dimensions, ids).enumerate().filter(|(_, (d, _))| d.is_none()) {
                let found = self.by_id.get(&id).copied().filter(|found| fits(axis, found));
                let fault =
                    || error!(Corrupt, "{place}: {IDS_OF_AXES} has {id}, which is no dimension that fits axis {axis}");
                *dimension = Some(found.ok_or_else(fault)?);
            }
        }
        Ok(dimensions)
    }

    fn measure_unlimited(&mut self) {
        for dimension in self.dimensions.iter_mut().filter(|d| d.is_unlimited && d.storage == Scale::Bare) {
            dimension.length = 0;
        }
        for variable in &self.variables {
            for (&dimension, &length) in zip(&variable.dimensions, variable.dataset.shape()) {
                self.dimensions[dimension].length = self.dimensions[dimension].length.max(length);
            }
        }
    }
}

fn ids_in(dataset: &Dataset, attribute: &str) -> Result<Option<Vec<i32>>> {
    if !dataset.has_attr(attribute)? {
        return Ok(None);
    }
    dataset.attr(attribute)?.checked().read().map(Array::into_vec).map(Some)
}
