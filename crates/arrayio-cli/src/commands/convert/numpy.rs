//! Copies from or to NumPy's formats, which hold arrays and nothing else.

use std::path::Path;

use anyhow::{Context as _, Result, bail, ensure};
use arrayio::{DType, DynArray, Kind, h5, npy, npz};

use super::dataset::Datasets;
use super::elements::copy_elements;
use super::picks::Picks;
use super::plan::Plan;
use super::storage_flags::StorageFlags;
use crate::commands::ls::summary;
use crate::context::Context;
use crate::input::{Item, Node};
use crate::part::View;
use crate::text::escaped;

pub fn to_npy(context: &Context, picks: &Picks<'_>, path: &Path) -> Result<()> {
    let arrays: Vec<_> = picks.nodes().filter(|node| node.view().is_some() || node.fault.is_some()).take(2).collect();
    match &arrays[..] {
        [] => bail!("{}: there is no array to copy", picks.input.name),
        [_] => for_each_array(context, picks, |node, view| save_npy(context, &node.path, view, path)),
        [first, ..] => bail!("an .npy file holds one array; name it after OUT, as in {}", escaped(&first.path)),
    }
}

pub fn save_npy(context: &Context, name: &[u8], view: &View, path: &Path) -> Result<()> {
    let mut writer = npy::Writer::create(path, &numpy_type(context, name, view)?, view.shape())?;
    stream(context, name, view, |block| writer.write(block))?;
    Ok(writer.finish()?)
}

pub fn to_npz(context: &Context, picks: &Picks<'_>, path: &Path, level: Option<u32>) -> Result<()> {
    let mut archive = npz::Writer::create(path)?;
    for_each_array(context, picks, |node, view| {
        let name = String::from_utf8_lossy(name_of(node));
        if name.as_bytes() != name_of(node) {
            context.note(&format!("{} is named {name}, since a member's name is UTF-8", escaped(&node.path)));
        }
        let dtype = numpy_type(context, &node.path, view).with_context(|| exclude_it(&node.path))?;
        let builder = level.into_iter().fold(archive.array(&name), npz::ArrayBuilder::deflate);
        let mut member = builder.stream(&dtype, view.shape())?;
        stream(context, &node.path, view, |block| member.write(block))?;
        Ok(member.finish()?)
    })?;
    Ok(archive.finish()?)
}

pub fn to_hdf5(context: &Context, picks: &Picks<'_>, mut writer: h5::Writer, flags: &StorageFlags) -> Result<()> {
    let mut datasets = Datasets::new(context, flags);
    for_each_array(context, picks, |node, view| {
        if contains(view.dtype(), |dtype| dtype.fields().iter().any(|field| field.title().is_some())) {
            context.note(&format!("{}: the titles of its members are left out", escaped(&node.path)));
        }
        let own = Plan::contiguous(view.shape());
        let created = datasets
            .create(&mut writer, &node.path, view, own, |writer| writer.dataset(name_of(node)).dtype(view.dtype()))?;
        copy_elements(context, &mut writer, &node.path, view, &created, |_, _| Ok(()))
    })?;
    datasets.finish()?;
    Ok(writer.finish()?)
}

/// Names all else that is picked as left out.
fn for_each_array(
    context: &Context,
    picks: &Picks<'_>,
    mut copy: impl FnMut(&Node, &View) -> Result<()>,
) -> Result<()> {
    let mut nodes = picks.nodes().peekable();
    while let Some(node) = nodes.next() {
        node.check().with_context(|| exclude_it(&node.path))?;
        let path = escaped(&node.path);
        let attributes: Vec<_> = node.attributes()?.iter().map(|attribute| escaped(&attribute.name)).collect();
        if !attributes.is_empty() {
            context.note(&format!("{path}: attributes are left out: {}", attributes.join(", ")));
        }
        let has_members = nodes.peek().is_some_and(|next| next.depth > node.depth);
        match &node.item {
            Item::Array(view) => copy(&node, view)?,
            Item::Group(_) if node.depth == 0 || has_members => {}
            _ => context.note(&format!("{path} is left out: {}", summary(&node))),
        }
    }
    Ok(())
}

/// The context of an error that one object causes.
pub fn exclude_it(path: &[u8]) -> String {
    format!("{} cannot be copied (--exclude leaves it out)", escaped(path))
}

fn name_of(node: &Node) -> &[u8] {
    if node.path == b"/" { b"data" } else { &node.path[1..] }
}

fn numpy_type(context: &Context, name: &[u8], view: &View) -> Result<DType> {
    ensure!(!view.is_null(), "NumPy has no null dataspace");
    view.check()?;
    if contains(view.dtype(), |dtype| matches!(dtype.kind(), Kind::Enum(..))) {
        context.note(&format!("{}: the names of its enum are left out", escaped(name)));
    }
    view.numpy_type()
}

fn contains(dtype: &DType, is_sought: fn(&DType) -> bool) -> bool {
    is_sought(dtype)
        || dtype.fields().iter().any(|field| contains(field.dtype(), is_sought))
        || matches!(dtype.kind(), Kind::Array(base, _) if contains(base, is_sought))
}

fn stream(
    context: &Context,
    name: &[u8],
    view: &View,
    mut write: impl FnMut(&DynArray) -> arrayio::Result<()>,
) -> Result<()> {
    context.progress.start(name, view.bytes())?;
    view.blocks_in_c_order(u64::MAX).try_for_each(|block| {
        let values = view.read(&block)?;
        write(&values)?;
        context.progress.advance_by(&values)
    })
}
