//! The groups and arrays of a set.

use std::collections::BTreeMap;

use array_core::Result;
use array_core::internal::ensure;

use crate::array::{Array, Data};
use crate::attributes::Attributes;
use crate::notes::{NoteKind, Notes};

/// Paths are Zarr's keys: they have no leading slash, and the root's is empty.
#[derive(Default)]
pub struct Contents {
    pub groups: BTreeMap<String, Attributes>,
    pub arrays: BTreeMap<String, Array>,
    pub notes: Notes,
}

/// An error unless Zarr can use `path` as it is.
pub fn check_path(path: &[u8]) -> Result<&str> {
    let is_reserved =
        |name: &str| matches!(name, "" | "." | ".." | ".zarray" | ".zattrs" | ".zgroup" | ".zmetadata" | "zarr.json");
    let path = str::from_utf8(path).unwrap_or_default();
    ensure!(!path.contains('\\') && !path.split('/').any(is_reserved), Unsupported, "Zarr does not allow its name");
    Ok(path)
}

pub fn join(group: &str, name: &str) -> String {
    if group.is_empty() || name.is_empty() { format!("{group}{name}") } else { format!("{group}/{name}") }
}

impl Contents {
    /// Adds an array, or notes why it is lost.
    pub fn add_array(&mut self, path: &str, array: Result<Array>) -> Result<()> {
        if let Some(array) = self.notes.or_leave_out(path, NoteKind::Lost, array)? {
            self.arrays.insert(path.into(), array);
        }
        Ok(())
    }

    /// Takes in all of `other`, which is finished, as the group `name`.
    pub fn mount(&mut self, name: &str, other: Self) {
        self.groups.extend(other.groups.into_iter().map(|(path, group)| (join(name, &path), group)));
        self.arrays.extend(other.arrays.into_iter().map(|(path, array)| (join(name, &path), array)));
        self.notes.merge(name, other.notes);
    }

    /// Takes the steps that have to wait until files are joined.
    pub fn finished(mut self) -> Self {
        for (path, array) in &mut self.arrays {
            if let Data::InPlace(chunks) = &mut array.data {
                chunks.divide_if_huge(&array.shape);
            }
            let fill = &array.fill.value;
            if array.has_gaps() && !array.fill.means_missing && !fill.is_null() {
                let reason = format_args!("unwritten parts read as {fill}, so xarray masks all elements of that value");
                self.notes.add(path, NoteKind::Changed, reason);
            }
            // Only the members of an archive can lie in groups that are not listed.
            let mut child = path.as_str();
            while let Some((group, _)) = child.rsplit_once('/')
                && !self.groups.contains_key(group)
            {
                self.groups.insert(group.into(), Attributes::new());
                child = group;
            }
        }
        self.groups.entry(String::new()).or_default();
        self
    }
}
