//! All arrays but tables, and so all that can be a column of one.

use std::sync::OnceLock;

use array_core::internal::bail;
use array_core::{DType, Decoded, DynArray, ReadArray, Result};
use h5_read::Group;

use super::{categories, cells, characters, strings, times};
use crate::stored::{Form, Stored};

pub fn of(value: &Stored) -> Result<Decoded> {
    match (&value.form, &*value.class) {
        (Form::Object, "string") => strings::of(value),
        (Form::Object, "datetime" | "duration") => times::of(value),
        (Form::Object, "categorical") => categories::of(value),
        (Form::Object, class) => bail!(TypeMismatch, "only MATLAB can read an object of class {class}"),
        (Form::Cell(references), _) => cells::of(value, references),
        (Form::Sparse(group), _) => with_zeros(value, group),
        (Form::Struct(_) | Form::Structs(_), _) => bail!(TypeMismatch, "a struct is no array; name one of its fields"),
        (_, "char") => characters::rows(value),
        (_, "cell") => Ok(Decoded::of(DynArray::new(Vec::<String>::new())?.reshape(&value.shape)?)),
        (_, "struct") => {
            let without_members = DType::record(Vec::<(String, DType)>::new())?;
            Ok(Decoded::of(DynArray::from_bytes(&value.shape, without_members, Vec::new())?))
        }
        _ => value.elements(),
    }
}

/// The first read loads the matrix.
fn with_zeros(value: &Stored, group: &Group) -> Result<Decoded> {
    let owner = value.clone();
    let group = group.clone();
    let matrix = OnceLock::new();
    let dtype = value.sparse_values(&group)?.dtype().clone();
    Ok(Decoded::computed(&value.shape, dtype, *value.object.file().limits(), value.place(), move |plan| {
        matrix.get_or_init(|| owner.read_sparse(&group)).as_ref().map_err(Clone::clone)?.read_dense(plan)
    }))
}
