//! `arrayio rm`: removes names and attributes.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::session::Session;
use crate::context::Context;
use crate::failure::WrongCall;
use crate::input::{Name, Rules};

#[derive(clap::Args)]
#[command(after_help = "Example:
  arrayio rm run.h5 scratch climate/raw climate/field@comment")]
pub struct Rm {
    /// The HDF5 file to change
    file: PathBuf,
    /// Groups, datasets, links and attributes
    #[arg(value_name = "PATH|PATH@NAME", required = true)]
    paths: Vec<OsString>,
    /// Remove a dimension scale even if it is attached to a dataset that stays; netCDF keeps its bare dimension
    #[arg(short, long)]
    force: bool,
    #[command(flatten)]
    rules: Rules,
}

impl Rm {
    pub fn run(self, context: &Context) -> Result<()> {
        let mut session = Session::open(context, &self.file, self.rules)?;
        let mut links = BTreeSet::new();
        let mut attributes = BTreeSet::new();
        for path in &self.paths {
            match session.input.find_link_or_attribute(path)? {
                Name::Link(path) => links.insert(path),
                Name::Attribute { owner, name } => attributes.insert((owner, name)),
            };
        }
        ensure!(!links.contains(&b"/"[..]), WrongCall("the root group cannot be removed".into()));
        for (owner, name) in attributes {
            session.editor().remove_attr(owner, name)?;
        }
        let notes = session.editor().remove(links, self.force)?;
        session.finish(context)?;
        notes.iter().for_each(|note| context.note(note));
        Ok(())
    }
}
