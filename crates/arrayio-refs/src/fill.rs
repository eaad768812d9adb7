//! The elements that an HDF5 file does not store: chunks that were never written, and the records by which a netCDF
//! variable is shorter than its dimension.
//!
//! HDF5 has a fill value for such elements, and netCDF's attribute `_FillValue` marks missing data. Zarr has one
//! `fill_value`, which xarray takes for both. Where one value cannot serve, the absent chunks are put into the set.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use array_core::internal::{Context, ensure, error};
use array_core::{Blocks, DynArray, Kind, ReadArray, Result, Selection};
use h5_conventions::cf::{FILL_VALUE, MISSING_VALUE};
use h5_conventions::netcdf::padding_of;
use h5_filters::{ChunkInfo, Pipeline, Registry, Scratch};
use h5_read::Dataset;
use serde_json::Value as Json;

use crate::array::{Array, Data, Fill};
use crate::chunks::{Chunk, Chunks, Source};
use crate::inline::{Inline, MAX_PADDED_BYTES};
use crate::types;

/// The largest element whose fill value is made. A file can claim any size, since zeros cost it nothing.
const MAX_ELEMENT_BYTES: usize = 1 << 20;
/// The most that made chunks add to the set for one array.
const MAX_MADE_BYTES: usize = 4 << 20;
/// About what a chunk's key takes.
const KEY_BYTES: usize = 32;

/// Gives `array` its fill value, and the `shape` that netCDF shows.
pub fn complete(mut array: Array, dataset: &Dataset, shape: Vec<u64>) -> Result<Array> {
    let dtype = dataset.dtype();
    if types::dtype(dtype).is_ok() {
        ensure!(dtype.size() <= MAX_ELEMENT_BYTES, Unsupported, "its elements have {} bytes each", dtype.size());
        let value = types::fill_value(&stored_fill(dataset)?);
        let means_missing = declared_fill(dataset).is_some_and(|declared| types::fill_value(&declared) == value);
        array.fill = Fill { value, means_missing };
    }
    if shape != array.shape {
        pad(&mut array, dataset, shape).context(|| "it is shorter than its dimension")?;
    }
    if array.has_gaps() && !array.fill.means_missing && array.attributes.contains_key(FILL_VALUE) {
        keep_mask(&mut array, dataset)?;
    }
    Ok(array)
}

/// What the elements that were never written read as.
fn stored_fill(dataset: &Dataset) -> Result<DynArray> {
    let dtype = dataset.dtype();
    match (dataset.fill_value()?, dtype.kind()) {
        (Some(fill), _) => Ok(fill),
        (None, Kind::VarString(_)) => DynArray::new(""),
        (None, _) => DynArray::from_bytes([1_u64], dtype.clone(), vec![0; dtype.size()]),
    }
}

fn declared_fill(dataset: &Dataset) -> Option<DynArray> {
    let declared = dataset.attr(FILL_VALUE).and_then(|attribute| attribute.read_dyn()).ok()?;
    (declared.values().len() == 1).then_some(declared)
}

fn pad(array: &mut Array, dataset: &Dataset, shape: Vec<u64>) -> Result<()> {
    let padding = padding_of(dataset)?;
    let element = Inline::new(&padding)?;
    array.sample = array.sample.take().and_then(|sample| sample.padded(&array.shape, &shape, &element).ok());
    match &mut array.data {
        Data::Inline(inline) => *inline = inline.padded(&array.shape, &shape, &element)?,
        Data::InPlace(chunks) => {
            // libhdf5 puts the fill value into what lies beyond the edge in a chunk, unless it is told not to.
            if dataset.fill_value()?.is_none() || dataset.has_unused_fill_value()? {
                remake_edges(chunks, dataset, &shape, &element)?;
            }
            let fills_alike = types::fill_value(&padding) == array.fill.value;
            if !fills_alike {
                ensure!(
                    close_gaps(chunks, dataset, &shape, &element)?,
                    Unsupported,
                    "its padding is too large to be copied"
                );
            } else if !array.fill.means_missing {
                // xarray would mask the padding, which it does not in the file. If that must be, a note says so.
                close_gaps(chunks, dataset, &shape, &element)?;
            }
        }
    }
    array.shape = shape;
    Ok(())
}

/// Keeps `_FillValue` in force for an array whose gaps read as another value. Zarr's `fill_value` would displace it.
fn keep_mask(array: &mut Array, dataset: &Dataset) -> Result<()> {
    let Data::InPlace(chunks) = &mut array.data else { return Ok(()) };
    if close_gaps(chunks, dataset, &array.shape, &Inline::new(&stored_fill(dataset)?)?)? {
        return Ok(());
    }
    let is_zero = |fill: DynArray| fill.as_bytes().is_some_and(|bytes| bytes.iter().all(|&byte| byte == 0));
    if dataset.fill_value()?.is_none_or(is_zero) {
        // Without a fill value, Zarr reads gaps as zeros.
        array.fill.value = Json::Null;
    } else if let Some(declared) = array.attributes.get(FILL_VALUE).cloned() {
        // xarray masks these values too.
        let all = match array.attributes.get(MISSING_VALUE) {
            Some(others) => format!("[{declared},{}]", others.trim_matches(['[', ']'])),
            None => declared,
        };
        array.attributes.insert(MISSING_VALUE.into(), all);
    }
    Ok(())
}

/// Replaces the stored chunks that the padded `shape` shows more of than the dataset has.
fn remake_edges(chunks: &mut Chunks, dataset: &Dataset, shape: &[u64], padding: &Inline) -> Result<()> {
    let mut maker = Maker::new(dataset, &chunks.shape, padding)?;
    for chunk in &mut chunks.stored {
        if maker.extent_within(&chunk.origin, dataset.shape()) != maker.extent_within(&chunk.origin, shape) {
            let bytes = maker.make(&chunk.origin)?;
            let made = bytes.and_then(|bytes| maker.spend(chunk.origin.clone(), bytes));
            *chunk = made.ok_or_else(|| error!(Unsupported, "its padding is too large to be copied"))?;
        }
    }
    Ok(())
}

/// Makes all chunks that an array of `shape` lacks. If they would take too much room, it makes none and returns false.
fn close_gaps(chunks: &mut Chunks, dataset: &Dataset, shape: &[u64], padding: &Inline) -> Result<bool> {
    let mut maker = Maker::new(dataset, &chunks.shape, padding)?;
    let stored: HashSet<&[u64]> = chunks.stored.iter().map(|chunk| &chunk.origin[..]).collect();
    // Two gaps differ only in how much of them lies within the dataset.
    let mut made = Vec::new();
    let mut by_extent = HashMap::<_, Arc<[u8]>>::new();
    for block in Blocks::over(shape, &chunks.shape, 1) {
        let origin = block.origin().to_vec();
        if stored.contains(&origin[..]) {
            continue;
        }
        let extent = maker.extent_within(&origin, dataset.shape());
        if !by_extent.contains_key(&extent) {
            let Some(bytes) = maker.make(&origin)? else { return Ok(false) };
            by_extent.insert(extent.clone(), bytes);
        }
        let Some(chunk) = maker.spend(origin, by_extent[&extent].clone()) else { return Ok(false) };
        made.push(chunk);
    }
    chunks.stored.append(&mut made);
    Ok(true)
}

/// Makes chunks as the file would store them.
struct Maker<'a> {
    dataset: &'a Dataset,
    pipeline: Pipeline,
    padding: &'a Inline,
    room: usize,
}

impl<'a> Maker<'a> {
    fn new(dataset: &'a Dataset, chunk_shape: &[u64], padding: &'a Inline) -> Result<Self> {
        let info = ChunkInfo::new(chunk_shape, dataset.dtype().clone())?;
        let pipeline = Pipeline::new(dataset.filters()?, info, &Registry::default())?;
        Ok(Self { dataset, pipeline, padding, room: MAX_MADE_BYTES })
    }

    /// The shape of that part of the chunk at `origin` which lies within `shape`.
    fn extent_within(&self, origin: &[u64], shape: &[u64]) -> Vec<u64> {
        let axes = origin.iter().zip(self.pipeline.chunk().shape()).zip(shape);
        axes.map(|((&start, &length), extent)| extent.saturating_sub(start).min(length)).collect()
    }

    /// What the dataset reads as in the chunk at `origin`, padded and encoded. `None` if the chunk is huge, or a
    /// filter passes it over.
    fn make(&self, origin: &[u64]) -> Result<Option<Arc<[u8]>>> {
        if self.pipeline.chunk().byte_len() as u64 > MAX_PADDED_BYTES {
            return Ok(None);
        }
        let extent = self.extent_within(origin, self.dataset.shape());
        let inside: Selection = origin.iter().zip(&extent).map(|(&start, length)| start..start + length).collect();
        let values = Inline::new(&self.dataset.read_slice_dyn(inside)?)?;
        let plain = values.padded(&extent, self.pipeline.chunk().shape(), self.padding)?.chunk().unwrap_or_default();
        let mut scratch = Scratch::default();
        let (bytes, skipped_filters) = self.pipeline.encode(&plain, &mut scratch)?;
        Ok((skipped_filters == 0).then(|| bytes.into()))
    }

    /// Makes a chunk of `bytes`. Returns `None` once the room is used up.
    fn spend(&mut self, origin: Vec<u64>, bytes: Arc<[u8]>) -> Option<Chunk> {
        self.room = self.room.checked_sub(bytes.len() + KEY_BYTES)?;
        Some(Chunk { origin, bytes: 0..bytes.len() as u64, source: Source::Made(bytes) })
    }
}
