//! Changes single things in a file so that netCDF-C reads what was meant. Unlike the [`Writer`](crate::Writer), it takes
//! values as they are decoded, and any HDF5 file.

mod attributes;
mod copies;
mod elements;
mod structure;

use array_core::{Result, internal::Context};
use h5_conventions::netcdf::names::normalized;
use h5_read::{Object, path};

use crate::{Lookup, Role, Variable};

/// netCDF's rules for changes to an HDF5 file. `arrayio::Editor` applies them.
#[derive(Debug)]
pub struct Editor<'w> {
    out: &'w mut h5_write::Writer,
    /// The file as it was before the change.
    file: h5_read::File,
    lookup: Lookup,
}

impl<'w> Editor<'w> {
    /// It serves one change, or one call of [`remove`](Self::remove).
    ///
    /// # Errors
    /// If the writer fails.
    pub fn new(out: &'w mut h5_write::Writer) -> Result<Self> {
        let file = out.view("/")?.file();
        Ok(Self { lookup: Lookup::new(&file), file, out })
    }

    /// Whether the file is netCDF's, or at least the object at `path`.
    pub fn is_netcdf(&self, path: &[u8]) -> bool {
        self.lookup.file().is_some() || matches!(self.role_at(path), Ok(Role::Variable(_) | Role::Dimension))
    }

    /// The path in HDF5 of what netCDF calls `path`.
    pub fn stored_path(&self, path: &[u8]) -> Vec<u8> {
        let path = path::join(b"/", path);
        let (Some(file), Ok(text)) = (self.lookup.file(), str::from_utf8(&path)) else { return path };
        match file.variable(text) {
            // The model knows an object with several names under one of them.
            Ok(variable) if variable.dataset().path() != variable.path() => variable.dataset().path_bytes().into(),
            _ if self.file.link(&path).is_ok() => path,
            _ => normalized(text).into(),
        }
    }

    /// The variable whose attributes say what the numbers at `path` mean.
    ///
    /// # Errors
    /// If there is no such object, or its attributes cannot be looked up.
    pub fn variable_at(&self, path: &[u8]) -> Result<Option<Variable>> {
        Ok(match self.role_at(path)? {
            Role::Variable(variable) | Role::Packed(variable) => Some(variable),
            Role::Plain | Role::Dimension => None,
        })
    }

    fn role_at(&self, path: &[u8]) -> Result<Role> {
        match self.file.get(self.stored_path(path))? {
            Object::Dataset(dataset) => self.lookup.role_of(&dataset),
            _ => Ok(Role::Plain),
        }
    }

    /// Names the file and the object in the error of a check.
    fn checked<T>(&self, path: &[u8], outcome: Result<T>) -> Result<T> {
        outcome.context(|| String::from_utf8_lossy(path)).context(|| self.file.filename())
    }
}
