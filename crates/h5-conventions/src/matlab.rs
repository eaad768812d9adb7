//! The marks by which a MAT-file describes its values. MathWorks publishes no specification of version 7.3; this is what
//! MATLAB's files hold, and what matio reads.

use array_core::Result;
use h5_read::File;

pub const CLASS: &str = "MATLAB_class";
/// Marks a dataset that holds only the shape of an array without elements.
pub const EMPTY: &str = "MATLAB_empty";
/// The number of rows of a sparse matrix.
pub const SPARSE: &str = "MATLAB_sparse";
pub const FIELDS: &str = "MATLAB_fields";
/// The size of the integers that stand for `logical` or `char`.
pub const INT_DECODE: &str = "MATLAB_int_decode";
/// Marks an object, such as a string, a table or a date. Its properties are in [`SUBSYSTEM`].
pub const OBJECT_DECODE: &str = "MATLAB_object_decode";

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
