//! Gives attributes from other formats the forms that netCDF has: one text, or a list of values.

use array_core::internal::{Context, ensure};
use array_core::{DType, Decoded, DynArray, Kind, ReadArray, Reference, Result};
use h5_conventions::cf::{FILL_VALUE, PACKING, UNITS};
use h5_conventions::{matlab, netcdf, scales};
use h5_read::{Attribute, Node};

use super::Import;
use super::forms::{self, Form};
use crate::names;
use crate::write::attributes::is_reserved;

impl Import<'_> {
    /// Gives the variable or group at `path` the attributes of `owner`, without the bookkeeping of its format.
    pub(super) fn copy_attributes(&mut self, path: &str, owner: &Node) -> Result<()> {
        let has_fill = self.writer.has_attr(path, FILL_VALUE)?;
        let is_matlab = owner.has_attr(matlab::CLASS)?;
        let is_scale = owner.attr(scales::CLASS).and_then(|class| class.read_scalar::<String>());
        let is_scale = is_scale.is_ok_and(|class| class == scales::SCALE_CLASS);
        for attribute in owner.attrs_by_creation()? {
            let is_done = match attribute.name() {
                FILL_VALUE => has_fill,
                scales::CLASS | scales::NAME => is_scale,
                name => netcdf::is_hidden(name) || (is_matlab && matlab::is_hidden(name)),
            };
            if !is_done {
                self.copy_attribute(path, owner, &attribute).context(|| format!("attribute {:?}", attribute.name()))?;
            }
        }
        Ok(())
    }

    fn copy_attribute(&mut self, path: &str, owner: &Node, attribute: &Attribute) -> Result<()> {
        let object = if path.is_empty() { "/" } else { path };
        let name = allowed_name(attribute.name_bytes());
        if name.as_bytes() != attribute.name_bytes() {
            ensure!(!owner.has_attr(&name)?, Unsupported, "netCDF does not allow that name, and {name} is taken");
            self.notes.push(format!("{object}@{} is called {name}, as netCDF needs", attribute.name()));
        }
        let mut values = attribute.read_dyn()?.untagged();
        if matches!(values.dtype().kind(), Kind::Reference(_)) {
            values = paths_of(&values, owner)?;
        }
        if values.dtype().is_text() && values.values().len() <= 1 {
            let text = if values.values().len() == 1 { values.reshape(())? } else { DynArray::new("")? };
            return self.writer.set_attr(path, name, text);
        }
        let is_classic_model = self.writer.books.is_classic_model;
        let dtype = values.dtype();
        // The Python package netCDF4 fails on an attribute of sequences, and so xarray on its whole file.
        let is_possible =
            !forms::needs_splitting(dtype, is_classic_model) && !matches!(dtype.kind(), Kind::Sequence(_));
        ensure!(is_possible, Unsupported, "netCDF has no attributes of {dtype}");
        let form = Form::of(Decoded::of(values), is_classic_model)?;
        let values = form.values.read_dyn()?;
        let shape = values.shape().to_vec();
        self.writer.set_attr_as(path, &name, values.reshape([shape.iter().product::<u64>()])?, form.values.dtype())?;
        // What a list of numbers cannot tell goes into attributes beside it.
        if shape.iter().filter(|&&length| length > 1).count() > 1 {
            self.notes.push(format!("{object}@{name} has one axis, as netCDF needs, and its shape in {name}_shape"));
            let lengths = DynArray::new(shape)?.astype_checked(&DType::of::<i32>())?;
            self.set_beside(path, owner, &format!("{name}_shape"), lengths)?;
        }
        if let Some((_, units)) = form.attributes.iter().find(|(name, _)| *name == UNITS) {
            self.notes.push(format!("{object}@{name} counts the unit in {name}_units"));
            self.set_beside(path, owner, &format!("{name}_units"), DynArray::new(&**units)?)?;
        }
        Ok(())
    }

    fn set_beside(&mut self, path: &str, owner: &Node, name: &str, values: DynArray) -> Result<()> {
        ensure!(!owner.has_attr(name)?, Unsupported, "netCDF needs {name} to describe it, but that exists");
        self.writer.set_attr(path, name, values)
    }
}

/// The name with `_` where netCDF would refuse it or take it for its own. Unlike a dataset, an attribute cannot be left out.
fn allowed_name(name: &[u8]) -> String {
    let mut name =
        String::from_utf8_lossy(name).replace(|letter: char| letter == '/' || letter.is_ascii_control(), "_");
    if is_reserved(&name) || name.ends_with(' ') {
        name.push('_');
    }
    if names::check(&name).is_ok() { name } else { format!("_{name}") }
}

/// The owner's `_FillValue` in the type of its variable, if it has one that fits.
pub fn fill_value(owner: &Node, dtype: &DType) -> Option<DynArray> {
    let fill = owner.attr(FILL_VALUE).ok()?.read_dyn().ok()?.reshape(()).ok()?;
    let is_float = |dtype: &DType| matches!(dtype.kind(), Kind::Float(_));
    // h5py stores a Python float as a double, beside data that has the rounded value.
    if is_float(fill.dtype()) && is_float(dtype) { fill.astype(dtype) } else { fill.astype_checked(dtype) }.ok()
}

/// Whether the owner's attributes follow CF, so that its values are meant to be masked as netCDF does.
pub fn has_packing(owner: &Node) -> bool {
    PACKING.iter().any(|name| owner.has_attr(name).unwrap_or(false))
}

/// netCDF has no references, and names other variables by their paths. A null reference is an empty text.
fn paths_of(references: &DynArray, owner: &Node) -> Result<DynArray> {
    let path_of = |reference: &Reference| {
        ensure!(!reference.is_region(), Unsupported, "netCDF has no references to regions");
        Ok(if reference.is_null() { String::new() } else { owner.file().dereference(reference)?.path().into() })
    };
    let paths = references.read::<Reference>()?.iter().map(path_of).collect::<Result<Vec<_>>>()?;
    DynArray::new(paths)?.reshape(references.shape())
}
