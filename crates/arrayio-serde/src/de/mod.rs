//! Makes any `Deserialize` value from groups and arrays. Only what the value asks for is read, one array at a time.

// Each module uses only those before it in this order: number, key, access, numbers, part, node, tree.
mod access;
mod key;
mod node;
mod number;
mod numbers;
mod part;
mod tree;

pub use node::{Child, Node};
pub use tree::read;
