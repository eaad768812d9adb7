//! Writes values as MATLAB does.

use std::path::Path;

use array_core::internal::Context;
use array_core::{Array, DType, Decoded, Error, ErrorKind, Kind, ReadArray, Result};
use h5_write::matlab::Items;
use h5_write::{Codec, CopyBuilder, Format, Handle, WriteOptions, with_item_axes};

use crate::names::{Names, Vacancy, check_name, check_path};
use crate::storing::{Store, check, check_numbers, two_axes, with_two_axes};
use crate::{Value, classes, foreign};

const TEXT: &str =
    concat!("MATLAB 7.3 MAT-file, Platform: arrayio ", env!("CARGO_PKG_VERSION"), ", HDF5 schema 1.00 .");
const TEXT_BYTES: usize = 116;
/// No subsystem, version 0x0200, and the sign of little-endian numbers.
const AFTER_TEXT: &[u8] = b"\0\0\0\0\0\0\0\0\0\x02IM";
const HEADER_BYTES: usize = 512;

/// Makes a MAT-file, or adds variables to one. The changes become permanent at [`finish`](Self::finish).
///
/// A name such as `run/weights` is a field of a struct, which is made if it is missing.
#[derive(Debug)]
pub struct Writer {
    out: h5_write::Writer,
    items: Items,
    names: Names,
}

impl Writer {
    /// Starts a new file, which replaces any other at `path`.
    ///
    /// # Errors
    /// As for [`h5_write::Writer::create`].
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        Self::options().create(path).map(Self::new)
    }

    /// The HDF5 options that make a MAT-file. Adjust them, create a writer with them, and pass that to
    /// [`new`](Self::new).
    pub fn options() -> WriteOptions {
        let mut header = [format!("{TEXT:TEXT_BYTES$}").as_bytes(), AFTER_TEXT].concat();
        header.resize(HEADER_BYTES, 0);
        h5_write::Writer::options().format(Format::Classic).user_block(header)
    }

    /// Wraps an HDF5 writer for a new file that was made with [`options`](Self::options), or for an existing MAT-file.
    /// `Writer::new(h5::Writer::edit(path)?)` adds variables to the file at `path`.
    pub fn new(out: h5_write::Writer) -> Self {
        Self { out, items: Items::default(), names: Names::default() }
    }

    /// Adds a variable.
    ///
    /// # Errors
    /// If the name is taken, MATLAB does not allow it or a field's, or the value is malformed or of no class of MATLAB's.
    pub fn write(&mut self, name: &str, value: &Value) -> Result<()> {
        let vacancy = self.vacancy(name)?;
        check(value).context(|| name)?;
        let stored = self.store().value(value).context(|| name)?;
        self.names.link(&mut self.out, vacancy, &stored)
    }

    /// Whether [`copy_array`](Self::copy_array) takes this name and type.
    ///
    /// # Errors
    /// With the reason, if it does not.
    pub fn check_array(name: &str, dtype: &DType) -> Result<()> {
        check_path(name.as_bytes())?;
        if foreign::is_struct(dtype) {
            return dtype.fields().iter().try_for_each(|field| {
                check_name(field.name()).and_then(|()| Self::check_array(name, field.dtype())).context(|| field.name())
            });
        }
        if let Kind::Array(item, _) = dtype.kind() {
            return Self::check_array(name, item);
        }
        if dtype.is_text() { Ok(()) } else { check_numbers(&foreign::number_type(dtype)?) }
    }

    /// Converts a chunk shape from the array's axes to the stored axes, which the builder in
    /// [`copy_array`](Self::copy_array) expects.
    pub fn stored_chunks(shape: &[u64]) -> Vec<u64> {
        // The axes are stored in reverse, and a vector is a row.
        two_axes(shape).into_iter().rev().collect()
    }

    /// The filters for the copy of a dataset: its own if MATLAB has them, and else deflate.
    ///
    /// # Errors
    /// If the dataset's filters cannot be read.
    pub fn filters_like(dataset: &h5_read::Dataset) -> Result<Vec<Codec>> {
        foreign::codecs_like(dataset)
    }

    /// Adds a variable from an array of any size, in bounded memory. `run` gets a [`CopyBuilder`], whose axes are in
    /// reverse. It can choose chunks and deflate, and must then call `create`.
    ///
    /// Types that MATLAB lacks are converted:
    ///
    /// - One string becomes a row of characters, and several become a cell array.
    /// - Floats of 16 bits become `single`, and enums their integers.
    /// - Dates become `datenum`s, and durations seconds.
    /// - Records become a struct with an array for each member.
    /// - Elements that are arrays add their axes to the variable's.
    ///
    /// # Errors
    /// As for [`check_array`](Self::check_array), if the name is taken, or `run` fails.
    pub fn copy_array(
        &mut self,
        name: &str,
        array: impl ReadArray + Send + Sync + 'static,
        mut run: impl FnMut(CopyBuilder<'_>) -> Result<Handle>,
    ) -> Result<()> {
        Self::check_array(name, array.dtype())?;
        self.copy_checked(name, Decoded::of(array), &mut run)
    }

    fn copy_checked(
        &mut self,
        name: &str,
        array: Decoded,
        run: &mut dyn FnMut(CopyBuilder<'_>) -> Result<Handle>,
    ) -> Result<()> {
        if foreign::is_struct(array.dtype()) {
            self.vacancy(name)?;
            let mut fields = array.dtype().fields().iter();
            return fields.try_for_each(|field| {
                self.copy_checked(&format!("{name}/{}", field.name()), array.member(field), run)
            });
        }
        if let Kind::Array(item, shape) = array.dtype().kind() {
            return self.copy_checked(name, with_item_axes(array.clone(), item, shape)?, run);
        }
        if array.dtype().is_text() {
            let texts = array.read::<String>().map_err(|error| match error.kind() {
                ErrorKind::TypeMismatch => {
                    Error::new(ErrorKind::Unsupported, "MATLAB's text is Unicode, and a string is not UTF-8")
                }
                _ => error,
            })?;
            let cells = Array::from_shape_vec(texts.shape(), texts.iter().map(|text| Value::text(text)).collect())?;
            return self.write(name, &if texts.shape().is_empty() { cells[0].clone() } else { Value::Cell(cells) });
        }
        let (class, elements) = classes::encode(with_two_axes(foreign::as_numbers(array)?))?;
        let vacancy = self.vacancy(name)?;
        if elements.shape().contains(&0) {
            let empty = self.store().empty(class, elements.shape())?;
            return self.names.link(&mut self.out, vacancy, &empty);
        }
        let path = self.names.make_structs(&mut self.out, vacancy)?;
        let stored = run(self.out.copy_array(&path, &elements.transposed()).for_matlab())?;
        self.store().set_class(&stored, class)?;
        self.names.added(&mut self.out, &path)
    }

    /// The writer of the HDF5 file, for flushes and for what MATLAB does not concern.
    pub fn hdf5(&mut self) -> &mut h5_write::Writer {
        &mut self.out
    }

    /// Completes MATLAB's bookkeeping, and gives the writer of the HDF5 file back with all that is not flushed yet.
    ///
    /// # Errors
    /// If writing fails.
    pub fn into_hdf5(mut self) -> Result<h5_write::Writer> {
        self.names.list_fields(&mut self.out)?;
        Ok(self.out)
    }

    /// # Errors
    /// If writing fails.
    pub fn finish(self) -> Result<()> {
        self.into_hdf5()?.finish()
    }

    fn store(&mut self) -> Store<'_> {
        Store { out: &mut self.out, items: &mut self.items }
    }

    fn vacancy(&mut self, path: &str) -> Result<Vacancy> {
        self.names.vacancy(&mut self.out, path.as_bytes())
    }
}
