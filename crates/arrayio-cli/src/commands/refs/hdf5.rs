//! The references to an HDF5 or netCDF-4 file.

use anyhow::{Result, anyhow, bail, ensure};
use arrayio::h5::filter::{ChunkInfo, Pipeline, Scratch};
use arrayio::h5::{self, Dataset, Layout, Registry};
use arrayio::{AnyArray, ErrorKind, ReadArray};

use super::array::Array;
use super::attributes::{self, Attributes};
use super::chunks::{Chunk, Chunks, Encoding, Source};
use super::dimensions::{Dimensions, is_only_a_dimension, is_scale};
use super::indexing::Indexing;
use super::set::{ReferenceSet, check_path};
use super::{fill, types};
use crate::input::{Input, Item, Node};
use crate::part::View;

/// What these attributes say is in the names of the dimensions, or concerns only the netCDF library.
const STRUCTURAL: [&str; 7] = [
    "DIMENSION_LIST",
    "REFERENCE_LIST",
    "_ARRAY_DIMENSIONS",
    "_NCProperties",
    "_Netcdf4Coordinates",
    "_Netcdf4Dimid",
    "_nc3_strict",
];

/// netCDF puts this before the name of a variable that is named like a dimension without being its coordinate.
const NOT_A_COORDINATE: &str = "_nc4_non_coord_";

pub fn index(input: &Input, indexing: &Indexing) -> Result<ReferenceSet> {
    let mut set = ReferenceSet::default();
    let mut datasets = Vec::new();
    for node in input.walk(input.find(None)?) {
        let node = input.through_hard_link(node);
        let path = String::from_utf8_lossy(&node.path[1..]).into_owned();
        // A link out of the file leads to data that the set has under no other name.
        let holds_data =
            node.view().is_some_and(|view| !view.is_null()) || matches!(node.item, Item::ExternalLink { .. });
        let checked = check_node(&node);
        let kept = if holds_data { set.array_or_fault(&path, checked) } else { set.or_leave_out(&path, checked) };
        if kept?.is_none() {
            continue;
        }
        if let Some(AnyArray::Dataset(dataset)) = node.view().map(View::array) {
            datasets.push((path.replace(NOT_A_COORDINATE, ""), dataset.clone()));
        } else if let Some(group) = node.object() {
            let attributes = attributes_of(group, &path, &mut set)?;
            set.groups.insert(path, attributes);
        }
    }
    let mut dimensions = Dimensions::defined_by(&datasets);
    for (path, dataset) in datasets.iter().filter(|(_, dataset)| !is_only_a_dimension(dataset)) {
        let attributes = attributes_of(dataset, path, &mut set)?;
        let array = array_of(path, dataset, attributes, &mut dimensions, indexing);
        let array = if dataset.is_null() { set.or_leave_out(path, array) } else { set.array_or_fault(path, array) };
        let Some(array) = array? else { continue };
        if array.shape != dataset.shape() {
            set.note(
                path,
                format_args!("it is padded from {:?} to {:?}, as netCDF does", dataset.shape(), array.shape),
            );
        }
        for source in dataset.missing_sources().unwrap_or_default() {
            set.note(path, source);
        }
        for caveat in types::caveats(dataset.dtype()) {
            set.note(path, caveat);
        }
        set.arrays.insert(path.clone(), array);
    }
    Ok(set)
}

/// An error unless it is a sound group or dataset, under a name that Zarr allows.
fn check_node(node: &Node) -> Result<()> {
    node.check()?;
    if node.depth > 0 {
        check_path(&node.path[1..])?;
    }
    match node.item {
        Item::Group(_) | Item::Array(_) => Ok(()),
        Item::HardLink(_) => bail!("it is a second name of an object that is no array"),
        Item::Datatype(_) => bail!("Zarr has no named types"),
        _ => bail!("Zarr has no links"),
    }
}

fn attributes_of(node: &h5::Node, path: &str, set: &mut ReferenceSet) -> Result<Attributes> {
    let mut all = Attributes::new();
    let listed = set.or_leave_out(&format!("{path}@*"), node.attrs().map_err(Into::into))?.unwrap_or_default();
    for attribute in listed.iter().filter(|attribute| !STRUCTURAL.contains(&attribute.name())) {
        let name = attributes::decoded(attribute.name_bytes());
        let place = format!("{path}@{name}");
        let Some(values) = set.or_leave_out(&place, attribute.read_dyn().map_err(Into::into))? else { continue };
        let text = if all.contains_key(&name) {
            Err(anyhow!("another attribute has this name in another encoding"))
        } else {
            attributes::to_text(&values)
        };
        let Some(text) = set.or_leave_out(&place, text)? else { continue };
        if name.as_bytes() != attribute.name_bytes() || values.values().any(attributes::has_other_encoding) {
            set.note(&place, "it is not UTF-8, and is read as Latin-1");
        }
        all.insert(name, text);
    }
    Ok(all)
}

fn array_of(
    path: &str,
    dataset: &Dataset,
    mut attributes: Attributes,
    dimensions: &mut Dimensions,
    indexing: &Indexing,
) -> Result<Array> {
    ensure!(!dataset.is_null(), "Zarr has no null dataspace");
    if is_scale(dataset) {
        attributes.retain(|name, _| name != "CLASS" && name != "NAME");
    }
    let shape = dimensions.shape_of(dataset);
    let names = dimensions.of_dataset(path, dataset, &shape);
    let mut array = Array { attributes, ..indexing.array(dataset, names, chunks_of(dataset, indexing))? };
    fill::complete(&mut array, dataset, shape)?;
    Ok(array)
}

fn chunks_of(dataset: &Dataset, indexing: &Indexing) -> Result<Chunks> {
    let encoding = Encoding { dtype: types::dtype(dataset.dtype())?, filters: Vec::new(), is_fortran: false };
    let shape = match (dataset.layout()?, dataset.chunk_shape()) {
        (Layout::Contiguous, _) => {
            return Ok(Chunks::contiguous(encoding, dataset.shape(), &indexing.location, dataset.byte_range()?));
        }
        (Layout::Chunked, Some(shape)) => shape.to_vec(),
        _ => bail!("its values lie in other datasets or files"),
    };
    let filters = types::codecs(&dataset.filters()?, dataset.dtype().size())?;
    let chunks = dataset.chunks()?;
    let mut stored = Vec::new();
    for chunk in &chunks {
        ensure!(chunk.filter_mask() == 0, "the chunk at {:?} skips a filter, which Zarr's cannot", chunk.origin());
        let source = Source::File(indexing.location.clone());
        stored.push(Chunk { origin: chunk.origin().into(), source, bytes: chunk.byte_range() });
    }
    ensure!(has_whole_edge_chunks(dataset, &shape, &chunks)?, "its edge chunks do not decode to whole chunks");
    Ok(Chunks { encoding: Encoding { filters, ..encoding }, shape, stored })
}

/// Some instruments store only that part of a chunk which lies inside the dataset. Decoding tells, so it is tried on
/// the edge chunk that is cheapest to fetch.
fn has_whole_edge_chunks(dataset: &Dataset, chunk_shape: &[u64], chunks: &[h5::Chunk]) -> Result<bool> {
    const MAX_DECODED_BYTES: usize = 64 << 20;

    let is_at_edge = |chunk: &&h5::Chunk| {
        let mut axes = chunk.origin().iter().zip(chunk_shape).zip(dataset.shape());
        axes.any(|((&start, &length), &extent)| start.saturating_add(length) > extent)
    };
    let stored_size = |chunk: &&h5::Chunk| chunk.byte_range().end - chunk.byte_range().start;
    let Some(smallest) = chunks.iter().filter(is_at_edge).min_by_key(stored_size) else { return Ok(true) };
    let info = ChunkInfo::new(chunk_shape, dataset.dtype().clone())?;
    let filters = dataset.filters()?;
    if filters.is_empty() {
        return Ok(stored_size(&smallest) >= info.byte_len() as u64);
    }
    if info.byte_len() > MAX_DECODED_BYTES {
        return Ok(true);
    }
    let pipeline = Pipeline::new(filters, info, &Registry::default())?;
    let failure = pipeline.decode(&dataset.read_chunk(smallest)?, 0, &mut Scratch::default()).err();
    Ok(failure.is_none_or(|error| error.kind() != ErrorKind::Corrupt))
}
