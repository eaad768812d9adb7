//! Makes groups, on request and on demand.

use array_core::Result;
use array_core::internal::ensure;
use h5_write::{Handle, Location};

use super::Writer;
use crate::names;

/// A group that is yet to be made, from [`Writer::group`].
#[derive(Debug)]
#[must_use = "nothing is made until `create`"]
pub struct GroupBuilder<'a> {
    writer: &'a mut Writer,
    path: Result<String>,
}

impl GroupBuilder<'_> {
    /// Makes the group, and any missing parents.
    ///
    /// # Errors
    /// If the name is taken or not allowed, or the file is in netCDF's classic model.
    pub fn create(self) -> Result<Handle> {
        let path = self.path?;
        self.writer.out.check_name(&*path)?;
        self.writer.make_groups(&path)?;
        self.writer.out.handle(&*path)
    }
}

impl Writer {
    /// Starts a new group. That is needed only for an empty one: parents are made on demand.
    pub fn group(&mut self, path: impl Location) -> GroupBuilder<'_> {
        GroupBuilder { path: self.new_path(path), writer: self }
    }

    /// Makes the group at `path` and those above it, as far as they are missing.
    pub(super) fn make_groups(&mut self, path: &str) -> Result<()> {
        for group in self.missing_groups(path)?.into_iter().rev() {
            self.out.group(group).track_order(true).create()?;
        }
        Ok(())
    }

    /// The groups from `path` upwards that do not exist yet. It is an error if they cannot be made.
    pub(super) fn missing_groups<'p>(&self, mut path: &'p str) -> Result<Vec<&'p str>> {
        let mut missing = Vec::new();
        while !path.is_empty() && !self.out.contains(path)? {
            ensure!(!self.books.is_classic_model, InvalidInput, "a file in netCDF's classic model has no groups");
            missing.push(path);
            let (parent, name) = names::split(path);
            names::check(name)?;
            path = parent;
        }
        let is_group = !self.books.variables.contains_key(path)
            && !self.books.dimensions.contains_key(path)
            && !self.books.types.contains_key(path);
        ensure!(is_group, InvalidInput, "{path} is no group");
        Ok(missing)
    }
}
