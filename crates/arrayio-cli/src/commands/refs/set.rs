//! A reference set, and its JSON (kerchunk's references specification, version 1).

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;

use anyhow::{Result, ensure};
use arrayio::ErrorKind;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value as Json, json};

use super::array::{Array, Data};
use super::attributes::{Attributes, to_object};

/// Paths have no leading slash, and the root's is empty.
#[derive(Default)]
pub struct ReferenceSet {
    pub groups: BTreeMap<String, Attributes>,
    pub arrays: BTreeMap<String, Array>,
    /// What the user has to be told.
    pub notes: BTreeSet<String>,
}

/// An error unless Zarr can use `path` as it is.
pub fn check_path(path: &[u8]) -> Result<&str> {
    let is_reserved =
        |name: &str| matches!(name, "" | "." | ".." | ".zarray" | ".zattrs" | ".zgroup" | ".zmetadata" | "zarr.json");
    let path = str::from_utf8(path).unwrap_or_default();
    ensure!(!path.contains('\\') && !path.split('/').any(is_reserved), "Zarr does not allow its name");
    Ok(path)
}

pub fn join(group: &str, name: &str) -> String {
    if group.is_empty() || name.is_empty() { format!("{group}{name}") } else { format!("{group}/{name}") }
}

impl ReferenceSet {
    pub fn note(&mut self, path: &str, note: impl Display) {
        self.notes.insert(format!("/{path}: {note}"));
    }

    /// What cannot be expressed is noted and left out. A file that is damaged or cannot be read stays an error.
    pub fn or_leave_out<T>(&mut self, path: &str, result: Result<T>) -> Result<Option<T>> {
        let is_fatal = |error: &arrayio::Error| {
            let is_refusal = error.io_kind() == Some(std::io::ErrorKind::PermissionDenied);
            error.kind() != ErrorKind::Unsupported && !is_refusal
        };
        match result {
            Err(error) if !error.downcast_ref().is_some_and(is_fatal) => {
                self.note(path, format_args!("left out: {error:#}"));
                Ok(None)
            }
            result => result.map(Some),
        }
    }

    /// Takes in all of `other` as the group `name`.
    pub fn mount(&mut self, name: &str, other: Self) {
        self.groups.entry(name.into()).or_default();
        self.groups.extend(other.groups.into_iter().map(|(path, group)| (join(name, &path), group)));
        self.arrays.extend(other.arrays.into_iter().map(|(path, array)| (join(name, &path), array)));
        self.notes.extend(other.notes.into_iter().map(|note| format!("/{name}{note}")));
    }

    /// The last step before the set is written.
    pub fn finish(&mut self) {
        let mut unmasked = Vec::new();
        for (path, array) in &mut self.arrays {
            if let Data::InPlace(chunks) = &mut array.data {
                chunks.divide_if_huge(&array.shape);
            }
            if array.has_gaps() && !array.fill.means_missing {
                unmasked.push((path.clone(), array.fill.value.clone()));
            }
            for (end, _) in path.match_indices('/') {
                self.groups.entry(path[..end].into()).or_default();
            }
        }
        self.groups.entry(String::new()).or_default();
        for (path, fill) in unmasked {
            self.note(
                &path,
                format_args!("unwritten parts read as {fill}, so xarray masks all elements of that value"),
            );
        }
    }

    pub fn to_json(&self) -> String {
        let mut text = String::from("{\"version\":1,\"refs\":{");
        let mut separator = "";
        let mut add = |path: &str, name: &str, value: Json| {
            text += &format!("{separator}\n{}:{value}", json!(join(path, name)));
            separator = ",";
        };
        for (path, attributes) in &self.groups {
            add(path, ".zgroup", json!("{\"zarr_format\":2}"));
            add(path, ".zattrs", json!(to_object(attributes)));
        }
        for (path, array) in &self.arrays {
            add_array(array, &mut |name, value| add(path, name, value));
        }
        text + "\n}}\n"
    }
}

fn add_array(array: &Array, add: &mut dyn FnMut(&str, Json)) {
    let (name, dimensions) = ("_ARRAY_DIMENSIONS".into(), json!(array.dimensions).to_string());
    add(".zarray", json!(array.zarray().to_string()));
    add(".zattrs", json!(to_object(array.attributes.iter().chain([(&name, &dimensions)]))));
    match &array.data {
        Data::InPlace(chunks) => chunks.stored.iter().for_each(|chunk| {
            let key = chunk_key(chunk.origin.iter().zip(&chunks.shape).map(|(start, length)| start / length));
            add(&key, json!([*chunk.file, chunk.bytes.start, chunk.bytes.end - chunk.bytes.start]));
        }),
        Data::Inline(inline) => inline.chunk().into_iter().for_each(|bytes| {
            add(&chunk_key(array.shape.iter().map(|_| 0)), json!(format!("base64:{}", BASE64_STANDARD.encode(bytes))));
        }),
    }
}

fn chunk_key(coordinates: impl Iterator<Item = u64>) -> String {
    let parts: Vec<_> = coordinates.map(|at| at.to_string()).collect();
    if parts.is_empty() { "0".into() } else { parts.join(".") }
}
