//! Turns C's arguments into Rust's, and back. All `unsafe` code of the crate is here.
//!
//! # Safety
//! The types for pointers have no constructors, so each value comes from a C caller. That caller promises what
//! libhdf5's reference manual asks of the function: a pointer is null, or valid during the call for as many items as
//! the other arguments say. The exported functions pass on just those numbers as lengths.

mod arguments;
mod filter;
mod id;
mod image;
mod pointers;
mod returned;
pub mod runtime;

pub use arguments::{In, Opaque, Out, Text};
pub use filter::{FilterClass, ForeignFilter};
pub(crate) use id::globals;
pub use id::{Id, IdKind};
pub use image::{Image, ImageCallbacks, ImageMemory, ImageUse};
pub use pointers::{Pointers, References, free_pointers};
pub use returned::{Address, Returned, Size};
