//! A part of an array: how it is written on the command line, and how it is read in bounded memory.

mod cut;
mod syntax;
mod view;

pub use cut::{Cut, parse_cut};
pub use syntax::{Subscript, split_brackets, split_names};
pub use view::View;
