//! `arrayio rm`: removes names and attributes.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Result, anyhow, ensure};
use arrayio::{ErrorKind, h5};

use super::session::Session;
use crate::context::Context;
use crate::failure::WrongCall;
use crate::input::Name;

#[derive(clap::Args)]
#[command(after_help = "A group goes with all that is in it, and a link without its target.

Example:
  arrayio rm run.h5 scratch climate/raw climate/field@comment")]
pub struct Rm {
    /// The HDF5 file to change
    file: PathBuf,
    /// Groups, datasets, links and attributes
    #[arg(value_name = "PATH|PATH@NAME", required = true)]
    paths: Vec<OsString>,
    /// Remove a dimension scale even if it is attached to a dataset that stays
    #[arg(short, long)]
    force: bool,
}

impl Rm {
    pub fn run(self, context: &Context) -> Result<()> {
        let mut session = Session::open(context, &self.file)?;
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
            session.writer.remove_attr(owner, name)?;
        }
        // In this order, what is in a group goes before the group.
        let notes = self.remove(&mut session.writer, links.into_iter().rev().collect())?;
        session.finish(context)?;
        notes.iter().for_each(|note| context.note(note));
        Ok(())
    }

    /// Removes `paths` and returns the notes. A scale goes last, since the datasets that use it may be among them.
    fn remove(&self, writer: &mut h5::Writer, mut paths: Vec<Vec<u8>>) -> Result<Vec<String>> {
        let mut notes = Vec::new();
        while !paths.is_empty() {
            let count = paths.len();
            let mut refused = Vec::new();
            for path in paths {
                if !writer.contains(&path)? {
                    continue;
                }
                match writer.remove_with_scales(&path, false) {
                    Err(error) if error.kind() == ErrorKind::InvalidInput => refused.push((path, error)),
                    outcome => outcome?,
                }
            }
            if refused.len() == count {
                let (path, error) = refused.remove(0);
                ensure!(self.force, anyhow!("{error}; --force removes it"));
                writer.remove_with_scales(&path, true)?;
                notes.push(format!("{error}; it is detached and removed"));
            }
            paths = refused.into_iter().map(|(path, _)| path).collect();
        }
        Ok(notes)
    }
}
