//! Where a file is: at a path, at a URL, or in a file-like object.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use arrayio::remote::{self, RemoteSource};
use arrayio::{Result, Source};
use pyo3::prelude::*;
use pyo3::types::{PyString, PyTuple};

use crate::calls::Threads;
use crate::file_like::FileLike;

/// The package tells the three apart, and gives a URL as a pair with its settings.
pub enum Origin {
    Path(PathBuf),
    Url(String, HashMap<String, String>),
    Object(FileLike),
}

impl FromPyObject<'_, '_> for Origin {
    type Error = PyErr;

    fn extract(origin: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        if origin.is_instance_of::<PyString>() {
            origin.extract().map(Self::Path)
        } else if origin.is_instance_of::<PyTuple>() {
            origin.extract().map(|(url, settings)| Self::Url(url, settings))
        } else {
            FileLike::new(&origin).map(Self::Object)
        }
    }
}

impl Origin {
    pub fn threads(&self) -> Threads {
        if let Self::Object(object) = self { object.threads } else { Threads::All }
    }

    /// Opens it with the one or the other call of a format.
    pub fn open<T>(
        self,
        at_path: impl FnOnce(PathBuf) -> Result<T>,
        from_source: impl FnOnce(Arc<dyn Source>, String) -> Result<T>,
    ) -> Result<T> {
        match self {
            Self::Path(path) => at_path(path),
            Self::Url(url, settings) => {
                let options =
                    settings.iter().fold(RemoteSource::options(), |options, (key, value)| options.set(key, value));
                from_source(Arc::new(options.open(&url)?), remote::redact(&url))
            }
            Self::Object(object) => {
                let name = object.name();
                from_source(Arc::new(object), name)
            }
        }
    }
}

/// A path or a URL, which any thread can open any number of times.
#[derive(Clone, FromPyObject)]
pub enum Address {
    Path(PathBuf),
    Url(String, HashMap<String, String>),
}

impl From<Address> for Origin {
    fn from(address: Address) -> Self {
        match address {
            Address::Path(path) => Self::Path(path),
            Address::Url(url, settings) => Self::Url(url, settings),
        }
    }
}
