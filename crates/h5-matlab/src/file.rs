//! An open MAT-file.

use std::path::Path;

use array_core::Result;
use h5_conventions::matlab;

use crate::Variable;

/// A MAT-file of version 7.3, which MATLAB writes with `save -v7.3`.
#[derive(Clone, Debug)]
pub struct File(h5_read::File);

impl File {
    /// # Errors
    /// If it cannot be read, or is of an older version, which is no HDF5.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        h5_read::File::open(path).map(Self)
    }

    /// For a file that is open as HDF5: with options, from memory or from a URL.
    pub fn new(file: &h5_read::File) -> Self {
        Self(file.clone())
    }

    /// Whether it starts with a MAT-file's header. Any HDF5 file opens without one.
    ///
    /// # Errors
    /// If the start of the file cannot be read.
    pub fn is_marked(&self) -> Result<bool> {
        matlab::is_marked(&self.0)
    }

    /// Whether a name in the root group, such as `#refs#`, is that of MATLAB's bookkeeping and of no variable.
    pub fn is_hidden(name: impl AsRef<[u8]>) -> bool {
        name.as_ref().starts_with(b"#")
    }

    /// The names of its variables, sorted.
    ///
    /// # Errors
    /// If they cannot be listed.
    pub fn names(&self) -> Result<Vec<String>> {
        Ok(self.0.entries()?.map(|entry| entry.name().to_owned()).filter(|name| !Self::is_hidden(name)).collect())
    }

    /// A variable, or with a path such as `s/weights` a field of a struct.
    ///
    /// # Errors
    /// If there is none, or its attributes are malformed.
    pub fn variable(&self, path: &str) -> Result<Variable> {
        Variable::of_any(self.0.get(path)?)
    }
}
