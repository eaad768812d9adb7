//! The read engine: how stored bytes get from a source into a result, selected, converted and on all cores.

mod convert;
mod copy;
mod dynamic;
pub mod foreign;
pub(crate) mod fork;
pub(crate) mod parallel;
mod per_process;
#[cfg_attr(not(feature = "parallel"), path = "no_pool.rs")]
mod pool;
mod read;
mod source;
mod this_thread;
mod view;

pub use convert::Mode;
#[cfg(feature = "serde")]
pub(crate) use convert::time::Rescaling;
pub use copy::strided::repeat;
pub use copy::{Piece, ReadForward, Run, Stretch, Tile, Tiles, Tiling, transpose};
pub use dynamic::DynArray;
pub use dynamic::rows::Rows;
pub use dynamic::value::{Record, Value, Values};
pub use per_process::PerProcess;
pub use read::backend::{Backend, StoredOrder, read_dyn};
pub use read::target::Target;
pub use read::{Block, Blocks, Columns, Decoded, Projection, ReadArray, Rechunked, Slice};
pub use source::{Input, MemorySource, Source};
pub use this_thread::{cancellable, single_threaded};
pub use view::{view, view_mut};
