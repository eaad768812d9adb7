//! Cells in aligned columns.

use std::io::{self, Write};

use console::{Alignment, measure_text_width, pad_str};

/// Longer cells push their own row to the right, instead of all rows.
const WIDEST_COLUMN: usize = 48;
/// Rows are aligned in batches, so that the first ones appear before the last ones are known.
const BATCH_ROWS: usize = 1000;
/// A batch also ends at this size, since rows are long deep in a tree.
const BATCH_BYTES: usize = 1 << 20;

/// The layout of one column.
pub struct Layout {
    pub width: usize,
    pub alignment: Alignment,
}

/// Writes cells, each padded to the width of its column.
pub fn write_row(out: &mut dyn Write, cells: &[String], columns: &[Layout]) -> io::Result<()> {
    let filled = cells.iter().zip(columns).filter(|(cell, column)| column.width > 0 || !cell.is_empty());
    let padded: Vec<_> = filled.map(|(cell, column)| pad_str(cell, column.width, column.alignment, None)).collect();
    writeln!(out, "{}", padded.join("  ").trim_end())
}

/// A table whose widths follow from its rows.
pub struct Table<'a> {
    out: &'a mut dyn Write,
    columns: Vec<Layout>,
    rows: Vec<Vec<String>>,
    bytes: usize,
}

impl<'a> Table<'a> {
    pub fn new(out: &'a mut dyn Write, alignments: &[Alignment]) -> Self {
        let columns = alignments.iter().map(|&alignment| Layout { width: 0, alignment }).collect();
        Self { out, columns, rows: Vec::new(), bytes: 0 }
    }

    /// The last cell of a row with fewer cells than columns runs on, and widens nothing.
    pub fn push(&mut self, row: Vec<String>) -> io::Result<()> {
        let measured = if row.len() < self.columns.len() { row.len().saturating_sub(1) } else { row.len() };
        for (cell, Layout { width, .. }) in row[..measured].iter().zip(&mut self.columns) {
            *width = measure_text_width(cell).min(WIDEST_COLUMN).max(*width);
        }
        self.bytes += row.iter().map(String::len).sum::<usize>();
        self.rows.push(row);
        if self.rows.len() < BATCH_ROWS && self.bytes < BATCH_BYTES { Ok(()) } else { self.flush() }
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.bytes = 0;
        self.rows.drain(..).try_for_each(|row| write_row(self.out, &row, &self.columns))?;
        self.out.flush()
    }
}
