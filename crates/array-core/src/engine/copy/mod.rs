//! The one copy engine. A [`Plan`](crate::internal::Plan) is cut along a grid of chunks into pieces, each piece becomes
//! runs of elements, and runs are copied or converted straight into the result. Contiguous storage is a grid of slabs.

mod contiguous;
mod fortran;
mod piece;
mod rows_ahead;
mod rows_past_cache;
pub(crate) mod strided;
mod tile;
mod tiling;
mod transpose;

pub use contiguous::ReadForward;
pub use piece::{Piece, Run};
pub use tile::{Batch, Tile, Tiles};
pub use tiling::Tiling;
pub use transpose::transpose;
