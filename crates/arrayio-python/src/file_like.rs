//! A Python file-like object as something that the library reads and writes.

use std::collections::HashMap;
use std::io;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError, Weak};

use arrayio::{Source, h5};
use pyo3::exceptions::PyOSError;
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyBytes, PyCFunction, PyString, PyWeakrefReference};

use crate::calls::{Threads, in_python};
use crate::raised::Raised;
use crate::turns::Turns;

/// Bytes are copied on their way, and this bounds the copy.
const MAX_TRANSFER: usize = 16 << 20;
const SEEK_END: u8 = 2;

/// An object that is read and written at any position.
pub struct FileLike {
    object: Py<PyAny>,
    /// Keeps a `seek` together with the call that follows it. It is taken before the GIL, never after.
    turns: Arc<Turns>,
    number: u64,
    pub threads: Threads,
    /// `None` unless it is being written.
    pub raised: Option<Arc<Raised>>,
}

/// An object that is read or written from its position on.
pub struct Stream(pub Py<PyAny>);

/// What all files on one object share.
struct Known {
    /// `None` if the object takes no weak references.
    object: Option<Py<PyWeakrefReference>>,
    turns: Weak<Turns>,
    /// Tells the object from earlier ones at its address.
    number: u64,
}

impl Known {
    fn is_alive(&self, py: Python<'_>) -> bool {
        self.turns.strong_count() > 0 || self.object.as_ref().is_some_and(|weak| weak.bind(py).upgrade().is_some())
    }
}

impl FileLike {
    pub fn new(object: &Bound<'_, PyAny>) -> PyResult<Self> {
        /// The keys are the addresses of the objects. Only calls that hold the GIL use it.
        static KNOWN: LazyLock<Mutex<HashMap<usize, Known>>> = LazyLock::new(Mutex::default);
        static COUNT: AtomicU64 = AtomicU64::new(0);

        let py = object.py();
        let threads = threads_for(object)?;
        let weak = PyWeakrefReference::new(object).ok().map(Bound::unbind);
        let mut all = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
        if all.len() == all.capacity() {
            all.retain(|_, known| known.is_alive(py));
        }
        let address = object.as_ptr().addr();
        let known = all.get(&address).filter(|known| known.is_alive(py));
        let number = known.map_or_else(|| COUNT.fetch_add(1, Ordering::Relaxed) + 1, |known| known.number);
        let turns = known.and_then(|known| known.turns.upgrade()).unwrap_or_default();
        all.insert(address, Known { object: weak, turns: Arc::downgrade(&turns), number });
        Ok(Self { object: object.clone().unbind(), turns, number, threads, raised: None })
    }

    /// What errors call it. It also tells the references of one object from those of another.
    pub fn name(&self) -> String {
        format!("<file object {}>", self.number)
    }

    /// Fails if the object is closed or cannot be written. It asks with a write of no bytes.
    pub fn check_writable(&self) -> io::Result<()> {
        self.call(|file| file.call_method1(&IO.wait().write, (PyBytes::new(file.py(), &[]),)).map(drop))
    }

    /// Fails if the object is closed or cannot be read. It asks with a read of no bytes.
    pub fn check_readable(&self) -> io::Result<()> {
        self.call(|file| read(file, &mut []).map(drop))
    }

    /// An object that is closed has flushed itself.
    pub fn flush_unless_closed(&self) -> io::Result<()> {
        self.call(|file| match file.getattr_opt("closed")? {
            Some(closed) if closed.is_truthy()? => Ok(()),
            _ => flush(file),
        })
    }

    pub fn into_stream(self) -> Stream {
        Stream(self.object)
    }

    /// `call` can be repeated, since it seeks first.
    fn call<T>(&self, mut call: impl FnMut(&Bound<'_, PyAny>) -> PyResult<T>) -> io::Result<T> {
        let turn = self.turns.take_detached();
        let mut call = |file: &Bound<'_, PyAny>| loop {
            let result = call(file);
            let (Err(error), Some(raised)) = (&result, &self.raised) else { return result };
            raised.note(file.py(), error);
            if !raised.take_retry() {
                return result;
            }
        };
        in_python(|py| {
            let file = self.object.bind(py);
            if !turn.is_nested {
                return call(file);
            }
            // A signal handler has come between a `seek` and the call that follows it.
            let position = file.call_method0("tell")?.extract()?;
            let result = call(file);
            seek(file, position).and(result)
        })
    }
}

/// What every use of a file-like object needs of Python, looked up once.
struct Io {
    /// The classes of files and buffers that any thread may call.
    raw_classes: [Py<PyAny>; 2],
    /// The classes that only wrap another file.
    buffered_classes: [Py<PyAny>; 3],
    seek: Py<PyString>,
    tell: Py<PyString>,
    read_into: Py<PyString>,
    write: Py<PyString>,
}

/// It is filled on import, since a fork during a first use would leave it locked in the child.
static IO: OnceLock<Io> = OnceLock::new();

/// Call it once, on import.
pub fn prepare(py: Python<'_>) -> PyResult<()> {
    let module = py.import("io")?;
    let class = |name| module.getattr(name).map(Bound::unbind);
    let [seek, tell, read_into, write] =
        ["seek", "tell", "readinto", "write"].map(|name| PyString::intern(py, name).unbind());
    let raw_classes = [class("BytesIO")?, class("FileIO")?];
    let buffered_classes = [class("BufferedReader")?, class("BufferedWriter")?, class("BufferedRandom")?];
    IO.get_or_init(|| Io { raw_classes, buffered_classes, seek, tell, read_into, write });
    Ok(())
}

/// Python's own files and buffers do not care which thread calls them. Anything else may, and so may a subclass.
fn threads_for(object: &Bound<'_, PyAny>) -> PyResult<Threads> {
    let is_among = |classes: &[Py<PyAny>]| classes.iter().any(|class| object.get_type().is(class));
    if is_among(&IO.wait().buffered_classes) {
        return threads_for(&object.getattr("raw")?);
    }
    Ok(if is_among(&IO.wait().raw_classes) { Threads::All } else { Threads::CallerOnly })
}

fn seek(file: &Bound<'_, PyAny>, offset: u64) -> PyResult<()> {
    file.call_method1(&IO.wait().seek, (offset,)).map(drop)
}

fn length(file: &Bound<'_, PyAny>) -> PyResult<u64> {
    file.call_method1(&IO.wait().seek, (0, SEEK_END))?;
    file.call_method0(&IO.wait().tell)?.extract()
}

#[allow(unsafe_code, reason = "it saves two copies of all that is read")]
fn read(file: &Bound<'_, PyAny>, buffer: &mut [u8]) -> PyResult<usize> {
    let py = file.py();
    let wanted = buffer.len().min(MAX_TRANSFER);
    let too_much = || PyOSError::new_err("the file gave more than it was asked for");
    let (bytes, count) = match file.getattr_opt(&IO.wait().read_into)? {
        Some(read_into) if read_into.is_instance_of::<PyCFunction>() && threads_for(file)? == Threads::All => {
            // SAFETY: it is a method of one of Python's own files or buffers, which keep nothing that they are given.
            let count = unsafe { lend(buffer, &read_into) }?.extract()?;
            return if count <= buffer.len() { Ok(count) } else { Err(too_much()) };
        }
        Some(read_into) => {
            let bytes = PyByteArray::new_with(py, wanted, |_| Ok(()))?;
            let count = read_into.call1((&bytes,))?.extract()?;
            (bytes, count)
        }
        None => (PyByteArray::from(&file.call_method1("read", (wanted,))?)?, usize::MAX),
    };
    // SAFETY: no Python code runs while the bytes are borrowed.
    let bytes = unsafe { bytes.as_bytes() };
    let bytes = &bytes[..count.min(bytes.len())];
    buffer.get_mut(..bytes.len()).ok_or_else(too_much)?.copy_from_slice(bytes);
    Ok(bytes.len())
}

/// Calls `function` with a `memoryview` through which it can fill `buffer`.
///
/// # Safety
/// `function` must keep no other view of those bytes.
#[allow(unsafe_code, reason = "PyO3 has no view of memory that no object owns")]
unsafe fn lend<'py>(buffer: &mut [u8], function: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    // SAFETY: the pointer and the length are those of a slice that outlives the view.
    let view = unsafe {
        let view = ffi::PyMemoryView_FromMemory(buffer.as_mut_ptr().cast(), buffer.len() as isize, ffi::PyBUF_WRITE);
        Bound::from_owned_ptr_or_err(function.py(), view)?
    };
    function.call1((view,))
}

fn write_all(file: &Bound<'_, PyAny>, mut bytes: &[u8]) -> PyResult<()> {
    while !bytes.is_empty() {
        let piece = &bytes[..bytes.len().min(MAX_TRANSFER)];
        let count = match threads_for(file)? {
            Threads::All => crate::bytes_io::write_without_copy(file, piece),
            Threads::CallerOnly => file.call_method1(&IO.wait().write, (PyBytes::new(file.py(), piece),)),
        }?;
        // Many file-like objects return nothing.
        match count.extract::<Option<usize>>()?.unwrap_or(piece.len()).min(piece.len()) {
            0 => return Err(PyOSError::new_err("the file takes no more bytes")),
            count => bytes = &bytes[count..],
        }
    }
    Ok(())
}

fn flush(file: &Bound<'_, PyAny>) -> PyResult<()> {
    file.getattr_opt("flush")?.map_or(Ok(()), |flush| flush.call0().map(drop))
}

impl Source for FileLike {
    fn len(&self) -> io::Result<u64> {
        self.call(length)
    }

    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        self.call(|file| seek(file, offset).and_then(|()| read(file, buffer)))
    }
}

impl h5::Storage for FileLike {
    fn len(&self) -> io::Result<u64> {
        self.call(length)
    }

    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        self.call(|file| {
            let mut bytes = &mut *buffer;
            seek(file, offset)?;
            while !bytes.is_empty() {
                match read(file, bytes)? {
                    0 => return Err(PyOSError::new_err("the file shrank while it was open")),
                    count => bytes = &mut std::mem::take(&mut bytes)[count..],
                }
            }
            Ok(())
        })
    }

    fn write_at(&mut self, bytes: &[u8], offset: u64) -> io::Result<()> {
        self.call(|file| seek(file, offset).and_then(|()| write_all(file, bytes)))
    }

    fn set_len(&mut self, len: u64) -> io::Result<()> {
        self.call(|file| match length(file)? {
            // The `truncate` of a `BytesIO` does not extend it.
            old if old < len => seek(file, len - 1).and_then(|()| write_all(file, &[0])),
            old if old > len => file.call_method1("truncate", (len,)).map(drop),
            _ => Ok(()),
        })
    }

    fn sync(&mut self) -> io::Result<()> {
        self.call(flush)
    }

    fn prepare_growth(&mut self, len: u64) -> io::Result<()> {
        let [bytes_io, _] = &IO.wait().raw_classes;
        self.call(
            |file| if file.get_type().is(bytes_io) { crate::bytes_io::grow_in_huge_pages(file, len) } else { Ok(()) },
        )
    }
}

impl io::Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        in_python(|py| read(self.0.bind(py), buffer))
    }
}

impl io::Write for Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        in_python(|py| write_all(self.0.bind(py), bytes)).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        in_python(|py| flush(self.0.bind(py)))
    }
}

/// The length of a file-like object, which other files may be using.
#[pyfunction]
pub fn length_of(object: &Bound<'_, PyAny>) -> PyResult<u64> {
    let file = FileLike::new(object)?;
    file.threads.run::<PyOSError, _>(object.py(), || Ok(Source::len(&file)?))
}
