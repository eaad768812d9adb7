//! The structures that hold and find links, attributes, chunks and variable-length values.
//!
//! No tree or array stays in memory. To stage an object, its index loads the blocks that a sorted batch of changes
//! touches, and writes them back. A new index is the same with nothing to load.

mod btree1;
mod btree2;
mod chunk_tree;
mod chunks;
mod dense;
mod extensible_array;
mod fixed_array;
mod fractal_heap;
pub mod global_heap;
pub mod local_heap;
pub mod symbol_table;
mod tree;

pub use chunks::{ChunkGrid, list_index};
pub use dense::{Dense, DenseKind};
