//! The marks by which PyTables, and so pandas, describes its nodes (PyTables User's Guide, "PyTables File Format").

use array_core::ReadArray;
use h5_read::{Dataset, File, Group, Node, path};

use crate::scales::CLASS;

/// The number of a table's rows.
pub const ROWS: &str = "NROWS";
/// Marks an index that no longer matches its column.
pub const DIRTY: &str = "DIRTY";
/// Comes before the name of a table in that of the group with its indexes.
pub const INDEX_PREFIX: &[u8] = b"_i_";
const FORMAT_VERSION: &str = "PYTABLES_FORMAT_VERSION";
/// Marks the group that holds a frame or a series.
const PANDAS_TYPE: &str = "pandas_type";

/// Whether PyTables made the file.
pub fn has_root_mark(file: &File) -> bool {
    matches!(file.has_attr(FORMAT_VERSION), Ok(true))
}

/// Whether PyTables wrote the dataset. Other conventions use its attribute `CLASS` too, so the file has to say so.
pub fn is_marked(dataset: &Dataset) -> bool {
    class_of(dataset).is_some() && has_root_mark(&dataset.file())
}

/// Whether the dataset is of a class that PyTables reads only from chunks.
pub fn needs_chunks(dataset: &Dataset) -> bool {
    matches!(class_of(dataset).as_deref(), Some("TABLE" | "EARRAY" | "CARRAY" | "VLARRAY"))
}

/// Whether the dataset is one of the arrays that make up the index of a column.
pub fn is_in_index(dataset: &Dataset) -> bool {
    let (group, _) = path::split(dataset.path_bytes());
    dataset.file().group(group).is_ok_and(|group| is_index(&group))
}

/// Whether an object is a group in which PyTables keeps the indexes of a table, and which it hides from its users.
pub fn holds_indexes(object: &Node) -> bool {
    path::split(object.path_bytes()).1.starts_with(INDEX_PREFIX) && class_of(object).as_deref() == Some("TINDEX")
}

/// Whether it is the group that holds the index of a column.
pub fn is_index(object: &Node) -> bool {
    class_of(object).as_deref() == Some("INDEX")
}

/// The group that holds the indexes of a table.
pub fn indexes_of(table: &Dataset) -> Option<Group> {
    if class_of(table)? != "TABLE" {
        return None;
    }
    table.file().group(index_path(table.path_bytes())).ok()
}

/// Where the indexes of the table at this normal path belong.
pub fn index_path(table: &[u8]) -> Vec<u8> {
    let (group, name) = path::split(table);
    path::join(group, &[INDEX_PREFIX, name].concat())
}

/// The frame or series that the object at this normal path is a part of. pandas lets users nest other frames and groups
/// of them in one, so only its datasets and its group `meta` count.
pub fn pandas_owner(file: &File, part: &[u8]) -> Option<Group> {
    let is_owner = |group: &Group| matches!(group.has_attr(PANDAS_TYPE), Ok(true));
    path::ancestors(part).skip(1).filter_map(|above| file.group(above).ok()).filter(is_owner).find(|owner| {
        let below = path::below(part, owner.path_bytes()).unwrap_or_default();
        path::below(below, b"meta").is_some() || (!below.contains(&b'/') && file.dataset(part).is_ok())
    })
}

/// Whether PyTables or pandas describes the object with an attribute of this name.
pub fn is_bookkeeping(object: &Node, name: &str) -> bool {
    const OWN: [&str; 9] =
        [CLASS, FORMAT_VERSION, ROWS, "ENCODING", "EXTDIM", "FILTERS", "FLAVOR", "PSEUDOATOM", "VERSION"];
    const OF_PANDAS: &str = "data_columns encoding errors freq index_cols info kind levels name nblocks ndim \
        non_index_axes pandas_type pandas_version shape table_type transposed tz value_type values_cols";
    const ENDINGS_OF_PANDAS: [&str; 6] = ["_dtype", "_kind", "_meta", "_nlevels", "_variety", "nan_rep"];
    let is_pandas =
        matches!(object.has_attr(PANDAS_TYPE), Ok(true)) || pandas_owner(&object.file(), object.path_bytes()).is_some();
    let is_of_pandas =
        OF_PANDAS.split(' ').any(|known| known == name) || ENDINGS_OF_PANDAS.iter().any(|end| name.ends_with(end));
    OWN.contains(&name) || name.starts_with("FIELD_") || (is_pandas && is_of_pandas)
}

fn class_of(object: &Node) -> Option<String> {
    object.attr(CLASS).ok()?.read_scalar().ok()
}
