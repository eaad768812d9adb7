//! Keeps the pending changes to a file's objects, and stages them into its structures.
//!
//! [`Engine`] owns the state. The editors of links, attributes and datasets each borrow the parts that they change.

mod attribute_editor;
mod audit;
mod cache_account;
mod compaction;
pub mod dataset;
mod dataset_editor;
mod datatype;
mod file;
mod freeing;
mod handle;
mod inventory;
pub mod late_marks;
mod link_editor;
mod missing_values;
mod objects;
mod outline;
mod paths;
pub mod scales;
mod state;
mod types;

pub use dataset_editor::Initial;
pub use file::File;
pub use handle::{Handle, Place, SlotId};
pub use objects::{Defaults, Found, Target, Tracking};
pub use outline::{ObjectKind, Outline};
pub use state::Engine;
pub use types::TypeChoice;

/// Why objects are staged.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Staging {
    /// Open chunks are likely to be continued at once, so they are stored without their filters.
    View,
    Flush,
}
