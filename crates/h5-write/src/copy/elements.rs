//! Fills the copy of a dataset, in bounded memory.

use array_core::internal::Backend;
use array_core::{Block, DynArray, ReadArray, Result, Slice};
use h5_filters::{ChunkInfo, Pipeline, Registry, Scratch};
use h5_read::{Chunk, Dataset};

use super::blocks::{BlockReader, Memory};
use super::event::{CopyEvent, Reporter};
use super::sparse;
use super::storage::Created;
use crate::{Handle, Writer};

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

    /// Announces the elements, and starts to read them. If there are `parts`, all else is the fill value.
    pub fn blocks(
        &self,
        writer: &Writer,
        parts: Option<Vec<Block>>,
        memory: Memory,
        reporter: &mut Reporter<'_>,
    ) -> Result<BlockReader<'a>> {
        let mut blocks = BlockReader::new(self.array, parts, writer.chunk_shape(self.copy)?.as_deref(), memory);
        reporter.send(CopyEvent::Elements { path: self.path, bytes: self.bytes_of(blocks.element_count) })?;
        // No element is copied yet, but the listener can cancel.
        blocks.rechunk(|_| reporter.send(CopyEvent::Progress(0)))?;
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
        let reason =
            "the lossy filter would spoil NaN, infinity, or fill or missing values there, or the numbers beside them";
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
    memory: Memory,
    reporter: &mut Reporter<'_>,
) -> Result<()> {
    let transfer = Transfer::start(writer, path, array, created)?;
    let mut blocks = transfer.blocks(writer, None, memory, reporter)?;
    while let Some((block, values)) = blocks.read_next()? {
        transfer.write(writer, &block, &values, reporter)?;
    }
    transfer.finish(writer, reporter)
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
        let stored = dataset.read_chunk(edge)?;
        let mut scratch = Scratch::default();
        Ok(pipeline.decode_any_length(&stored, edge.filter_mask(), &mut scratch)?.len() < whole)
    };
    // A chunk that cannot be decoded, as for want of its filter, can still be copied.
    chunks.iter().find(|chunk| is_edge(chunk, dataset)).is_some_and(|edge| is_short(edge).unwrap_or(false))
}
