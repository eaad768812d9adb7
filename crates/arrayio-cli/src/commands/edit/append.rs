//! `arrayio append`: more rows for a dataset that can grow.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::Result;

use super::rows::Rows;
use super::session::Session;
use crate::context::Context;
use crate::input::Rules;

#[derive(clap::Args)]
#[command(after_help = "Example:
  arrayio append run.h5 log today.npy")]
pub struct Append {
    /// The HDF5 file to change
    file: PathBuf,
    /// The dataset
    path: OsString,
    /// One row or many, in the dataset's shape apart from the axis that grows
    #[arg(value_name = "ROWS.npy")]
    rows: OsString,
    #[command(flatten)]
    rules: Rules,
}

impl Append {
    pub fn run(self, context: &Context) -> Result<()> {
        let rows = Rows::open(context, &self.rows, self.rules)?;
        let mut session = Session::open(context, &self.file, self.rules)?;
        let node = session.input.find(Some(&self.path))?;
        session.check_is_array(&node)?;
        let mut editor = session.editor();
        let dtype = editor.element_type(&node.path, None)?;
        editor.append(&node.path, rows.for_target(context, dtype.as_ref())?)?;
        session.finish(context)
    }
}
