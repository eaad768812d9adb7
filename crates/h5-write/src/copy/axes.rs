//! Which axes of a file's datasets are cut together: those that scales connect, directly or through other axes.
//!
//! netCDF takes one scale for the dimension of an axis. Here every attached scale counts too, since it has to stay as
//! long as the axis.

use std::collections::{BTreeSet, HashMap};

use array_core::internal::{bail, ensure};
use array_core::{ReadArray, Result};
use h5_conventions::netcdf::{self, Scale};
use h5_conventions::scales::{DIMENSION_LABELS, DIMENSION_LIST};
use h5_read::{Dataset, File, ObjectId, path};
use indexmap::IndexSet;

/// One axis of one dataset.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct AxisId {
    dataset: ObjectId,
    axis: usize,
}

impl AxisId {
    pub fn new(dataset: &Dataset, axis: usize) -> Self {
        Self { dataset: dataset.id(), axis }
    }
}

#[derive(Clone, Debug, Default)]
pub struct AxisGraph {
    datasets: HashMap<ObjectId, Dataset>,
    /// From an axis to the first axes of its scales, and back.
    neighbours: HashMap<AxisId, Vec<AxisId>>,
    names: Vec<(String, AxisId)>,
}

pub fn has_named_axes(dataset: &Dataset) -> Result<bool> {
    Ok(dataset.has_attr(DIMENSION_LIST)? || dataset.has_attr(DIMENSION_LABELS)? || dataset.scale_name()?.is_some())
}

impl AxisGraph {
    /// What is damaged is passed over: it matters only if it is copied.
    pub fn of(file: &File) -> Self {
        let model = netcdf::read_intact(file);
        let variables = model.variables.iter().map(|variable| &variable.dataset);
        let bare = model.dimensions.iter().filter(|dimension| matches!(dimension.scale, Scale::Bare(_)));
        let datasets = variables.chain(bare.filter_map(|dimension| dimension.scale.dataset()));
        let mut graph = Self::default();
        for dataset in datasets.filter(|dataset| has_named_axes(dataset).unwrap_or(false)) {
            graph.datasets.insert(dataset.id(), dataset.clone());
            for axis in 0..dataset.shape().len() {
                let own = AxisId::new(dataset, axis);
                for scale in dataset.scales(axis).unwrap_or_default().iter().chain(model.stated_scale(dataset, axis)) {
                    graph.neighbours.entry(own).or_default().push(AxisId::new(scale, 0));
                    graph.neighbours.entry(AxisId::new(scale, 0)).or_default().push(own);
                }
                if let Ok(Some(label)) = dataset.label(axis) {
                    graph.names.push((label, own));
                }
            }
            if let Some(dimension) = model.dimension_in(dataset) {
                graph.names.push((model.dimensions[dimension].name().into(), AxisId::new(dataset, 0)));
            }
        }
        graph
    }

    /// One axis of each dimension that has this name, or whose scale has this path.
    pub fn named(&self, wanted: &str) -> Result<Vec<(Dataset, usize)>> {
        let has_path = |dataset: &Dataset| path::names(dataset.path_bytes()).eq(path::names(wanted.as_bytes()));
        let mut found = Vec::new();
        let mut covered = IndexSet::new();
        for (name, id) in &self.names {
            let dataset = &self.datasets[&id.dataset];
            let is_scale_at_path = || wanted.contains('/') && id.axis == 0 && has_path(dataset);
            if (name == wanted || is_scale_at_path()) && !covered.contains(id) {
                covered.extend(self.connected(*id));
                found.push((dataset.clone(), id.axis));
            }
        }
        if found.is_empty() {
            let names: BTreeSet<_> = self.names.iter().map(|(name, _)| &name[..]).collect();
            let names = if names.is_empty() { "none".into() } else { Vec::from_iter(names).join(", ") };
            bail!(NotFound, "there is no dimension {wanted:?}; the file has {names:.200}");
        }
        Ok(found)
    }

    /// The length of the longest axis that is connected to this one. Only unlimited axes may be shorter.
    pub fn common_length(&self, dataset: &Dataset, axis: usize) -> Result<u64> {
        let known =
            |id: AxisId| Some((self.datasets.get(&id.dataset).filter(|own| id.axis < own.shape().len())?, id.axis));
        let connected = self.connected(AxisId::new(dataset, axis));
        let axes: Vec<_> = connected.into_iter().filter_map(known).chain([(dataset, axis)]).collect();
        let can_grow = |dataset: &Dataset, axis: usize| dataset.max_shape()[axis].is_none();
        // netCDF does not keep the dataset of a bare unlimited dimension up to date.
        let counted =
            axes.iter().filter(|(dataset, axis)| !(can_grow(dataset, *axis) && netcdf::is_bare_scale(dataset)));
        let length = counted.map(|(dataset, axis)| dataset.shape()[*axis]).max().unwrap_or(0);
        for (dataset, axis) in axes {
            let path = dataset.path();
            let own = dataset.shape()[axis];
            let fits = own == length || can_grow(dataset, axis);
            ensure!(fits, InvalidInput, "{path} has length {own} on a dimension of {length}, so no cut suits both");
        }
        Ok(length)
    }

    /// All axes that are cut together with `start`, and that one itself.
    pub fn connected(&self, start: AxisId) -> IndexSet<AxisId> {
        let mut found = IndexSet::from([start]);
        let mut next = 0;
        while let Some(&axis) = found.get_index(next) {
            found.extend(self.neighbours.get(&axis).into_iter().flatten().copied());
            next += 1;
        }
        found
    }
}
