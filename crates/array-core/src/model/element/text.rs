//! Strings, characters and paths as elements. All are stored as variable-length UTF-8.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Element, Storable};
use crate::model::dtype::{Role, VARIABLE_SLOT};
use crate::model::raw::scalars;
use crate::model::{DType, Encoding, Error, Heap, Kind, Padding, RawArray, Result, StringType, ToArray, copied, error};

/// Implements `Storable` from an expression that gives the bytes of a value.
macro_rules! stored_as_text {
    ($($($text:ty),* => $role:ident, |$value:ident| $bytes:expr;)*) => {$($(
        impl Storable for $text {
            const SIZE: usize = VARIABLE_SLOT;

            fn dtype() -> DType {
                DType::unchecked(Self::SIZE, Kind::VarString(StringType::new(Encoding::Utf8, Padding::NullTerminated)))
                    .with_role(Role::$role)
            }

            fn encode(&self, pointer: &mut [u8], heap: &mut Heap) -> Result<()> {
                let $value = self;
                heap.push_bytes($bytes, pointer)
            }
        }
    )*)*};
}

stored_as_text! {
    &str, String, Box<str>, Arc<str>, Cow<'_, str> => PLAIN, |text| text.as_bytes();
    &Path, PathBuf => PLAIN, |path| path_bytes(path)?;
    // NumPy takes a NUL for the empty string, and HDF5's strings cannot hold one.
    char => CHARACTER, |character| character.encode_utf8(&mut [0; 4]).trim_end_matches('\0').as_bytes();
}
scalars!(String, Box<str>, Arc<str>, Cow<'_, str>, PathBuf, char);

impl ToArray for str {
    fn to_raw(&self) -> Result<RawArray<'_>> {
        Ok(RawArray::from_values(&[], &[self])?.into_owned())
    }
}

impl ToArray for Path {
    fn to_raw(&self) -> Result<RawArray<'_>> {
        Ok(RawArray::from_values(&[], &[self])?.into_owned())
    }
}

impl Element for String {
    #[inline]
    fn decode(bytes: &[u8], heap: &Heap) -> Result<Self> {
        String::from_utf8(copied(heap.bytes(bytes))?).map_err(|error| not_utf8(error.utf8_error()))
    }
}

macro_rules! read_as_string {
    ($($text:ty),*) => {$(
        impl Element for $text {
            fn decode(bytes: &[u8], heap: &Heap) -> Result<Self> {
                String::decode(bytes, heap).map(Self::from)
            }
        }
    )*};
}
read_as_string!(Box<str>, Arc<str>, Cow<'_, str>);

impl Element for char {
    fn decode(bytes: &[u8], heap: &Heap) -> Result<Self> {
        match str::from_utf8(heap.bytes(bytes)).map_err(not_utf8)? {
            "" => Ok('\0'),
            text => text
                .parse()
                .map_err(|_| error!(TypeMismatch, "a string of {} characters is no `char`", text.chars().count())),
        }
    }
}

// On Unix a path is any bytes. They are stored as they are, and Python's `os.fsdecode` gives the same path.
#[cfg(unix)]
impl Element for PathBuf {
    fn decode(bytes: &[u8], heap: &Heap) -> Result<Self> {
        use std::os::unix::ffi::OsStringExt;
        Ok(std::ffi::OsString::from_vec(copied(heap.bytes(bytes))?).into())
    }
}

#[cfg(not(unix))]
read_as_string!(PathBuf);

fn path_bytes(path: &Path) -> Result<&[u8]> {
    let bytes = if cfg!(unix) { Some(path.as_os_str().as_encoded_bytes()) } else { path.to_str().map(str::as_bytes) };
    bytes.ok_or_else(|| error!(InvalidInput, "the path {path:?} is not Unicode"))
}

pub(crate) fn not_utf8(error: std::str::Utf8Error) -> Error {
    error!(TypeMismatch, "a string is not UTF-8 ({error}); read it as Vec<u8>")
}
