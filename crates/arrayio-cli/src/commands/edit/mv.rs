//! `arrayio mv`: another name for an object.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Result, bail};

use super::session::Session;
use crate::context::Context;
use crate::failure::WrongCall;
use crate::input::{Name, Rules};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  arrayio mv run.h5 draft 2024/final
  arrayio mv run.h5 field@unit field@units")]
pub struct Mv {
    /// The HDF5 file to change
    file: PathBuf,
    /// A group, dataset or link, or an attribute as PATH@NAME
    old: OsString,
    /// Its whole new path, which must be free; missing groups are made
    new: OsString,
    #[command(flatten)]
    rules: Rules,
}

impl Mv {
    pub fn run(self, context: &Context) -> Result<()> {
        let mut session = Session::open(context, &self.file, self.rules)?;
        let new = self.new.as_encoded_bytes();
        match session.input.find_link_or_attribute(&self.old)? {
            Name::Link(old) => {
                let new = session.input.exact_path(new)?;
                session.editor().rename(old, new)?;
            }
            Name::Attribute { owner, name } => match session.input.split_attribute(new) {
                Some((new_owner, new_name)) if new_owner.path == owner => {
                    session.editor().rename_attr(owner, name, new_name)?;
                }
                _ => bail!(WrongCall(
                    "an attribute stays with its object, so NEW is the same PATH with another @NAME".into()
                )),
            },
        }
        session.finish(context)
    }
}
