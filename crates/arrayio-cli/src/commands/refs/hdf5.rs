//! The references to an HDF5 or netCDF-4 file.

use anyhow::{Result, bail, ensure};
use arrayio::h5::{Dataset, Entry, File, Layout, Link, Node, Object};
use arrayio::{DynArray, ReadArray};

use super::array::{Array, Chunk, Chunks, Encoding, Fill};
use super::attributes::{self, Attributes};
use super::dimensions::{Dimensions, is_only_a_dimension, is_scale};
use super::indexing::Indexing;
use super::set::{ReferenceSet, check_path};
use super::types;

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

pub fn index(file: &File, indexing: &Indexing) -> Result<ReferenceSet> {
    let (mut set, mut datasets) = (ReferenceSet::default(), Vec::new());
    let root = attributes_of(file, "", &mut set)?;
    set.groups.insert(String::new(), root);
    for entry in file.walk() {
        let entry = entry?;
        let path = entry.path().trim_start_matches('/');
        match set.or_leave_out(path, object_of(&entry))? {
            Some(Object::Dataset(dataset)) => datasets.push((path.replace(NOT_A_COORDINATE, ""), dataset)),
            Some(group) => {
                let attributes = attributes_of(&group, path, &mut set)?;
                set.groups.insert(path.into(), attributes);
            }
            None => {}
        }
    }
    let mut dimensions = Dimensions::defined_by(datasets.iter().map(|(_, dataset)| dataset));
    for (path, dataset) in datasets.iter().filter(|(_, dataset)| !is_only_a_dimension(dataset)) {
        let array = array_of(dataset, dimensions.of_dataset(path, dataset), indexing);
        let Some(mut array) = set.or_leave_out(path, array)? else { continue };
        array.attributes = attributes_of(dataset, path, &mut set)?;
        if is_scale(dataset) {
            array.attributes.retain(|name, _| name != "CLASS" && name != "NAME");
        }
        types::caveats(dataset.dtype()).for_each(|caveat| set.note(path, caveat));
        set.arrays.insert(path.clone(), array);
    }
    Ok(set)
}

/// A group or a dataset.
fn object_of(entry: &Entry) -> Result<Object> {
    check_path(&entry.path_bytes()[1..])?;
    ensure!(matches!(entry.link(), Link::Hard(_)), "Zarr has no links");
    match entry.open()? {
        Object::Group(_) if entry.is_repeat() => bail!("it is a second name of a group"),
        Object::Datatype(_) => bail!("Zarr has no named types"),
        object => Ok(object),
    }
}

fn attributes_of(node: &Node, path: &str, set: &mut ReferenceSet) -> Result<Attributes> {
    let mut all = Attributes::new();
    for attribute in node.attrs()?.iter().filter(|attribute| !STRUCTURAL.contains(&attribute.name())) {
        let text = attribute.read_dyn().map_err(Into::into).and_then(|values| attributes::to_text(&values));
        let text = set.or_leave_out(&format!("{path}@{}", attribute.name()), text)?;
        all.extend(text.map(|text| (attribute.name().into(), text)));
    }
    Ok(all)
}

fn array_of(dataset: &Dataset, dimensions: Vec<String>, indexing: &Indexing) -> Result<Array> {
    ensure!(!dataset.is_null(), "Zarr has no null dataspace");
    let array = indexing.array(dataset, dimensions, chunks_of(dataset, indexing))?;
    Ok(Array { fill: fill_of(dataset)?, ..array })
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
    let stored = dataset.chunks()?.into_iter().map(|chunk| {
        ensure!(chunk.filter_mask() == 0, "the chunk at {:?} skips a filter, which Zarr's cannot", chunk.origin());
        Ok(Chunk { origin: chunk.origin().into(), file: indexing.location.clone(), bytes: chunk.byte_range() })
    });
    Ok(Chunks { encoding: Encoding { filters, ..encoding }, shape, stored: stored.collect::<Result<_>>()? })
}

fn fill_of(dataset: &Dataset) -> Result<Fill> {
    /// Zeros cost nothing in the file, however large an element is said to be.
    const MAX_BYTES: usize = 1 << 20;

    let dtype = dataset.dtype();
    if types::dtype(dtype).is_err() {
        return Ok(Fill::default());
    }
    ensure!(dtype.size() <= MAX_BYTES, "its elements have {} bytes each", dtype.size());
    let zeros = || DynArray::from_bytes([1_u64], dtype.clone(), vec![0; dtype.size()]);
    let value = types::fill_value(&dataset.fill_value()?.map_or_else(zeros, Ok)?);
    let declared = dataset.attr("_FillValue").and_then(|attribute| attribute.read_dyn());
    Ok(Fill { means_missing: declared.is_ok_and(|declared| types::fill_value(&declared) == value), value })
}
