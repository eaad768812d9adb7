//! An open netCDF-4 file, and its groups.

use std::collections::HashMap;
use std::fmt;
use std::ops::Deref;
use std::path::Path;
use std::sync::Arc;

use array_core::Result;
use array_core::internal::error;
use h5_conventions::netcdf;
use h5_read::{Attribute, Dataset};

use crate::catalog::{Catalog, Dimension};
use crate::{Variable, names};

/// A netCDF-4 file, which is also its root [`Group`]. As in netCDF-C, any HDF5 file opens as one.
///
/// A variable's dimensions are those that its attribute `_Netcdf4Coordinates` names. Without that attribute, the last
/// dimension scale attached to each axis counts. A dimension whose length does not fit the axis is skipped, and an axis
/// without a dimension gets one with a name such as `phony_dim_0`.
#[derive(Clone, Debug)]
pub struct File(Group);

impl File {
    /// Opens a file and reads the description of all its variables. All are needed, since an unlimited dimension is as
    /// long as its longest variable.
    ///
    /// # Errors
    /// If it cannot be read, is in a classic netCDF format, or its dimensions are malformed.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::new(&h5_read::File::open(path)?)
    }

    /// Like [`open`](Self::open), for a file that is open as HDF5: with options, from memory or from a URL.
    ///
    /// # Errors
    /// If it cannot be read, or its dimensions are malformed.
    pub fn new(file: &h5_read::File) -> Result<Self> {
        netcdf::read(file).map(Self::of_model)
    }

    pub(crate) fn of_model(model: netcdf::Model) -> Self {
        Self(Group { catalog: Arc::new(Catalog::new(model)), position: 0 })
    }

    pub(crate) fn model(&self) -> &netcdf::Model {
        &self.catalog.model
    }

    /// Whether anything shows that the file was written as netCDF. Some from before netCDF 4.4.1 have no such sign.
    pub fn is_marked(&self) -> bool {
        self.catalog.model.is_marked
    }

    /// Whether it keeps to netCDF's classic model.
    ///
    /// # Errors
    /// If the attributes of its root are damaged.
    pub fn is_classic_model(&self) -> Result<bool> {
        self.entry().stored.has_attr(netcdf::CLASSIC_MODEL)
    }

    /// The root and all groups below it, each after its parent.
    pub fn all_groups(&self) -> Vec<Group> {
        (0..self.catalog.model.groups.len()).map(|position| Group { catalog: self.catalog.clone(), position }).collect()
    }

    /// The underlying HDF5 file.
    pub fn hdf5(&self) -> h5_read::File {
        self.entry().stored.file()
    }

    pub(crate) fn named_types(&self) -> &[h5_read::Datatype] {
        &self.catalog.model.types
    }

    /// The variable that a dataset of this file stores. `None` if it only stands for a dimension, or has no dataspace.
    pub fn variable_in(&self, dataset: &Dataset) -> Option<Variable> {
        self.catalog.model.variable_in(dataset).map(|position| Variable::new(&self.catalog, position))
    }
}

impl Deref for File {
    type Target = Group;

    fn deref(&self) -> &Group {
        &self.0
    }
}

/// Dimensions, variables, attributes and further groups. All lists are in the order that `ncdump` shows.
#[derive(Clone)]
pub struct Group {
    catalog: Arc<Catalog>,
    position: usize,
}

impl Group {
    fn entry(&self) -> &netcdf::Group {
        &self.catalog.model.groups[self.position]
    }

    /// Its name, which is empty for the root.
    pub fn name(&self) -> &str {
        names::split(&self.entry().path).1
    }

    /// Its path from the root, which is `/`.
    pub fn path(&self) -> &str {
        if self.position == 0 { "/" } else { &self.entry().path }
    }

    /// The dimensions that it defines. Its variables can also use the dimensions of the groups above it.
    pub fn dimensions(&self) -> Vec<&Dimension> {
        let mut positions = self.entry().dimensions.clone();
        positions.sort_by_key(|&at| self.catalog.model.dimensions[at].id);
        positions.into_iter().map(|at| &self.catalog.dimensions[at]).collect()
    }

    /// Its own variables.
    pub fn variables(&self) -> Vec<Variable> {
        self.entry().variables.iter().map(|&position| Variable::new(&self.catalog, position)).collect()
    }

    /// The groups right below it.
    pub fn groups(&self) -> Vec<Self> {
        self.entry().groups.iter().map(|&position| Self { catalog: self.catalog.clone(), position }).collect()
    }

    /// The variable at `path`, which starts at this group, or with `/` at the root.
    ///
    /// # Errors
    /// If there is none.
    pub fn variable(&self, path: &str) -> Result<Variable> {
        let position = self.find(&self.catalog.variables_by_path, path);
        Ok(Variable::new(&self.catalog, position.ok_or_else(|| self.missing("variable", path))?))
    }

    /// The group at `path`, which starts at this group, or with `/` at the root.
    ///
    /// # Errors
    /// If there is none.
    pub fn group(&self, path: &str) -> Result<Self> {
        let position = self.find(&self.catalog.groups_by_path, path);
        Ok(Self { catalog: self.catalog.clone(), position: position.ok_or_else(|| self.missing("group", path))? })
    }

    /// Its attributes, without those of netCDF's own bookkeeping.
    ///
    /// # Errors
    /// If they cannot be listed.
    pub fn attrs(&self) -> Result<Vec<Attribute>> {
        names::shown_attributes(&self.entry().stored)
    }

    /// # Errors
    /// If there is no such attribute.
    pub fn attr(&self, name: &str) -> Result<Attribute> {
        self.entry().stored.attr(name)
    }

    /// netCDF looks names up in NFC, but other programs store them as they are.
    fn find(&self, positions: &HashMap<String, usize>, path: &str) -> Option<usize> {
        let start = if path.starts_with('/') { "" } else { &self.entry().path };
        let path = format!("{start}{}", names::absolute(path));
        positions.get(&path).or_else(|| positions.get(&netcdf::names::normalized(&path))).copied()
    }

    fn missing(&self, kind: &str, path: &str) -> array_core::Error {
        error!(NotFound, "{}: {}: there is no {kind} {path:?}", self.entry().stored.file().filename(), self.path())
    }
}

impl fmt::Debug for Group {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Group").field(&self.path()).finish()
    }
}
