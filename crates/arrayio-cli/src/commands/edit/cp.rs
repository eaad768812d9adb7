//! `arrayio cp`: copies from a file of any format into an HDF5 file.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use arrayio::{AnyArray, File, h5};

use super::session::Session;
use crate::commands::convert::{Picks, Request, StorageFlags, ToHdf5};
use crate::context::Context;
use crate::failure::WrongCall;
use crate::input::{Input, Item, Node};
use crate::output::{OutputFormat, is_same_file};
use crate::part::View;

#[derive(clap::Args)]
#[command(after_help = "What the copy refers to comes along, such as dimension scales, unless TO has it already.

Examples:
  arrayio cp monday.h5 run week.h5 monday/run
  arrayio cp field.npy / run.h5 climate/field --shuffle --deflate 4
  arrayio cp run.h5 'field[0]' run.h5 first")]
pub struct Cp {
    /// An .npy, .npz or HDF5 file, which may be TO
    from: OsString,
    /// What to copy; / is all of it
    #[arg(value_name = "PATH[SLICE]")]
    path: OsString,
    /// The HDF5 file to change; it is made if it is missing
    to: PathBuf,
    /// The whole path of the copy, which must be free; / puts a group's members and attributes into the root
    new_path: OsString,
    #[command(flatten)]
    storage: StorageFlags,
}

impl Cp {
    pub fn run(mut self, context: &Context) -> Result<()> {
        let is_for_numpy = matches!(OutputFormat::of(&self.to), Ok(OutputFormat::Npy | OutputFormat::Npz));
        let is_new = !self.to.exists();
        ensure!(!(is_new && is_for_numpy), WrongCall("cp writes to HDF5 only; convert makes NumPy's files".into()));
        let is_within_file = is_same_file(&self.from, &self.to);
        let other = if is_within_file { None } else { Some(context.open_whole(&self.from, Some(&self.path))?) };
        let mut session = Session::start(context, &self.to, |options| match &other {
            Some(Input { file: File::Hdf5(file), .. }) if is_new => options.like(file)?.edit_or_create(&self.to),
            _ => options.edit_or_create(&self.to),
        })?;
        let new_path = session.input.exact_path(self.new_path.as_encoded_bytes())?;
        let source = other.as_ref().unwrap_or(&session.input);
        let picks = Picks::new(source, std::slice::from_ref(&self.path), &[])?;
        self.storage.find_targets(source)?;
        self.storage.name_target(&picks.starts[0].path);
        let start = &picks.starts[0];
        let request = Request { flags: &self.storage, memory: None, can_exclude: false, replacement: None };
        let mut copier = ToHdf5::new(context, request);
        start.check()?;
        match object_of(start) {
            Some(object) => {
                let copy = session.writer.copy(&new_path, &object).subset(picks.subset_of(context, &object.file())?);
                copier.run(self.storage.apply_below(copy.expand_refs(true), &start.path))?;
            }
            None => {
                // What lies below the start of an archive keeps its name there.
                let name = |node: &Node| [&new_path[..], b"/", &node.path[start.path.len()..]].concat();
                copier.copy_arrays(&picks, &mut session.writer, name)?;
            }
        }
        copier.finish()?;
        session.finish(context)
    }
}

fn object_of(node: &Node) -> Option<h5::Object> {
    match (&node.item, node.view().map(View::array)) {
        (Item::Group(group), _) => group.clone().map(h5::Object::Group),
        (Item::Datatype(datatype), _) => Some(h5::Object::Datatype(datatype.clone())),
        (_, Some(AnyArray::Dataset(dataset))) => Some(h5::Object::Dataset(dataset.clone())),
        _ => None,
    }
}
