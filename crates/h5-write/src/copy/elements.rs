//! Fills the copy of a dataset, in bounded memory.

use std::iter::zip;

use array_core::internal::Backend;
use array_core::{Block, Blocks, DType, DynArray, ReadArray, Result, Slice};
use h5_filters::{ChunkInfo, Pipeline, Registry, Scratch};
use h5_read::{Chunk, Dataset};

use super::event::{CopyEvent, Reporter};
use super::sparse::{self, volume};
use super::storage::Created;
use crate::{Handle, Writer};

const BLOCK_BYTES: u64 = 32 << 20;
/// What variable-length elements point to is not known before they are read, so few are taken at a time.
const BLOCK_POINTERS: u64 = 1 << 14;

/// Any [`ReadArray`], as a trait object.
pub trait Elements: Backend {
    fn read_block(&self, block: &Block) -> Result<DynArray>;
}

impl<A: ReadArray> Elements for A {
    fn read_block(&self, block: &Block) -> Result<DynArray> {
        self.read_slice_dyn(block.selection())
    }
}

/// What is copied of a dataset.
pub struct Taken<'a> {
    pub dataset: &'a Dataset,
    /// `None` is all.
    pub part: Option<Slice<Dataset>>,
}

impl Taken<'_> {
    pub fn array(&self) -> &dyn Elements {
        match &self.part {
            Some(part) => part,
            None => self.dataset,
        }
    }

    /// The boxes outside which all is the fill value, if such are known.
    pub fn written_parts(&self) -> Result<Option<Vec<Block>>> {
        let boxes = sparse::parts_of(self.dataset)?;
        Ok(match &self.part {
            // Where the boxes lie in a part is not worked out, but a dataset without any has none there either.
            Some(_) => boxes.filter(Vec::is_empty),
            None => boxes,
        })
    }
}

type BlockList = Box<dyn Iterator<Item = Block>>;

/// The way of one array's elements into its copy.
pub struct Transfer<'a> {
    path: &'a [u8],
    array: &'a dyn Elements,
    copy: &'a Handle,
}

impl<'a> Transfer<'a> {
    pub fn start(writer: &mut Writer, path: &'a [u8], array: &'a dyn Elements, created: &'a Created) -> Result<Self> {
        if writer.shape(&created.handle)? != array.stored_shape() {
            writer.resize(&created.handle, array.stored_shape())?;
        }
        Ok(Self { path, array, copy: &created.handle })
    }

    /// Announces the elements, and cuts them into blocks. If there are `parts`, all else is the fill value.
    pub fn blocks(&self, writer: &Writer, parts: Option<Vec<Block>>, reporter: &mut Reporter<'_>) -> Result<BlockList> {
        let (count, blocks) = cut(self.array, parts, writer.chunk_shape(self.copy)?);
        reporter.send(CopyEvent::Elements { path: self.path, bytes: self.bytes_of(count) })?;
        Ok(blocks)
    }

    pub fn write(&self, writer: &mut Writer, at: &Block, values: &DynArray, reporter: &mut Reporter<'_>) -> Result<()> {
        writer.write_slice(self.copy, at.selection(), values)?;
        reporter.send(CopyEvent::Progress(self.bytes_of(at.element_count())))
    }

    /// Follows the last block.
    pub fn finish(self, writer: &mut Writer, reporter: &mut Reporter<'_>) -> Result<()> {
        if writer.chunk_shape(self.copy)?.is_none() {
            return Ok(());
        }
        let chunks = match writer.exact_chunks(self.copy)? {
            0 => return Ok(()),
            1 => "1 chunk is".to_owned(),
            count => format!("{count} chunks are"),
        };
        let reason = "the lossy filter cannot keep its bound there (NaN, infinity, or huge fill or missing values)";
        reporter.note(self.path, &format!(": {chunks} stored exactly, since {reason}"))
    }

    /// Copies the chunks without decoding them.
    pub fn copy_chunks(self, writer: &mut Writer, original: &Dataset, reporter: &mut Reporter<'_>) -> Result<()> {
        let chunks = original.chunks()?;
        let size = |chunk: &Chunk| chunk.byte_range().end - chunk.byte_range().start;
        reporter.send(CopyEvent::Elements { path: self.path, bytes: chunks.iter().map(size).sum() })?;
        let has_short_edges = has_short_edges(original, &chunks);
        for chunk in &chunks {
            if has_short_edges && is_edge(chunk, original) {
                let block = sparse::block_of(chunk, original);
                writer.write_slice(self.copy, block.selection(), original.read_block(&block)?)?;
            } else {
                writer.write_chunk(self.copy, chunk.origin(), &original.read_chunk(chunk)?, chunk.filter_mask())?;
            }
            reporter.send(CopyEvent::Progress(size(chunk)))?;
        }
        Ok(())
    }

    fn bytes_of(&self, count: u64) -> u64 {
        count.saturating_mul(self.array.stored_dtype().size() as u64)
    }
}

pub fn copy_array(
    writer: &mut Writer,
    path: &[u8],
    array: &dyn Elements,
    created: &Created,
    reporter: &mut Reporter<'_>,
) -> Result<()> {
    let transfer = Transfer::start(writer, path, array, created)?;
    for block in transfer.blocks(writer, None, reporter)? {
        transfer.write(writer, &block, &array.read_block(&block)?, reporter)?;
    }
    transfer.finish(writer, reporter)
}

/// Blocks that hold all the elements which may differ from the fill value.
pub fn written_blocks(taken: &Taken<'_>) -> Result<BlockList> {
    Ok(cut(taken.array(), taken.written_parts()?, None).1)
}

/// Returns the number of elements in the blocks, and those. Each is made of whole chunks of the copy, so that a chunk
/// is encoded once.
fn cut(array: &dyn Elements, parts: Option<Vec<Block>>, copy_chunk: Option<&[u64]>) -> (u64, BlockList) {
    let (shape, max_elements) = (array.stored_shape(), block_length(array.stored_dtype()));
    let own_chunk = array.stored_chunk().filter(|chunk| chunk.len() == shape.len() && !chunk.contains(&0));
    let own_chunk = own_chunk.map_or_else(|| vec![1; shape.len()], Vec::from);
    if let Some(parts) = parts {
        let blocks = sparse::cells_around(&parts, shape, copy_chunk.unwrap_or(&own_chunk), max_elements);
        return (sparse::total_volume(&blocks), Box::new(blocks.into_iter()));
    }
    let cell = copy_chunk.map_or_else(|| own_chunk.clone(), |chunk| grown(chunk, &own_chunk, shape, max_elements));
    (volume(shape), Box::new(Blocks::over(shape, &cell, max_elements)))
}

/// A multiple of `chunk` that, as far as memory allows, is no smaller than a chunk of the original, so that those are
/// decoded few times.
fn grown(chunk: &[u64], original_chunk: &[u64], shape: &[u64], max_elements: u64) -> Vec<u64> {
    let mut cell = chunk.to_vec();
    for axis in 0..cell.len() {
        let held = zip(&cell, shape).map(|(&size, &extent)| size.min(extent)).fold(1, u64::saturating_mul);
        let times = original_chunk[axis].div_ceil(cell[axis]).min(max_elements / held.max(1));
        cell[axis] *= times.max(1);
    }
    cell
}

pub fn block_length(dtype: &DType) -> u64 {
    let length = (BLOCK_BYTES / dtype.size().max(1) as u64).max(1);
    if dtype.has_pointers() { length.min(BLOCK_POINTERS) } else { length }
}

fn is_edge(chunk: &Chunk, dataset: &Dataset) -> bool {
    Some(sparse::block_of(chunk, dataset).shape()) != dataset.chunk_shape()
}

/// Some instruments store only those elements of an edge chunk that lie within the dataset. Newer versions of libhdf5
/// refuse such chunks, so the copy gets whole ones. One edge chunk is decoded to find out.
fn has_short_edges(dataset: &Dataset, chunks: &[Chunk]) -> bool {
    let is_short = |edge: &Chunk| -> Result<bool> {
        let info = ChunkInfo::new(dataset.chunk_shape().unwrap_or_default(), dataset.dtype().clone())?;
        let whole = info.byte_len();
        dataset.read_limits().check(array_core::Limit::ChunkBytes, whole as u64)?;
        let pipeline = Pipeline::new(dataset.filters()?, info, &Registry::default())?;
        let (stored, mut scratch) = (dataset.read_chunk(edge)?, Scratch::default());
        Ok(pipeline.decode_any_length(&stored, edge.filter_mask(), &mut scratch)?.len() < whole)
    };
    // A chunk that cannot be decoded, as for want of its filter, can still be copied.
    chunks.iter().find(|chunk| is_edge(chunk, dataset)).is_some_and(|edge| is_short(edge).unwrap_or(false))
}
