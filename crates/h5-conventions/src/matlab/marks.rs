//! The attributes and groups by which a MAT-file describes its values.

use array_core::internal::error;
use array_core::{Kind, ReadArray, Result, Value};
use h5_read::{File, Object};

pub const CLASS: &str = "MATLAB_class";
/// Marks a dataset that holds only the shape of an array without elements.
pub const EMPTY: &str = "MATLAB_empty";
/// The number of rows of a sparse matrix.
pub const SPARSE: &str = "MATLAB_sparse";
/// The names of a struct's fields in their order, or a reference to a dataset of them.
pub const FIELDS: &str = "MATLAB_fields";
/// The size of the integers that stand for `logical` or `char`.
pub const INT_DECODE: &str = "MATLAB_int_decode";
/// Marks an object, such as a string, a table or a date. Its properties are in [`SUBSYSTEM`].
pub const OBJECT_DECODE: &str = "MATLAB_object_decode";

/// The class of the one `[]` that all empty cells of a file refer to.
pub const CANONICAL_EMPTY: &str = "canonical empty";

/// The group that holds the elements of cell arrays and of arrays of structs.
pub const REFS: &str = "/#refs#";
/// The group that holds the properties of all objects. MATLAB finds them by number, not by reference.
pub const SUBSYSTEM: &str = "/#subsystem#";

/// Whether the file starts with a MAT-file's header.
pub fn is_marked(file: &File) -> Result<bool> {
    Ok(file.user_block_size() > 0 && file.user_block()?.starts_with(b"MATLAB"))
}

/// Whether an attribute is MATLAB's bookkeeping.
pub fn is_hidden(attribute: &str) -> bool {
    attribute.starts_with("MATLAB_") || attribute == "H5PATH"
}

/// Whether a name in the root group is that of MATLAB's bookkeeping, and of no variable.
pub fn is_hidden_group(name: &[u8]) -> bool {
    name.starts_with(b"#")
}

/// The names of a struct's fields. MATLAB leaves their list out for a struct of one field.
pub fn fields_of(object: &Object) -> Result<Vec<String>> {
    if !object.has_attr(FIELDS)? {
        let Object::Group(group) = object else { return Ok(Vec::new()) };
        return Ok(group.entries()?.map(|entry| entry.name().to_owned()).collect());
    }
    let names = match separate_list(object)? {
        Some(list) => list.into_dataset()?.read_dyn()?,
        None => object.attr(FIELDS)?.read_dyn()?,
    };
    let name_of = |name| match name {
        Value::List(letters) => letters.as_bytes().map(|name| String::from_utf8_lossy(name).into_owned()),
        _ => None,
    };
    let names: Option<_> = names.values().map(name_of).collect();
    names
        .ok_or_else(|| error!(Corrupt, "{}: {}: {FIELDS} does not list names", object.file().filename(), object.path()))
}

/// The item of `#refs#` that lists a struct's fields, if they are too many for its attribute.
pub fn separate_list(object: &Object) -> Result<Option<Object>> {
    let attribute = object.has_attr(FIELDS)?.then(|| object.attr(FIELDS)).transpose()?;
    let reference = attribute.filter(|attribute| matches!(attribute.dtype().kind(), Kind::Reference(_)));
    reference.map(|reference| object.file().dereference(&reference.read_scalar()?)).transpose()
}
