//! What all formats mean by a type, an array, a selection, a limit and an error.

pub(crate) mod array;
pub(crate) mod dtype;
pub(crate) mod dyn_array;
mod dyn_build;
pub(crate) mod dyn_view;
pub(crate) mod element;
pub(crate) mod error;
pub(crate) mod heap;
pub(crate) mod home;
mod interop;
pub(crate) mod limits;
pub(crate) mod raw;
pub(crate) mod reference;
pub(crate) mod selection;
pub(crate) mod shape;
pub(crate) mod text_widths;
pub(crate) mod value;
