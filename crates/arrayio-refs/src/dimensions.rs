//! Names for the axes of arrays. They are netCDF's where the file states them, and where xarray accepts them.

use std::collections::HashMap;

use array_core::ReadArray;
use h5_conventions::netcdf::{self, Dimension, Model};
use h5_read::{Dataset, File, path};

fn group_of(array: &str) -> &[u8] {
    path::split(array.as_bytes()).0
}

#[derive(Default)]
pub struct Dimensions {
    model: Model,
    /// The length of each name in each group. xarray refuses a group in which one name has two lengths.
    lengths: HashMap<(Vec<u8>, String), u64>,
    /// The names that were made up for each length in each group.
    phony: HashMap<(Vec<u8>, u64), Vec<String>>,
    phony_count: usize,
}

impl Dimensions {
    pub fn of_file(file: &File) -> Self {
        let mut dimensions = Self { model: netcdf::read_intact(file), ..Self::default() };
        // A coordinate has the first claim to its own name.
        for dimension in &dimensions.model.dimensions {
            if matches!(dimension.scale, netcdf::Scale::Coordinate(_)) {
                let group = group_of(&dimension.path[1..]);
                dimensions.lengths.insert((group.into(), dimension.name().into()), dimension.length);
            }
        }
        dimensions
    }

    /// The shape that netCDF shows. It stores only those records of a variable that were written, and pads the others.
    pub fn shape_of(&self, dataset: &Dataset) -> Vec<u64> {
        let mut shape = dataset.shape().to_vec();
        for (axis, max) in dataset.max_shape().into_iter().enumerate() {
            if let (None, Some(dimension)) = (max, self.stated(dataset, axis)) {
                shape[axis] = dimension.length;
            }
        }
        shape
    }

    /// Names the axes of a dataset, whose `shape` is that of [`shape_of`](Self::shape_of).
    pub fn of_dataset(&mut self, path: &str, dataset: &Dataset, shape: &[u64]) -> Vec<String> {
        let stated_name = |axis| match self.stated(dataset, axis) {
            Some(dimension) => Some(dimension.name().into()),
            None => dataset.label(axis).ok()?,
        };
        let stated = (0..shape.len()).map(stated_name).collect();
        self.complete(path, shape, stated)
    }

    /// Names the axes of an array that states no names.
    pub fn of_shape(&mut self, path: &str, shape: &[u64]) -> Vec<String> {
        self.complete(path, shape, vec![None; shape.len()])
    }

    fn stated(&self, dataset: &Dataset, axis: usize) -> Option<&Dimension> {
        Some(&self.model.dimensions[self.model.stated_dimension(dataset, axis)?])
    }

    /// Whether `name` can stand for `length` in `group`, which it does from now on unless it has another.
    fn claim(&mut self, group: &[u8], name: &str, length: u64) -> bool {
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

    fn phony_name(&mut self, group: &[u8], length: u64, taken: &[String]) -> String {
        let shared = self.phony.entry((group.into(), length)).or_default();
        shared.iter().find(|name| !taken.contains(name)).cloned().unwrap_or_else(|| {
            let name = format!("phony_dim_{}", self.phony_count);
            self.phony_count += 1;
            shared.push(name.clone());
            name
        })
    }
}
