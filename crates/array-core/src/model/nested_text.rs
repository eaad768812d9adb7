//! Arrays as text: brackets within brackets, as NumPy prints them.

use std::fmt::{self, Formatter};

use crate::model::element_count;

/// A larger array is shortened. Both numbers are NumPy's.
const MOST_ELEMENTS: u64 = 1000;
const EDGE_ITEMS: u64 = 3;

/// Writes the element at a position in C order.
type WriteElement<'a> = dyn Fn(&mut Formatter<'_>, usize) -> fmt::Result + 'a;

pub(crate) struct NestedText<'a> {
    pub(crate) shape: &'a [u64],
    /// Whether each row along the last axis gets a line of its own.
    pub(crate) has_lines: bool,
    pub(crate) element: &'a WriteElement<'a>,
}

impl NestedText<'_> {
    /// The format `{:#}` writes every element, however many there are.
    pub(crate) fn write(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match element_count(self.shape).map_err(|_| fmt::Error)? {
            0 => f.write_str("[]"),
            count => self.write_axis(f, 0, 0, count > MOST_ELEMENTS && !f.alternate()),
        }
    }

    /// `outer` is the position in C order among the axes before this one.
    fn write_axis(&self, f: &mut Formatter<'_>, axis: usize, outer: u64, is_shortened: bool) -> fmt::Result {
        let Some(&extent) = self.shape.get(axis) else { return (self.element)(f, outer as usize) };
        let separate = |f: &mut Formatter<'_>| match self.has_lines && axis + 1 < self.shape.len() {
            true => write!(f, ",\n{:indent$}", "", indent = axis + 1),
            false => f.write_str(", "),
        };
        f.write_str("[")?;
        let mut index = 0;
        while index < extent {
            if index > 0 {
                separate(f)?;
            }
            if is_shortened && index == EDGE_ITEMS && extent > 2 * EDGE_ITEMS {
                f.write_str("...")?;
                index = extent - EDGE_ITEMS;
            } else {
                self.write_axis(f, axis + 1, outer * extent + index, is_shortened)?;
                index += 1;
            }
        }
        f.write_str("]")
    }
}
