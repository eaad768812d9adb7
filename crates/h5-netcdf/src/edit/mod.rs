//! Changes single things in a file so that netCDF-C reads what was meant. Unlike the [`Writer`](crate::Writer), it takes
//! values as they are decoded, and any HDF5 file.

mod attributes;
mod copies;
mod elements;
mod structure;

use array_core::internal::Context;
use array_core::{ReadArray, Result};
use h5_conventions::netcdf::names::normalized;
use h5_conventions::netcdf::{NOT_A_COORDINATE, is_marked};
use h5_read::{Object, path};

use crate::{Lookup, Role, Variable, names};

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
        self.lookup.is_netcdf || self.file.dataset(path).is_ok_and(|dataset| !dataset.is_null() && is_marked(&dataset))
    }

    /// The path in HDF5 of what netCDF calls `path`. It does without the model, which takes a walk of the whole file.
    pub fn stored_path(&self, path: &[u8]) -> Vec<u8> {
        let path = path::join(b"/", path);
        let (true, Ok(text)) = (self.lookup.is_netcdf, str::from_utf8(&path)) else { return path };
        let normalized = normalized(text).to_string();
        let beside_dimension = |path: &str| {
            let (group, name) = names::split(path);
            format!("{group}/{NOT_A_COORDINATE}{name}")
        };
        let spellings = [beside_dimension(text), text.into(), beside_dimension(&normalized)];
        spellings.into_iter().find(|path| self.file.link(path).is_ok()).unwrap_or(normalized).into()
    }

    /// The variable whose attributes say what the numbers at `path` mean.
    ///
    /// # Errors
    /// If there is no such object, or its attributes cannot be looked up.
    pub fn variable_at(&self, path: &[u8]) -> Result<Option<Variable>> {
        let Object::Dataset(dataset) = self.file.get(self.stored_path(path))? else { return Ok(None) };
        Ok(match self.lookup.role_of(&dataset)? {
            Role::Variable(variable) | Role::Packed(variable) => Some(variable),
            Role::Plain | Role::Dimension => None,
        })
    }

    /// Names the file and the object in the error of a check.
    fn checked<T>(&self, path: &[u8], outcome: Result<T>) -> Result<T> {
        outcome.context(|| String::from_utf8_lossy(path)).context(|| self.file.filename())
    }
}
