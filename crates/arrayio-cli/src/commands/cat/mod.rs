//! `arrayio cat`: the values of one array.

mod columns;
mod csv;
mod follow;
mod sheet;

use std::ffi::OsString;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use self::columns::columns_of;
use self::csv::{find_members, write_columns, write_csv, write_members};
use self::follow::follow;
use self::sheet::CsvStyle;
use super::convert::{ToNumpy, check_replaceable};
use crate::context::Context;
use crate::failure::WrongCall;
use crate::input::{Decoding, Input, Reach};
use crate::output::{Output, OutputFormat, Replacing, is_same_file};
use crate::part::split_names;
use crate::text;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  arrayio cat field.npy '[0, -5:]'
  arrayio cat run.h5 'climate/field[0, 10:20, ::2]'
  arrayio cat run.h5 \"log[:10, 'value']\"            one member of ten records
  arrayio cat run.h5 climate/field@units            an attribute
  arrayio cat run.h5 'climate/field[..., 3]' -o part.npy
  arrayio cat run.h5 log -o log.csv
  arrayio cat run.h5 'obs[:100]' --csv --columns time,rain   arrays of a group as a table
  arrayio cat --follow run.h5 log                   rows as they arrive")]
pub struct Cat {
    /// An .npy, .npz or HDF5 file
    file: OsString,
    /// The array, with a slice in NumPy's syntax if wanted [default: the file's only array]
    #[arg(value_name = "PATH[SLICE]")]
    path: Option<OsString>,
    /// Print every value, even of more than 1000
    #[arg(short, long, conflicts_with = "output")]
    all: bool,
    /// Save the values instead of printing them
    #[arg(short, long, value_name = "PART.npy|PART.csv")]
    output: Option<PathBuf>,
    /// Print all values as comma-separated values; the arrays of a group are the columns of one table
    #[arg(long)]
    csv: bool,
    /// In CSV, only these members of the records, or these arrays of the group, which can have slices
    #[arg(long, value_name = "NAME,..", conflicts_with = "follow")]
    columns: Vec<String>,
    /// Print each row on a line, and go on with those that a writer adds, until Ctrl-C
    #[arg(long, conflicts_with_all = ["output", "bfloat16"])]
    follow: bool,
    /// In CSV, put no ' before text that a spreadsheet would run as a formula
    #[arg(long)]
    raw_text: bool,
    #[command(flatten)]
    decoding: Decoding,
    #[command(flatten)]
    replacing: Replacing,
}

impl Cat {
    pub fn run(self, context: &Context, out: &mut dyn Write) -> Result<()> {
        let has_csv_suffix = |path: &PathBuf| path.extension().is_some_and(|suffix| suffix.eq_ignore_ascii_case("csv"));
        let is_csv = self.csv || self.output.as_ref().is_some_and(has_csv_suffix);
        ensure!(is_csv || !self.raw_text, WrongCall("--raw-text is for CSV only".into()));
        ensure!(is_csv || self.columns.is_empty(), WrongCall("--columns is for CSV only".into()));
        let output = self.output.as_ref().map(|path| self.output_at(path, is_csv)).transpose()?;
        let is_for_terminal = output.is_none() && io::stdout().is_terminal();
        let style = CsvStyle { guards_formulas: !self.raw_text, is_for_terminal, has_headings: true };
        if self.follow {
            return follow(context, out, &self.file, self.path.as_deref(), self.decoding, is_csv.then_some(style));
        }
        let input = match &self.output {
            Some(path) => {
                let input = context.open_whole(&self.file, self.path.as_deref())?;
                if is_same_file(&self.file, path) {
                    check_replaceable(&input, OutputFormat::Npy)?;
                }
                input
            }
            None => context.open(&self.file)?,
        };
        let reach = if is_csv || output.is_none() { Reach::Text } else { Reach::Values };
        let input = input.decoded(self.decoding, reach)?;
        if is_csv {
            return match &output {
                Some(output) => output.write(|out| self.write_table(context, &input, out, style)),
                None => self.write_table(context, &input, out, style),
            };
        }
        let (node, view) = input.find_array(self.path.as_deref())?;
        match &output {
            Some(output) => {
                let to_numpy = ToNumpy { context, memory: None, writes_bfloat16: self.decoding.bfloat16 };
                to_numpy.save_npy(&node.path, &view, output)
            }
            None => {
                context.note_caveats(&view);
                text::print(out, &view, if self.all { u64::MAX } else { text::THRESHOLD }, "")
            }
        }
    }

    fn write_table(&self, context: &Context, input: &Input, out: &mut dyn Write, style: CsvStyle) -> Result<()> {
        let names: Vec<_> = self.columns.iter().flat_map(|list| split_names(list)).collect();
        let names = (!self.columns.is_empty()).then_some(&names[..]);
        ensure!(names.is_none_or(|names| !names.is_empty()), WrongCall("--columns names no column".into()));
        let (node, subscript) = input.find_part(self.path.as_deref())?;
        if node.has_members()
            && let Some(columns) = columns_of(context, input, &node, &subscript.clone().unwrap_or_default(), names)?
        {
            return write_columns(context, out, &node.path, &columns, style);
        }
        let (node, view) = input.view(node, subscript)?;
        match names {
            Some(names) => {
                write_members(context, out, &node.path, &view, &find_members(&node.path, &view, names)?, style)
            }
            None => write_csv(context, out, &node.path, &view, style),
        }
    }

    fn output_at(&self, path: &Path, is_csv: bool) -> Result<Output> {
        let format = OutputFormat::of(path).ok();
        if is_csv {
            ensure!(format.is_none(), WrongCall(format!("{}: the suffix contradicts --csv", path.display())));
            return self.replacing.output_beside(path, std::slice::from_ref(&self.file));
        }
        let mistake = format!("{}: the name of a slice's file must end in .npy or .csv", path.display());
        ensure!(format == Some(OutputFormat::Npy), WrongCall(mistake));
        self.replacing.output(path)
    }
}
