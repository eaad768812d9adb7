//! One filter of a pipeline, bound to its code.

use std::fmt;
use std::sync::Arc;

use array_core::Result;
use array_core::internal::{Context, Input, ensure};

use crate::blocks::Blocks;
use crate::buffer::Buffer;
use crate::filter::{Call, Filter, Place, usual_encoded_len};
use crate::registry::{Action, missing};
use crate::states::States;
use crate::{ChunkInfo, Registry, StoredFilter, id};

#[derive(Clone)]
pub(crate) struct Stage {
    pub(crate) stored: StoredFilter,
    /// `None` for a missing filter, which is an error only once a chunk needs it.
    filter: Option<Arc<dyn Filter>>,
    pub(crate) action: Action,
    /// The most bytes that a valid chunk has before this filter is applied.
    pub(crate) max_decoded_len: usize,
}

impl Stage {
    pub(crate) fn new(stored: StoredFilter, max_decoded_len: usize, registry: &Registry) -> Self {
        let (filter, action) = registry.find(stored.id()).unzip();
        Self { stored, filter, action: action.unwrap_or(Action::Transform), max_decoded_len }
    }

    pub(crate) fn max_encoded_len(&self, len: usize) -> usize {
        match &self.filter {
            Some(filter) => filter.max_encoded_len(len, self.stored.client_values()),
            None => usual_encoded_len(len),
        }
    }

    pub(crate) fn decode(
        &self,
        input: &[u8],
        output: &mut [u8],
        chunk: &ChunkInfo,
        states: &mut States,
    ) -> Result<usize> {
        let written = self.filter()?.decode(input, output, &mut self.call(chunk, Place::default(), states));
        self.checked(written, output.len())
    }

    pub(crate) fn open_blocks(&self, stored: &Input<'_>, chunk_len: usize) -> Result<Option<Box<dyn Blocks>>> {
        self.filter()?.open_blocks(stored, chunk_len, self.stored.client_values()).context(|| &self.stored)
    }

    /// The length of the result in `buffer`, or nothing if the filter is better skipped.
    pub(crate) fn encode(
        &self,
        input: &[u8],
        buffer: &mut Buffer,
        chunk: &ChunkInfo,
        place: Place<'_>,
        states: &mut States,
    ) -> Result<Option<usize>> {
        let filter = self.filter()?;
        let output = buffer.room(self.max_encoded_len(input.len()))?;
        let written = filter.encode(input, output, &mut self.call(chunk, place, states)).transpose();
        let len = written.map(|written| self.checked(written, output.len())).transpose()?;
        // Readers obey a chunk's mask whatever the filter's flags say, and exact values are better than none.
        let may_skip = self.stored.is_optional() || id::can_round(self.stored.id());
        ensure!(len.is_some() || may_skip, InvalidInput, "{} cannot take this chunk", self.stored);
        Ok(len)
    }

    fn call<'a>(&'a self, chunk: &'a ChunkInfo, place: Place<'a>, states: &'a mut States) -> Call<'a> {
        Call {
            client_values: self.stored.client_values(),
            is_optional: self.stored.is_optional(),
            chunk,
            place,
            states,
        }
    }

    fn filter(&self) -> Result<&dyn Filter> {
        self.filter.as_deref().ok_or_else(|| missing(&self.stored))
    }

    fn checked(&self, written: Result<usize>, room: usize) -> Result<usize> {
        let len = written.context(|| &self.stored)?;
        ensure!(len <= room, InvalidInput, "{} claims to have written {len} bytes into {room}", self.stored);
        Ok(len)
    }
}

impl fmt::Debug for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.stored, f)
    }
}
