//! Names compound, enum and variable-length types.
//!
//! netCDF-C finds the type of a variable, an attribute or a member by comparing it with the named types that it has read
//! so far. So each must be named before its first user, in that user's group or above it.
//!
//! A variable has an equal type instead of sharing the named one. It can then be made first, so a refused one leaves nothing.

use array_core::internal::{ensure, error};
use array_core::{DType, Kind, Result};
use h5_write::{Handle, Location, ToDatatype, TypeChoice};

use super::Writer;
use crate::{names, types};

/// A named type that is yet to be made, from [`Writer::datatype`].
#[derive(Debug)]
#[must_use = "nothing is made until `create`"]
pub struct DatatypeBuilder<'a> {
    writer: &'a mut Writer,
    path: Result<String>,
}

impl DatatypeBuilder<'_> {
    /// Makes the type, and any missing parents.
    ///
    /// # Errors
    /// If the name is taken or not allowed, or the type is no compound, enum or sequence of netCDF's types.
    pub fn create(self, dtype: impl ToDatatype) -> Result<Handle> {
        let Self { writer, path } = self;
        let path = path?;
        let dtype = writer.stored_type(&dtype)?;
        ensure!(types::is_user_defined(&dtype), InvalidInput, "netCDF names only compounds, enums and sequences");
        writer.out.check_name(&*path)?;
        writer.make_groups(names::split(&path).0)?;
        writer.name_parts(path.strip_suffix("_t").unwrap_or(&path), &dtype)?;
        writer.add_type(writer.free_path(&path)?, dtype)
    }
}

impl Writer {
    /// Starts a named compound, enum or variable-length type. That is needed only to choose its name: a type without one
    /// is called after its first user, as `wind_t` for the variable `wind`.
    pub fn datatype(&mut self, path: impl Location) -> DatatypeBuilder<'_> {
        DatatypeBuilder { path: self.new_path(path), writer: self }
    }

    /// The type with which this file stores what a caller has chosen.
    pub(super) fn stored_type(&self, choice: &dyn ToDatatype) -> Result<DType> {
        match choice.type_choice() {
            TypeChoice::Described(dtype) => self.books.stored_type(&dtype),
            TypeChoice::Stored(stored) => self.books.stored_type(stored.dtype()?),
            TypeChoice::Committed(handle) => {
                let path = self.path_of(handle)?;
                self.books.types.get(&path).cloned().ok_or_else(|| error!(InvalidInput, "{path} is no named type"))
            }
        }
    }

    /// Names `dtype` and the types within it after the path `user`, unless its group sees such types already.
    pub(super) fn name_type(&mut self, user: &str, dtype: &DType) -> Result<()> {
        if !types::is_user_defined(dtype) {
            return Ok(());
        }
        let is_visible = |path: &str| user.strip_prefix(names::split(path).0).is_some_and(|rest| rest.starts_with('/'));
        if self.books.types.iter().any(|(path, named)| named == dtype && is_visible(path)) {
            return Ok(());
        }
        self.name_parts(user, dtype)?;
        self.add_type(self.free_path(&format!("{user}_t"))?, dtype.clone()).map(drop)
    }

    fn name_parts(&mut self, user: &str, dtype: &DType) -> Result<()> {
        for field in dtype.fields() {
            self.name_type(&format!("{user}_{}", field.name()), types::item_of(field.dtype()))?;
        }
        match dtype.kind() {
            Kind::Sequence(base) => self.name_type(&format!("{user}_item"), base),
            _ => Ok(()),
        }
    }

    fn add_type(&mut self, path: String, dtype: DType) -> Result<Handle> {
        let named = self.out.datatype(&*path).create(&dtype)?;
        self.books.types.insert(path, dtype);
        Ok(named)
    }
}
