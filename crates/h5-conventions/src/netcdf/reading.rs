//! Finds the model in a file. An unlimited dimension is as long as its longest variable, so the whole file is read.

use std::collections::{HashMap, HashSet};
use std::iter::zip;

use array_core::internal::{Backend, Context, ensure, error};
use array_core::{ErrorKind, ReadArray, Result};
use h5_read::{Dataset, Entry, File, Link, Object, ObjectId};

use super::marks::{BARE, IDS_OF_AXES, NOT_A_COORDINATE, has_root_mark, ids_in, stated_id};
use super::model::{Dimension, Group, Model, Scale, Variable};
use crate::scales::DIMENSION_LIST;

/// The file as netCDF shows it, in which each link to a dataset is a variable. Damage is an error.
pub fn read(file: &File) -> Result<Model> {
    Reader::default().read(file)
}

/// The intact objects of the file, each once and under a hard link. It serves work on a part of a file, which damage
/// elsewhere must not stop.
pub fn read_intact(file: &File) -> Model {
    Reader { takes_only_intact: true, ..Reader::default() }.read(file).unwrap_or_default()
}

/// The id after those of the file's intact scales. It takes less time than reading the model.
pub fn next_id(file: &File) -> i32 {
    let mut reader = Reader { takes_only_intact: true, ..Reader::default() };
    reader.add_objects(file).map_or(0, |()| reader.next_id)
}

#[derive(Default)]
struct Reader {
    model: Model,
    takes_only_intact: bool,
    seen: HashSet<ObjectId>,
    dimensions_by_id: HashMap<i32, usize>,
    /// The ids that several scales state, as after a copy between files by a program that does not know netCDF.
    ambiguous_ids: HashSet<i32>,
    next_id: i32,
}

/// A group's dimensions by their length, and by whether they are unlimited.
type DimensionsBySize = HashMap<(u64, bool), Vec<usize>>;

impl Reader {
    fn read(mut self, file: &File) -> Result<Model> {
        self.add_objects(file)?;
        for group in self.groups_from_below() {
            self.give_dimensions(group)?;
        }
        self.measure_unlimited();
        Ok(self.model)
    }

    fn add_objects(&mut self, file: &File) -> Result<()> {
        self.model.is_marked = self.unless_damaged(has_root_mark(file))?;
        self.seen.insert(file.id());
        let mut unread = vec![self.add_group((**file).clone(), String::new())];
        // netCDF numbers scales that state no id in this order: a group's own before those of its groups.
        while let Some(group) = unread.pop() {
            let entries = self.model.groups[group].stored.entries_by_creation().map(Some);
            for entry in self.unless_damaged(entries)?.into_iter().flatten() {
                let added = self.add_member(group, &entry);
                self.unless_damaged(added)?;
            }
            unread.extend(self.model.groups[group].groups.iter().rev());
        }
        Ok(())
    }

    /// Where damage is passed over, it gives the default value.
    fn unless_damaged<T: Default>(&self, result: Result<T>) -> Result<T> {
        if self.takes_only_intact { Ok(result.unwrap_or_default()) } else { result }
    }

    fn add_member(&mut self, group: usize, entry: &Entry) -> Result<()> {
        let object = match entry.link() {
            Link::Hard(_) => entry.open()?,
            Link::Soft(_) if !self.takes_only_intact => match entry.open() {
                Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
                object => object?,
            },
            _ => return Ok(()),
        };
        let is_new = self.seen.insert(object.id());
        match object {
            Object::Group(member) if is_new => {
                let member = self.add_group(member, self.path_in(group, entry.name()));
                self.model.groups[group].groups.push(member);
            }
            Object::Datatype(datatype) if is_new => self.model.types.push(datatype),
            Object::Dataset(dataset) if !dataset.is_null() && (is_new || !self.takes_only_intact) => {
                self.add_dataset(group, entry.name(), dataset)?;
            }
            _ => {}
        }
        Ok(())
    }

    fn path_in(&self, group: usize, name: &str) -> String {
        format!("{}/{name}", self.model.groups[group].path)
    }

    fn add_group(&mut self, stored: h5_read::Group, path: String) -> usize {
        let group = Group { stored, path, groups: Vec::new(), dimensions: Vec::new(), variables: Vec::new() };
        self.model.groups.push(group);
        self.model.groups.len() - 1
    }

    fn add_dataset(&mut self, group: usize, name: &str, dataset: Dataset) -> Result<()> {
        if let Some(scale_name) = self.unless_damaged(dataset.scale_name())?
            && let Some(&length) = dataset.shape().first()
        {
            let stated_id = self.unless_damaged(stated_id(&dataset))?;
            let is_bare = scale_name.starts_with(BARE);
            self.model.is_marked |= stated_id.is_some() || is_bare;
            let id = stated_id.unwrap_or(self.next_id);
            let path = self.path_in(group, name);
            let is_unlimited = dataset.max_shape()[0].is_none();
            let scale = if is_bare { Scale::Bare(dataset.clone()) } else { Scale::Coordinate(dataset.clone()) };
            let position = self.add_dimension(group, Dimension { path, id, length, is_unlimited, scale });
            self.model.dimensions_by_scale.entry(dataset.id()).or_insert(position);
            if self.dimensions_by_id.insert(id, position).is_some() {
                self.ambiguous_ids.insert(id);
            }
            if is_bare {
                return Ok(());
            }
        }
        let path = self.path_in(group, name.strip_prefix(NOT_A_COORDINATE).unwrap_or(name));
        let position = self.model.variables.len();
        self.model.groups[group].variables.push(position);
        self.model.variables_by_dataset.entry(dataset.id()).or_insert(position);
        self.model.variables.push(Variable { dataset, path, stated_dimensions: Vec::new(), dimensions: Vec::new() });
        Ok(())
    }

    fn add_dimension(&mut self, group: usize, dimension: Dimension) -> usize {
        let position = self.model.dimensions.len();
        self.next_id = self.next_id.max(dimension.id.saturating_add(1));
        self.model.groups[group].dimensions.push(position);
        self.model.dimensions.push(dimension);
        position
    }

    /// Each group after its members, which is the order in which netCDF makes up dimensions.
    fn groups_from_below(&self) -> Vec<usize> {
        let mut order = Vec::new();
        let mut unvisited = vec![0];
        while let Some(group) = unvisited.pop() {
            order.push(group);
            unvisited.extend(&self.model.groups[group].groups);
        }
        order.reverse();
        order
    }

    /// Gives a dimension to each axis of the group's variables.
    fn give_dimensions(&mut self, group: usize) -> Result<()> {
        let mut by_size = DimensionsBySize::new();
        for &position in &self.model.groups[group].dimensions {
            let dimension = &self.model.dimensions[position];
            by_size.entry((dimension.length, dimension.is_unlimited)).or_default().push(position);
        }
        for variable in self.model.groups[group].variables.clone() {
            let dataset = self.model.variables[variable].dataset.clone();
            let stated = self.stated_dimensions(&dataset)?;
            self.model.variables[variable].dimensions = self.complete(&dataset, &stated, group, &mut by_size);
            self.model.variables[variable].stated_dimensions = stated;
        }
        Ok(())
    }

    /// As in netCDF-C, the ids overrule the attached scales, and of several scales the last one counts. Unlike there, a
    /// dimension of another length is passed over: other programs also attach such scales, for the edges of bins.
    fn stated_dimensions(&self, dataset: &Dataset) -> Result<Vec<Option<usize>>> {
        let shape = dataset.shape();
        let place = || dataset.error_place();
        // Malformed ids matter only for an axis that has no scale.
        let ids = ids_in(dataset, IDS_OF_AXES).and_then(|ids| {
            let Some(ids) = ids else { return Ok(Vec::new()) };
            ensure!(ids.len() == shape.len(), Corrupt, "{}: {IDS_OF_AXES} is {ids:?}, for shape {shape:?}", place());
            Ok(ids)
        });
        let of_axis = |axis: usize| {
            let fits = |&position: &usize| {
                let dimension = &self.model.dimensions[position];
                dimension.is_unlimited || dimension.length == shape[axis]
            };
            if let (0, Some(own)) = (axis, self.model.dimension_in(dataset)) {
                return Ok(Some(own));
            }
            let id = ids.as_ref().ok().and_then(|ids| ids.get(axis));
            let numbered = id.and_then(|id| self.dimensions_by_id.get(id)).copied().filter(fits);
            if numbered.is_some() && id.is_some_and(|id| !self.ambiguous_ids.contains(id)) {
                return Ok(numbered);
            }
            let scales = self.unless_damaged(dataset.scales(axis).context(|| DIMENSION_LIST))?;
            let attached = scales.iter().filter_map(|scale| self.model.dimension_in(scale)).rfind(fits);
            match (attached.or(numbered), id, &ids) {
                (None, _, Err(malformed)) => Err(malformed.clone()),
                (None, Some(id), _) => Err(error!(
                    Corrupt,
                    "{}: {IDS_OF_AXES} has {id}, which is no dimension that fits axis {axis}",
                    place()
                )),
                (dimension, ..) => Ok(dimension),
            }
        };
        (0..shape.len()).map(|axis| self.unless_damaged(of_axis(axis))).collect()
    }

    /// An axis without a stated dimension gets one of the group's that fits it, or a new phony one.
    fn complete(
        &mut self,
        dataset: &Dataset,
        stated: &[Option<usize>],
        group: usize,
        by_size: &mut DimensionsBySize,
    ) -> Vec<usize> {
        let mut dimensions = Vec::new();
        for (axis, (&length, max)) in zip(dataset.shape(), dataset.max_shape()).enumerate() {
            if let Some(dimension) = stated[axis] {
                dimensions.push(dimension);
                continue;
            }
            let fitting = by_size.entry((length, max.is_none())).or_default();
            let is_free = |dimension: &usize| !dimensions.contains(dimension) && !stated.contains(&Some(*dimension));
            dimensions.push(fitting.iter().copied().find(is_free).unwrap_or_else(|| {
                let id = self.next_id;
                let is_unlimited = max.is_none() || length == 0;
                let path = self.path_in(group, &format!("phony_dim_{id}"));
                let position =
                    self.add_dimension(group, Dimension { path, id, length, is_unlimited, scale: Scale::Phony });
                fitting.push(position);
                position
            }));
        }
        dimensions
    }

    fn measure_unlimited(&mut self) {
        let Model { dimensions, variables, .. } = &mut self.model;
        // netCDF does not keep the length of a bare scale up to date.
        for dimension in dimensions.iter_mut().filter(|d| d.is_unlimited && matches!(d.scale, Scale::Bare(_))) {
            dimension.length = 0;
        }
        for variable in variables {
            for (&dimension, &length) in zip(&variable.dimensions, variable.dataset.shape()) {
                dimensions[dimension].length = dimensions[dimension].length.max(length);
            }
        }
    }
}
