//! What a set lacks or shows differently.

use std::collections::BTreeSet;
use std::{fmt, io};

use array_core::{ErrorKind, Result};

/// One difference between a reference set and its files. `Display` gives it as a sentence.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Note {
    path: String,
    kind: NoteKind,
    reason: String,
}

/// What has become of the subject of a [`Note`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum NoteKind {
    /// It is in the set, but not quite as in the file.
    Changed,
    /// It is left out, but holds no array data: a soft link, a named type or an attribute, for example.
    LeftOut,
    /// It is left out, so data is missing: it is an array or an external link, or it is damaged.
    Lost,
}

impl Note {
    /// The path of its subject from the set's root, as in `/group/array` or `/group/array@attribute`.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// What has become of its subject.
    pub fn kind(&self) -> NoteKind {
        self.kind
    }

    /// What is changed, or why the subject is left out.
    pub fn reason(&self) -> &str {
        &self.reason
    }
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}{}", self.path, if self.kind == NoteKind::Changed { "" } else { "left out: " }, self.reason)
    }
}

/// The notes of a set. Its methods take paths without a leading slash.
#[derive(Default)]
pub struct Notes(BTreeSet<Note>);

impl Notes {
    pub fn add(&mut self, path: &str, kind: NoteKind, reason: impl fmt::Display) {
        self.0.insert(Note { path: format!("/{path}"), kind, reason: reason.to_string() });
    }

    /// Turns an error into a note. What Zarr cannot express gets `kind`, and what is damaged is lost. A failing disk or
    /// network stays an error, since it says nothing about the object.
    pub fn or_leave_out<T>(&mut self, path: &str, kind: NoteKind, result: Result<T>) -> Result<Option<T>> {
        let Err(error) = result else { return result.map(Some) };
        match (error.kind(), error.io_kind()) {
            (ErrorKind::Unsupported, _) | (_, Some(io::ErrorKind::PermissionDenied)) => self.add(path, kind, error),
            (ErrorKind::Io, _) => return Err(error),
            _ => self.add(path, NoteKind::Lost, error),
        }
        Ok(None)
    }

    /// Takes in the notes of a set that becomes `group`, or for an empty name the root.
    pub fn merge(&mut self, group: &str, other: Self) {
        let prefix = if group.is_empty() { String::new() } else { format!("/{group}") };
        self.0.extend(other.0.into_iter().map(|note| Note { path: format!("{prefix}{}", note.path), ..note }));
    }

    pub fn iter(&self) -> impl Iterator<Item = &Note> {
        self.0.iter()
    }
}
