//! Copies arrays, as their own format means them, to a MAT-file. Groups become structs.

use anyhow::{Result, ensure};
use arrayio::h5::{self, CopyBuilder};
use arrayio::matlab::Writer;
use arrayio::{AnyArray, File, Kind, Selection, matlab};

use super::arrays::for_each_array;
use super::hdf5::ToHdf5;
use super::picks::Picks;
use crate::escape::escaped;
use crate::input::Node;
use crate::part::View;

pub fn to_matlab(
    copier: &mut ToHdf5<'_>,
    picks: &Picks<'_>,
    mut writer: Writer,
    name: impl Fn(&Node) -> Vec<u8>,
) -> Result<h5::Writer> {
    let ToHdf5 { context, request, .. } = *copier;
    let is_from_matlab = matches!(&picks.input.file, File::Hdf5(file) if matlab::File::new(file).is_marked()?);
    for_each_array(context, picks, |node, view| {
        if is_from_matlab {
            check_keeps_class(node, view)?;
        }
        let name = h5::path::relative(&name(node));
        let copied = copy_array(copier, &mut writer, node, view.clone(), &String::from_utf8_lossy(&name));
        copied.map_err(|error| request.blame(error, &node.path))?;
        let form = match view.dtype().kind() {
            Kind::DateTime(..) => "dates are datenums, which datetime(x, ConvertFrom=\"datenum\") takes",
            Kind::TimeDelta(..) => "durations are numbers of seconds",
            Kind::Enum(..) => "the names of its values are left out",
            _ => return Ok(()),
        };
        context.note(&format!("{}: {form}", escaped(&name)));
        Ok(())
    })?;
    Ok(writer.into_hdf5()?)
}

/// A value that goes through its array would come out as plain numbers or a struct, unless it is numbers or text already.
fn check_keeps_class(node: &Node, view: &View) -> Result<()> {
    let Some(outline) = node.meaning.as_ref().and_then(|meaning| meaning.outline.as_ref()) else { return Ok(()) };
    let class = &*outline.dtype;
    let is_kept = match class {
        "cell" => view.dtype().is_text(),
        _ => !["categorical", "datetime", "duration", "string", "table"].contains(&class),
    };
    ensure!(is_kept, "{}: a {class} stays one only if it is copied whole, and not beside slices", escaped(&node.path));
    Ok(())
}

fn copy_array(copier: &mut ToHdf5<'_>, writer: &mut Writer, node: &Node, view: View, name: &str) -> Result<()> {
    let view = view.with_integers_kept()?;
    let flags = copier.request.flags;
    let rank = view.shape().len();
    copier.count_rank(rank);
    let own_filters = match view.stored() {
        AnyArray::Dataset(dataset) => Writer::filters_like(dataset)?,
        _ => Vec::new(),
    };
    let run = |copy: CopyBuilder<'_>| {
        let copy = if own_filters.is_empty() { copy } else { copy.filters(own_filters.clone()) };
        let copy = flags.apply_to_array(copy, &node.path);
        let has_chunks = flags.concern(&node.path) && flags.chunks.len() == rank && rank > 0;
        copier.create(if has_chunks { copy.chunks(Writer::stored_chunks(&flags.chunks)) } else { copy })
    };
    match view.member() {
        Some(_) => writer.copy_array(name, view.read_slice(Selection::default())?, run)?,
        None => writer.copy_array(name, view.to_slice()?, run)?,
    }
    Ok(())
}
