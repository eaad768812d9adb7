//! The structures that find links, attributes and chunks. Each is held in memory, knows which of its blocks have
//! changed, and alternates between two copies in the file.

mod alternating;
mod btree2;
mod chunk_tree;
mod chunks;
mod dense;
mod extensible_array;
mod fixed_array;
mod fractal_heap;
mod symbol_table;
mod tree;

pub use alternating::Alternating;
pub use chunks::{ChunkGrid, ChunkIndex};
pub use dense::{Dense, DenseKind};
pub use symbol_table::SymbolTable;
