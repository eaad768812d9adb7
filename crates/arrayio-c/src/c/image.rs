//! Files in memory, which the program may manage through `H5FD_file_image_callbacks_t`.

use std::sync::{Arc, Mutex};
use std::{io, ptr, slice};

use arrayio::h5::Storage;
use arrayio::{Result, Source};

use super::{In, Opaque, runtime};
use crate::failure::{ensure, lock};

// The values of `H5FD_file_image_op_t`.
const LIST_SET: i32 = 1;
const LIST_CLOSE: i32 = 4;
const FILE_OPEN: i32 = 5;
const FILE_RESIZE: i32 = 6;
const FILE_CLOSE: i32 = 7;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct ImageCallbacks {
    allocate: Option<extern "C" fn(usize, i32, Opaque) -> Opaque>,
    copy: Option<extern "C" fn(Opaque, Opaque, usize, i32, Opaque) -> Opaque>,
    resize: Option<extern "C" fn(Opaque, usize, i32, Opaque) -> Opaque>,
    free: Option<extern "C" fn(Opaque, i32, Opaque) -> i32>,
    copy_data: Option<extern "C" fn(Opaque) -> Opaque>,
    free_data: Option<extern "C" fn(Opaque) -> i32>,
    data: Opaque,
}

/// Where images get their memory. By default that is C's heap.
#[derive(Default)]
pub struct ImageMemory(Option<ImageCallbacks>);

impl ImageMemory {
    pub fn new(mut callbacks: ImageCallbacks) -> Result<Self> {
        if callbacks.data != Opaque::NULL {
            callbacks.data =
                callbacks.copy_data.zip(callbacks.free_data).map_or(Opaque::NULL, |(copy, _)| copy(callbacks.data));
            ensure!(callbacks.data != Opaque::NULL, InvalidInput, "the callbacks cannot copy and free their data");
        }
        Ok(Self(Some(callbacks)))
    }

    fn data(&self) -> Opaque {
        self.0.map_or(Opaque::NULL, |callbacks| callbacks.data)
    }
}

impl Drop for ImageMemory {
    fn drop(&mut self) {
        if let Some(ImageCallbacks { free_data: Some(free), data, .. }) = self.0.filter(|own| own.data != Opaque::NULL)
        {
            free(data);
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ImageUse {
    PropertyList,
    File,
}

/// All clones share the bytes.
#[derive(Clone)]
pub struct Image(Arc<Mutex<Buffer>>);

struct Buffer {
    start: Opaque,
    len: usize,
    capacity: usize,
    memory: Arc<ImageMemory>,
    purpose: ImageUse,
}

impl Image {
    pub fn empty(memory: &Arc<ImageMemory>, purpose: ImageUse) -> Self {
        let memory = memory.clone();
        Self(Arc::new(Mutex::new(Buffer { start: Opaque::NULL, len: 0, capacity: 0, memory, purpose })))
    }

    /// The program's callbacks may make the copy the original itself.
    pub fn copy_of(original: &In<u8>, len: usize, memory: &Arc<ImageMemory>, purpose: ImageUse) -> Result<Self> {
        original.items(len)?;
        let original = Opaque(original.0.cast_mut().cast());
        let operation = if purpose == ImageUse::File { FILE_OPEN } else { LIST_SET };
        let start = match memory.0.and_then(|callbacks| callbacks.allocate) {
            Some(allocate) => allocate(len, operation, memory.data()),
            None => runtime::allocate(len)?,
        };
        ensure!(start != Opaque::NULL, Limit, "there is no memory for an image of {len} bytes");
        let buffer = Buffer { start, len, capacity: len, memory: memory.clone(), purpose };
        if let Some(copy) = memory.0.and_then(|callbacks| callbacks.copy) {
            ensure!(copy(start, original, len, operation, memory.data()) == start, Io, "the image was not copied");
        } else {
            // SAFETY: Both have `len` bytes.
            unsafe { ptr::copy(original.0.cast::<u8>(), start.0.cast(), len) };
        }
        Ok(Self(Arc::new(Mutex::new(buffer))))
    }

    pub fn copy_for_file(&self) -> Result<Self> {
        let buffer = lock(&self.0);
        Self::copy_of(&In(buffer.start.0.cast()), buffer.len, &buffer.memory, ImageUse::File)
    }

    pub fn to_vec(&self) -> Vec<u8> {
        lock(&self.0).bytes().to_vec()
    }
}

impl Buffer {
    fn bytes(&self) -> &[u8] {
        // SAFETY: The buffer owns `len` bytes, which are initialised.
        if self.len == 0 { &[] } else { unsafe { slice::from_raw_parts(self.start.0.cast(), self.len) } }
    }

    fn set_len(&mut self, len: usize) -> io::Result<()> {
        if len > self.capacity {
            // The program may take the whole allocation for the file, so all of it is zeroed.
            let capacity = len.max(self.capacity + self.capacity / 4);
            let start = match self.memory.0.and_then(|callbacks| callbacks.resize) {
                Some(resize) => resize(self.start, capacity, FILE_RESIZE, self.memory.data()),
                None => runtime::resize(self.start, capacity),
            };
            if start == Opaque::NULL {
                return Err(io::Error::new(io::ErrorKind::OutOfMemory, "the file's image cannot grow"));
            }
            self.start = start;
            self.clear(self.capacity, capacity);
            self.capacity = capacity;
        }
        self.clear(len, self.len);
        self.len = len;
        Ok(())
    }

    fn clear(&mut self, start: usize, end: usize) {
        if start < end {
            // SAFETY: Both callers stay within the allocation.
            unsafe { self.start.0.cast::<u8>().add(start).write_bytes(0, end - start) };
        }
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        let operation = if self.purpose == ImageUse::File { FILE_CLOSE } else { LIST_CLOSE };
        match self.memory.0.and_then(|callbacks| callbacks.free) {
            _ if self.start == Opaque::NULL => {}
            Some(free) => _ = free(self.start, operation, self.memory.data()),
            None => runtime::free(self.start),
        }
    }
}

impl Source for Image {
    fn len(&self) -> io::Result<u64> {
        Ok(lock(&self.0).len as u64)
    }

    fn read_at(&self, bytes: &mut [u8], offset: u64) -> io::Result<usize> {
        io::Read::read(&mut lock(&self.0).bytes().get(offset as usize..).unwrap_or_default(), bytes)
    }
}

impl Storage for Image {
    fn len(&self) -> io::Result<u64> {
        Source::len(self)
    }

    fn read_at(&self, bytes: &mut [u8], offset: u64) -> io::Result<()> {
        io::Read::read_exact(&mut lock(&self.0).bytes().get(offset as usize..).unwrap_or_default(), bytes)
    }

    fn write_at(&mut self, bytes: &[u8], offset: u64) -> io::Result<()> {
        let mut buffer = lock(&self.0);
        let len = buffer.len.max((offset as usize).saturating_add(bytes.len()));
        buffer.set_len(len)?;
        // SAFETY: The buffer now reaches to the end of what is written.
        unsafe { ptr::copy(bytes.as_ptr(), buffer.start.0.cast::<u8>().add(offset as usize), bytes.len()) };
        Ok(())
    }

    fn set_len(&mut self, len: u64) -> io::Result<()> {
        lock(&self.0).set_len(len as usize)
    }

    fn sync(&mut self) -> io::Result<()> {
        Ok(())
    }
}
