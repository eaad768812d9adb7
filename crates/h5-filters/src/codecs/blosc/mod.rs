//! Filters 32001 and 32026: Blosc, and Blosc2, which wraps a Blosc chunk in a frame.
//!
//! The formats are described by `README_CHUNK_FORMAT.rst`, `README_CFRAME_FORMAT.rst` and `README_B2ND_METALAYER.rst` of
//! c-blosc2. Everything needed to decode is in the chunk.

mod blocks;
mod compressors;
mod decode;
mod encode;
mod frame;
mod header;
mod settings;
mod table;
mod tiles;
mod transform;

use array_core::internal::{Input, to_usize};
use array_core::{MemorySource, Result};
use array_deflate::Backend;

use crate::blocks::Blocks;
use crate::buffer::Buffer;
use crate::filter::{Call, Filter};
use crate::options::blosc::RANK_AT;
use crate::states::States;
use crate::workers::Workers;
use crate::{ChunkInfo, PartialChunk};
use blocks::BloscBlocks;
use compressors::Compressors;
use settings::{Generation, Settings};

/// Blosc and Blosc2 each hold the back end for their zlib streams.
pub(super) struct Blosc(pub(super) Backend);
pub(super) struct Blosc2(pub(super) Backend);

/// What coding one block needs.
#[derive(Default)]
struct Workspace {
    compressors: Compressors,
    block: Buffer,
    spare: Buffer,
    backend: Backend,
    workers: Workers,
}

impl Workspace {
    fn prepare(&mut self, backend: Backend, workers: Workers) {
        self.compressors.zlib.on(backend);
        self.backend = backend;
        self.workers = workers;
    }
}

#[derive(Default)]
struct State {
    workspace: Workspace,
    tiles: Buffer,
    index: Buffer,
}

fn state(states: &mut States, backend: Backend) -> &mut State {
    let workers = states.workers;
    let state = states.get::<State>();
    state.workspace.prepare(backend, workers);
    state
}

impl Filter for Blosc {
    fn decode(&self, input: &[u8], output: &mut [u8], call: &mut Call<'_>) -> Result<usize> {
        decode::chunk(input, output, None, &mut state(call.states, self.0).workspace)
    }

    fn encode(&self, input: &[u8], output: &mut [u8], call: &mut Call<'_>) -> Result<Option<usize>> {
        let settings = Settings::parse(call.client_values(), Generation::One)?;
        let block_len = settings.block_len(input.len());
        let len = encode::chunk(input, output, (&settings, block_len), &mut state(call.states, self.0).workspace)?;
        Ok(len.and_then(|len| call.if_smaller(len, input)))
    }

    fn configure(&self, given: &[u32], chunk: &ChunkInfo) -> Result<Vec<u32>> {
        settings::client_values(given, chunk, Generation::One)
    }

    fn open_blocks(&self, stored: &Input<'_>, chunk_len: usize, _: &[u32]) -> Result<Option<Box<dyn Blocks>>> {
        let blocks = BloscBlocks::open(stored, 0..to_usize(stored.len())?, None, self.0)?;
        Ok(blocks.filter(|blocks| blocks.decoded_len() == chunk_len).map(|blocks| Box::new(blocks) as _))
    }
}

impl Filter for Blosc2 {
    fn decode(&self, input: &[u8], output: &mut [u8], call: &mut Call<'_>) -> Result<usize> {
        // Tiles go to their places one by one, while they are in the cache. Any other frame takes the general way.
        let stored = Input::new(MemorySource::new(input))?;
        if let Ok(Some(blocks)) = frame::open_blocks(&stored, output.len(), self.0)
            && !blocks.are_in_order()
            && let Some(chunk) = PartialChunk::new(Box::new(blocks), output.len(), None)
        {
            return chunk.fill_whole(&stored, output, call.states).map(|()| output.len());
        }
        frame::decode(input, output, state(call.states, self.0))
    }

    fn encode(&self, input: &[u8], output: &mut [u8], call: &mut Call<'_>) -> Result<Option<usize>> {
        frame::encode(
            input,
            output,
            &Settings::parse(call.client_values(), Generation::Two)?,
            state(call.states, self.0),
        )
    }

    fn configure(&self, given: &[u32], chunk: &ChunkInfo) -> Result<Vec<u32>> {
        settings::client_values(given, chunk, Generation::Two)
    }

    fn open_blocks(&self, stored: &Input<'_>, chunk_len: usize, _: &[u32]) -> Result<Option<Box<dyn Blocks>>> {
        Ok(frame::open_blocks(stored, chunk_len, self.0)?.map(|blocks| Box::new(blocks) as _))
    }

    /// Tiles pad each axis to less than twice its length.
    fn max_encoded_len(&self, len: usize, client_values: &[u32]) -> usize {
        let rank = client_values.get(RANK_AT).map_or(1, |&rank| rank.clamp(1, 4));
        len.saturating_mul(1 << rank).saturating_add(4096)
    }
}
