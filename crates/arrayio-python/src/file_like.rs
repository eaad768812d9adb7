//! A Python file-like object as something that the library reads and writes.

use std::io;
use std::sync::{Mutex, PoisonError};

use arrayio::{Source, h5};
use pyo3::exceptions::PyOSError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyBytes};

use crate::calls::in_python;

/// Bytes are copied on their way, and this bounds the copy.
const MAX_TRANSFER: usize = 16 << 20;
const SEEK_END: u8 = 2;

/// The lock keeps a `seek` together with the call that follows it. It is taken before the GIL, never after.
pub struct FileLike(Mutex<Py<PyAny>>);

impl FileLike {
    pub fn new(object: Py<PyAny>) -> Self {
        Self(Mutex::new(object))
    }

    fn call<T>(&self, call: impl FnOnce(&Bound<'_, PyAny>) -> PyResult<T>) -> io::Result<T> {
        let object = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        in_python(|py| call(object.bind(py)))
    }
}

fn seek(file: &Bound<'_, PyAny>, offset: u64) -> PyResult<()> {
    file.call_method1(intern!(file.py(), "seek"), (offset,)).map(drop)
}

fn length(file: &Bound<'_, PyAny>) -> PyResult<u64> {
    file.call_method1(intern!(file.py(), "seek"), (0, SEEK_END))?;
    file.call_method0(intern!(file.py(), "tell"))?.extract()
}

fn read(file: &Bound<'_, PyAny>, buffer: &mut [u8]) -> PyResult<usize> {
    let (py, wanted) = (file.py(), buffer.len().min(MAX_TRANSFER));
    let bytes = match file.getattr_opt(intern!(py, "readinto"))? {
        Some(read_into) => {
            let bytes = PyByteArray::new_with(py, wanted, |_| Ok(()))?;
            let count = read_into.call1((&bytes,))?.extract()?;
            let mut bytes = bytes.to_vec();
            bytes.truncate(count);
            bytes
        }
        None => PyByteArray::from(&file.call_method1(intern!(py, "read"), (wanted,))?)?.to_vec(),
    };
    let target = buffer.get_mut(..bytes.len());
    target.ok_or_else(|| PyOSError::new_err("the file gave more than it was asked for"))?.copy_from_slice(&bytes);
    Ok(bytes.len())
}

fn write_all(file: &Bound<'_, PyAny>, mut bytes: &[u8]) -> PyResult<()> {
    while !bytes.is_empty() {
        let piece = &bytes[..bytes.len().min(MAX_TRANSFER)];
        let count = file.call_method1(intern!(file.py(), "write"), (PyBytes::new(file.py(), piece),))?;
        // Many file-like objects return nothing.
        match count.extract::<Option<usize>>()?.unwrap_or(piece.len()).min(piece.len()) {
            0 => return Err(PyOSError::new_err("the file takes no more bytes")),
            count => bytes = &bytes[count..],
        }
    }
    Ok(())
}

fn flush(file: &Bound<'_, PyAny>) -> PyResult<()> {
    file.getattr_opt(intern!(file.py(), "flush"))?.map_or(Ok(()), |flush| flush.call0().map(drop))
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

    fn read_at(&self, mut bytes: &mut [u8], offset: u64) -> io::Result<()> {
        self.call(|file| {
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
}

impl io::Read for FileLike {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.call(|file| read(file, buffer))
    }
}

impl io::Write for FileLike {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.call(|file| write_all(file, bytes)).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.call(flush)
    }
}
