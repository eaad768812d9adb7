//! What all formats mean by a type, an element, an array, a selection, a limit and an error.

mod array;
mod array_view;
pub(crate) mod calendar;
pub(crate) mod dtype;
mod dyn_view;
pub(crate) mod element;
mod error;
mod heap;
mod home;
mod limits;
mod memory;
mod nested_text;
pub(crate) mod pages;
pub(crate) mod raw;
mod reference;
pub(crate) mod selection;
pub(crate) mod shape;
mod text_widths;

pub use array::Array;
pub use array_view::ArrayView;
pub use dtype::{
    ByteOrder, DType, Encoding, Field, FloatFormat, FloatType, IntType, Kind, Padding, StringType, TimeBase, TimeUnit,
    Variant, typestr,
};
pub use dyn_view::DynArrayView;
pub(crate) use element::text::not_utf8;
pub use element::time::NOT_A_TIME;
pub use element::{Element, Storable, derive};
pub use error::{Context, Error, ErrorKind, Result, write_escaped};
pub use heap::{Heap, Resolve, Store, for_each_pointer};
pub use home::Home;
pub use limits::{Limit, Limits};
pub use memory::{Plain, copied, owned, reserve, scratch_bytes, to_usize, with_capacity, zeroed_bytes};
pub(crate) use nested_text::NestedText;
pub use raw::{RawArray, ToArray};
pub use reference::{Reference, ReferenceKind, Referent};
pub use selection::{Axis, Plan, Selection, Selector};
pub use shape::{Dims, ToShape, byte_count, check_broadcast, element_count, slab_shape, strides};
pub use text_widths::TextWidths;

pub use crate::{__bail as bail, __ensure as ensure, __error as error};
