//! Writing an array that is in memory.

use std::io::Write;
use std::path::Path;

use array_core::internal::{Context, TextWidths, WriterFile, ensure};
use array_core::{DType, Result, ToArray};

use super::dtype::to_numpy;
use super::elements::Elements;
use crate::Header;

/// Writes an `.npy` file with the bytes that `np.save` would write, except that the gaps in records are zeros. The file
/// appears whole or not at all.
///
/// Strings become `U` of the longest one's width, and the axes of `[T; N]` elements become the array's last. For types
/// that NumPy lacks, see [`dtype_for`](crate::dtype_for).
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("levels.npy");
/// npy_core::save(&path, [Some(0.5), None])?;
/// assert!(npy_core::load::<f64>(&path)?[1].is_nan());
/// # Ok::<(), npy_core::Error>(())
/// ```
///
/// # Errors
/// If the file cannot be written, the one that it would [replace](crate::OutputFile::create) is protected or has a
/// writer, or NumPy cannot hold the type.
pub fn save(path: impl AsRef<Path>, data: impl ToArray) -> Result<()> {
    WriteOptions::new().save(path, data)
}

/// Writes a whole array in another type or order, or to something other than a path.
///
/// ```
/// use npy_core::{Array, DType, WriteOptions};
///
/// let grid = Array::from_shape_vec([2, 2], vec![1, 2, 3, 4])?;
/// let mut bytes = Vec::new();
/// WriteOptions::new().dtype(DType::of::<u8>()).fortran_order(true).write(&mut bytes, &grid)?;
/// assert_eq!(bytes[128..], [1, 3, 2, 4]);
/// # Ok::<(), npy_core::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct WriteOptions {
    dtype: Option<DType>,
    fortran_order: bool,
}

impl WriteOptions {
    /// The data's own type, in C order.
    pub fn new() -> Self {
        Self::default()
    }

    /// Stores the values in this type. One that would change is an error.
    #[must_use]
    pub fn dtype(self, dtype: DType) -> Self {
        Self { dtype: Some(dtype), ..self }
    }

    /// Stores the array with its first axis varying fastest. It keeps its shape and its values.
    #[must_use]
    pub fn fortran_order(self, fortran_order: bool) -> Self {
        Self { fortran_order, ..self }
    }

    /// Writes a file, which appears whole or not at all.
    ///
    /// # Errors
    /// As [`save`], and if a value does not fit the stated type.
    pub fn save(&self, path: impl AsRef<Path>, data: impl ToArray) -> Result<()> {
        let path = path.as_ref();
        let array = self.prepare(&data).context(|| path.display())?;
        let mut file = WriterFile::create(path)?;
        array.write_to(&mut file).context(|| path.display())?;
        file.finish()
    }

    /// Writes to any sink, and flushes it. Several arrays can follow each other there.
    ///
    /// # Errors
    /// As [`save`](Self::save).
    pub fn write(&self, mut sink: impl Write, data: impl ToArray) -> Result<()> {
        self.prepare(&data)?.write_to(&mut sink)?;
        Ok(sink.flush()?)
    }

    #[doc(hidden)]
    pub fn prepare<'a>(&self, data: &'a dyn ToArray) -> Result<Prepared<'a>> {
        let data = data.to_raw()?;
        let stated = match &self.dtype {
            Some(dtype) => dtype,
            None if data.dtype().has_pointers() => {
                let mut widths = TextWidths::new(data.dtype());
                widths.measure(&data);
                &widths.fitting_dtype()?
            }
            None => data.dtype(),
        };
        let (base, inner) = stated.split_axes();
        let dtype = to_numpy(base)?;
        let elements = Elements::new(data, &dtype)?;
        let shape = elements.shape.clone();
        ensure!(shape.ends_with(&inner), TypeMismatch, "shape {shape:?} does not end with the dtype's {inner:?}");
        let (header, header_bytes) = Header::encode(dtype, shape, self.fortran_order)?;
        Ok(Prepared { header_bytes, fortran_order: header.fortran_order(), elements })
    }
}

/// An array that has been checked and converted, so that writing it can fail only for I/O.
#[derive(Debug)]
#[doc(hidden)]
pub struct Prepared<'a> {
    header_bytes: Vec<u8>,
    fortran_order: bool,
    elements: Elements<'a>,
}

impl Prepared<'_> {
    pub fn write_to(&self, sink: &mut dyn Write) -> Result<()> {
        sink.write_all(&self.header_bytes)?;
        self.elements.emit(self.fortran_order, |bytes| Ok(sink.write_all(bytes)?))
    }
}
