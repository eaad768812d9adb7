//! `arrayio verify`: reads and checks all that is stored, in time proportional to that.

use std::ffi::{OsStr, OsString};
use std::io::{self, Write};

use anyhow::{Result, ensure};
use arrayio::{AnyArray, File, h5};

use crate::context::Context;
use crate::escape::escaped;
use crate::input::AlwaysRaw;
use crate::input::{Input, Item, Node};
use crate::part::View;
use crate::references::Targets;
use crate::text::counted;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  arrayio verify run.h5
  arrayio verify uploads/*.npz --limit read-bytes=1G --other-files never")]
pub struct Verify {
    /// .npy, .npz or HDF5 files
    #[arg(value_name = "FILE", required = true)]
    files: Vec<OsString>,
    #[command(flatten)]
    _raw: AlwaysRaw,
}

impl Verify {
    pub fn run(self, context: &Context, out: &mut dyn Write) -> Result<()> {
        for file in &self.files {
            context.go_on_after(verify(context, file, out))?;
        }
        Ok(())
    }
}

fn verify(context: &Context, file: &OsStr, out: &mut dyn Write) -> Result<()> {
    let input = context.open(file)?;
    let before = context.failures();
    let objects = check(context, &input)?;
    let faults = context.failures() - before;
    ensure!(faults == 0, "{}: {}", input.name, counted(faults, "fault"));
    let line = format!("{}: ok, {}", escaped(&input.name), counted(objects, "object"));
    match context.progress.suspend(|| writeln!(out, "{line}").and_then(|()| out.flush())) {
        // The exit status speaks for all files, so the others are checked even if nobody reads on.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => Ok(written?),
    }
}

/// Returns the number of objects.
fn check(context: &Context, input: &Input) -> Result<u64> {
    if let File::Hdf5(file) = &input.file {
        return check_hdf5(context, file);
    }
    if let File::Npy(file) = &input.file
        && let count @ 1.. = file.trailing_bytes()
    {
        context.note(&format!(
            "{}: the array is followed by {} that NumPy ignores",
            input.name,
            counted(count, "byte")
        ));
    }
    let mut objects = 0;
    for node in input.walk(input.find(None)?).filter(|node| !matches!(node.item, Item::Group(_))) {
        context.go_on_after(check_numpy(context, &node))?;
        objects += 1;
    }
    Ok(objects)
}

fn check_numpy(context: &Context, node: &Node) -> Result<()> {
    node.check()?;
    context.progress.start(&node.path, node.view().map_or(0, View::bytes))?;
    match (&node.item, node.view().map(View::array)) {
        (Item::OtherMember(member), _) => member.verify()?,
        (_, Some(AnyArray::Npz(array))) => array.member().verify()?,
        (Item::Array(view), Some(AnyArray::Npy(file))) if view.bytes() > 0 => {
            let stored = View::whole(file.clone().in_stored_order().into(), view.targets().clone());
            stored.blocks().try_for_each(|block| context.progress.advance_by(&stored.read(&block)?))?;
        }
        _ => {}
    }
    Ok(())
}

fn check_hdf5(context: &Context, file: &h5::File) -> Result<u64> {
    context.progress.start(file.filename().as_bytes(), file.size())?;
    context.go_on_after(file.free_space().map(drop).map_err(Into::into))?;
    check_attributes(context, file)?;
    let mut objects = 1;
    let mut entries = file.walk().peekable();
    while let Some(entry) = entries.next() {
        let checked = match entry {
            Ok(entry) if entry.is_repeat() || !matches!(entry.link(), h5::Link::Hard(_)) => continue,
            // The walk tells of a damaged header itself, right after the entry.
            Ok(entry) => match entry.open() {
                Err(_) if entries.peek().is_some_and(Result::is_err) => continue,
                object => object.map_err(Into::into).and_then(|object| check_object(context, &object)),
            },
            Err(error) => Err(error.into()),
        };
        context.go_on_after(checked)?;
        objects += 1;
    }
    Ok(objects)
}

fn check_object(context: &Context, object: &h5::Object) -> Result<()> {
    check_attributes(context, object)?;
    match object {
        h5::Object::Dataset(dataset) => {
            context.note_caveats(&View::whole(dataset.clone().into(), Targets::default()));
            dataset.verify()?;
            context.progress.advance(if context.progress.is_wanted() { dataset.storage_size()? } else { 0 })
        }
        h5::Object::Datatype(datatype) => Ok(datatype.dtype().map(drop)?),
        _ => Ok(()),
    }
}

fn check_attributes(context: &Context, object: &h5::Node) -> Result<()> {
    match object.attrs() {
        Ok(all) => all.iter().try_for_each(|attribute| context.go_on_after(attribute.verify().map_err(Into::into))),
        Err(error) => context.go_on_after(Err(error.into())),
    }
}
