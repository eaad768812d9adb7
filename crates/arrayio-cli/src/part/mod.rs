//! A part of an array: how it is written on the command line, and how it is read in bounded memory.

mod syntax;
mod view;

pub use syntax::{Subscript, parse_cut, split_brackets, split_names};
pub use view::View;
