//! Sorts the chunks of a dataset into the intact and the lost.

use std::iter::zip;

use array_core::internal::{Context, Dims, element_count, parallel, strides};
use array_core::{Block, Error, ErrorKind, ReadArray, Result};
use h5_format::chunk_entry::ChunkEntry;
use h5_format::message::MessageType;
use h5_format::message::layout::{ChunkIndex as IndexKind, Chunking};

use super::dataset::{Findings, add_lost_pointers, damage_or_fail};
use super::loss::Lost;
use super::runs::Runs;
use crate::objects::{Chunked, Dataset, Pointers, decode_chunk};
use crate::store::Store;
use crate::structure::{ChunkIndex, Header};

/// A chunk that the index lists.
struct Listed {
    coordinates: Dims,
    entry: Result<ChunkEntry>,
    /// The elements whose pointers are lost, counted within the part of the chunk that lies inside the dataset.
    lost_pointers: Runs,
}

/// `chunked` describes the chunks, and `chunking` leads to their index.
pub(super) fn scan(
    dataset: &Dataset,
    chunked: &Chunked,
    chunking: &Chunking,
    lost_fill: Option<&Error>,
) -> Result<Findings> {
    let store = dataset.store();
    let header = dataset.header();
    if let Some(cause) = &header.damage
        && may_lack_filters(header, chunking)
    {
        return Ok(Findings::all_lost(dataset, cause));
    }
    let grid: Dims = zip(dataset.shape(), chunked.shape()).map(|(extent, &size)| extent.div_ceil(size)).collect();
    let (mut listed, lost_index) = list(dataset, chunked, chunking, &grid)?;
    let count = listed.len();
    parallel::for_each(
        listed.iter_mut(),
        count,
        || Pointers::new(dataset.container()),
        |pointers, chunk| chunk.read(store, chunked, pointers),
    )?;

    // What an index with gaps does not list may have been written. Without the fill value, that makes no difference.
    let lost_unlisted = lost_index.as_ref().or(lost_fill);
    let strides = strides(&grid);
    let mut lost = Runs::default();
    let mut next = 0;
    let mut findings = Findings::default();
    let mut intact = Vec::new();
    let end = element_count(&grid)?;
    for Listed { coordinates, entry, lost_pointers } in listed {
        let position = zip(&coordinates, &strides).map(|(at, stride)| at * stride).sum();
        if let Some(cause) = lost_unlisted {
            lost.add(next..position, cause);
        }
        next = position + 1;
        let origin = chunked.origin(&coordinates);
        let inside = chunked.edges().shape_inside(&coordinates);
        for (block, cause) in lost_pointers.boxes(&inside) {
            let origin: Dims = zip(&origin, block.origin()).map(|(chunk, within)| chunk + within).collect();
            findings.losses.push((Lost::Elements(Block::new(&origin, block.shape())), cause.clone()));
        }
        match entry {
            Ok(entry) => intact.push((coordinates, entry)),
            Err(cause) => lost.add(position..next, &cause),
        }
    }
    if let Some(cause) = lost_unlisted {
        lost.add(next..end, cause);
    }
    let elements = |(chunks, cause): (Block, &Error)| (Lost::Elements(elements_in(&chunks, chunked)), cause.clone());
    findings.losses.extend(lost.boxes(&grid).map(elements));
    Ok(Findings { intact_chunks: intact.into(), ..findings })
}

/// Whether the lost part of a header could have named filters. Shuffled chunks would pass for plain ones.
fn may_lack_filters(header: &Header, chunking: &Chunking) -> bool {
    /// The most that stands between the contents of two messages.
    const MESSAGE_PREFIX: usize = 8;

    if header.has(MessageType::FILTER_PIPELINE) {
        return false;
    }
    // Writers put the filters between the fill value and the layout, and one that is moved leaves a gap there.
    let layout = header.first(MessageType::LAYOUT).map_or(0, |frame| frame.content.start);
    let mut fills = header.all(MessageType::FILL_VALUE).chain(header.all(MessageType::OLD_FILL_VALUE));
    let has_no_gap = fills.any(|fill| (fill.content.end..=fill.content.end + MESSAGE_PREFIX).contains(&layout));
    !has_no_gap && !matches!(chunking.index, IndexKind::Implicit | IndexKind::Single { filtered: None })
}

/// The chunks within the `grid` in C order, and why the index may lack others.
fn list(
    dataset: &Dataset,
    chunked: &Chunked,
    chunking: &Chunking,
    grid: &[u64],
) -> Result<(Vec<Listed>, Option<Error>)> {
    let store = dataset.store();
    let damage = dataset.container().damage();
    let mut budget = store.budget();
    let mut listed = Vec::new();
    let mut visit = |coordinates: &[u64], entry| {
        if zip(coordinates, grid).all(|(at, count)| at < count) {
            let entry = chunked.checked(store, coordinates, entry);
            entry.as_ref().map_or(Ok(()), |entry| budget.spend(entry.size))?;
            listed.push(Listed { coordinates: coordinates.into(), entry, lost_pointers: Runs::default() });
        }
        Ok(())
    };
    let index = ChunkIndex::open(store, chunking, dataset.space(), chunked.chunk_bytes());
    damage.pass(index.and_then(|index| index.for_each_unchecked(store, &damage, &mut visit)))?;
    listed.sort_by(|a, b| a.coordinates.cmp(&b.coordinates));
    Ok((listed, damage.cause()))
}

impl Listed {
    fn read(&mut self, store: &Store, chunked: &Chunked, pointers: &mut Pointers) -> Result<()> {
        let Ok(entry) = self.entry else { return Ok(()) };
        let decoded = store.input().read(store.base() + entry.address.0, entry.size).and_then(|stored| {
            decode_chunk(&chunked.pipeline, &chunked.extent, &self.coordinates, &stored, entry.filter_mask)
        });
        match decoded.context(|| chunked.place(&self.coordinates, &entry)) {
            Ok((bytes, _)) => self.follow_pointers(&bytes, chunked, pointers)?,
            // Its filter is missing, so it cannot be judged. Its reads fail, and a copy takes it as it is stored.
            Err(error) if error.kind() == ErrorKind::Unsupported => {}
            Err(error) => self.entry = Err(damage_or_fail(error)?),
        }
        Ok(())
    }

    fn follow_pointers(&mut self, bytes: &[u8], chunked: &Chunked, pointers: &mut Pointers) -> Result<()> {
        let dtype = chunked.pipeline.chunk().dtype();
        if !dtype.has_pointers() {
            return Ok(());
        }
        chunked.for_each_run_inside(&self.coordinates, |run| {
            run.split(1).try_for_each(|one| {
                let element = &bytes[one.stored as usize * dtype.size()..][..dtype.size()];
                add_lost_pointers(&mut self.lost_pointers, one.result, element, dtype, pointers)
            })
        })
    }
}

/// The elements of a box of chunks.
fn elements_in(chunks: &Block, chunked: &Chunked) -> Block {
    let origin = chunked.origin(chunks.origin());
    let length = |axis: usize| {
        chunks.shape()[axis].saturating_mul(chunked.shape()[axis]).min(chunked.extent[axis] - origin[axis])
    };
    Block::new(&origin, &(0..origin.len()).map(length).collect::<Dims>())
}
