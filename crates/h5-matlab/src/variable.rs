//! A stored value that has not been read yet.

use array_core::internal::Context;
use array_core::{Decoded, ErrorKind, Result};
use h5_conventions::matlab;
use h5_read::{Attribute, Object};

use crate::stored::{Origin, Stored};
use crate::{Value, arrays, members, tree};

/// A stored value: a variable, or a part of one.
#[derive(Clone, Debug)]
pub struct Variable {
    stored: Stored,
    shape: Vec<u64>,
}

impl Variable {
    /// The value that an object of an HDF5 file stores. `None` if it has no `MATLAB_class`, and is no field of an array of
    /// structs. Such a field is a cell array, in the shape of the structs.
    ///
    /// # Errors
    /// If its attributes are malformed.
    pub fn of(object: &Object) -> Result<Option<Self>> {
        Stored::find(object, &Origin::default())?.map(Self::new).transpose()
    }

    pub(crate) fn new(stored: Stored) -> Result<Self> {
        let shape = arrays::shape_of(&stored).context(|| format!("{}: this {}", stored.place(), stored.class))?;
        Ok(Self { stored, shape })
    }

    /// Its class, as MATLAB's `class` gives it: `double`, `char`, `cell`, `table` and so on.
    pub fn class(&self) -> &str {
        &self.stored.class
    }

    /// Its shape, as MATLAB's `size` gives it. An object that [`array`](Self::array) cannot give counts as one element.
    pub fn shape(&self) -> &[u64] {
        &self.shape
    }

    /// The HDF5 object that stores it.
    pub fn object(&self) -> &Object {
        &self.stored.object
    }

    /// Its attributes, without those of MATLAB's bookkeeping. Only other programs add any.
    ///
    /// # Errors
    /// If they cannot be listed.
    pub fn attrs(&self) -> Result<Vec<Attribute>> {
        Ok(self.object().attrs()?.into_iter().filter(|attribute| !matlab::is_hidden(attribute.name())).collect())
    }

    /// Whether [`array`](Self::array) can give it. To tell, this looks at the items of a cell array.
    ///
    /// # Errors
    /// If one of those is malformed.
    pub fn is_array(&self) -> Result<bool> {
        match self.array() {
            Err(error) if error.kind() == ErrorKind::TypeMismatch => Ok(false),
            array => array.map(|_| true),
        }
    }

    /// The value as an array that can be read in parts.
    ///
    /// | class | elements |
    /// | --- | --- |
    /// | numbers, `logical` | the same; a sparse matrix reads as a dense one, and is loaded whole at the first read |
    /// | `char` | strings, whose characters lie along MATLAB's second axis |
    /// | `string`, `categorical` | strings; what is missing or undefined is empty |
    /// | `datetime`, `duration` | `datetime64` and `timedelta64`, in the coarsest of `ms`, `us` and `ns` that holds all of them, or in `us` if they pass the range of `ns`. A time with a zone is in UTC. |
    /// | `table` | one record for each row, which starts with the row's name if it has one |
    /// | `cell` | the items, if all are single texts, or single numbers or times of one class |
    ///
    /// # Errors
    /// Of kind [`TypeMismatch`](ErrorKind::TypeMismatch) for structs, other cell arrays, other objects, and tables with a
    /// column of those. Also if it is malformed, or has times that NumPy's types cannot hold.
    pub fn array(&self) -> Result<Decoded> {
        arrays::of(&self.stored).context(|| self.stored.place())
    }

    /// Reads all of it.
    ///
    /// # Errors
    /// If it is malformed or cannot be read, or is nested more deeply than [`Limit::TypeDepth`](crate::Limit::TypeDepth).
    /// Items that several cells share are copied for each, up to [`Limit::RepeatedBytes`](crate::Limit::RepeatedBytes).
    pub fn read(&self) -> Result<Value> {
        tree::read(&self.stored)
    }

    /// The fields of a struct, the columns of a table or the items of a cell array, each with its name. Other values have
    /// none.
    ///
    /// An item is called by its position from 0: `2` in a row or a column, and `1,2` in any other shape.
    ///
    /// # Errors
    /// If their list is malformed. One that is malformed itself comes with its own error.
    pub fn members(&self) -> Result<impl Iterator<Item = (String, Result<Self>)> + use<>> {
        Ok(members::all(&self.stored)?.map(|(name, member)| (name, member.and_then(Self::new))))
    }

    pub(crate) fn member(&self, name: &str) -> Result<Self> {
        Self::new(members::named(&self.stored, name)?)
    }
}
