//! Copies to HDF5, which the library makes.

use std::path::Path;

use anyhow::{Result, ensure};
use arrayio::{AnyArray, h5};

use super::arrays::{contains, for_each_array, name_of};
use super::picks::Picks;
use super::report::Report;
use super::storage_flags::StorageFlags;
use crate::context::Context;
use crate::escape::escaped;
use crate::input::{Item, Node};
use crate::output::is_same_file;
use crate::part::View;

/// The input would be left with links and mappings that lead to its copy, and their data might be nowhere.
pub fn refuse_replacing_source(picks: &Picks<'_>, input: &Path, output: &Path) -> Result<()> {
    if !output.exists() {
        return Ok(());
    }
    let is_output = |name: &[u8]| {
        let found = h5::OtherFiles::Anywhere.locate(Some(input), name);
        found.is_ok_and(|found| found.is_some_and(|found| is_same_file(found, output)))
    };
    for node in picks.nodes() {
        let leads_there = match (&node.item, node.view().map(View::stored)) {
            (Item::ExternalLink { file, .. }, _) => is_output(file),
            (_, Some(AnyArray::Dataset(dataset))) => {
                dataset.virtual_sources().unwrap_or_default().iter().any(|source| is_output(source.file_name_bytes()))
            }
            _ => false,
        };
        ensure!(
            !leads_there,
            "{}: {} has its data there; give OUT another name",
            output.display(),
            escaped(&node.path)
        );
    }
    Ok(())
}

pub fn from_hdf5(
    context: &Context,
    file: &h5::File,
    picks: &Picks<'_>,
    mut writer: h5::Writer,
    flags: &StorageFlags,
) -> Result<()> {
    let mut report = Report::new(context);
    let copy = writer.copy("/", file).only(picks.starts.iter().map(|start| &start.path)).exclude(&picks.excluded);
    let copy =
        copy.expand_refs(true).subset(picks.subset_of(context, file)?).lose_nothing(context.replaces_input.get());
    report.run(flags.apply_below(copy, b"/"))?;
    report.judge(flags)?;
    Ok(writer.finish()?)
}

pub fn from_numpy(context: &Context, picks: &Picks<'_>, mut writer: h5::Writer, flags: &StorageFlags) -> Result<()> {
    let mut report = Report::new(context);
    copy_arrays(context, picks, &mut writer, flags, &mut report, |node| name_of(node).into())?;
    report.judge(flags)?;
    Ok(writer.finish()?)
}

/// Makes a dataset of each array that is picked.
pub fn copy_arrays(
    context: &Context,
    picks: &Picks<'_>,
    writer: &mut h5::Writer,
    flags: &StorageFlags,
    report: &mut Report<'_>,
    name: impl Fn(&Node) -> Vec<u8>,
) -> Result<()> {
    for_each_array(context, picks, |node, view| copy_array(context, node, view, writer, &name(node), flags, report))
}

pub fn copy_array(
    context: &Context,
    node: &Node,
    view: &View,
    writer: &mut h5::Writer,
    name: &[u8],
    flags: &StorageFlags,
    report: &mut Report<'_>,
) -> Result<()> {
    if contains(view.dtype(), |dtype| dtype.fields().iter().any(|field| field.title().is_some())) {
        context.note(&format!("{}: the titles of its members are left out", escaped(&node.path)));
    }
    report.run_array(writer, name, view, |copy| flags.apply_to_array(copy, &node.path))
}
