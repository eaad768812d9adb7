//! An open group, dataset or committed datatype, of a file that is read or of one that is written.

mod attributes;
mod creation;
mod elements;
mod errors;
mod facts;
mod group;
mod netcdf;
mod pending;
mod reading;
mod rows;
mod scales;
mod sources;
mod storage;
mod workers;

use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex, OnceLock, Weak};

use arrayio::h5::{self, Handle, Link, Object};
use arrayio::{DType, ReadArray, Result};
use numpy::PyArrayDescr;
use pyo3::PyTypeInfo;
use pyo3::exceptions::{PyKeyError, PyOSError, PyRuntimeError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyString};

use self::errors::{closed_file, gone};
pub use self::rows::Rows;
pub use self::sources::SourceWriter;
use crate::buffers::Descr;
use crate::calls::OrRaise;
use crate::dtypes::{in_memory, to_numpy};
use crate::file_like::FileLike;
use crate::opening::{Opening, Slot, Target};
use crate::references::{self, Reference};
use crate::shared_writer::SharedWriter;

/// The variants are numbered as in `h5o`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum NodeKind {
    Group,
    Dataset,
    Datatype,
}

impl NodeKind {
    fn of(object: &Object) -> Self {
        match object {
            Object::Group(_) => Self::Group,
            Object::Dataset(_) => Self::Dataset,
            _ => Self::Datatype,
        }
    }
}

/// The type of a dataset's elements, which never changes.
struct Types {
    stored: DType,
    in_memory: DType,
    descr: Py<PyArrayDescr>,
}

#[pyclass(frozen, module = "arrayio._native")]
pub struct Node {
    opening: Arc<Opening>,
    slot: usize,
    kind: NodeKind,
    address: OnceLock<u64>,
    types: OnceLock<Types>,
    /// How often a dataset has been opened anew.
    refreshes: AtomicU64,
    /// Only calls that hold the GIL take this lock.
    source_writers: Mutex<Vec<Weak<SharedWriter>>>,
}

impl Node {
    fn new(opening: &Arc<Opening>, slot: Slot, kind: NodeKind) -> PyResult<Self> {
        let mut contents = opening.lock();
        let slot = contents.as_mut().ok_or_else(closed_file)?.slots.insert(slot);
        Ok(Self::in_slot(opening.clone(), slot, kind))
    }

    fn in_slot(opening: Arc<Opening>, slot: usize, kind: NodeKind) -> Self {
        Self {
            opening,
            slot,
            kind,
            address: OnceLock::new(),
            types: OnceLock::new(),
            refreshes: AtomicU64::new(0),
            source_writers: Mutex::default(),
        }
    }

    pub fn root_of(opening: &Arc<Opening>) -> PyResult<Self> {
        let root = opening.lock().as_ref().map(|contents| contents.root.clone());
        let slot = Slot::new(root.ok_or_else(closed_file)?, Some(b"/".into()));
        Self::new(opening, slot, NodeKind::Group)
    }

    /// Runs `call` under the opening's lock. Returns `None` if the file is closed.
    fn with_slot<T>(&self, call: impl FnOnce(&mut Slot) -> T) -> Option<T> {
        self.opening.lock().as_mut().map(|contents| call(&mut contents.slots[self.slot]))
    }

    fn target<E: PyTypeInfo>(&self) -> PyResult<Target> {
        let target = self.with_slot(|slot| (!slot.is_gone).then(|| slot.target.clone()));
        target.ok_or_else(|| self.closed())?.ok_or_else(gone::<E>)
    }

    /// Runs `read` on the object as it now is, without the GIL.
    fn view<E: PyTypeInfo, T: Send>(
        &self,
        py: Python<'_>,
        read: impl FnOnce(&Object) -> Result<T> + Send,
    ) -> PyResult<T> {
        match &self.target::<E>()? {
            Target::Read(object) => self.opening.threads.run::<E, _>(py, || read(object)),
            Target::Write(writer, handle) => writer.run::<E, _>(py, |writer| read(&writer.view(handle)?)),
        }
    }

    /// Like [`view`](Self::view), for a `read` of what the object's header holds. A reader has that in memory, so it
    /// keeps the GIL.
    fn inspect<E: PyTypeInfo, T: Send>(
        &self,
        py: Python<'_>,
        read: impl FnOnce(&Object) -> Result<T> + Send,
    ) -> PyResult<T> {
        match self.target::<E>()? {
            Target::Read(object) => read(&object).or_raise::<E>(py),
            Target::Write(..) => self.view::<E, _>(py, read),
        }
    }

    fn edit<E: PyTypeInfo, T: Send>(
        &self,
        py: Python<'_>,
        change: impl FnOnce(&mut h5::Writer, &Handle) -> Result<T> + Send,
    ) -> PyResult<T> {
        let (writer, handle) = self.writable::<E>()?;
        writer.run::<E, _>(py, |writer| change(writer, &handle))
    }

    fn writable<E: PyTypeInfo>(&self) -> PyResult<(Arc<SharedWriter>, Handle)> {
        match self.target::<E>()? {
            Target::Write(writer, handle) => Ok((writer, handle)),
            Target::Read(_) => Err(PyErr::new::<E, _>(
                "Unable to change a file that was opened with mode \"r\" (no write intent on file)",
            )),
        }
    }

    /// Elements are held back and kept in caches, so the errors of a file-like object would come at random, often not
    /// before the file is closed. As in h5py, a call that moves elements fails at once if the object is unfit for it.
    fn check_stream(&self, py: Python<'_>, check: fn(&FileLike) -> std::io::Result<()>) -> PyResult<()> {
        if self.opening.has_stream
            && let Target::Write(writer, _) = self.target::<PyOSError>()?
            && let Some(stream) = &writer.stream
        {
            writer.run::<PyOSError, _>(py, |_| Ok(check(stream)?))?;
        }
        Ok(())
    }

    /// libhdf5 reads elements of variable length before it writes them.
    fn check_stream_takes(&self, py: Python<'_>, dtype: &DType) -> PyResult<()> {
        if dtype.has_pointers() {
            self.check_stream(py, FileLike::check_readable)?;
        }
        self.check_stream(py, FileLike::check_writable)
    }

    /// Another object of the same file, which `find` gets to from this one by the reader's means.
    fn reach<E: PyTypeInfo>(
        &self,
        py: Python<'_>,
        find: impl FnOnce(&Object) -> Result<Object> + Send,
    ) -> PyResult<Self> {
        let (kind, target) = match &self.target::<E>()? {
            Target::Read(_) => self.view::<E, _>(py, find).map(|found| (NodeKind::of(&found), Target::Read(found))),
            Target::Write(shared, handle) => shared.run::<E, _>(py, |writer| {
                let found = find(&writer.view(handle)?)?;
                Ok((NodeKind::of(&found), Target::Write(shared.clone(), writer.handle(&found)?)))
            }),
        }?;
        Self::new(&self.opening, Slot::new(target, None), kind)
    }

    /// The node for an object that the writer has made or found at `path` from this group.
    fn child(&self, handle: Handle, path: Option<&[u8]>, kind: NodeKind) -> PyResult<Self> {
        let Target::Write(writer, _) = self.target::<PyValueError>()? else { return Err(self.closed()) };
        let slot = Slot::new(Target::Write(writer, handle), path.and_then(|path| self.path_to(path)));
        Self::new(&self.opening, slot, kind)
    }

    /// The path from the root, if that of this group is known or does not matter.
    fn path_to(&self, path: &[u8]) -> Option<Vec<u8>> {
        if path.starts_with(b"/") {
            return Some(h5::path::join(b"/", path));
        }
        self.with_slot(|slot| slot.path.as_ref().map(|own| h5::path::join(own, path)))?
    }

    /// The handle of `other`, which the same writer must hold.
    fn handle_of<E: PyTypeInfo>(&self, other: &Self) -> PyResult<Handle> {
        match (self.target::<E>()?, other.target::<E>()?) {
            (Target::Write(own, _), Target::Write(writer, handle)) if Arc::ptr_eq(&own, &writer) => Ok(handle),
            (Target::Read(_), _) => Err(PyErr::new::<E, _>("Unable to change the file (no write intent on file)")),
            _ => Err(PyErr::new::<E, _>("The object is in another file (interfile hard links are not allowed)")),
        }
    }

    /// The types are worked out before the cell is entered, since a thread that waited there would hang after a fork.
    fn types(&self, py: Python<'_>) -> PyResult<&Types> {
        if self.opening.turns.is_some() && self.is_gone() {
            return Err(gone::<PyValueError>());
        }
        if let Some(types) = self.types.get() {
            return Ok(types);
        }
        let stored_in = |object: &Object| match object {
            Object::Dataset(dataset) => dataset.stored_type()?.dtype().cloned(),
            other => other.clone().into_datatype()?.dtype().cloned(),
        };
        if !self.is_open() {
            return Err(self.closed());
        }
        let stored = self.inspect::<PyTypeError, _>(py, stored_in)?;
        let descr = to_numpy(py, &stored)?.unbind();
        let types = Types { in_memory: in_memory(&stored).or_raise::<PyTypeError>(py)?, stored, descr };
        _ = self.types.set(types);
        Ok(self.types.wait())
    }
}

#[pymethods]
impl Node {
    /// `with node:` keeps other threads from its file, if that is being written.
    fn __enter__(&self, py: Python<'_>) {
        std::mem::forget(self.opening.turn(py));
    }

    fn __exit__(&self, _kind: &Bound<'_, PyAny>, _error: &Bound<'_, PyAny>, _traceback: &Bound<'_, PyAny>) {
        self.opening.turns.iter().for_each(|turns| turns.end());
    }

    #[getter]
    fn kind(&self) -> u8 {
        self.kind as u8
    }

    #[getter]
    fn is_open(&self) -> bool {
        self.with_slot(|slot| !slot.is_gone).unwrap_or(false)
    }

    /// Whether a rollback has taken it away.
    #[getter]
    fn is_gone(&self) -> bool {
        self.with_slot(|slot| slot.is_gone).unwrap_or(false)
    }

    #[getter]
    fn state(&self, py: Python<'_>) -> PyResult<Py<PyAny>> {
        self.opening.lock().as_ref().map(|contents| contents.state.clone_ref(py)).ok_or_else(closed_file)
    }

    #[getter]
    fn address(&self, py: Python<'_>) -> PyResult<u64> {
        match self.address.get() {
            Some(&address) => Ok(address),
            None => self.view::<PyValueError, _>(py, |object| Ok(*self.address.get_or_init(|| object.id().address()))),
        }
    }

    #[getter]
    fn name<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        let _turn = self.opening.turn(py);
        let Ok(target) = self.target::<PyRuntimeError>() else {
            return Ok(None);
        };
        let mut path = self.with_slot(|slot| slot.path.clone()).flatten();
        if path.is_none() {
            path = self.view::<PyRuntimeError, _>(py, |object| match target {
                Target::Read(_) => Ok(Some(object.path_bytes().to_vec()).filter(|path| !path.is_empty())),
                Target::Write(..) => search_path(object),
            })?;
            self.with_slot(|slot| slot.path.clone_from(&path));
        }
        Ok(path.map(|path| name_to_python(py, &path)))
    }

    #[getter]
    fn dtype<'py>(&self, py: Python<'py>) -> PyResult<Descr<'py>> {
        Ok(self.types(py)?.descr.bind(py).clone())
    }

    fn root(&self) -> PyResult<Self> {
        self.check_open::<PyValueError>("Not an id of a file object")?;
        Self::root_of(&self.opening)
    }

    /// A node without a file, for an identifier that has none or lets go of its own.
    #[staticmethod]
    fn without_file() -> Self {
        Self::in_slot(Opening::closed(), 0, NodeKind::Datatype)
    }

    fn close_file(&self, py: Python<'_>) -> PyResult<()> {
        self.opening.close(py)
    }

    fn reference(&self, py: Python<'_>) -> PyResult<Py<PyAny>> {
        let reference = match self.target::<PyValueError>()? {
            Target::Read(object) => object.reference(),
            Target::Write(..) => self.edit::<PyValueError, _>(py, |writer, handle| writer.reference(handle))?,
        };
        references::to_python(py, reference, false)
    }

    fn dereference(&self, py: Python<'_>, reference: &Reference) -> PyResult<Self> {
        self.check_open::<PyValueError>("Invalid file identifier")?;
        if reference.0.is_null() {
            return Err(PyValueError::new_err("Invalid HDF5 object reference"));
        }
        self.reach::<PyKeyError>(py, |object| object.file().dereference(&reference.0))
    }

    /// The committed datatype that a dataset uses, or else its `attribute`.
    #[pyo3(signature = (attribute=None))]
    fn committed_type(&self, py: Python<'_>, attribute: Option<Name<'_>>) -> PyResult<Option<Self>> {
        let committed = |object: &Object| -> Result<_> {
            let found = match &attribute {
                Some(name) => object.attr(name.0)?.committed_type(),
                None => dataset(object)?.committed_type(),
            };
            Ok(found?.map(Object::Datatype))
        };
        if self.view::<PyValueError, _>(py, committed)?.is_none() {
            return Ok(None);
        }
        self.reach::<PyValueError>(py, |object| Ok(committed(object)?.unwrap_or_else(|| object.clone()))).map(Some)
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        let slot = self.opening.lock().as_mut().map(|contents| contents.slots.remove(self.slot));
        drop(slot);
    }
}

/// The first name that the object now has, if it has any.
fn search_path(object: &Object) -> Result<Option<Vec<u8>>> {
    let file = object.file();
    let link = Link::Hard(object.id());
    if file.id() == object.id() {
        return Ok(Some(b"/".into()));
    }
    let found = file.walk().find(|entry| entry.as_ref().is_ok_and(|entry| *entry.link() == link));
    Ok(found.transpose()?.map(|entry| entry.path_bytes().into()))
}

fn dataset(object: &Object) -> Result<h5::Dataset> {
    object.clone().into_dataset()
}

fn shape_or_null(array: &impl ReadArray) -> Option<Vec<u64>> {
    (!array.is_null()).then(|| array.shape().into())
}

/// The name as text, or as bytes if it is not UTF-8.
fn name_to_python<'py>(py: Python<'py>, name: &[u8]) -> Bound<'py, PyAny> {
    str::from_utf8(name).map_or_else(|_| PyBytes::new(py, name).into_any(), |name| PyString::new(py, name).into_any())
}

/// A name or a path, given as text or bytes.
pub struct Name<'a>(&'a [u8]);

impl<'a, 'py> FromPyObject<'a, 'py> for Name<'a> {
    type Error = PyErr;

    fn extract(name: Borrowed<'a, 'py, PyAny>) -> PyResult<Self> {
        if name.is_instance_of::<PyString>() {
            return name.extract::<&str>().map(|name| Self(name.as_bytes()));
        }
        let refusal = |_| PyTypeError::new_err(format!("A name should be string or bytes, not {}", name.get_type()));
        name.extract().map(Self).map_err(refusal)
    }
}
