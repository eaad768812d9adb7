//! A whole copy from HDF5 to HDF5. All objects are made before any value is written, since values can refer to them.

use std::path::Path;

use anyhow::{Context as _, Result};
use arrayio::{ReadArray, h5};

use super::dataset::Datasets;
use super::elements::copy_elements;
use super::numpy::exclude_it;
use super::picks::Picks;
use super::storage_flags::StorageFlags;
use super::tree::{Pending, Tree};
use crate::context::Context;
use crate::part::View;
use crate::references::Targets;
use crate::text::escaped;

pub fn copy(
    context: &Context,
    file: &h5::File,
    picks: &Picks<'_>,
    options: h5::WriteOptions,
    flags: &StorageFlags,
    path: &Path,
) -> Result<()> {
    let options = options.track_order(file.tracks_link_order()).track_attr_order(file.tracks_attr_order());
    let mut writer = options.user_block(file.user_block()?).create(path)?;
    let mut tree = Tree::new(context, Datasets::new(context, flags));
    tree.add_picks(&mut writer, file, picks)?;
    // An attribute can bring one more committed type, with attributes of its own.
    while !tree.pending.is_empty() {
        for pending in std::mem::take(&mut tree.pending) {
            copy_values(&mut tree, &mut writer, &pending).with_context(|| exclude_it(pending.original.path_bytes()))?;
        }
    }
    tree.datasets.finish()?;
    Ok(writer.finish()?)
}

fn copy_values(tree: &mut Tree<'_>, writer: &mut h5::Writer, Pending { original, created }: &Pending) -> Result<()> {
    tree.context.progress.advance(0)?;
    if original.comment().is_some() {
        tree.context.note(&format!("{}: its comment is left out", escaped(original.path_bytes())));
    }
    for attribute in original.attrs_by_creation()? {
        let place = || format!("{}@{}", escaped(original.path_bytes()), escaped(attribute.name_bytes()));
        let dtype = tree.type_of(writer, attribute.stored_type()?, attribute.committed_type()?, place)?;
        let mut values = attribute.read_dyn()?;
        tree.retarget(writer, original, &mut values, place)?;
        writer.set_attr_as(&created.handle, attribute.name_bytes(), values, &*dtype)?;
    }
    let h5::Object::Dataset(dataset) = original else { return Ok(()) };
    let (path, view) = (dataset.path_bytes(), View::whole(dataset.clone().into(), Targets::default()));
    copy_elements(tree.context, writer, path, &view, created, |writer, values| {
        tree.retarget(writer, original, values, || escaped(path))
    })
}
