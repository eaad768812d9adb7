//! An array of records as a table: a row for each record, and a column for each member.

use std::io::Write;
use std::iter;

use anyhow::Result;
use arrayio::Value;
use console::{Alignment, measure_text_width, style};

use super::formatter::Formatter;
use super::table::{Layout, write_row};
use crate::escape::escaped;
use crate::part::View;

/// `gaps` holds for each axis the position before which records were left out.
pub fn print(out: &mut dyn Write, view: &View, gaps: &[Option<u64>], indent: &str) -> Result<()> {
    let fields = view.dtype().fields();
    let mut columns: Vec<_> = fields.iter().map(|field| Formatter::new(field.dtype(), view.targets())).collect();
    view.for_each_value(|record| {
        iter::zip(&mut columns, members(record)).try_for_each(|(column, value)| column.observe(&value))
    })?;

    let names = fields.iter().map(|field| style(escaped(field.name())).bold().to_string());
    let heading: Vec<_> = iter::once(String::new()).chain(names).collect();
    let mut layout = vec![Layout { width: label_width(view), alignment: Alignment::Right }];
    for (column, name) in columns.iter().zip(&heading[1..]) {
        let alignment = if column.is_numeric() { Alignment::Right } else { Alignment::Left };
        layout.push(Layout { width: column.width().max(measure_text_width(name)), alignment });
    }
    let mut write = |cells: &[String]| write!(out, "{indent}").and_then(|()| write_row(out, cells, &layout));
    write(&heading)?;

    let origin = vec![0; view.shape().len()];
    let mut number = 0;
    let mut cells = vec![String::new(); heading.len()];
    view.for_each_value(|record| {
        if follows_gap(number, view.shape(), gaps) {
            write(&["...".into()])?;
        }
        cells[0] = style(label(view.coordinates(&origin, view.shape(), number))).dim().to_string();
        for ((column, cell), value) in iter::zip(&mut columns, &mut cells[1..]).zip(members(record)) {
            column.render(cell, &value)?;
        }
        number += 1;
        Ok(write(&cells)?)
    })
}

fn members(value: Value<'_>) -> impl Iterator<Item = Value<'_>> {
    let record = if let Value::Record(record) = value { Some(record) } else { None };
    record.into_iter().flat_map(|record| record.iter()).map(|(_, value)| value)
}

fn label(coordinates: impl IntoIterator<Item = u64>) -> String {
    coordinates.into_iter().map(|at| at.to_string()).collect::<Vec<_>>().join(",")
}

fn label_width(view: &View) -> usize {
    let highest = |(axis, &extent)| (0..extent).map(|at| view.position(axis, at)).max();
    label(view.shape().iter().enumerate().filter_map(highest)).len()
}

/// Whether records were left out just before the one that is printed as `number`.
fn follows_gap(mut number: u64, shape: &[u64], gaps: &[Option<u64>]) -> bool {
    for (extent, gap) in shape.iter().zip(gaps).rev() {
        if !number.is_multiple_of(*extent) {
            return *gap == Some(number % extent);
        }
        number /= extent;
    }
    false
}
