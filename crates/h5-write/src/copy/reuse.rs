//! Finds the scales and committed types that the destination has already, so that a copy need not bring its own.

use array_core::{Kind, ReadArray, Result};
use h5_conventions::cf::COORDINATE_MEANING;
use h5_conventions::netcdf::{is_bare_scale, stated_id};
use h5_read::{Dataset, Node, Object};

use crate::{Handle, Writer};

const COMPARED_BYTES: u64 = 1 << 20;

/// An object of the destination that takes the place of one which would have been copied.
pub struct Reused {
    pub handle: Handle,
    /// Its id as a netCDF dimension, if it states one.
    pub dimension_id: Option<i32>,
}

/// Whether an object is in the file that `writer` writes.
pub fn is_own(writer: &Writer, object: &Node) -> bool {
    writer.contains(object).is_ok()
}

/// The dimension scale or committed type at `path` in the destination, if it equals `original`.
pub fn equal_at(writer: &mut Writer, path: &[u8], original: &Object) -> Result<Option<Reused>> {
    // A name that leads nowhere, or into another file, is simply taken.
    let Ok(handle) = writer.handle(path) else { return Ok(None) };
    let found = writer.view(&handle)?;
    let is_equal = match (original, &found) {
        (Object::Datatype(one), Object::Datatype(other)) => one.dtype()? == other.dtype()?,
        (Object::Dataset(one), Object::Dataset(other)) => are_equal_scales(one, other)?,
        _ => false,
    };
    Ok(is_equal.then(|| Reused { handle, dimension_id: stated_id(&found).unwrap_or(None) }))
}

fn are_equal_scales(one: &Dataset, other: &Dataset) -> Result<bool> {
    if one.scale_name()?.is_none() || other.scale_name()?.is_none() || one.shape() != other.shape() {
        return Ok(false);
    }
    if is_bare_scale(one) || is_bare_scale(other) {
        // The bare scale of an unlimited dimension does not tell its length.
        let are_alike = one.max_shape() == other.max_shape() && !one.max_shape().contains(&None);
        return Ok(are_alike && is_bare_scale(one) && is_bare_scale(other));
    }
    for name in COORDINATE_MEANING {
        let is_same = match (one.has_attr(name)?, other.has_attr(name)?) {
            (true, true) => have_equal_values(&one.attr(name)?, &other.attr(name)?)?,
            (in_one, in_other) => in_one == in_other,
        };
        if !is_same {
            return Ok(false);
        }
    }
    // netCDF cannot use a variable that is unlimited where its dimension is not, or the reverse.
    Ok(one.max_shape() == other.max_shape() && have_equal_values(one, other)?)
}

fn have_equal_values(one: &impl ReadArray, other: &impl ReadArray) -> Result<bool> {
    if [one.dtype(), other.dtype()].iter().all(|dtype| matches!(dtype.kind(), Kind::String(_) | Kind::VarString(_))) {
        return Ok(one.read::<Vec<u8>>()?[..] == other.read::<Vec<u8>>()?[..]);
    }
    if one.dtype() != other.dtype() || one.dtype().has_pointers() || one.shape() != other.shape() {
        return Ok(false);
    }
    for part in one.blocks(COMPARED_BYTES).map(|block| block.selection()) {
        if one.read_slice_dyn(&part)?.as_bytes() != other.read_slice_dyn(&part)?.as_bytes() {
            return Ok(false);
        }
    }
    Ok(true)
}
