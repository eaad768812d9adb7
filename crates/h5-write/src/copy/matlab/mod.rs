//! Keeps a MAT-file's bookkeeping right when values are left out of a copy or removed. `h5-matlab` uses it for its edits.
//!
//! Removing an object renumbers the others, so that `#subsystem#` has no gaps, as when MATLAB writes it.

pub(super) mod partial;
mod storing;
mod sweep;
mod usage;

pub use storing::{Items, mark_text, replace, set_fields};
pub use sweep::Sweep;
pub use usage::Usage;
