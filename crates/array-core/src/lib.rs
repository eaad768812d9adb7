//! What arrayio's NumPy and HDF5 crates share.

mod error;
mod limits;

pub use error::{Error, ErrorKind, Result};
pub use limits::{Limit, Limits};

/// For arrayio's own crates and the derive. Nothing here is stable.
#[doc(hidden)]
pub mod internal {
    pub use crate::error::Context;
    pub use crate::{__bail as bail, __ensure as ensure, __error as error};
}
