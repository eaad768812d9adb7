//! What the code of `#[derive(Element)]` calls.

use super::{Element, Storable};
use crate::model::{DType, Error, Field, Heap, Kind, Result, Variant, error};

/// A packed record. The derive has refused repeated names.
pub fn record<const N: usize>(members: [(&str, DType); N]) -> DType {
    let mut size = 0;
    let fields = members.map(|(name, dtype)| {
        size += dtype.size();
        Field::new(name, size - dtype.size(), dtype)
    });
    DType::unchecked(size, Kind::Record(fields.into()))
}

/// An enum that is stored as the integer `I`.
pub fn enumeration<I: Storable>(variants: &[(&str, i128)]) -> DType {
    let Kind::Int(int) = *I::dtype().kind() else { unreachable!("an enum's `repr` is an integer") };
    let variants = variants.iter().map(|&(name, value)| Variant::new(name, value));
    DType::unchecked(I::SIZE, Kind::Enum(int, variants.collect()))
}

/// Decodes the next member of a record.
#[inline]
pub fn take<T: Element>(rest: &mut &[u8], heap: &Heap) -> Result<T> {
    let (own, later) = rest.split_at(T::SIZE);
    *rest = later;
    T::decode(own, heap)
}

/// Encodes the next member of a record.
#[inline]
pub fn put<T: Storable>(value: &T, rest: &mut &mut [u8], heap: &mut Heap) -> Result<()> {
    let (own, later) = std::mem::take(rest).split_at_mut(T::SIZE);
    *rest = later;
    value.encode(own, heap)
}

/// The error for a stored integer that no variant has.
pub fn unknown_variant(name: &str, value: i128) -> Error {
    error!(TypeMismatch, "{value} is no value of the enum {name}")
}
