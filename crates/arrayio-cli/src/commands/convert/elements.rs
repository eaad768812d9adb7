//! Fills a dataset of the copy, in bounded memory and in time proportional to what the original stores.

use anyhow::Result;
use arrayio::h5::{self, Handle, Layout};
use arrayio::{AnyArray, DynArray, ReadArray, Selection};

use super::plan::Created;
use crate::context::Context;
use crate::part::blocks::{aligned, aligned_around, of_chunk, product, volume};
use crate::part::{Block, View};

/// `adapt` gets each block before it is written.
pub fn copy_elements(
    context: &Context,
    writer: &mut h5::Writer,
    path: &[u8],
    view: &View,
    Created { handle, takes_stored_chunks }: &Created,
    mut adapt: impl FnMut(&mut h5::Writer, &mut DynArray) -> Result<()>,
) -> Result<()> {
    if writer.shape(handle)? != view.shape() {
        writer.resize(handle, view.shape())?;
    }
    let parts = match view.array() {
        AnyArray::Dataset(dataset) if *takes_stored_chunks => return copy_chunks(context, writer, dataset, handle),
        AnyArray::Dataset(dataset) => sparse_parts(dataset)?,
        _ => None,
    };
    let cell = common_cell(&view.chunk_shape(), writer.chunk_shape(handle)?, view);
    let (count, blocks): (u64, Box<dyn Iterator<Item = Block>>) = match (parts, writer.chunk_shape(handle)?) {
        (Some(parts), chunk) => {
            let blocks = aligned_around(&parts, view.shape(), chunk.unwrap_or(&cell), view.block_length());
            (total(&blocks), Box::new(blocks.into_iter()))
        }
        (None, _) => (view.count(), Box::new(aligned(view.shape(), &cell, view.block_length()))),
    };
    context.progress.start(path, count.saturating_mul(view.dtype().size() as u64))?;
    for block in blocks {
        let mut values = view.read(&block)?;
        adapt(writer, &mut values)?;
        writer.write_slice(handle, Selection::from_iter(block), &values)?;
        context.progress.advance_by(&values)?;
    }
    Ok(())
}

fn copy_chunks(context: &Context, writer: &mut h5::Writer, original: &h5::Dataset, copy: &Handle) -> Result<()> {
    let chunks = original.chunks()?;
    let sizes = chunks.iter().map(|chunk| chunk.byte_range().end - chunk.byte_range().start);
    context.progress.start(original.path_bytes(), sizes.sum())?;
    for chunk in chunks {
        let bytes = original.read_chunk(&chunk)?;
        writer.write_chunk(copy, chunk.origin(), &bytes, chunk.filter_mask())?;
        context.progress.advance(bytes.len() as u64)?;
    }
    Ok(())
}

/// The boxes outside which all is the fill value, unless they make up the whole dataset.
pub fn sparse_parts(dataset: &h5::Dataset) -> Result<Option<Vec<Block>>> {
    let parts = match (dataset.layout()?, dataset.chunk_shape()) {
        (_, Some(chunk_shape)) => {
            dataset.chunks()?.iter().map(|chunk| of_chunk(chunk, chunk_shape, dataset.shape())).collect()
        }
        (Layout::Virtual, _) => dataset.virtual_bounds()?,
        (Layout::Contiguous, _) if dataset.byte_range()?.is_none() => Vec::new(),
        _ => return Ok(None),
    };
    Ok((total(&parts) < product(dataset.shape().iter().copied())).then_some(parts))
}

fn total(blocks: &[Block]) -> u64 {
    blocks.iter().map(|block| volume(block)).fold(0, u64::saturating_add)
}

/// The box that blocks are made of. It is whole chunks of the copy, so that each is encoded once, and as far as memory
/// allows no smaller than a chunk of the original, so that those are decoded few times.
fn common_cell(read: &[u64], written: Option<&[u64]>, view: &View) -> Vec<u64> {
    let Some(mut cell) = written.map(Vec::from) else { return read.into() };
    for axis in 0..cell.len() {
        let held = product(cell.iter().zip(view.shape()).map(|(&size, &extent)| size.min(extent)));
        let times = read[axis].div_ceil(cell[axis]).min(view.block_length() / held.max(1)).max(1);
        cell[axis] *= times;
    }
    cell
}
