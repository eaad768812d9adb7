//! Values as text for people, laid out as NumPy prints them.

mod array;
mod decimal;
mod float;
mod formatter;
mod grid;
mod inline;
mod records;
pub mod table;

pub use self::array::print;
pub use self::float::{number, number_of};
pub use self::inline::{THRESHOLD, glimpse, inline, print_rows, write_inline};
use crate::escape::tuple;
use crate::part::View;

/// The shape as a tuple, or `null`.
pub fn shape(view: &View) -> String {
    if view.is_null() { "null".into() } else { tuple(view.shape()) }
}

/// `1 link`, `2 links`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
