//! Open files and the objects in them, whether they are read or written.

pub mod attribute;
mod creation;
mod dataset;
pub mod facts;
mod file;
mod links;
pub mod listing;
mod node;
pub mod opening;
mod options;

pub use attribute::Attribute;
pub use creation::{NewDataset, NewType};
pub use dataset::Dataset;
pub use facts::NodeKind;
pub use file::Home;
pub use node::Node;
pub use opening::Opening;
