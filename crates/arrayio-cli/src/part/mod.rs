//! A part of an array: how it is written on the command line, and how it is read in bounded memory.

pub mod blocks;
mod syntax;
mod view;

pub use blocks::Block;
pub use syntax::{Index, Slice, split_brackets};
pub use view::View;
