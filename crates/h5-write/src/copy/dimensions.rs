//! Which axes of a file's datasets are one dimension: those that scales connect, directly or through other axes.

use std::collections::{BTreeSet, HashMap};

use array_core::internal::{bail, ensure};
use array_core::{ReadArray, Result};
use h5_read::{Dataset, File, ObjectId};
use indexmap::{IndexMap, IndexSet};

use super::netcdf::{self, Netcdf};
use super::paths;

/// A dataset, and one of its axes.
pub type AxisId = (ObjectId, usize);

#[derive(Clone, Debug, Default)]
pub struct Dimensions {
    datasets: IndexMap<ObjectId, Dataset>,
    /// From an axis to the first axes of its scales, and back.
    neighbours: HashMap<AxisId, Vec<AxisId>>,
    names: Vec<(String, AxisId)>,
}

pub fn has_named_axes(dataset: &Dataset) -> Result<bool> {
    Ok(dataset.has_attr("DIMENSION_LIST")? || dataset.has_attr("DIMENSION_LABELS")? || dataset.scale_name()?.is_some())
}

impl Dimensions {
    /// What is damaged is passed over: it matters only if it is copied.
    pub fn of(file: &File) -> Self {
        let netcdf = Netcdf::read(file);
        let mut all = Self::default();
        for dataset in netcdf.datasets().filter(|dataset| has_named_axes(dataset).unwrap_or(false)) {
            all.datasets.insert(dataset.id(), dataset.clone());
            for (axis, by_netcdf) in netcdf.scales_of(dataset).into_iter().enumerate() {
                let own = (dataset.id(), axis);
                for scale in dataset.scales(axis).unwrap_or_default().iter().chain(by_netcdf) {
                    all.neighbours.entry(own).or_default().push((scale.id(), 0));
                    all.neighbours.entry((scale.id(), 0)).or_default().push(own);
                }
                if let Ok(Some(label)) = dataset.label(axis) {
                    all.names.push((label, own));
                }
            }
            if netcdf.is_dimension(dataset) && !dataset.shape().is_empty() {
                let name = String::from_utf8_lossy(paths::split_last(dataset.path_bytes()).1);
                all.names.push((name.into(), (dataset.id(), 0)));
            }
        }
        all
    }

    /// One axis of each dimension that has this name, or whose scale has this path.
    pub fn named(&self, wanted: &str) -> Result<Vec<(Dataset, usize)>> {
        let has_path = |id: &ObjectId| paths::tidy(self.datasets[id].path_bytes()) == paths::tidy(wanted.as_bytes());
        let mut found = Vec::new();
        let mut covered = IndexSet::new();
        for &(ref name, (id, axis)) in &self.names {
            let is_scale_at_path = || wanted.contains('/') && axis == 0 && has_path(&id);
            if (name == wanted || is_scale_at_path()) && !covered.contains(&(id, axis)) {
                covered.extend(self.connected((id, axis)));
                found.push((self.datasets[&id].clone(), axis));
            }
        }
        if found.is_empty() {
            let names: BTreeSet<_> = self.names.iter().map(|(name, _)| &name[..]).collect();
            let names = if names.is_empty() { "none".into() } else { Vec::from_iter(names).join(", ") };
            bail!(NotFound, "there is no dimension {wanted:?}; the file has {names:.200}");
        }
        Ok(found)
    }

    /// All axes on the same dimension as this one, and the length of that: the longest of them.
    pub fn sharing(&self, dataset: &Dataset, axis: usize) -> Result<(IndexSet<AxisId>, u64)> {
        let connected = self.connected((dataset.id(), axis));
        let known = |&(id, axis): &AxisId| Some((self.datasets.get(&id).filter(|own| axis < own.shape().len())?, axis));
        let axes: Vec<_> = connected.iter().filter_map(known).chain([(dataset, axis)]).collect();
        let can_grow = |(dataset, axis): (&Dataset, usize)| dataset.max_shape()[axis].is_none();
        // netCDF does not keep the dataset of a bare unlimited dimension up to date.
        let counted = axes.iter().filter(|&&own| !(can_grow(own) && netcdf::is_bare_dimension(own.0)));
        let length = counted.map(|(dataset, axis)| dataset.shape()[*axis]).max().unwrap_or(0);
        for (dataset, axis) in axes {
            let path = dataset.path();
            let own = dataset.shape()[axis];
            let fits = own == length || can_grow((dataset, axis));
            ensure!(fits, InvalidInput, "{path} has length {own} on a dimension of {length}, so no cut suits both");
        }
        Ok((connected, length))
    }

    fn connected(&self, start: AxisId) -> IndexSet<AxisId> {
        let mut found = IndexSet::from([start]);
        let mut next = 0;
        while let Some(&axis) = found.get_index(next) {
            found.extend(self.neighbours.get(&axis).into_iter().flatten().copied());
            next += 1;
        }
        found
    }
}
