//! Makes any `Deserialize` value from groups and arrays. Only what the value asks for is read, one array at a time.

// Each module uses only those before it in this order: number, key, access, numbers, part, node, columns, plain_vec,
// tree.
mod access;
mod columns;
mod key;
mod node;
mod number;
mod numbers;
mod part;
mod plain_vec;
mod tree;

pub use node::{Child, Node};
pub use tree::read;
