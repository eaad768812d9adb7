//! A whole array, or its edges if it is long.

use std::io::Write;

use anyhow::{Result, ensure};
use arrayio::{Kind, Value};

use super::formatter::Formatter;
use super::grid::Grid;
use super::inline::{glimpse, inline};
use super::records;
use crate::escape::{escaped, tuple};
use crate::part::View;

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
    let shown = if is_shortened { view.edges(EDGE)? } else { view.clone() };
    ensure!(
        shown.count() <= threshold.max(MOST_EDGE_VALUES),
        "even the edges of shape {} are too many values to print; take a slice",
        tuple(view.shape())
    );
    let gaps: Vec<_> = view.shape().iter().map(|&extent| (is_shortened && extent > 2 * EDGE).then_some(EDGE)).collect();
    match view.dtype().kind() {
        Kind::Record(fields) if !fields.is_empty() => records::print(out, &shown, &gaps, indent),
        _ if view.shape().is_empty() => view.for_each_value(|value| {
            let text = match value {
                Value::String(text) => escaped(text),
                value => inline(&value, view.dtype(), view.targets())?,
            };
            Ok(writeln!(out, "{indent}{text}")?)
        }),
        _ => {
            let mut formatter = Formatter::new(view.dtype(), view.targets());
            shown.for_each_value(|value| formatter.observe(&value))?;
            let mut grid = Grid::new(out, shown.shape(), &gaps, indent);
            let mut word = String::new();
            shown.for_each_value(|value| {
                formatter.render(&mut word, &value)?;
                Ok(grid.push(&word)?)
            })
        }
    }
}
