//! Copies from other formats to netCDF. The library finds the form of each array and attribute.

use std::collections::BTreeSet;

use anyhow::Result;
use arrayio::netcdf::{Import, Writer};
use arrayio::{AnyArray, File, Selection, h5, matlab};

use super::hdf5::ToHdf5;
use super::picks::Picks;
use super::salvage;
use crate::escape::escaped;
use crate::input::{Item, Node};

pub fn to_netcdf(
    copier: &mut ToHdf5<'_>,
    picks: &Picks<'_>,
    mut writer: Writer,
    name: impl Fn(&Node) -> Vec<u8>,
) -> Result<h5::Writer> {
    let ToHdf5 { context, request, .. } = *copier;
    let mut import = writer.import(|source, copy| copier.create(request.flags.apply_to_array(copy, source)));
    import.exclude(&picks.excluded);
    let subset = match &picks.input.file {
        File::Hdf5(file) if !matlab::File::new(file).is_marked()? => Some(picks.subset_of_stored(context, file)?),
        _ => None,
    };
    let above = if request.keeps_paths { groups_above(picks) } else { Vec::new() };
    for node in above.into_iter().chain(picks.nodes()) {
        if picks.input.is_salvaged && salvage::is_lost(context, picks.input, &node)? {
            continue;
        }
        match import_node(&mut import, picks, subset.as_ref(), &node, &name(&node)) {
            Ok(true) => import.take_notes().iter().for_each(|note| context.note(note)),
            Ok(false) => context.note(&format!("{} is left out: {}", escaped(&node.path), node.description())),
            Err(error) => return Err(request.blame(error, &node.path)),
        }
    }
    if let Some(subset) = &subset {
        import.companions(subset)?;
        import.take_notes().iter().for_each(|note| context.note(note));
    }
    drop(import);
    Ok(writer.into_hdf5())
}

/// The groups above the picks come along with their attributes, as in any copy to HDF5.
fn groups_above(picks: &Picks<'_>) -> Vec<Node> {
    let File::Hdf5(file) = &picks.input.file else { return Vec::new() };
    let above = picks.starts.iter().flat_map(|start| h5::path::ancestors(&start.path).skip(1));
    let paths: BTreeSet<_> = above.map(|path| h5::path::join(b"/", path)).collect();
    let nodes = paths.into_iter().map(|path| Node::of_hdf5(&*path, file.get(&path)));
    nodes.filter(|node| node.has_members() && !picks.starts.iter().any(|start| start.path == node.path)).collect()
}

/// Returns whether netCDF has a place for the node. `subset` is there for HDF5 that is taken as it is stored.
fn import_node(
    import: &mut Import<'_>,
    picks: &Picks<'_>,
    subset: Option<&h5::Subset>,
    node: &Node,
    path: &[u8],
) -> Result<bool> {
    node.check()?;
    match (&node.item, subset, node.view().map(|view| view.array())) {
        (Item::Group(_), ..) => import.group(path, node.object())?,
        (_, Some(subset), Some(AnyArray::Dataset(dataset))) => import.dataset(path, dataset, subset)?,
        _ => match picks.view_of(node)? {
            Some(view) if view.member().is_some() => {
                import.array(path, &node.path, view.read_slice(Selection::default())?, node.object())?;
            }
            Some(view) => import.array(path, &node.path, view.to_slice()?, node.object())?,
            None => return Ok(false),
        },
    }
    Ok(true)
}
