//! A part of an array: how it is written on the command line, and how it is read in bounded memory.

mod syntax;
mod view;

pub use syntax::{Subscript, split_brackets};
pub use view::View;
