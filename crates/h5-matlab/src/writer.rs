//! Writes values as MATLAB does.

use std::collections::HashSet;
use std::path::Path;

use array_core::internal::{Axis, Backend, Context, Plan, bail, ensure, read_dyn};
use array_core::{Array, DType, Decoded, DynArray, Encoding, Kind, Padding, ReadArray, Reference, Result, StringType};
use h5_conventions::matlab::{CLASS, EMPTY, FIELDS, INT_DECODE, REFS, SPARSE};
use h5_write::{CopyBuilder, Format, Handle, Unnamed, WriteOptions};

use crate::{Sparse, Struct, Value, classes};

const TEXT: &str =
    concat!("MATLAB 7.3 MAT-file, Platform: arrayio ", env!("CARGO_PKG_VERSION"), ", HDF5 schema 1.00 .");
const TEXT_BYTES: usize = 116;
/// No subsystem, version 0x0200, and the sign of little-endian numbers.
const AFTER_TEXT: &[u8] = b"\0\0\0\0\0\0\0\0\0\x02IM";
const HEADER_BYTES: usize = 512;

/// MATLAB's `namelengthmax`.
const MAX_NAME_BYTES: usize = 63;

/// Makes a MAT-file, or adds variables to one. Nothing counts until [`finish`](Self::finish).
#[derive(Debug)]
pub struct Writer {
    out: h5_write::Writer,
    next_part: u64,
}

impl Writer {
    /// Starts a new file, which replaces any other at `path`.
    ///
    /// # Errors
    /// As for [`h5_write::Writer::create`].
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        Self::options().create(path).map(Self::new)
    }

    /// The options that make an HDF5 file a MAT-file, to be adjusted and to give a writer for [`new`](Self::new).
    pub fn options() -> WriteOptions {
        let mut header = [format!("{TEXT:TEXT_BYTES$}").as_bytes(), AFTER_TEXT].concat();
        header.resize(HEADER_BYTES, 0);
        h5_write::Writer::options().format(Format::Classic).user_block(header)
    }

    /// Adds to what `out` holds: a new file made with [`options`](Self::options), or a MAT-file that it edits.
    pub fn new(out: h5_write::Writer) -> Self {
        Self { out, next_part: 0 }
    }

    /// Adds a variable.
    ///
    /// # Errors
    /// If the name is taken, MATLAB does not allow it or a field's, or the value is malformed or of no class of MATLAB's.
    pub fn write(&mut self, name: &str, value: &Value) -> Result<()> {
        check_name(name)?;
        ensure!(!self.out.contains(name)?, InvalidInput, "the variable {name} exists");
        check(value).context(|| name)?;
        let stored = self.store(value).context(|| name)?;
        self.out.hard_link(name, &stored)
    }

    /// Whether [`copy_array`](Self::copy_array) takes this name and type.
    ///
    /// # Errors
    /// With the reason, if it does not.
    pub fn check_array(name: &str, dtype: &DType) -> Result<()> {
        check_name(name)?;
        if is_text(dtype) { Ok(()) } else { check_numbers(dtype) }
    }

    /// Adds a variable from an array of any size, in bounded memory. `run` gets the copy of its elements, whose axes are in
    /// reverse, to choose its storage and to `create` it. One string becomes a row of characters, and more a cell array.
    ///
    /// # Errors
    /// As for [`check_array`](Self::check_array), if the name is taken, or `run` fails.
    pub fn copy_array(
        &mut self,
        name: &str,
        array: impl ReadArray + Send + Sync + 'static,
        run: impl FnOnce(CopyBuilder<'_>) -> Result<Handle>,
    ) -> Result<()> {
        Self::check_array(name, array.dtype())?;
        if is_text(array.dtype()) {
            let texts = array.read::<String>()?;
            let cells = Array::from_shape_vec(texts.shape(), texts.iter().map(|text| Value::text(text)).collect())?;
            return self.write(name, &if texts.shape().is_empty() { cells[0].clone() } else { Value::Cell(cells) });
        }
        let (class, elements) = classes::encode(with_two_axes(Decoded::of(array)))?;
        if elements.shape().contains(&0) {
            let empty = self.store_empty(class, elements.shape())?;
            return self.out.hard_link(name, &empty);
        }
        let stored = run(self.out.copy_array(name, &elements.transposed()))?;
        self.set_class(&stored, class)
    }

    /// The writer of the HDF5 file, for flushes and for what MATLAB does not concern.
    pub fn hdf5(&mut self) -> &mut h5_write::Writer {
        &mut self.out
    }

    /// # Errors
    /// If writing fails.
    pub fn finish(self) -> Result<()> {
        self.out.finish()
    }

    fn store(&mut self, value: &Value) -> Result<Handle> {
        match value {
            Value::Array(values) => {
                let (class, elements) = classes::encode(Decoded::of(values.clone()))?;
                self.store_elements(class, elements)
            }
            // MATLAB's `''` has no rows either.
            Value::Char(units) if units.shape() == [0] => self.store_empty("char", &[0, 0]),
            Value::Char(units) => self.store_elements("char", Decoded::of(DynArray::new(units)?)),
            Value::Cell(cells) => {
                let references = self.store_parts(cells.shape(), cells.iter())?;
                self.store_elements("cell", references)
            }
            Value::Sparse(matrix) => self.store_sparse(matrix),
            Value::Struct(structs) => self.store_structs(structs),
            Value::Object { class } => bail!(Unsupported, "an object of class {class} cannot be written"),
        }
    }

    fn store_elements(&mut self, class: &str, elements: Decoded) -> Result<Handle> {
        let elements = with_two_axes(elements);
        if elements.shape().contains(&0) {
            return self.store_empty(class, elements.shape());
        }
        let stored = self.out.dataset(Unnamed).write(elements.transposed().read_dyn()?)?;
        self.set_class(&stored, class).map(|()| stored)
    }

    fn store_empty(&mut self, class: &str, shape: &[u64]) -> Result<Handle> {
        let stored = self.out.dataset(Unnamed).write(shape)?;
        self.out.set_attr(&stored, CLASS, text(class.as_bytes())?)?;
        self.out.set_attr(&stored, EMPTY, 1u8).map(|()| stored)
    }

    /// Returns references to the values.
    fn store_parts<'a>(&mut self, shape: &[u64], values: impl Iterator<Item = &'a Value>) -> Result<Decoded> {
        let mut references: Vec<Reference> = Vec::new();
        for value in values {
            let stored = self.store(value)?;
            while self.out.contains(&*format!("{REFS}/{}", self.next_part))? {
                self.next_part += 1;
            }
            self.out.hard_link(&*format!("{REFS}/{}", self.next_part), &stored)?;
            references.push(self.out.reference(&stored)?);
        }
        Ok(Decoded::of(DynArray::new(references)?.reshape(shape)?))
    }

    fn store_sparse(&mut self, matrix: &Sparse) -> Result<Handle> {
        let (class, values) = classes::encode(Decoded::of(matrix.values.clone()))?;
        let group = self.out.group(Unnamed).create()?;
        if !matrix.row_indices.is_empty() {
            self.out.dataset((&group, "data")).write(values.read_dyn()?)?;
            self.out.dataset((&group, "ir")).write(&matrix.row_indices)?;
        }
        self.out.dataset((&group, "jc")).write(&matrix.column_starts)?;
        self.set_class(&group, class)?;
        self.out.set_attr(&group, SPARSE, matrix.rows).map(|()| group)
    }

    fn store_structs(&mut self, Struct { fields, elements }: &Struct) -> Result<Handle> {
        let shape = two_axes(elements.shape());
        let stored = if elements.is_empty() || fields.is_empty() {
            self.store_empty("struct", &shape)?
        } else {
            let group = self.out.group(Unnamed).create()?;
            for (position, name) in fields.iter().enumerate() {
                let field = if shape == [1, 1] {
                    self.store(&elements[0][position])?
                } else {
                    let references = self.store_parts(&shape, elements.iter().map(|element| &element[position]))?;
                    self.out.dataset(Unnamed).write(references.transposed().read_dyn()?)?
                };
                self.out.hard_link((&group, name), &field)?;
            }
            self.set_class(&group, "struct").map(|()| group)?
        };
        if !fields.is_empty() {
            let letter = text(b"a")?.dtype().clone();
            let spelled = |name: &String| DynArray::from_bytes([name.len()], letter.clone(), name.clone().into_bytes());
            let names = fields.iter().map(spelled).collect::<Result<Vec<_>>>()?;
            self.out.set_attr(&stored, FIELDS, DynArray::from_sequences(&letter, names)?)?;
        }
        Ok(stored)
    }

    fn set_class(&mut self, stored: &Handle, class: &str) -> Result<()> {
        self.out.set_attr(stored, CLASS, text(class.as_bytes())?)?;
        match class {
            "logical" => self.out.set_attr(stored, INT_DECODE, 1i32),
            "char" => self.out.set_attr(stored, INT_DECODE, 2i32),
            _ => Ok(()),
        }
    }
}

/// Finds what is wrong with a value before any part of it is in the file.
fn check(value: &Value) -> Result<()> {
    match value {
        Value::Array(values) if is_text(values.dtype()) => bail!(Unsupported, "text is a `Value::Char`"),
        Value::Array(values) => check_numbers(values.dtype()),
        Value::Char(_) => Ok(()),
        Value::Cell(cells) => cells.iter().try_for_each(check),
        Value::Sparse(matrix) => {
            let (class, _) = classes::encode(Decoded::of(matrix.values.clone()))?;
            ensure!(["double", "logical"].contains(&class), Unsupported, "a sparse matrix is double or logical");
            matrix.fault().map_or(Ok(()), |fault| bail!(InvalidInput, "{fault}"))
        }
        Value::Struct(Struct { fields, elements }) => {
            fields.iter().try_for_each(|name| check_name(name))?;
            ensure!(HashSet::<_>::from_iter(fields).len() == fields.len(), InvalidInput, "two fields have one name");
            let is_whole = elements.iter().all(|element| element.len() == fields.len());
            ensure!(is_whole, InvalidInput, "an element has not one value for each field");
            elements.iter().flatten().try_for_each(check)
        }
        Value::Object { class } => bail!(Unsupported, "an object of class {class} cannot be written"),
    }
}

fn check_numbers(dtype: &DType) -> Result<()> {
    ensure!(!dtype.has_pointers(), Unsupported, "MATLAB has no arrays of {dtype}");
    classes::encode(Decoded::of(DynArray::from_bytes([0], dtype.clone(), Vec::new())?)).map(drop)
}

fn check_name(name: &str) -> Result<()> {
    let is_word = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    let is_valid =
        is_word && name.starts_with(|first: char| first.is_ascii_alphabetic()) && name.len() <= MAX_NAME_BYTES;
    ensure!(is_valid, InvalidInput, "MATLAB does not allow the name {name:?}");
    Ok(())
}

fn is_text(dtype: &DType) -> bool {
    matches!(dtype.kind(), Kind::String(_) | Kind::VarString(_))
}

fn text(bytes: &[u8]) -> Result<DynArray> {
    let dtype = DType::new(bytes.len(), Kind::String(StringType::new(Encoding::Ascii, Padding::NullTerminated)))?;
    DynArray::from_bytes((), dtype, bytes.into())
}

fn two_axes(shape: &[u64]) -> Vec<u64> {
    [&[1, 1][shape.len().min(2)..], shape].concat()
}

/// A scalar or a vector as a row.
fn with_two_axes(array: Decoded) -> Decoded {
    let shape = two_axes(array.shape());
    let rank = array.shape().len();
    if rank >= 2 {
        return array;
    }
    let dtype = array.dtype().clone();
    let limits = *array.read_limits();
    let place = array.error_place();
    Decoded::computed(&shape, dtype, limits, place, move |plan| {
        // A copy reads boxes, in which the added axes have their one position.
        let axes: Vec<Axis> = plan.axes().iter().skip(2 - rank).cloned().collect();
        read_dyn(&array, &Plan::from_axes(array.shape(), axes)?)
    })
}
