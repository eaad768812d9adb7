//! A group's links. External ones are left to the package, which has to open the other file.

use std::sync::Arc;

use arrayio::h5::{self, Link, Object, Unnamed};
use arrayio::{Error, ErrorKind, Result};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::{PyKeyError, PyOSError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use super::errors::with_first_words;
use super::{Name, Node, NodeKind, name_to_python};
use crate::calls::invalid;
use crate::opening::{Slot, Target};

/// Programs such as silx tell errors by h5py's first words.
const NOT_OPENED: &str = "Unable to synchronously open object";
const NO_GROUP: &str = "Invalid group (or file) id";

#[pymethods]
impl Node {
    fn open(&self, py: Python<'_>, path: Name<'_>) -> PyResult<Self> {
        let Name(path) = path;
        self.check_open::<PyKeyError>(NOT_OPENED)?;
        if path.is_empty() {
            return Err(PyKeyError::new_err(format!("{NOT_OPENED} (a name cannot be empty)")));
        }
        self.find(py, path).map_err(|error| with_first_words(py, NOT_OPENED, error))
    }

    fn contains(&self, py: Python<'_>, path: Name<'_>) -> PyResult<bool> {
        if path.0.is_empty() {
            return Ok(false);
        }
        match self.target::<PyValueError>() {
            Ok(Target::Read(start)) => {
                self.opening.threads.run::<PyRuntimeError, _>(py, || group(&start)?.contains(path.0))
            }
            Ok(_) => self.edit::<PyRuntimeError, _>(py, |writer, group| writer.contains((group, path.0))),
            Err(error) if self.is_gone() => Err(error),
            Err(_) => Ok(false),
        }
    }

    /// The address of a hard link, the path of a soft one, the file and path of an external one, or `None`.
    fn link(&self, py: Python<'_>, path: Name<'_>) -> PyResult<Py<PyAny>> {
        let link = self.view::<PyRuntimeError, _>(py, |object| match group(object)?.link(path.0) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            found => found.map(Some),
        })?;
        match link {
            None => Ok(py.None()),
            Some(Link::Hard(id)) => id.address().into_py_any(py),
            Some(Link::Soft(path)) => PyBytes::new(py, &path).into_py_any(py),
            Some(Link::External { file, path }) => (PyBytes::new(py, &file), PyBytes::new(py, &path)).into_py_any(py),
            Some(_) => Err(PyRuntimeError::new_err("A user-defined link cannot be followed")),
        }
    }

    /// If `path` leaves this file: the name of the other file, and the path there.
    fn external_link_on<'py>(
        &self,
        py: Python<'py>,
        path: Name<'_>,
        follows_last: bool,
    ) -> PyResult<Option<(Bound<'py, PyBytes>, Bound<'py, PyBytes>)>> {
        let Name(given) = path;
        let path = h5::path::join(b"", given);
        let (followed, last) = if follows_last { (&path[..], &b""[..]) } else { h5::path::split(&path) };
        // This follows each call that fails. A view would stage all changes, which ends the writer if the storage is down.
        if let Target::Write(..) = self.target::<PyRuntimeError>()?
            && !follows_last
            && self.edit::<PyRuntimeError, _>(py, |writer, group| Ok(stays_within(writer, group, given)))?
        {
            return Ok(None);
        }
        let link = self.view::<PyRuntimeError, _>(py, |object| match group(object)?.external_link_on(followed) {
            Err(error) if error.kind() == ErrorKind::Limit => {
                Err(invalid("Special link traversal failed (too many links)"))
            }
            found => found,
        })?;
        Ok(match link {
            Some(Link::External { file, path }) => {
                Some((PyBytes::new(py, &file), PyBytes::new(py, &h5::path::join(&path, last))))
            }
            _ => None,
        })
    }

    fn count(&self, py: Python<'_>) -> PyResult<u64> {
        self.check_open::<PyValueError>(NO_GROUP)?;
        self.view::<PyValueError, _>(py, |object| group(object)?.entry_count())
    }

    /// The names of the links, in the order of their creation if that is tracked.
    fn names<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyAny>>> {
        self.check_open::<PyValueError>(NO_GROUP)?;
        let entries = self.view::<PyValueError, _>(py, |object| group(object)?.entries_by_creation())?;
        Ok(entries.map(|entry| name_to_python(py, entry.name_bytes())).collect())
    }

    /// The names of the links in byte order, each with its address if it is a hard link.
    fn entries<'py>(&self, py: Python<'py>) -> PyResult<Vec<(Bound<'py, PyBytes>, Option<u64>)>> {
        let entries = self.view::<PyValueError, _>(py, |object| group(object)?.entries())?;
        let address = |link: &Link| if let Link::Hard(id) = link { Some(id.address()) } else { None };
        Ok(entries.map(|entry| (PyBytes::new(py, entry.name_bytes()), address(entry.link()))).collect())
    }

    /// The names of the links in byte order, each with its place in the order of creation.
    fn creation_orders(&self, py: Python<'_>) -> PyResult<Vec<(Vec<u8>, u64)>> {
        let entries = self.view::<PyValueError, _>(py, |object| group(object)?.entries())?;
        Ok(entries.map(|entry| (entry.name_bytes().into(), entry.creation_order())).collect())
    }

    /// `track_order` is for links, and for attributes.
    fn create_group(
        &self,
        py: Python<'_>,
        path: Option<Name<'_>>,
        track_order: (bool, bool),
        track_times: bool,
    ) -> PyResult<Self> {
        self.check_open::<PyValueError>("Unable to synchronously create group")?;
        let path = path.map(|path| path.0);
        let handle = self.edit::<PyValueError, _>(py, |writer, parent| {
            let group = if let Some(path) = path { writer.group((parent, path)) } else { writer.group(Unnamed) };
            group.track_order(track_order.0).track_attr_order(track_order.1).track_times(track_times).create()
        })?;
        self.child(handle, path, NodeKind::Group)
    }

    fn hard_link(&self, py: Python<'_>, path: Name<'_>, object: &Self) -> PyResult<()> {
        let _turn = self.opening.turn(py);
        let handle = self.handle_of::<PyOSError>(object)?;
        self.edit::<PyOSError, _>(py, |writer, group| writer.hard_link((group, path.0), &handle))?;
        let path = self.path_to(path.0);
        object.with_slot(|slot| slot.path = slot.path.take().or(path));
        Ok(())
    }

    fn soft_link(&self, py: Python<'_>, path: Name<'_>, target: Name<'_>) -> PyResult<()> {
        self.edit::<PyOSError, _>(py, |writer, group| writer.soft_link((group, path.0), target.0))
    }

    fn external_link(&self, py: Python<'_>, path: Name<'_>, file: &[u8], target: Name<'_>) -> PyResult<()> {
        self.edit::<PyRuntimeError, _>(py, |writer, group| writer.external_link((group, path.0), file, target.0))
    }

    fn remove(&self, py: Python<'_>, path: Name<'_>) -> PyResult<()> {
        self.edit::<PyKeyError, _>(py, |writer, group| {
            writer.remove((group, path.0))?;
            if let Some(old) = self.path_to(path.0) {
                self.opening.rename(&old, None);
            }
            Ok(())
        })
    }

    fn rename(&self, py: Python<'_>, old: Name<'_>, group: &Self, new: Name<'_>) -> PyResult<()> {
        let _turn = self.opening.turn(py);
        let to = self.handle_of::<PyValueError>(group)?;
        self.edit::<PyValueError, _>(py, |writer, from| {
            writer.rename((from, old.0), (&to, new.0))?;
            if let Some(old) = self.path_to(old.0) {
                self.opening.rename(&old, group.path_to(new.0).as_deref());
            }
            Ok(())
        })
    }

    /// Returns the notes on what the copy lacks or changes.
    fn copy(&self, py: Python<'_>, path: Name<'_>, source: &Self, options: CopyOptions) -> PyResult<Vec<String>> {
        [self, source]
            .iter()
            .try_for_each(|node| node.check_open::<PyRuntimeError>("Unable to synchronously copy object"))?;
        let own = self.handle_of::<PyRuntimeError>(source).ok();
        // Two threads that copy in opposite directions take the two turns in the same order.
        let mut openings = [&self.opening, &source.opening];
        openings.sort_by_key(|opening| opening.turns.as_ref().map(Arc::as_ptr));
        let _turns = openings.map(|opening| opening.turn(py));
        if source.opening.turns.is_some() {
            source.edit::<PyRuntimeError, _>(py, |writer, source| writer.store_chunks_below(source))?;
        }
        let other =
            if own.is_some() { None } else { Some(source.view::<PyRuntimeError, _>(py, |object| Ok(object.clone()))?) };
        let source_threads = source.opening.threads;
        let mut notes = Vec::new();
        self.edit::<PyRuntimeError, _>(py, |writer, group| {
            let source = match (other, own) {
                (Some(source), _) => source,
                (None, own) => writer.view(own.as_ref().unwrap_or(group))?,
            };
            let was_free = writer.check_name((group, path.0)).is_ok();
            let copy =
                writer.copy((group, path.0), &source).shallow(options.shallow).without_attrs(options.without_attrs);
            let copy = copy.expand_soft(options.expand_soft).expand_external(options.expand_external);
            let listener = |event: h5::CopyEvent<'_>| {
                if let h5::CopyEvent::Note(note) = event {
                    notes.push(note.to_string());
                }
                Ok(())
            };
            let copy =
                copy.expand_refs(options.expand_refs).duplicate_referents(true).keep_virtual(true).on_event(listener);
            source_threads.limit(|| copy.create()).inspect_err(|_| {
                // Scales are attached after the copy has got its name.
                if was_free && writer.contains((group, path.0)).unwrap_or(false) {
                    _ = writer.remove_with_scales((group, path.0), true);
                }
            })
        })?;
        Ok(notes)
    }
}

impl Node {
    fn find(&self, py: Python<'_>, path: &[u8]) -> PyResult<Self> {
        let Target::Read(start) = self.target::<PyKeyError>()? else { return self.find_pending(py, path) };
        let found = self.opening.threads.run::<PyKeyError, _>(py, || match group(&start)?.get(path)? {
            found if found.file().filename() == start.file().filename() => Ok(found),
            _ => Err(Error::new(ErrorKind::Unsupported, "the object is in another file")),
        })?;
        let kind = NodeKind::of(&found);
        Self::new(&self.opening, Slot::new(Target::Read(found), None), kind)
    }
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct CopyOptions {
    shallow: bool,
    expand_soft: bool,
    expand_external: bool,
    expand_refs: bool,
    without_attrs: bool,
}

/// Whether no external link is to be found before the last name of `path`.
fn stays_within(writer: &h5::Writer, group: &h5::Handle, path: &[u8]) -> bool {
    writer.contains((group, path)).map_or_else(|error| error.kind() == ErrorKind::Io, |_| true)
}

fn group(object: &Object) -> Result<h5::Group> {
    object.clone().into_group()
}
