//! Checked calls of libhdf5, and identifiers that close themselves.

use std::ffi::CString;
use std::ptr;

use anyhow::{Result, ensure};
use hdf5_sys::h5d::{H5Dget_space, H5Dget_type};
use hdf5_sys::h5i::{H5Idec_ref, hid_t};
use hdf5_sys::h5o::H5Oopen;
use hdf5_sys::h5p::H5P_DEFAULT;
use hdf5_sys::h5s::{H5Screate_simple, H5Sget_simple_extent_dims, H5Sget_simple_extent_ndims};

/// Calls a function of libhdf5 that fails with a negative result.
macro_rules! call {
    ($function:ident($($argument:expr),* $(,)?)) => {
        // SAFETY: libhdf5 checks identifiers itself, callers pass buffers of the size that it asks for, and the
        // program has one thread.
        $crate::handle::check(stringify!($function), unsafe { $function($($argument),*) } as i64)
    };
}

/// Calls a function of libhdf5 that returns a new identifier.
macro_rules! open {
    ($($call:tt)*) => {
        $crate::handle::call!($($call)*).map($crate::handle::Handle)
    };
}

pub(crate) use {call, open};

pub fn check(function: &str, result: i64) -> Result<i64> {
    ensure!(result >= 0, "{function} failed");
    Ok(result)
}

pub fn c_string(text: &str) -> CString {
    CString::new(text).expect("names have no NUL")
}

pub struct Handle(pub hid_t);

impl Handle {
    /// A simple dataspace.
    pub fn space(shape: &[u64], maximum: Option<&[u64]>) -> Result<Self> {
        open!(H5Screate_simple(shape.len() as i32, shape.as_ptr(), maximum.map_or(ptr::null(), <[u64]>::as_ptr)))
    }

    /// The object at `path` in this file or group.
    pub fn object(&self, path: &str) -> Result<Self> {
        open!(H5Oopen(self.0, c_string(path).as_ptr(), H5P_DEFAULT))
    }

    /// The type and the dataspace of this dataset.
    pub fn type_and_space(&self) -> Result<(Self, Self)> {
        Ok((open!(H5Dget_type(self.0))?, open!(H5Dget_space(self.0))?))
    }

    /// The extents of this dataspace.
    pub fn shape(&self) -> Result<Vec<u64>> {
        let mut shape = vec![0; call!(H5Sget_simple_extent_ndims(self.0))? as usize];
        call!(H5Sget_simple_extent_dims(self.0, shape.as_mut_ptr(), ptr::null_mut()))?;
        Ok(shape)
    }

    /// Closes a file, which writes it and so can fail.
    pub fn close(self) -> Result<()> {
        call!(H5Idec_ref(std::mem::ManuallyDrop::new(self).0)).map(drop)
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        let _ = call!(H5Idec_ref(self.0));
    }
}
