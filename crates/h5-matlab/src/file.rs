//! An open MAT-file.

use std::path::Path;

use array_core::Result;
use h5_conventions::matlab;
use h5_read::{Object, path};

use crate::Variable;
use crate::stored::{Origin, Stored};

/// A MAT-file of version 7.3, which MATLAB writes with `save -v7.3`.
#[derive(Clone, Debug)]
pub struct File {
    file: h5_read::File,
    origin: Origin,
}

impl File {
    /// Opens a MAT-file for reading.
    ///
    /// # Errors
    /// If it cannot be read, or is of an older version, which is no HDF5.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        h5_read::File::open(path).map(|file| Self::new(&file))
    }

    /// For a file that is open as HDF5: with options, from memory or from a URL.
    pub fn new(file: &h5_read::File) -> Self {
        Self { file: file.clone(), origin: Origin::default() }
    }

    /// Whether it starts with a MAT-file's header. Any HDF5 file opens without one.
    ///
    /// # Errors
    /// If the start of the file cannot be read.
    pub fn is_marked(&self) -> Result<bool> {
        matlab::is_marked(&self.file)
    }

    /// Whether a name in the root group, such as `#refs#`, is that of MATLAB's bookkeeping and of no variable.
    pub fn is_hidden(name: impl AsRef<[u8]>) -> bool {
        matlab::is_hidden_group(name.as_ref())
    }

    /// The names of its variables, sorted.
    ///
    /// # Errors
    /// If they cannot be listed.
    pub fn names(&self) -> Result<Vec<String>> {
        Ok(self.file.entries()?.map(|entry| entry.name().to_owned()).filter(|name| !Self::is_hidden(name)).collect())
    }

    /// A variable, or a [member](Variable::members) of one. `s/weights` is a field of a struct or a column of a table,
    /// and `c/2` an item of a cell array. A field of an array of structs is a cell array in the shape of the structs.
    ///
    /// # Errors
    /// If there is none, or its attributes are malformed.
    pub fn variable(&self, path: &str) -> Result<Variable> {
        let missing = match self.file.get(path) {
            Ok(object) => {
                let variable = self.variable_in(&object)?;
                return variable.map_or_else(|| Variable::new(Stored::of(object, &self.origin)?), Ok);
            }
            Err(error) => error,
        };
        // HDF5 has no paths for the items of cells or the columns of tables.
        let mut names = path::names(path.as_bytes()).map(String::from_utf8_lossy);
        let Some(first) = names.next().and_then(|name| self.file.get(&*name).ok()) else { return Err(missing) };
        let first = self.variable_in(&first)?.ok_or(missing)?;
        names.try_fold(first, |variable, name| variable.member(&name))
    }

    /// Like [`Variable::of`], but the list of the file's objects is read only once for all its values.
    ///
    /// # Errors
    /// As for that.
    pub fn variable_in(&self, object: &Object) -> Result<Option<Variable>> {
        let is_own = object.file().filename() == self.file.filename();
        let origin = if is_own { self.origin.clone() } else { Origin::default() };
        Stored::find(object, &origin)?.map(Variable::new).transpose()
    }
}
