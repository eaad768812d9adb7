//! The attributes of variables and groups. netCDF has a list of values or one text in each.

use array_core::internal::{bail, ensure};
use array_core::{DType, DynArray, Kind, Result, ToArray, Value};
use h5_conventions::cf::FILL_VALUE;
use h5_conventions::netcdf::{self, names::normalized};
use h5_write::{Location, ToDatatype};

use super::Writer;
use crate::{names, types};

impl Writer {
    /// Sets an attribute of a variable, a group or, with `/`, the file. One string becomes netCDF's text, `NC_CHAR`, since
    /// older programs cannot read strings of variable length.
    ///
    /// # Errors
    /// If there is no such object, or netCDF cannot hold the name or the value. `_FillValue` is set through
    /// [`VariableBuilder::fill_value`](super::VariableBuilder::fill_value) only, since what is not written depends on it.
    pub fn set_attr(&mut self, object: impl Location, name: impl AsRef<[u8]>, value: impl ToArray) -> Result<()> {
        let value = DynArray::new(value)?;
        if let (Some(Value::String(string)), []) = (value.values().next(), value.shape()) {
            let name = new_name(name.as_ref())?;
            return self.out.set_attr(self.stored_path(&self.path_of(object)?)?, name, text(&string)?);
        }
        let is_text = matches!(value.dtype().kind(), Kind::String(_));
        let dtype = if is_text { DType::of::<String>() } else { value.dtype().clone() };
        self.set_attr_as(object, name, value, dtype)
    }

    /// Like [`set_attr`](Self::set_attr), with a stated type in the file. That of `String` is `NC_STRING`.
    ///
    /// # Errors
    /// As for [`set_attr`](Self::set_attr), and if the conversion would change a value.
    pub fn set_attr_as(
        &mut self,
        object: impl Location,
        name: impl AsRef<[u8]>,
        value: impl ToArray,
        dtype: impl ToDatatype,
    ) -> Result<()> {
        let name = new_name(name.as_ref())?;
        let path = self.path_of(object)?;
        let stored = self.stored_path(&path)?;
        let dtype = self.stored_type(&dtype)?;
        let value = DynArray::new(value)?.astype_checked(&dtype)?;
        ensure!(value.shape().len() <= 1, InvalidInput, "an attribute of netCDF has one axis");
        let value = as_list(value)?;
        let group = if self.books.variables.contains_key(&path) { names::split(&path).0 } else { &path };
        self.name_type(&format!("{group}/{name}"), &dtype)?;
        self.out.set_attr(stored, name, value)
    }

    /// Removes an attribute.
    ///
    /// # Errors
    /// If there is no such object or attribute, or netCDF needs it.
    pub fn remove_attr(&mut self, object: impl Location, name: impl AsRef<[u8]>) -> Result<()> {
        let stored = self.stored_path(&self.path_of(object)?)?;
        let name = self.stored_name(&stored, name.as_ref())?;
        check_is_not_reserved(&name)?;
        self.out.remove_attr(stored, name)
    }

    /// Gives an attribute another name.
    ///
    /// # Errors
    /// If there is no such object or attribute, netCDF needs it, or the new name is taken or not allowed.
    pub fn rename_attr(&mut self, object: impl Location, old: impl AsRef<[u8]>, new: impl AsRef<[u8]>) -> Result<()> {
        let stored = self.stored_path(&self.path_of(object)?)?;
        let old = self.stored_name(&stored, old.as_ref())?;
        check_is_not_reserved(&old)?;
        self.out.rename_attr(stored, old, new_name(new.as_ref())?)
    }

    /// Whether netCDF shows an attribute of this name.
    ///
    /// # Errors
    /// If there is no such object, or its attributes are damaged.
    pub fn has_attr(&mut self, object: impl Location, name: impl AsRef<[u8]>) -> Result<bool> {
        let stored = self.stored_path(&self.path_of(object)?)?;
        let name = self.stored_name(&stored, name.as_ref())?;
        Ok(!netcdf::is_hidden(&name) && self.out.has_attr(stored, name)?)
    }

    /// The path of the HDF5 object that has the attributes of a variable or group.
    pub(super) fn stored_path(&self, path: &str) -> Result<String> {
        Ok(match self.books.variables.get(path) {
            Some(variable) => variable.stored.clone(),
            None if path.is_empty() => "/".into(),
            None if self.books.dimensions.contains_key(path) => bail!(NotFound, "{path} is only a dimension"),
            None if self.books.types.contains_key(path) => bail!(InvalidInput, "netCDF's types have no attributes"),
            None if self.out.contains(path)? => path.into(),
            None => bail!(NotFound, "there is no variable or group {path}"),
        })
    }

    /// An attribute's name in NFC, unless another program has stored it as it is.
    fn stored_name(&mut self, object: &str, name: &[u8]) -> Result<String> {
        let name = super::utf8(name)?;
        Ok(if self.out.has_attr(object, name)? { name.into() } else { normalized(name) })
    }
}

fn new_name(name: &[u8]) -> Result<String> {
    let name = normalized(super::utf8(name)?);
    names::check(&name)?;
    check_is_not_reserved(&name)?;
    Ok(name)
}

pub fn is_reserved(name: &str) -> bool {
    netcdf::is_hidden(name) || name == FILL_VALUE
}

fn check_is_not_reserved(name: &str) -> Result<()> {
    ensure!(!is_reserved(name), InvalidInput, "netCDF sees to the attribute {name} itself");
    Ok(())
}

/// The values as netCDF-C stores them: characters as one text, others along one axis, and none without a dataspace.
pub fn as_list(values: DynArray) -> Result<DynArray> {
    match values.values().len() {
        0 => Ok(DynArray::null(values.dtype().clone())),
        _ if types::is_char(values.dtype()) => text(&values.into_bytes()?),
        count => values.reshape([count]),
    }
}

pub fn text(text: &[u8]) -> Result<DynArray> {
    let bytes = if text.is_empty() { vec![0] } else { text.to_vec() };
    DynArray::from_bytes((), types::text(bytes.len())?, bytes)
}
