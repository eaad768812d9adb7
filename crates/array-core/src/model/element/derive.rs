//! All that the code of `#[derive(Element)]` names.

use std::fmt::Display;

pub use crate::model::dtype::Matching;
use crate::model::dtype::{EncodeDefault, Role};
use crate::model::{Context, Error, Field, Kind, Variant, ensure, error};
pub use crate::model::{DType, Element, Heap, RawArray, Result, Storable, ToArray};

/// The items of a derived implementation, gathered in one constant. The compiler reports a field that is no element
/// once for each body that uses it, and closures belong to the body around them.
#[derive(Debug)]
#[allow(missing_docs, reason = "they are named as in the traits")]
pub struct Items<T> {
    pub size: usize,
    pub dtype: fn() -> DType,
    pub encode: fn(&T, &mut [u8], &mut Heap) -> Result<()>,
    /// `None` for a type that cannot be read, or only for some of its type arguments.
    pub decode: Option<Decode<T>>,
}

type Decode<T> = fn(&[u8], &Heap) -> Result<T>;

/// A packed record. The derive has refused repeated names.
pub fn record<N: Into<String>>(members: impl IntoIterator<Item = (N, DType, Matching)>) -> DType {
    let mut size = 0;
    let place = |(name, dtype, matching): (N, DType, Matching)| {
        size += dtype.size();
        Field::new(name, size - dtype.size(), dtype).with_matching(matching)
    };
    let fields = members.into_iter().map(place).collect();
    DType::unchecked(size, Kind::Record(fields))
}

/// A record with the names that NumPy gives to members that have none.
pub fn tuple(members: impl IntoIterator<Item = DType>) -> DType {
    record(members.into_iter().enumerate().map(|(index, dtype)| (format!("f{index}"), dtype, Matching::NameOrPosition)))
}

/// The type of an `Option` that is stored as `T`.
pub fn optional<T: Storable>(encode_none: EncodeDefault) -> DType {
    let dtype = T::dtype();
    let role = Role { encode_none: Some(encode_none), ..dtype.role() };
    dtype.with_role(role)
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

/// Decodes the next member, in which the value `none` stands for `None`.
#[inline]
pub fn take_optional<T: Element + PartialEq>(none: &T, rest: &mut &[u8], heap: &Heap) -> Result<Option<T>> {
    Ok(Some(take(rest, heap)?).filter(|value| !is_same(value, none)))
}

/// Encodes the next member, with the value `none` in place of `None`.
#[inline]
pub fn put_optional<T: Storable + PartialEq>(
    value: Option<&T>,
    none: &T,
    rest: &mut &mut [u8],
    heap: &mut Heap,
) -> Result<()> {
    ensure!(
        !value.is_some_and(|value| is_same(value, none)),
        InvalidInput,
        "a `Some` holds the value that stands for `None`, and would be read as `None`; #[element(none = ..)] chooses that value"
    );
    put(value.unwrap_or(none), rest, heap)
}

/// Equality under which all NaNs are the same.
#[inline]
#[allow(clippy::eq_op, reason = "only a NaN differs from itself")]
fn is_same<T: PartialEq>(a: &T, b: &T) -> bool {
    a == b || (b != b && a != a)
}

/// The result of a function that `#[element(with = ..)]` names.
#[inline]
pub fn converted<T>(result: Result<T, impl Display>) -> Result<T> {
    result.map_err(|cause| error!(TypeMismatch, "{cause}"))
}

/// Names the member in an error.
#[inline]
pub fn in_member<T>(result: Result<T>, name: &str) -> Result<T> {
    result.context(|| format!("member {name:?}"))
}

/// The error for a stored integer that no variant has.
pub fn unknown_variant(name: &str, value: i128) -> Error {
    error!(TypeMismatch, "{value} is no value of the enum {name}")
}
