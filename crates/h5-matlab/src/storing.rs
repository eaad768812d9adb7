//! Stores values as MATLAB does, without names.

use std::collections::HashSet;

use array_core::internal::{Axis, Backend, Plan, bail, ensure, read_dyn};
use array_core::{DType, Decoded, DynArray, ReadArray, Reference, Result};
use h5_conventions::matlab::{CLASS, EMPTY, INT_DECODE, SPARSE};
use h5_write::matlab::{Items, mark_text, set_fields};
use h5_write::{Handle, Unnamed};

use crate::names::check_name;
use crate::{Sparse, Struct, Value, classes};

pub struct Store<'a> {
    pub out: &'a mut h5_write::Writer,
    pub items: &'a mut Items,
}

impl Store<'_> {
    pub fn value(&mut self, value: &Value) -> Result<Handle> {
        match value {
            Value::Array(values) => {
                let (class, elements) = classes::encode(Decoded::of(values.clone()))?;
                self.elements(class, elements)
            }
            // MATLAB's `''` has no rows either.
            Value::Char(units) if units.shape() == [0] => self.empty("char", &[0, 0]),
            Value::Char(units) => self.elements("char", Decoded::of(DynArray::new(units)?)),
            Value::Cell(cells) => {
                let references = self.parts(cells.shape(), cells.iter())?;
                self.elements("cell", references)
            }
            Value::Sparse(matrix) => self.sparse(matrix),
            Value::Struct(structs) => self.structs(structs),
            Value::Object { class } => bail!(Unsupported, "an object of class {class} cannot be written"),
        }
    }

    fn elements(&mut self, class: &str, elements: Decoded) -> Result<Handle> {
        let elements = with_two_axes(elements);
        if elements.shape().contains(&0) {
            return self.empty(class, elements.shape());
        }
        let stored = self.out.dataset(Unnamed).write(elements.transposed().read_dyn()?)?;
        self.set_class(&stored, class).map(|()| stored)
    }

    pub fn empty(&mut self, class: &str, shape: &[u64]) -> Result<Handle> {
        let stored = self.out.dataset(Unnamed).write(shape)?;
        self.out.set_attr(&stored, CLASS, mark_text(class)?)?;
        self.out.set_attr(&stored, EMPTY, 1u8).map(|()| stored)
    }

    /// Returns references to the values.
    pub fn parts<'a>(&mut self, shape: &[u64], values: impl Iterator<Item = &'a Value>) -> Result<Decoded> {
        let mut references: Vec<Reference> = Vec::new();
        for value in values {
            let stored = self.value(value)?;
            references.push(self.items.add(self.out, &stored)?);
        }
        Ok(Decoded::of(DynArray::new(references)?.reshape(shape)?))
    }

    fn sparse(&mut self, matrix: &Sparse) -> Result<Handle> {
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

    fn structs(&mut self, Struct { fields, elements }: &Struct) -> Result<Handle> {
        let shape = two_axes(elements.shape());
        let stored = if elements.is_empty() || fields.is_empty() {
            self.empty("struct", &shape)?
        } else {
            let group = self.out.group(Unnamed).create()?;
            for (position, name) in fields.iter().enumerate() {
                let field = if shape == [1, 1] {
                    self.value(&elements[0][position])?
                } else {
                    let references = self.parts(&shape, elements.iter().map(|element| &element[position]))?;
                    self.out.dataset(Unnamed).write(references.transposed().read_dyn()?)?
                };
                self.out.hard_link((&group, name), &field)?;
            }
            self.set_class(&group, "struct").map(|()| group)?
        };
        set_fields(self.out, &stored, fields).map(|()| stored)
    }

    pub fn set_class(&mut self, stored: &Handle, class: &str) -> Result<()> {
        self.out.set_attr(stored, CLASS, mark_text(class)?)?;
        match class {
            "logical" => self.out.set_attr(stored, INT_DECODE, 1i32),
            "char" => self.out.set_attr(stored, INT_DECODE, 2i32),
            _ => Ok(()),
        }
    }
}

/// Finds what is wrong with a value before any part of it is in the file.
pub fn check(value: &Value) -> Result<()> {
    match value {
        Value::Array(values) if values.dtype().is_text() => bail!(Unsupported, "text is a `Value::Char`"),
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

pub fn check_numbers(dtype: &DType) -> Result<()> {
    if dtype.has_pointers() {
        return Err(classes::refusal(dtype));
    }
    classes::encode(Decoded::of(DynArray::from_bytes([0], dtype.clone(), Vec::new())?)).map(drop)
}

pub fn two_axes(shape: &[u64]) -> Vec<u64> {
    [&[1, 1][shape.len().min(2)..], shape].concat()
}

/// A scalar or a vector as a row.
pub fn with_two_axes(array: Decoded) -> Decoded {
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
