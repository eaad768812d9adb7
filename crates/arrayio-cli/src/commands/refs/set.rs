//! A reference set, and its JSON (kerchunk's references specification, version 1).

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::io::{self, Write};

use anyhow::{Result, ensure};
use arrayio::ErrorKind;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value as Json, json};

use super::array::{Array, Data};
use super::attributes::{Attributes, to_object};
use super::chunks::{Chunk, Source};

/// Paths have no leading slash, and the root's is empty.
#[derive(Default)]
pub struct ReferenceSet {
    pub groups: BTreeMap<String, Attributes>,
    pub arrays: BTreeMap<String, Array>,
    /// What the user has to be told.
    pub notes: BTreeSet<String>,
    /// Why data is left out, which fails the command though the set is written.
    pub faults: Vec<String>,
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

    /// Like [`or_leave_out`](Self::or_leave_out) for an array, whose absence is a fault whatever the reason.
    pub fn array_or_fault<T>(&mut self, path: &str, result: Result<T>) -> Result<Option<T>> {
        let faults = self.faults.len();
        let array = self.or_leave_out(path, result)?;
        if array.is_none() && self.faults.len() == faults {
            self.faults.push(format!("the set lacks the data of /{path}"));
        }
        Ok(array)
    }

    /// What Zarr cannot express is left out with a note, and what is damaged with a fault too. A failing disk or
    /// network stays an error, since it says nothing about the object.
    pub fn or_leave_out<T>(&mut self, path: &str, result: Result<T>) -> Result<Option<T>> {
        let Err(error) = result else { return result.map(Some) };
        let kinds = error.downcast_ref::<arrayio::Error>().map(|error| (error.kind(), error.io_kind()));
        match kinds {
            None | Some((ErrorKind::Unsupported, _) | (_, Some(io::ErrorKind::PermissionDenied))) => {
                self.note(path, format_args!("left out: {error:#}"));
            }
            Some((ErrorKind::Io, _)) => return Err(error),
            Some(_) => {
                self.note(path, "left out: it cannot be read");
                self.faults.push(format!("{error:#}"));
            }
        }
        Ok(None)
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
            if array.has_gaps() && !array.fill.means_missing && !array.fill.value.is_null() {
                unmasked.push((path.clone(), array.fill.value.clone()));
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
        for (path, fill) in unmasked {
            self.note(
                &path,
                format_args!("unwritten parts read as {fill}, so xarray masks all elements of that value"),
            );
        }
    }

    pub fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        out.write_all(b"{\"version\":1,\"refs\":{")?;
        let mut separator = "";
        let mut add = |path: &str, name: &str, value: Json| {
            let before = std::mem::replace(&mut separator, ",");
            write!(out, "{before}\n{}:{value}", json!(join(path, name)))
        };
        for (path, attributes) in &self.groups {
            add(path, ".zgroup", json!("{\"zarr_format\":2}"))?;
            add(path, ".zattrs", json!(to_object(attributes)))?;
        }
        for (path, array) in &self.arrays {
            add_array(array, &mut |name, value| add(path, name, value))?;
        }
        out.write_all(b"\n}}\n")
    }
}

fn add_array(array: &Array, add: &mut dyn FnMut(&str, Json) -> io::Result<()>) -> io::Result<()> {
    let name = "_ARRAY_DIMENSIONS".into();
    let dimensions = json!(array.dimensions).to_string();
    add(".zarray", json!(array.zarray().to_string()))?;
    add(".zattrs", json!(to_object(array.attributes.iter().chain([(&name, &dimensions)]))))?;
    match &array.data {
        Data::InPlace(chunks) => {
            for chunk in &chunks.stored {
                let key = chunk_key(chunk.origin.iter().zip(&chunks.shape).map(|(start, length)| start / length));
                add(&key, reference_to(chunk))?;
            }
        }
        Data::Inline(inline) => {
            if let Some(bytes) = inline.chunk() {
                add(&chunk_key(array.shape.iter().map(|_| 0)), copy_of(&bytes))?;
            }
        }
    }
    Ok(())
}

fn reference_to(Chunk { source, bytes, .. }: &Chunk) -> Json {
    match source {
        Source::File(file) => json!([**file, bytes.start, bytes.end - bytes.start]),
        Source::Made(made) => copy_of(&made[bytes.start as usize..bytes.end as usize]),
    }
}

fn copy_of(bytes: &[u8]) -> Json {
    json!(format!("base64:{}", BASE64_STANDARD.encode(bytes)))
}

fn chunk_key(coordinates: impl Iterator<Item = u64>) -> String {
    let parts: Vec<_> = coordinates.map(|at| at.to_string()).collect();
    if parts.is_empty() { "0".into() } else { parts.join(".") }
}
