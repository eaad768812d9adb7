//! Stored bytes as a slice of elements, where they need no conversion.

use super::convert::Regrouping;
use crate::engine::Mode;
use crate::model::{ByteOrder, DType, Element, Error, Plain, Result, bail, error};

/// Elements of type `dtype` as a slice of `T`, without a copy.
pub fn view<'a, T: Element>(shape: &[u64], dtype: &DType, bytes: &'a [u8]) -> Result<&'a [T]> {
    viewable::<T>(shape, dtype)?.values(bytes).ok_or_else(misaligned::<T>)
}

/// Elements of type `dtype` as a mutable slice of `T`, without a copy.
pub fn view_mut<'a, T: Element>(shape: &[u64], dtype: &DType, bytes: &'a mut [u8]) -> Result<&'a mut [T]> {
    viewable::<T>(shape, dtype)?.values_mut(bytes).ok_or_else(misaligned::<T>)
}

fn viewable<T: Element>(shape: &[u64], stored: &DType) -> Result<Plain<T>> {
    let wanted = T::dtype();
    let is_same = |stored: &DType| {
        Regrouping::new(shape, stored, T::dtype(), Mode::Lossless).is_ok_and(|it| it.converter.is_copy())
    };
    match T::PLAIN {
        None => bail!(TypeMismatch, "only numbers and arrays of them can be viewed in place, not {wanted}"),
        Some(plain) if is_same(stored) => Ok(plain),
        _ if is_same(&stored.with_order(ByteOrder::NATIVE)) => {
            bail!(TypeMismatch, "{stored} is not in this machine's byte order, so it can be read but not viewed")
        }
        _ => bail!(TypeMismatch, "cannot view {stored} as {wanted} in shape {shape:?}"),
    }
}

fn misaligned<T>() -> Error {
    error!(InvalidInput, "the data is not aligned to {} bytes, so it can be read but not viewed", align_of::<T>())
}
