//! Finds the scales, variables and committed types that the destination has already, so that a copy need not bring its own.

use array_core::{ReadArray, Result};
use h5_conventions::cf::COORDINATE_MEANING;
use h5_conventions::companions::{self, have_equal_attributes, have_equal_values, name_equal_variables};
use h5_conventions::netcdf::{is_bare_scale, stated_id};
use h5_read::{Dataset, Node, Object};

use crate::{Handle, Writer};

/// An object of the destination that takes the place of one which would have been copied.
pub struct Reused {
    pub handle: Handle,
    pub path: Vec<u8>,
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
    Ok(is_equal.then(|| Reused { handle, path: path.into(), dimension_id: stated_id(&found).unwrap_or(None) }))
}

/// The variable at `path` in the destination, if it equals `original` and has these `scales` of the destination.
pub fn equal_variable_at(
    writer: &mut Writer,
    path: &[u8],
    original: &Dataset,
    scales: &[Handle],
) -> Result<Option<Reused>> {
    let Ok(handle) = writer.handle(path) else { return Ok(None) };
    let Object::Dataset(found) = writer.view(&handle)? else { return Ok(None) };
    if is_bare_scale(&found) || !companions::are_equal(original, &found)? {
        return Ok(None);
    }
    for (axis, scale) in scales.iter().enumerate() {
        let scale = writer.view(scale)?.id();
        if found.scales(axis)?.last().is_none_or(|own| own.id() != scale) {
            return Ok(None);
        }
    }
    Ok(Some(Reused { handle, path: path.into(), dimension_id: None }))
}

/// Whether the destination has a dataset at `path` with other values than `original`.
pub fn differs_at(writer: &mut Writer, path: &[u8], original: &Dataset) -> Result<bool> {
    let Ok(handle) = writer.handle(path) else { return Ok(false) };
    let Object::Dataset(found) = writer.view(&handle)? else { return Ok(false) };
    Ok(!have_equal_values(original, &found)?)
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
    // netCDF cannot use a variable that is unlimited where its dimension is not, or the reverse.
    Ok(one.max_shape() == other.max_shape()
        && have_equal_attributes(one, other, COORDINATE_MEANING)?
        && have_equal_values(one, other)?
        && name_equal_variables(one, other)?)
}
