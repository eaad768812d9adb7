//! What arrayio's NumPy and HDF5 crates share.
#![allow(dead_code)]

mod dtype;
mod element;
mod error;
mod limits;
mod reference;
mod shape;

pub use dtype::*;
pub use element::Element;
pub use error::{Error, ErrorKind, Result};
pub use limits::{Limit, Limits};
pub use reference::{Reference, ReferenceKind};
pub use shape::ToShape;

/// For arrayio's own crates and the derive. Nothing here is stable.
#[doc(hidden)]
pub mod internal {
    pub use crate::error::Context;
    pub use crate::reference::Referent;
    pub use crate::shape::{Dims, byte_count, element_count, slab_shape, strides};
    pub use crate::{__bail as bail, __ensure as ensure, __error as error};
}
