//! Fills the copy of a dataset with the original's chunks, which stay as they are stored wherever they can.

use array_core::internal::{Backend, RawArray, copied, parallel};
use array_core::{Limit, ReadArray, Result};
use h5_filters::{ChunkInfo, Pipeline, Registry, Scratch};
use h5_read::{Chunk, Dataset};

use super::blocks::MemoryLimit;
use super::event::{CopyEvent, Reporter};
use super::sparse;
use crate::{Handle, Writer};

/// The most chunks that are prepared at once. Tiny chunks would otherwise take far more memory than their elements.
const MAX_BATCH: u64 = 4096;

/// A chunk that has been through the filters.
struct FilteredChunk {
    bytes: Vec<u8>,
    filter_mask: u32,
}

/// Copies the chunks without decoding them.
pub fn copy(writer: &mut Writer, original: &Dataset, copy: &Handle, reporter: &mut Reporter<'_>) -> Result<()> {
    let chunks = announce(original, reporter)?;
    let has_short_edges = has_short_edges(original, &chunks);
    for chunk in &chunks {
        let encoded = if has_short_edges && is_edge(chunk, original) { None } else { Some(read(original, chunk)?) };
        write(writer, original, copy, chunk, encoded, reporter)?;
    }
    Ok(())
}

/// Copies chunks of records, and clears their gaps, which may hold a field that was dropped. Every chunk is decoded, but
/// only those with something in a gap are encoded again.
pub fn copy_clearing_gaps(
    writer: &mut Writer,
    original: &Dataset,
    copy: &Handle,
    memory: MemoryLimit,
    reporter: &mut Reporter<'_>,
) -> Result<()> {
    let chunks = announce(original, reporter)?;
    if chunks.is_empty() {
        return Ok(());
    }
    let pipeline = pipeline_of(original, writer.filters())?;
    let chunk_length = sparse::volume(pipeline.chunk().shape()).max(1);
    let batch_length = (memory.block_length(original.dtype()) / chunk_length).clamp(1, MAX_BATCH);
    // The source can be a view of the writer, so a batch is read in full before any of it is written.
    for batch in chunks.chunks(batch_length as usize) {
        let is_large = (batch.len() * pipeline.chunk().byte_len()) as u64 >= parallel::WORTHWHILE_BYTES;
        let workers = if is_large { parallel::threads().min(batch.len()) } else { 1 };
        let mut results = Vec::from_iter(batch.iter().map(|_| None));
        parallel::for_each(batch.iter().zip(&mut results), workers, Default::default, |scratch, (chunk, result)| {
            *result = with_clear_gaps(read(original, chunk)?, original, &pipeline, scratch)?;
            Ok(())
        })?;
        for (chunk, encoded) in batch.iter().zip(results) {
            write(writer, original, copy, chunk, encoded, reporter)?;
        }
    }
    Ok(())
}

/// `None` if the chunk does not decode. An ordinary read then completes a short one, or says what is wrong with it.
fn with_clear_gaps(
    stored: FilteredChunk,
    dataset: &Dataset,
    pipeline: &Pipeline,
    [decoding, encoding]: &mut [Scratch; 2],
) -> Result<Option<FilteredChunk>> {
    let Ok(decoded) = pipeline.decode(&stored.bytes, stored.filter_mask, decoding) else { return Ok(None) };
    let cleared =
        RawArray::from_bytes(pipeline.chunk().shape(), dataset.dtype().clone(), decoded)?.with_clear_gaps()?;
    if cleared.bytes() == decoded {
        return Ok(Some(stored));
    }
    let (bytes, filter_mask) = pipeline.encode(cleared.bytes(), encoding)?;
    Ok(Some(FilteredChunk { bytes: copied(bytes)?, filter_mask }))
}

/// Lists the chunks, and tells the listener how many bytes they have.
fn announce(dataset: &Dataset, reporter: &mut Reporter<'_>) -> Result<Vec<Chunk>> {
    let chunks = dataset.chunks()?;
    reporter.send(CopyEvent::Elements { path: dataset.path_bytes(), bytes: chunks.iter().map(stored_size).sum() })?;
    Ok(chunks)
}

fn read(dataset: &Dataset, chunk: &Chunk) -> Result<FilteredChunk> {
    Ok(FilteredChunk { bytes: dataset.read_chunk(chunk)?, filter_mask: chunk.filter_mask() })
}

/// Without `encoded`, the chunk's values are read and written.
fn write(
    writer: &mut Writer,
    original: &Dataset,
    copy: &Handle,
    chunk: &Chunk,
    encoded: Option<FilteredChunk>,
    reporter: &mut Reporter<'_>,
) -> Result<()> {
    match encoded {
        Some(FilteredChunk { bytes, filter_mask }) => writer.write_chunk(copy, chunk.origin(), &bytes, filter_mask)?,
        None => {
            let part = sparse::block_of(chunk, original).selection();
            writer.write_slice(copy, &part, original.read_slice_dyn(&part)?)?;
        }
    }
    reporter.send(CopyEvent::Progress(stored_size(chunk)))
}

fn stored_size(chunk: &Chunk) -> u64 {
    chunk.byte_range().end - chunk.byte_range().start
}

fn pipeline_of(dataset: &Dataset, registry: &Registry) -> Result<Pipeline> {
    let info = ChunkInfo::new(dataset.chunk_shape().unwrap_or_default(), dataset.dtype().clone())?;
    dataset.read_limits().check(Limit::ChunkBytes, info.byte_len() as u64)?;
    Pipeline::new(dataset.filters()?, info, registry)
}

fn is_edge(chunk: &Chunk, dataset: &Dataset) -> bool {
    Some(sparse::block_of(chunk, dataset).shape()) != dataset.chunk_shape()
}

/// Some instruments store only those elements of an edge chunk that lie within the dataset. Newer versions of libhdf5
/// refuse such chunks, so the copy gets whole ones. One edge chunk is decoded to find out.
fn has_short_edges(dataset: &Dataset, chunks: &[Chunk]) -> bool {
    let is_short = |edge: &Chunk| -> Result<bool> {
        let pipeline = pipeline_of(dataset, &Registry::default())?;
        let stored = dataset.read_chunk(edge)?;
        let length = pipeline.decode_any_length(&stored, edge.filter_mask(), &mut Scratch::default())?.len();
        Ok(length < pipeline.chunk().byte_len())
    };
    // A chunk that cannot be decoded, as for want of its filter, can still be copied.
    chunks.iter().find(|chunk| is_edge(chunk, dataset)).is_some_and(|edge| is_short(edge).unwrap_or(false))
}
