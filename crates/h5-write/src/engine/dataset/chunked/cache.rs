//! Chunks that wait in memory, unfiltered: for the rest of their elements, or for others to be encoded with.

use std::collections::BTreeMap;
use std::ops::Range;

use array_core::Result;
use array_core::internal::{Dims, Piece};

use super::Elements;
use crate::engine::File;

/// What the bookkeeping for one chunk weighs, roughly.
const OVERHEAD: usize = 192;

pub struct OpenChunk {
    pub bytes: Vec<u8>,
    /// How many more elements have to be written before it counts as complete.
    pub missing: u64,
    /// The bytes that the file lacks.
    pub unsaved: Option<Range<usize>>,
    pub last_use: u64,
}

impl OpenChunk {
    /// Takes the part of `data` that `piece` selects, and tells whether that has completed the chunk.
    pub fn write(&mut self, piece: &Piece<'_>, data: &[u8], elements: &Elements, file: &mut File) -> Result<bool> {
        elements.overwrite(piece, data, &mut self.bytes, file)?;
        let span = piece.span();
        self.note_change(span.start as usize * elements.size..span.end as usize * elements.size);
        let completes = (1..=piece.count()).contains(&self.missing);
        self.missing = self.missing.saturating_sub(piece.count());
        Ok(completes)
    }

    pub fn note_change(&mut self, bytes: Range<usize>) {
        let old = self.unsaved.take().unwrap_or(bytes.clone());
        self.unsaved = Some(old.start.min(bytes.start)..old.end.max(bytes.end));
    }
}

pub struct ChunkCache {
    pub chunks: BTreeMap<Dims, OpenChunk>,
    /// Those that were found complete, in that order.
    pub complete: Vec<Dims>,
    clock: u64,
    chunk_weight: usize,
}

impl ChunkCache {
    pub fn new(chunk_bytes: usize) -> Self {
        Self { chunks: BTreeMap::new(), complete: Vec::new(), clock: 0, chunk_weight: chunk_bytes + OVERHEAD }
    }

    pub fn insert_as_latest(&mut self, at: &[u64], chunk: OpenChunk) -> &mut OpenChunk {
        self.clock += 1;
        self.chunks.entry(at.into()).or_insert(OpenChunk { last_use: self.clock, ..chunk })
    }

    pub fn chunk_weight(&self) -> usize {
        self.chunk_weight
    }

    pub fn weight(&self) -> usize {
        self.chunks.len() * self.chunk_weight
    }

    pub fn complete_weight(&self) -> usize {
        self.complete.len() * self.chunk_weight
    }

    pub fn all(&self) -> Vec<Dims> {
        self.chunks.keys().cloned().collect()
    }

    /// The quarter that has gone unused for longest, but never the last one used.
    pub fn least_used(&self) -> Vec<Dims> {
        let mut by_use: Vec<_> = self.chunks.iter().map(|(at, chunk)| (chunk.last_use, at)).collect();
        by_use.sort_unstable();
        by_use.truncate((by_use.len() + 2) / 4);
        by_use.into_iter().map(|(_, at)| at.clone()).collect()
    }
}
