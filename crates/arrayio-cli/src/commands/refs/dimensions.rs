//! Names for the axes of arrays, by the conventions of netCDF-4 (NetCDF Users Guide, "File Format Specifications").

use std::collections::HashMap;

use arrayio::ReadArray;
use arrayio::h5::Dataset;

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

#[derive(Default)]
pub struct Dimensions {
    /// By netCDF's number.
    numbered: HashMap<i64, String>,
    /// By group and length.
    phony: HashMap<(String, u64), Vec<String>>,
    phony_count: usize,
}

impl Dimensions {
    pub fn defined_by<'a>(datasets: impl Iterator<Item = &'a Dataset>) -> Self {
        let numbered =
            |scale: &Dataset| Some((scale.attr("_Netcdf4Dimid").ok()?.read_scalar().ok()?, last_name(scale)?));
        Self {
            numbered: datasets.filter(|dataset| is_scale(dataset)).filter_map(numbered).collect(),
            ..Self::default()
        }
    }

    pub fn of_dataset(&mut self, path: &str, dataset: &Dataset) -> Vec<String> {
        let known = (0..dataset.shape().len()).map(|axis| self.stated_name(dataset, axis)).collect();
        self.complete(path, dataset.shape(), known)
    }

    pub fn of_shape(&mut self, path: &str, shape: &[u64]) -> Vec<String> {
        self.complete(path, shape, vec![None; shape.len()])
    }

    fn stated_name(&self, dataset: &Dataset, axis: usize) -> Option<String> {
        let attached = || last_name(dataset.scales(axis).ok()?.first()?);
        let own = || last_name(dataset).filter(|_| dataset.shape().len() == 1 && is_scale(dataset));
        // A scale cannot have scales, so netCDF numbers the dimensions of a coordinate variable that has several.
        let numbered = || {
            let numbers = dataset.attr("_Netcdf4Coordinates").ok()?.read::<i64>().ok()?;
            self.numbered.get(numbers.get(axis)?).cloned()
        };
        attached().or_else(own).or_else(numbered).or_else(|| dataset.label(axis).ok()?)
    }

    /// Within a group, unnamed axes of one length share a name, unless they belong to the same array.
    fn complete(&mut self, path: &str, shape: &[u64], known: Vec<Option<String>>) -> Vec<String> {
        let group = path.rsplit_once('/').map_or("", |(group, _)| group);
        let mut names = Vec::new();
        for (&length, name) in shape.iter().zip(known) {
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
