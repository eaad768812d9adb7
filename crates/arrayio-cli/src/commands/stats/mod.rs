//! `arrayio stats`: a summary of the numbers in arrays of any size.

mod moments;
mod summary;

use std::ffi::OsString;
use std::io::Write;

use anyhow::{Result, ensure};
use arrayio::netcdf::Variable;
use console::Alignment::{Left, Right};
use console::style;

use self::summary::Summary;
use crate::context::Context;
use crate::escape::{escaped, quoted};
use crate::failure::pointing_to_raw;
use crate::input::{Decoding, Reach};
use crate::numbers::Column;
use crate::part::View;
use crate::text::table::Table;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  arrayio stats run.h5                       every array of numbers, and every such member of records
  arrayio stats run.h5 'field[0, :, 10:20]'  one slice
  arrayio stats run.h5 \"log['value']\" --std  one member of the records")]
pub struct Stats {
    /// An .npy, .npz or HDF5 file
    file: OsString,
    /// A group, or an array with a slice if wanted [default: the whole file]
    #[arg(value_name = "PATH[SLICE]")]
    path: Option<OsString>,
    /// Add the standard deviation, as numpy.nanstd gives it
    #[arg(long)]
    std: bool,
    #[command(flatten)]
    decoding: Decoding,
}

impl Stats {
    pub fn run(self, context: &Context, out: &mut dyn Write) -> Result<()> {
        let input = context.open(&self.file)?.decoded(self.decoding, Reach::Numbers)?;
        let (start, slice) = input.find_part(self.path.as_deref())?;
        let mut heading = vec!["path", "count", "min", "max", "mean", "NaNs"];
        if self.std {
            heading.push("std");
        }
        let mut table = Table::new(out, &[Left, Right, Right, Right, Right, Right, Right][..heading.len()]);
        table.push(heading.into_iter().map(|name| style(name).bold().to_string()).collect())?;
        let mut report = |path: &[u8], view: &View| {
            let rows = self.summarize(context, path, view)?;
            Ok(context.progress.suspend(|| rows.into_iter().try_for_each(|row| table.push(row)))?)
        };
        if start.view().is_some() || slice.is_some() {
            let (node, view) = input.unread_view(start, slice)?;
            report(&node.path, &view)?;
        } else {
            for node in input.walk(start) {
                context.go_on_after(node.check())?;
                if let Some(view) = node.view().filter(|view| !Column::all_in(view.dtype()).is_empty()) {
                    context.go_on_after(report(&node.path, view))?;
                }
            }
        }
        Ok(context.progress.suspend(|| table.flush())?)
    }

    /// One row for each column of numbers. The array is read once for all of them.
    fn summarize(&self, context: &Context, path: &[u8], view: &View) -> Result<Vec<Vec<String>>> {
        let columns = Column::all_in(view.dtype());
        ensure!(!columns.is_empty(), "the elements are no real numbers, but {}", view.dtype());
        let times = view.variable.as_ref().map_or(Ok(None), Variable::time_units).map_err(pointing_to_raw)?;
        context.note_caveats(view);
        context.progress.start(path, view.bytes())?;
        let mut summaries: Vec<_> = columns.iter().map(|column| Summary::new(&column.dtype, self.std)).collect();
        let mut keeps_integers = view.integer_variable().is_some();
        for block in view.blocks() {
            let values = if keeps_integers { view.read_keeping_integers(&block)? } else { view.read(&block)? };
            if keeps_integers {
                summaries[0].turn_to(values.dtype())?;
                // One masked value makes the whole variable floats.
                keeps_integers = values.dtype() != view.dtype();
            }
            for (column, summary) in columns.iter().zip(&mut summaries) {
                summary.add(&*column.take_from(&values)?)?;
            }
            context.progress.advance(view.bytes_in(&block))?;
        }
        let row = |(column, summary): (&Column, Summary)| {
            let members: String = column.members.iter().map(|name| format!("[{}]", quoted(name.as_bytes()))).collect();
            Ok([escaped(path) + &members].into_iter().chain(summary.cells(times.as_ref())?).collect())
        };
        columns.iter().zip(summaries).map(row).collect()
    }
}
