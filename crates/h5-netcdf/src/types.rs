//! netCDF's atomic types.

use array_core::{DType, Kind, Result};
use h5_conventions::netcdf::default_fill;

pub fn is_char(dtype: &DType) -> bool {
    matches!(dtype.kind(), Kind::String(_)) && dtype.size() == 1
}

pub fn is_atomic(dtype: &DType) -> Result<bool> {
    Ok(match dtype.kind() {
        Kind::Int(_) | Kind::Float(_) => default_fill(dtype)?.is_some(),
        Kind::VarString(_) => true,
        _ => is_char(dtype),
    })
}
