//! The pointers that C passes.

use std::ffi::{CStr, OsStr, c_char, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::{ptr, slice};

use arrayio::{Error, Result};

use crate::failure::{ensure, error};

fn null() -> Error {
    error!(InvalidInput, "a pointer that is needed is NULL")
}

/// A `const char *`.
#[repr(transparent)]
pub struct Text(pub(super) *const c_char);

impl Text {
    pub fn optional(&self) -> Option<&[u8]> {
        // SAFETY: The caller passes a terminated string.
        (!self.0.is_null()).then(|| unsafe { CStr::from_ptr(self.0) }.to_bytes())
    }

    pub fn name(&self) -> Result<&[u8]> {
        self.optional().filter(|name| !name.is_empty()).ok_or_else(|| error!(InvalidInput, "a name is NULL or empty"))
    }

    pub fn path(&self) -> Result<&Path> {
        self.name().map(|name| Path::new(OsStr::from_bytes(name)))
    }

    pub fn utf8(&self) -> Result<&str> {
        str::from_utf8(self.optional().ok_or_else(null)?).map_err(|_| error!(Unsupported, "a name is not UTF-8"))
    }
}

/// A pointer to items that are read.
#[repr(transparent)]
pub struct In<T>(pub(super) *const T);

impl<T> In<T> {
    pub fn is_null(&self) -> bool {
        self.0.is_null()
    }

    /// The items from `start` on.
    pub fn part(&self, start: usize, len: usize) -> Result<&[T]> {
        if len == 0 {
            return Ok(&[]);
        }
        check::<T>(self.0, start, len)?;
        // SAFETY: The pointer is aligned and not null, and the caller passes that many items.
        Ok(unsafe { slice::from_raw_parts(self.0.add(start), len) })
    }

    pub fn items(&self, len: usize) -> Result<&[T]> {
        self.part(0, len)
    }

    pub fn optional(&self, len: usize) -> Result<Option<&[T]>> {
        (!self.is_null()).then(|| self.items(len)).transpose()
    }

    pub fn value(&self) -> Result<&T> {
        Ok(&self.items(1)?[0])
    }

    /// A pointer into these items, for the caller.
    pub fn address_of(&self, index: usize) -> *const T {
        self.0.wrapping_add(index)
    }
}

/// A pointer to room for results.
#[repr(transparent)]
pub struct Out<T>(*mut T);

impl<T> Out<T> {
    pub fn is_null(&self) -> bool {
        self.0.is_null()
    }

    /// The same pointer, for one that is only lent.
    pub fn again(&self) -> Self {
        Self(self.0)
    }

    /// Sets a result that the caller may do without.
    pub fn set(&self, value: T) {
        self.set_all([value]);
    }

    /// Sets a result that the caller has to take.
    pub fn put(&self, value: T) -> Result<()> {
        if self.is_null() {
            return Err(null());
        }
        self.set(value);
        Ok(())
    }

    pub fn set_all(&self, values: impl IntoIterator<Item = T>) {
        if self.is_null() {
            return;
        }
        for (index, value) in values.into_iter().enumerate() {
            // SAFETY: The caller has room for that many results.
            unsafe { self.0.add(index).write_unaligned(value) };
        }
    }

    /// The value of an argument that goes in as well as out.
    pub fn get(&self) -> Option<T>
    where
        T: Copy,
    {
        // SAFETY: The caller has set it.
        (!self.is_null()).then(|| unsafe { self.0.read_unaligned() })
    }
}

impl Out<u8> {
    /// The bytes from `start` on.
    pub fn part(&mut self, start: usize, len: usize) -> Result<&mut [u8]> {
        if len == 0 {
            return Ok(&mut []);
        }
        check(self.0, start, len)?;
        // SAFETY: The pointer is not null, and the caller lends that many bytes to this call alone.
        Ok(unsafe { slice::from_raw_parts_mut(self.0.add(start), len) })
    }

    /// Copies as much of `text` as fits `room` bytes with a terminator, and returns its whole length.
    pub fn set_text(&self, text: &[u8], room: usize) -> isize {
        if room > 0 {
            self.set_all(text.iter().copied().take(room - 1).chain([0]));
        }
        text.len() as isize
    }
}

fn check<T>(pointer: *const T, start: usize, len: usize) -> Result<()> {
    if pointer.is_null() {
        return Err(null());
    }
    ensure!(pointer.is_aligned(), InvalidInput, "a pointer is not aligned");
    let bytes = start.checked_add(len).and_then(|end| end.checked_mul(size_of::<T>()));
    ensure!(bytes.is_some_and(|bytes| bytes <= isize::MAX as usize), InvalidInput, "no buffer can be that large");
    Ok(())
}

/// A `void *` that only the program looks behind.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Opaque(pub(super) *mut c_void);

// SAFETY: It is only handed back to the program.
unsafe impl Send for Opaque {}
// SAFETY: It is only handed back to the program.
unsafe impl Sync for Opaque {}

impl Opaque {
    pub const NULL: Self = Self(ptr::null_mut());
}
