//! `arrayio cat`: the values of one array.

use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::convert::save_npy;
use crate::context::Context;
use crate::failure::WrongCall;
use crate::output::{Output, OutputFormat, Replacing};
use crate::text;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  arrayio cat field.npy '[0, -5:]'
  arrayio cat run.h5 'climate/field[0, 10:20, ::2]'
  arrayio cat run.h5 \"log[:10, 'value']\"            one member of ten records
  arrayio cat run.h5 climate/field@units            an attribute
  arrayio cat run.h5 'climate/field[..., 3]' -o part.npy")]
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
    #[arg(short, long, value_name = "PART.npy")]
    output: Option<PathBuf>,
    #[command(flatten)]
    replacing: Replacing,
}

impl Cat {
    pub fn run(self, context: &Context, out: &mut dyn Write) -> Result<()> {
        let output = self.output.as_ref().map(|path| self.output_at(path)).transpose()?;
        let input = context.open(&self.file)?;
        let (node, view) = input.find_array(self.path.as_deref())?;
        if let Some(output) = &output {
            return save_npy(context, &node.path, &view, output);
        }
        context.note_missing_sources(&view);
        text::print(out, &view, if self.all { u64::MAX } else { text::THRESHOLD }, "")
    }

    fn output_at(&self, path: &Path) -> Result<Output> {
        let is_npy = matches!(OutputFormat::of(path), Ok(OutputFormat::Npy));
        ensure!(is_npy, WrongCall(format!("{}: the name of a slice's file must end in .npy", path.display())));
        self.replacing.output(path)
    }
}
