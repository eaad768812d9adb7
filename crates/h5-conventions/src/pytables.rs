//! The marks by which PyTables, and so pandas, describes its nodes (PyTables User's Guide, "PyTables File Format").

use array_core::ReadArray;
use h5_read::{Dataset, Group, Node, path};

use crate::scales::CLASS;

/// Whether PyTables wrote the dataset. Other conventions use its attribute `CLASS` too, so the file has to say so.
pub fn is_marked(dataset: &Dataset) -> bool {
    class_of(dataset).is_some() && matches!(dataset.file().has_attr("PYTABLES_FORMAT_VERSION"), Ok(true))
}

/// Whether the dataset is of a class that PyTables reads only from chunks.
pub fn needs_chunks(dataset: &Dataset) -> bool {
    matches!(class_of(dataset).as_deref(), Some("TABLE" | "EARRAY" | "CARRAY" | "VLARRAY"))
}

/// Whether the dataset is one of the arrays that make up the index of a column.
pub fn is_in_index(dataset: &Dataset) -> bool {
    let (group, _) = path::split(dataset.path_bytes());
    dataset.file().group(group).is_ok_and(|group| class_of(&group).as_deref() == Some("INDEX"))
}

/// The group that holds the indexes of a table.
pub fn indexes_of(table: &Dataset) -> Option<Group> {
    if class_of(table)? != "TABLE" {
        return None;
    }
    let (group, name) = path::split(table.path_bytes());
    table.file().group([group, b"/_i_", name].concat()).ok()
}

fn class_of(object: &Node) -> Option<String> {
    object.attr(CLASS).ok()?.read_scalar().ok()
}
