//! One filter of a pipeline, bound to its code.

use std::fmt;
use std::sync::Arc;

use array_core::Result;
use array_core::internal::{Context, ensure, error};

use crate::buffer::Buffer;
use crate::filter::{Place, States, usual_encoded_len};
use crate::{Call, ChunkInfo, Filter, Registry, StoredFilter, id};

/// What the pipeline knows of a filter's effect, and can use to save a pass over the chunk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    Transform,
    Shuffle,
    Checksum,
}

#[derive(Clone)]
pub(crate) struct Stage {
    pub(crate) stored: StoredFilter,
    /// Nothing for a missing filter, which is an error only once a chunk needs it.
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
        let mut call = Call { stored: &self.stored, chunk, place: Place::default(), states };
        let written = self.filter()?.decode(input, output, &mut call);
        self.checked(written, output.len())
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
        let written =
            filter.encode(input, output, &mut Call { stored: &self.stored, chunk, place, states }).transpose();
        let len = written.map(|written| self.checked(written, output.len())).transpose()?;
        // Readers obey a chunk's mask whatever the filter's flags say, and exact values are better than none.
        let may_skip = self.stored.is_optional() || id::rounds(self.stored.id());
        ensure!(len.is_some() || may_skip, InvalidInput, "{} cannot take this chunk", self.stored);
        Ok(len)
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

pub(crate) fn missing(filter: &StoredFilter) -> array_core::Error {
    match id::feature(filter.id()) {
        Some(feature) => error!(Unsupported, "{filter} is not compiled in; turn on the cargo feature `{feature}`"),
        None => error!(Unsupported, "{filter} is not available; a `Filter` of your own can be registered for it"),
    }
}

impl fmt::Debug for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.stored, f)
    }
}
