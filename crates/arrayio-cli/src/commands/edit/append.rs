//! `arrayio append`: more rows for a dataset that can grow.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::Result;
use arrayio::ReadArray;

use super::rows::Rows;
use super::session::Session;
use crate::context::Context;

#[derive(clap::Args)]
#[command(after_help = "The dataset grows along its first unlimited axis, or else the first that has room.

Example:
  arrayio append run.h5 log today.npy")]
pub struct Append {
    /// The HDF5 file to change
    file: PathBuf,
    /// The dataset
    path: OsString,
    /// One row or many, in the dataset's shape apart from the axis that grows
    #[arg(value_name = "ROWS.npy")]
    rows: OsString,
}

impl Append {
    pub fn run(self, context: &Context) -> Result<()> {
        let rows = Rows::open(context, &self.rows)?;
        let mut session = Session::open(context, &self.file)?;
        let node = session.input.find(Some(&self.path))?;
        let dataset = session.dataset_of(&node)?;
        rows.write_as(context, dataset.dtype(), |rows| session.writer.append_from(&node.path, rows))?;
        session.finish(context)
    }
}
