//! Names for the axes of arrays, by the conventions of netCDF-4 (NetCDF Users Guide, "File Format Specifications").

use std::collections::HashMap;

use arrayio::ReadArray;
use arrayio::h5::{Dataset, ObjectId};

/// The start of the name of a scale that netCDF stores only to define a dimension.
const ONLY_A_DIMENSION: &str = "This is a netCDF dimension but not a netCDF variable";

pub fn is_only_a_dimension(dataset: &Dataset) -> bool {
    dataset.scale_name().is_ok_and(|name| name.is_some_and(|name| name.starts_with(ONLY_A_DIMENSION)))
}

pub fn is_scale(dataset: &Dataset) -> bool {
    dataset.scale_name().is_ok_and(|name| name.is_some())
}

fn last_name(dataset: &Dataset) -> Option<String> {
    dataset.path().rsplit('/').next().filter(|name| !name.is_empty()).map(String::from)
}

fn group_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(group, _)| group)
}

#[derive(Default)]
pub struct Dimensions {
    /// The scales by netCDF's number.
    numbered: HashMap<i64, Dataset>,
    /// By its scale, the length of an unlimited dimension: that of the longest variable along it.
    record_counts: HashMap<ObjectId, u64>,
    /// By group and name. xarray refuses a group in which one name has two lengths.
    lengths: HashMap<(String, String), u64>,
    /// By group and length.
    phony: HashMap<(String, u64), Vec<String>>,
    phony_count: usize,
}

impl Dimensions {
    /// `datasets` are all those of a file, with their paths.
    pub fn defined_by(datasets: &[(String, Dataset)]) -> Self {
        let mut dimensions = Self::default();
        for (_, scale) in datasets.iter().filter(|(_, dataset)| is_scale(dataset)) {
            if let Ok(number) = scale.attr("_Netcdf4Dimid").and_then(|number| number.read_scalar()) {
                dimensions.numbered.insert(number, scale.clone());
            }
        }
        let variables = || datasets.iter().filter(|(_, dataset)| !is_only_a_dimension(dataset) && !dataset.is_null());
        for (_, variable) in variables() {
            for (axis, &length) in variable.shape().iter().enumerate() {
                if let Some(scale) = dimensions.record_scale(variable, axis) {
                    let count = dimensions.record_counts.entry(scale).or_default();
                    *count = length.max(*count);
                }
            }
        }
        // A coordinate has the first claim to its own name.
        for (path, scale) in variables().filter(|(_, dataset)| is_scale(dataset)) {
            if let (Some(name), &[length]) = (last_name(scale), &dimensions.shape_of(scale)[..]) {
                dimensions.claim(group_of(path), &name, length);
            }
        }
        dimensions
    }

    /// The shape that netCDF shows. It stores only those records of a variable that were written, and pads the others.
    pub fn shape_of(&self, dataset: &Dataset) -> Vec<u64> {
        let record_count = |axis| self.record_counts.get(&self.record_scale(dataset, axis)?).copied();
        dataset.shape().iter().enumerate().map(|(axis, &length)| record_count(axis).unwrap_or(length)).collect()
    }

    /// `shape` is [`shape_of`](Self::shape_of) the dataset.
    pub fn of_dataset(&mut self, path: &str, dataset: &Dataset, shape: &[u64]) -> Vec<String> {
        let stated_name = |axis| match self.scale_of(dataset, axis).as_ref().and_then(last_name) {
            Some(name) => Some(name),
            None => dataset.label(axis).ok()?,
        };
        let stated = (0..shape.len()).map(stated_name).collect();
        self.complete(path, shape, stated)
    }

    pub fn of_shape(&mut self, path: &str, shape: &[u64]) -> Vec<String> {
        self.complete(path, shape, vec![None; shape.len()])
    }

    fn scale_of(&self, dataset: &Dataset, axis: usize) -> Option<Dataset> {
        let attached = || dataset.scales(axis).ok()?.into_iter().next();
        let own = || (dataset.shape().len() == 1 && is_scale(dataset)).then(|| dataset.clone());
        // A scale cannot have scales, so netCDF numbers the dimensions of a coordinate variable that has several.
        let numbered = || {
            let numbers = dataset.attr("_Netcdf4Coordinates").ok()?.read::<i64>().ok()?;
            self.numbered.get(numbers.get(axis)?).cloned()
        };
        attached().or_else(own).or_else(numbered)
    }

    /// The scale of `axis`, if both are unlimited.
    fn record_scale(&self, dataset: &Dataset, axis: usize) -> Option<ObjectId> {
        let is_unlimited = |dataset: &Dataset, axis: usize| dataset.max_shape().get(axis) == Some(&None);
        if !is_unlimited(dataset, axis) {
            return None;
        }
        self.scale_of(dataset, axis).filter(|scale| is_unlimited(scale, 0)).map(|scale| scale.id())
    }

    /// Whether `name` can stand for `length` in `group`, which it does from now on unless it has another.
    fn claim(&mut self, group: &str, name: &str, length: u64) -> bool {
        *self.lengths.entry((group.into(), name.into())).or_insert(length) == length
    }

    /// Within a group, unnamed axes of one length share a name, unless they belong to the same array.
    fn complete(&mut self, path: &str, shape: &[u64], stated: Vec<Option<String>>) -> Vec<String> {
        let group = group_of(path);
        let mut names = Vec::new();
        for (&length, name) in shape.iter().zip(stated) {
            let name = name.filter(|name| self.claim(group, name, length));
            names.push(name.unwrap_or_else(|| self.phony_name(group, length, &names)));
        }
        names
    }

    fn phony_name(&mut self, group: &str, length: u64, taken: &[String]) -> String {
        let shared = self.phony.entry((group.into(), length)).or_default();
        shared.iter().find(|name| !taken.contains(name)).cloned().unwrap_or_else(|| {
            let name = format!("phony_dim_{}", self.phony_count);
            self.phony_count += 1;
            shared.push(name.clone());
            name
        })
    }
}
