//! The one copy engine, which moves selected elements from storage into a result.
//!
//! Take `a[1, 1..7]` of an array with chunks of 2 by 4:
//!
//! ```text
//!  chunk (0, 0)  chunk (0, 1)
//!    . . . .       . . . .
//!    . a b c       d e f .        result: a b c d e f
//! ```
//!
//! | term | meaning | here |
//! | --- | --- | --- |
//! | [`Tiling`] | the selection, cut along the grid of chunks | two pieces |
//! | [`Piece`] | what is selected within one chunk | `d e f`, in chunk (0, 1) |
//! | `Cut` | a piece's positions on one axis | on the last axis, 0 to 2 of the chunk, for 3 to 5 of the result |
//! | [`Run`] | elements that one loop can copy | 3 from element 4 of the chunk, to element 3 of the result |
//! | [`Tile`] | a piece with the right to write its share of the result | one for each worker at a time |
//!
//! Contiguous storage is read the same way. Its chunks are slabs: boxes that are each one stretch of the file.

mod contiguous;
mod fortran;
mod piece;
mod rows_ahead;
mod rows_past_cache;
mod stretch;
pub(crate) mod strided;
mod tile;
mod tiling;
mod transpose;

pub use contiguous::ReadForward;
pub use piece::{Piece, Run};
pub use stretch::Stretch;
pub use tile::{Tile, Tiles};
pub use tiling::Tiling;
pub use transpose::transpose;
