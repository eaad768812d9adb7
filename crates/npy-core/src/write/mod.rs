//! Writing: whole arrays, arrays of a known shape block by block, and arrays that grow.

mod appender;
mod dtype;
mod elements;
mod output;
mod whole;
mod writer;

pub use appender::Appender;
pub use dtype::{descr, dtype_for, type_string};
pub use output::Output;
pub use whole::{WriteOptions, save};
pub use writer::{BlockEncoder, Writer};
