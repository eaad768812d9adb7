//! Fills the copy of a joined variable, a few files at a time.

use std::ops::Range;

use array_core::internal::parallel;
use array_core::{Block, Blocks, ReadArray, Result};
use h5_read::Chunk;
use h5_write::{Handle, Writer};

use super::JoinedVariable;
use super::storage::Storage;
use crate::Variable;

const BLOCK_BYTES: u64 = 16 << 20;
/// What variable-length elements point to is not known before they are read, so few are taken at a time.
const BLOCK_POINTERS: u64 = 1 << 14;
/// A layer of chunks up to this size waits for its rest in the writer's cache. A larger one waits in its files.
const CACHED_LAYER_BYTES: u64 = 256 << 10;
const MOST_CHUNKS_UNDER_WAY: u64 = 64;

type Progress<'a> = dyn FnMut(u64) -> Result<()> + Send + 'a;

pub struct Transfer<'a> {
    variable: &'a JoinedVariable,
    copy: Handle,
    /// It is empty if the copy has no chunks.
    chunk: Vec<u64>,
    /// For each file that is read, whether its chunks move as they are stored.
    movable: Vec<bool>,
    /// How far the copy is filled along the joined axis.
    done: u64,
}

impl<'a> Transfer<'a> {
    pub fn new(variable: &'a JoinedVariable, copy: Handle, chunk: Vec<u64>, movable: Vec<bool>) -> Self {
        Self { variable, copy, chunk, movable, done: 0 }
    }

    /// For each file that is read, whether its chunks are those that a copy with `storage` needs.
    pub fn movable(variable: &JoinedVariable, storage: Option<&Storage>) -> Vec<bool> {
        let is_stored_alike = |position: usize| {
            let share = variable.files.surveys[position].share(variable.path());
            storage.is_some() && share.is_ok_and(|share| share.storage.as_ref() == storage)
        };
        let Some(axis) = variable.axis() else { return vec![is_stored_alike(0)] };
        let is_on_edge = |at: u64| storage.is_some_and(|storage| at.is_multiple_of(storage.chunk[axis]));
        let stretches = variable.stretches().into_iter().enumerate();
        let movable = stretches.map(|(position, stretch)| {
            let Range { start, end } = stretch.positions();
            let is_aligned = is_on_edge(start) && (is_on_edge(end) || end == variable.shape()[axis]);
            stretch.is_as_stored() && is_stored_alike(position) && is_aligned
        });
        movable.collect()
    }

    /// Goes on with the files at these positions, which follow those of the last call.
    pub fn run(&mut self, files: Range<usize>, out: &mut Writer, progress: &mut Progress<'_>) -> Result<()> {
        let variable = self.variable;
        let Some(axis) = variable.axis() else {
            return match (files.start, self.movable[0]) {
                (0, true) => self.move_chunks(&[0], out, progress),
                (0, false) => {
                    self.write_values(&Block::new(&vec![0; variable.shape().len()], variable.shape()), out, progress)
                }
                _ => Ok(()),
            };
        };
        let edges = &variable.layout.edges;
        let moved = Vec::from_iter(files.clone().filter(|&position| self.movable[position]));
        for &position in &moved {
            self.write_up_to(axis, edges[position], out, progress)?;
            self.done = edges[position + 1];
        }
        self.move_chunks(&moved, out, progress)?;
        let mut end = edges[files.end];
        if end < variable.shape()[axis] && self.bytes_of(&self.layers(axis, 0..self.chunk[axis])) > CACHED_LAYER_BYTES {
            end -= end % self.chunk[axis];
        }
        self.write_up_to(axis, end, out, progress)
    }

    fn write_up_to(&mut self, axis: usize, end: u64, out: &mut Writer, progress: &mut Progress<'_>) -> Result<()> {
        if end > self.done {
            self.write_values(&self.layers(axis, self.done..end), out, progress)?;
            self.done = end;
        }
        Ok(())
    }

    /// The box that has these positions on the joined axis, and all on the others.
    fn layers(&self, axis: usize, positions: Range<u64>) -> Block {
        let mut origin = vec![0; self.variable.shape().len()];
        let mut shape = self.variable.shape().to_vec();
        origin[axis] = positions.start;
        shape[axis] = positions.end - positions.start;
        Block::new(&origin, &shape)
    }

    fn bytes_of(&self, block: &Block) -> u64 {
        block.element_count().saturating_mul(self.variable.dtype().size() as u64)
    }

    /// Reads and writes blocks of whole chunks, which are decoded and encoded in parallel.
    fn write_values(&self, part: &Block, out: &mut Writer, progress: &mut Progress<'_>) -> Result<()> {
        let dtype = self.variable.dtype();
        let elements = if dtype.has_pointers() { BLOCK_POINTERS } else { BLOCK_BYTES / dtype.size().max(1) as u64 };
        for block in Blocks::over(part.shape(), &self.chunk, elements) {
            let origin = Vec::from_iter(part.origin().iter().zip(block.origin()).map(|(start, at)| start + at));
            let selection = Block::new(&origin, block.shape()).selection();
            out.write_slice(&self.copy, &selection, self.variable.read_slice_dyn(&selection)?)?;
            progress(self.bytes_of(&block))?;
        }
        Ok(())
    }

    fn move_chunks(&self, files: &[usize], out: &mut Writer, progress: &mut Progress<'_>) -> Result<()> {
        let variable = self.variable;
        let sources = files.iter().map(|&position| Ok((position, variable.files.variable(position, variable.path())?)));
        let sources = sources.collect::<Result<Vec<_>>>()?;
        let mut chunks = Vec::new();
        for (position, source) in &sources {
            chunks.extend(source.dataset().chunks()?.into_iter().map(|chunk| (*position, source, chunk)));
        }
        let chunk_bytes = self.bytes_of(&Block::new(&vec![0; self.chunk.len()], &self.chunk));
        let backlog = (BLOCK_BYTES / chunk_bytes.max(1)).clamp(1, MOST_CHUNKS_UNDER_WAY);
        let read = |(): &mut (), (position, source, chunk): (usize, &Variable, Chunk)| {
            Ok((position, source.dataset().read_chunk(&chunk)?, chunk))
        };
        parallel::map_in_order(
            chunks.into_iter(),
            backlog as usize,
            || (),
            read,
            |(position, bytes, chunk)| {
                let mut origin = chunk.origin().to_vec();
                if let Some(axis) = variable.axis() {
                    origin[axis] += variable.layout.edges[position];
                }
                out.write_chunk(&self.copy, &origin[..], &bytes, chunk.filter_mask())?;
                progress(chunk_bytes)
            },
        )
    }
}
