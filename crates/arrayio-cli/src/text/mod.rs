//! Values as text for people, laid out as NumPy prints them.

mod column;
mod escape;
mod float;
mod grid;
mod inline;
mod records;
pub mod table;
mod time;

use std::io::Write;

use anyhow::{Result, ensure};
use arrayio::{Kind, Value};

use self::column::Column;
pub use self::escape::{escaped, tuple};
pub use self::float::{number, number_of};
use self::grid::Grid;
pub use self::inline::{glimpse, hex, inline};
use crate::part::View;

/// NumPy's `threshold`: the most values that are printed in full by default.
pub const THRESHOLD: u64 = 1000;
/// NumPy's `edgeitems`.
const EDGE: u64 = 3;
/// An array of many short axes has hardly anything but edges.
const MOST_EDGE_VALUES: u64 = 1 << 20;

/// Prints `view`; of more than `threshold` values, only the ends of each axis. It reads twice, first to find the
/// widths, so that no more than a block is ever in memory.
pub fn print(out: &mut dyn Write, view: &View, threshold: u64, indent: &str) -> Result<()> {
    if view.is_null() || view.count() == 0 {
        return Ok(writeln!(out, "{indent}{}", glimpse(view)?)?);
    }
    let is_shortened = view.count() > threshold;
    let shown = if is_shortened { view.edges(EDGE) } else { view.clone() };
    ensure!(
        shown.count() <= threshold.max(MOST_EDGE_VALUES),
        "even the edges of shape {} are too many values to print; take a slice",
        tuple(view.shape())
    );
    let gaps: Vec<_> = view.shape().iter().map(|&extent| (is_shortened && extent > 2 * EDGE).then_some(EDGE)).collect();
    match view.dtype().kind() {
        Kind::Record(fields) if !fields.is_empty() => records::print(out, &shown, &gaps, indent),
        _ if view.shape().is_empty() => for_each(view, |value| {
            let text = match value {
                Value::String(text) => escaped(text),
                value => inline(&value, view.dtype(), view.targets())?,
            };
            Ok(writeln!(out, "{indent}{text}")?)
        }),
        _ => {
            let mut column = Column::new(view.dtype(), view.targets());
            for_each(&shown, |value| column.observe(&value))?;
            let mut grid = Grid::new(out, shown.shape(), &gaps, indent);
            for_each(&shown, |value| Ok(grid.push(&column.render(&value)?)?))
        }
    }
}

fn for_each(view: &View, mut visit: impl FnMut(Value<'_>) -> Result<()>) -> Result<()> {
    view.blocks_in_c_order(u64::MAX).try_for_each(|block| view.read(&block)?.values().try_for_each(&mut visit))
}

/// The shape as a tuple, or `null`.
pub fn shape(view: &View) -> String {
    if view.is_null() { "null".into() } else { tuple(view.shape()) }
}

/// `1 link`, `2 links`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
