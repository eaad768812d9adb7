//! What HDF5's references point to, as a path.

use std::fmt;

use anyhow::Result;
use arrayio::{Reference, h5};

use crate::escape::escaped;

/// Follows the references of one file. NumPy's files have none.
#[derive(Clone, Default)]
pub struct Targets(Option<h5::File>);

#[derive(PartialEq)]
pub struct Target {
    /// `None` for an object without a name.
    pub path: Option<Vec<u8>>,
    /// The number of elements, if it is a region.
    pub count: Option<u64>,
    attribute: Option<Vec<u8>>,
}

impl Targets {
    pub fn around(object: &h5::Node) -> Self {
        Self(Some(object.file()))
    }

    /// `None` for a null reference.
    pub fn follow(&self, reference: &Reference) -> Result<Option<Target>> {
        let Some(file) = &self.0 else { return Ok(None) };
        if reference.is_null() {
            return Ok(None);
        }
        Ok(Some(Target {
            path: Some(file.dereference(reference)?.path_bytes().to_vec()).filter(|path| !path.is_empty()),
            count: reference.is_region().then(|| file.region(reference)).transpose()?.map(|region| region.count()),
            attribute: reference.attribute_name().map(Vec::from),
        }))
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(count) = self.count {
            write!(f, "{count} of ")?;
        }
        f.write_str(&escaped(self.path.as_deref().unwrap_or(b"an object without a name")))?;
        if let Some(name) = &self.attribute {
            write!(f, "@{}", escaped(name))?;
        }
        Ok(())
    }
}
