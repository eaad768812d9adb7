//! `arrayio cp`: copies from a file of any format into an HDF5 file.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use arrayio::{AnyArray, Editor, File, h5, matlab};

use super::session::Session;
use crate::commands::convert::{Convention, Picks, Request, StorageFlags, ToHdf5};
use crate::context::Context;
use crate::failure::WrongCall;
use crate::input::{Input, Item, Node, Reach, Rules};
use crate::output::{OutputFormat, is_same_file};
use crate::part::View;

#[derive(clap::Args)]
#[command(after_help = "Examples:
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
    rules: Rules,
    #[command(flatten)]
    storage: StorageFlags,
}

impl Cp {
    pub fn run(mut self, context: &Context) -> Result<()> {
        let is_new = !self.to.exists();
        let is_within_file = is_same_file(&self.from, &self.to);
        let other = if is_within_file { None } else { Some(context.open_whole(&self.from, Some(&self.path))?) };
        let mut session = match &other {
            Some(source) if is_new => self.start_new_file(context, source)?,
            _ => Session::start(context, &self.to, |options| options.edit_or_create(&self.to))?,
        };
        let convention = if self.rules.raw { Convention::None } else { Convention::of_file(&session.input.file)? };
        let new_path = session.input.exact_path(self.new_path.as_encoded_bytes())?;
        let source = other.unwrap_or_else(|| Input::new(session.input.name.clone(), session.input.file.clone()));
        let translates = !is_within_file && convention.translates(&source)?;
        let is_from_matlab = !self.rules.raw && Convention::of_file(&source.file)? == Convention::Matlab;
        let source = match convention {
            Convention::Matlab => context.decode(source, self.rules.into())?,
            _ if translates => convention.decode(context, source, self.rules.into())?,
            Convention::Netcdf => source.decoded(self.rules.into(), Reach::Names)?,
            _ if is_from_matlab => context.decode(source, self.rules.into())?,
            _ => source,
        };
        let picks = Picks::new(&source, std::slice::from_ref(&self.path), &[])?;
        self.storage.find_targets(&source)?;
        let start = &picks.starts[0];
        self.storage.name_target(&start.path);
        let flags = &self.storage;
        let request = Request { flags, memory: None, can_exclude: false, keeps_paths: false, replacement: None };
        let mut copier = ToHdf5::new(context, request);
        // A slice of MATLAB's array is taken along MATLAB's axes.
        let needs_values = translates || (is_from_matlab && picks.is_sliced(start));
        match stored_object(&source, start) {
            Some(object) if !needs_values => {
                if !is_from_matlab {
                    start.check()?;
                }
                let subset = picks.subset_of(context, &object.file())?;
                let out = &mut session.writer;
                let mut editor = if self.rules.raw { Editor::raw(out) } else { Editor::new(out) };
                editor.copy(&new_path, &object, |copied, copy| {
                    let path = if copied.id() == object.id() { &start.path } else { copied.path_bytes() };
                    copier.create(flags.apply_below(copy.subset(subset.clone()), path))
                })?;
            }
            _ => {
                start.check()?;
                // What lies below the start keeps its name there.
                let name = |node: &Node| [&new_path[..], b"/", &node.path[start.path.len()..]].concat();
                session.writer = convention.copy_arrays(&mut copier, &picks, session.writer, name)?;
            }
        }
        copier.finish()?;
        session.finish(context)
    }

    /// The file has the convention of its suffix, or else that of `source`.
    fn start_new_file(&self, context: &Context, source: &Input) -> Result<Session> {
        let is_for_numpy = matches!(OutputFormat::of(&self.to), Ok(OutputFormat::Npy | OutputFormat::Npz));
        ensure!(!is_for_numpy, WrongCall("cp writes to HDF5 only; convert makes NumPy's files".into()));
        OutputFormat::of_copy(&self.to, &source.file)?;
        let convention = Convention::of_suffix(&self.to);
        let translates = !self.rules.raw && convention.translates(source)?;
        if !translates {
            convention.note_if_lacking(context, source, &self.to)?;
        }
        Session::start(context, &self.to, |options| {
            let options = match &source.file {
                _ if translates => convention.options().reading(context.hdf5_options()),
                File::Hdf5(file) => options.like(file)?,
                _ => options,
            };
            options.edit_or_create(&self.to)
        })
    }
}

/// The HDF5 object that a node is, whatever a convention makes of it.
fn stored_object(source: &Input, node: &Node) -> Option<h5::Object> {
    match (&node.item, node.view().map(View::stored), &source.file) {
        (Item::Group(Some(group)), ..) => Some(h5::Object::Group(group.clone())),
        (Item::Datatype(datatype), ..) => Some(h5::Object::Datatype(datatype.clone())),
        (_, Some(AnyArray::Dataset(dataset)), _) => Some(h5::Object::Dataset(dataset.clone())),
        // MATLAB's cells and sparse matrices are shown as something else than they are stored, and its objects may not be.
        (_, _, File::Hdf5(file)) => {
            let variable = matlab::File::new(file).variable(str::from_utf8(&node.path).ok()?).ok()?;
            Some(variable.object().clone())
        }
        _ => None,
    }
}
