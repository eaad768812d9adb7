//! Comparing and searching types.

use arrayio::h5::foreign::TypeClass;
use arrayio::{DType, Field, Kind, Variant};

use super::base_of;

/// As in libhdf5, the order of members does not matter, nor do the settings of strings of any length.
pub fn are_equal(a: &DType, b: &DType) -> bool {
    if a == b {
        return true;
    }
    a.size() == b.size()
        && match (a.kind(), b.kind()) {
            (Kind::VarString(_), Kind::VarString(_)) => true,
            (Kind::Opaque(a), Kind::Opaque(b)) => a.is_empty() || b.is_empty(),
            (Kind::Sequence(a), Kind::Sequence(b)) => are_equal(a, b),
            (Kind::Array(a, a_shape), Kind::Array(b, b_shape)) => a_shape == b_shape && are_equal(a, b),
            (Kind::Enum(a_base, a), Kind::Enum(b_base, b)) => {
                a_base == b_base && by_name(a, Variant::name) == by_name(b, Variant::name)
            }
            (Kind::Record(a), Kind::Record(b)) => {
                let is_same = |(a, b): (&Field, &Field)| {
                    a.name() == b.name() && a.offset() == b.offset() && are_equal(a.dtype(), b.dtype())
                };
                a.len() == b.len() && by_name(a, Field::name).into_iter().zip(by_name(b, Field::name)).all(is_same)
            }
            _ => false,
        }
}

fn by_name<T>(members: &[T], name: fn(&T) -> &str) -> Vec<&T> {
    let mut members: Vec<&T> = members.iter().collect();
    members.sort_by_key(|member| name(member));
    members
}

/// Whether the type or any within it is of the class with this number.
pub fn contains(dtype: &DType, class: i32) -> bool {
    TypeClass::of(dtype) as i32 == class
        || dtype.fields().iter().any(|field| contains(field.dtype(), class))
        || base_of(dtype).is_some_and(|base| contains(&base, class))
}
