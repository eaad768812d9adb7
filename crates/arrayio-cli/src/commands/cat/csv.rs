//! Records, arrays of up to two axes, and columns as comma-separated values.

use std::io::Write;

use anyhow::{Context as _, Result, ensure};
use arrayio::{DynArray, Value};

use super::columns::TableColumn;
use super::sheet::{CsvStyle, Sheet};
use crate::context::Context;
use crate::escape::{escaped, tuple};
use crate::failure::WrongCall;
use crate::part::View;

pub fn write_csv(context: &Context, out: &mut dyn Write, path: &[u8], view: &View, style: CsvStyle) -> Result<()> {
    let fields = view.dtype().fields();
    if !fields.is_empty() {
        return write_members(context, out, path, view, &Vec::from_iter(0..fields.len()), style);
    }
    let shape = view.shape();
    ensure!(shape.len() <= 2, "a table has two axes at most; take a slice of {}", tuple(shape));
    let mut sheet = Sheet::start(context, out, path, &[view], style)?;
    let row_length = if let [_, columns] = shape { *columns } else { 1 };
    let mut count = 0u64;
    sheet.for_each_value(view, |sheet, value| {
        sheet.cells(value, view.dtype(), view)?;
        count += 1;
        if count.is_multiple_of(row_length) { sheet.end_row() } else { Ok(()) }
    })?;
    sheet.finish(path, &[view])
}

/// The positions of the members that have these names.
pub fn find_members(path: &[u8], view: &View, names: &[String]) -> Result<Vec<usize>> {
    let fields = view.dtype().fields();
    ensure!(!fields.is_empty(), WrongCall("--columns is for groups and records; an array takes a slice".into()));
    let position = |name: &String| {
        fields.iter().position(|field| field.name() == name).with_context(|| {
            let all: Vec<_> = fields.iter().map(|field| field.name()).collect();
            format!("{} has no member {name:?}, only {}", escaped(path), all.join(", "))
        })
    };
    names.iter().map(position).collect()
}

/// Writes a row for each record, with the `members` at these positions.
pub fn write_members(
    context: &Context,
    out: &mut dyn Write,
    path: &[u8],
    view: &View,
    members: &[usize],
    style: CsvStyle,
) -> Result<()> {
    let fields = view.dtype().fields();
    let mut sheet = Sheet::start(context, out, path, &[view], style)?;
    if style.has_headings {
        members.iter().try_for_each(|&at| sheet.headings(fields[at].name(), fields[at].dtype()))?;
        sheet.end_row()?;
    }
    sheet.for_each_value(view, |sheet, record| {
        if let Value::Record(record) = record {
            for &at in members {
                record
                    .member(at)
                    .into_iter()
                    .flatten()
                    .try_for_each(|value| sheet.cells(value, fields[at].dtype(), view))?;
            }
        }
        sheet.end_row()
    })?;
    sheet.finish(path, &[view])
}

/// Writes equally long columns side by side.
pub fn write_columns(
    context: &Context,
    out: &mut dyn Write,
    path: &[u8],
    columns: &[TableColumn],
    style: CsvStyle,
) -> Result<()> {
    let views: Vec<_> = columns.iter().map(|column| &column.view).collect();
    let mut sheet = Sheet::start(context, out, path, &views, style)?;
    columns.iter().try_for_each(|column| sheet.headings(&column.heading, column.view.dtype()))?;
    sheet.end_row()?;
    let length = views.first().map_or(0, |view| view.count());
    // The columns share the memory of one block.
    let step = views.iter().map(|view| view.block_length() / views.len() as u64).min().unwrap_or(0).max(1);
    for start in (0..length).step_by(step as usize) {
        let rows = start..length.min(start + step);
        let blocks = columns.iter().map(|column| column.read(rows.clone())).collect::<Result<Vec<_>>>()?;
        let mut unwritten: Vec<_> = blocks.iter().map(DynArray::values).collect();
        for _ in rows {
            for (values, view) in unwritten.iter_mut().zip(&views) {
                values.next().map_or(Ok(()), |value| sheet.cells(value, view.dtype(), view))?;
            }
            sheet.end_row()?;
        }
        blocks.iter().try_for_each(|block| context.progress.advance_by(block))?;
    }
    sheet.finish(path, &views)
}
