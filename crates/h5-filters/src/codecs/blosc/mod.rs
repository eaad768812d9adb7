//! Filters 32001 and 32026: Blosc, and Blosc2, which wraps a Blosc chunk in a frame.
//!
//! The formats are described by `README_CHUNK_FORMAT.rst`, `README_CFRAME_FORMAT.rst` and `README_B2ND_METALAYER.rst` of
//! c-blosc2. Everything needed to decode is in the chunk. The client values (two versions, the sizes of a number and of
//! the chunk, level, shuffle and compressor) steer only the writer.

mod compressors;
mod decode;
mod encode;
mod frame;
mod header;
mod tiles;
mod transform;

use array_core::internal::ensure;
use array_core::{Kind, Result};
use array_deflate::Backend;

use crate::buffer::Buffer;
use crate::filter::read_only;
use crate::{Call, ChunkInfo, Filter};
use compressors::Compressors;
use encode::Settings;

/// Each knows the back end for its zlib streams.
pub(super) struct Blosc(pub(super) Backend);
pub(super) struct Blosc2(pub(super) Backend);

/// What coding one block needs.
#[derive(Default)]
struct Workspace {
    compressors: Compressors,
    block: Buffer,
    spare: Buffer,
}

#[derive(Default)]
struct State {
    workspace: Workspace,
    tiles: Buffer,
}

fn state<'a>(call: &'a mut Call<'_>, backend: Backend) -> &'a mut State {
    let state = call.state::<State>();
    state.workspace.compressors.zlib.on(backend);
    state
}

impl Filter for Blosc {
    fn decode(&self, input: &[u8], output: &mut [u8], call: &mut Call<'_>) -> Result<usize> {
        decode::chunk(input, output, &mut state(call, self.0).workspace)
    }

    fn encode(&self, input: &[u8], output: &mut [u8], call: &mut Call<'_>) -> Result<Option<usize>> {
        let settings = Settings::parse(call.client_values())?;
        let len = encode::chunk(input, output, &settings, &mut state(call, self.0).workspace)?;
        Ok(len.and_then(|len| call.if_smaller(len, input)))
    }

    fn configure(&self, given: &[u32], chunk: &ChunkInfo) -> Result<Vec<u32>> {
        let len = chunk.byte_len();
        ensure!(len <= encode::MAX_LEN, InvalidInput, "a chunk of {len} bytes is over Blosc's limit of 2 GiB");
        let number = match chunk.dtype().kind() {
            Kind::Array(base, _) => base,
            _ => chunk.dtype(),
        };
        let size = u8::try_from(number.size()).unwrap_or(1);
        let values = [&[2, 2, size.into(), len as u32], given.get(4..).unwrap_or_default()].concat();
        Settings::parse(&values)?;
        Ok(values)
    }
}

impl Filter for Blosc2 {
    fn decode(&self, input: &[u8], output: &mut [u8], call: &mut Call<'_>) -> Result<usize> {
        frame::decode(input, output, state(call, self.0))
    }

    fn configure(&self, _: &[u32], _: &ChunkInfo) -> Result<Vec<u32>> {
        read_only()
    }

    /// Tiles pad each axis to less than twice its length.
    fn max_encoded_len(&self, len: usize, client_values: &[u32]) -> usize {
        let rank = client_values.get(7).map_or(1, |&rank| rank.min(4));
        len.saturating_mul(1 << rank).saturating_add(4096)
    }
}
