//! How strings are encoded and padded.

use super::ByteOrder;

/// The character set of a string.
///
/// ```
/// use array_core::{ByteOrder, DType, Encoding};
///
/// assert_eq!(DType::fixed_string(20, Encoding::Utf32(ByteOrder::Little))?.to_string(), "<U5");
/// # Ok::<(), array_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Encoding {
    /// Bytes. Files often hold UTF-8 under this label, so it is read like [`Utf8`](Self::Utf8).
    Ascii,
    /// UTF-8.
    Utf8,
    /// Four bytes a character, as in NumPy's `U`.
    Utf32(ByteOrder),
}

impl Encoding {
    pub(crate) fn unit_size(self) -> usize {
        if matches!(self, Self::Utf32(_)) { 4 } else { 1 }
    }
}

/// What fills a string that is shorter than its element.
///
/// ```
/// use array_core::{DType, DynArray, Encoding, Kind, Padding, StringType};
///
/// let fortran = DType::new(4, Kind::String(StringType::new(Encoding::Ascii, Padding::SpacePadded)))?;
/// assert_eq!(DynArray::new("ab")?.astype(&fortran)?.into_bytes()?, b"ab  ");
/// # Ok::<(), array_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Padding {
    /// The string ends at its first NUL, as in C.
    NullTerminated,
    /// Trailing NULs are padding, as in NumPy.
    NullPadded,
    /// Trailing spaces are padding, as in Fortran.
    SpacePadded,
}

/// The layout of a string.
///
/// ```
/// use array_core::{DType, Encoding, Kind};
///
/// let dtype = DType::of::<String>();
/// assert!(matches!(dtype.kind(), Kind::VarString(text) if text.encoding() == Encoding::Utf8));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StringType {
    encoding: Encoding,
    padding: Padding,
}

impl StringType {
    /// A character set with a kind of padding.
    pub const fn new(encoding: Encoding, padding: Padding) -> Self {
        Self { encoding, padding }
    }

    /// The character set.
    pub const fn encoding(self) -> Encoding {
        self.encoding
    }

    /// The padding. A variable-length string ends at its first NUL whatever this says.
    pub const fn padding(self) -> Padding {
        self.padding
    }
}
