//! Writing: an archive, the arrays that go into it, and their way through the zip format.

mod array;
mod deflater;
mod sink;
mod writer;

pub use array::{ArrayBuilder, ArrayWriter};
pub use writer::Writer;
