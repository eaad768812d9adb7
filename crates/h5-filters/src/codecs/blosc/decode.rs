//! Decoding a Blosc chunk: a header, the offset of each block, and each block's streams.

use std::mem;

use array_core::Result;
use array_core::internal::{bail, ensure};

use super::compressors::Compressors;
use super::header::{BLOSC1, Header};
use super::transform::Transform;
use super::{Workspace, table};
use crate::codecs::cursor::Cursor;
use crate::filter::claim;

/// `item_size` is that of the frame, if the chunk is in one.
pub(super) fn chunk(
    input: &[u8],
    output: &mut [u8],
    item_size: Option<usize>,
    workspace: &mut Workspace,
) -> Result<usize> {
    let header = Header::decode(&mut Cursor(input))?;
    let stored = Cursor(input).take(header.stored_len)?;
    let mut body = Cursor(stored.get(header.len()..).unwrap_or_default());
    let output = claim(output, header.decoded_len)?;
    match header.special() {
        0 if header.is_copied() => output.copy_from_slice(body.take(output.len())?),
        0 => {
            let decoder = BlockDecoder::new(header, item_size)?;
            let ranges = table::ranges(&header, body.take(table::len(&header))?)?;
            decoder.decode_all(ranges.into_iter().map(|range| &stored[range]), output, workspace)?;
        }
        code => fill_special(code, header.type_size, body.0, output)?,
    }
    Ok(output.len())
}

/// Fills a chunk for which Blosc2 stores at most one `value`.
pub(super) fn fill_special(code: u8, type_size: usize, value: &[u8], output: &mut [u8]) -> Result<()> {
    let value = match (code, type_size) {
        // The second means "never written".
        (1 | 4, _) => &[0][..],
        (2, 4) => &f32::NAN.to_le_bytes(),
        (2, 8) => &f64::NAN.to_le_bytes(),
        (3, _) if !value.is_empty() && output.len().is_multiple_of(value.len()) => value,
        _ => bail!(Corrupt, "special value {code} does not exist for numbers of {type_size} bytes"),
    };
    match *value {
        [byte] => output.fill(byte),
        _ => output.iter_mut().zip(value.iter().cycle()).for_each(|(to, from)| *to = *from),
    }
    Ok(())
}

/// Decodes the blocks of one chunk.
pub(super) struct BlockDecoder {
    pub(super) header: Header,
    transforms: Vec<Transform>,
}

impl BlockDecoder {
    /// `item_size` is that of the frame, if the chunk is in one.
    pub(super) fn new(header: Header, item_size: Option<usize>) -> Result<Self> {
        Ok(Self { header, transforms: header.transforms(item_size.unwrap_or(header.type_size))? })
    }

    pub(super) fn needs_first_block(&self) -> bool {
        self.transforms.iter().any(|transform| matches!(transform, Transform::Delta(_)))
    }

    fn decode_all<'a>(
        &self,
        stored: impl Iterator<Item = &'a [u8]> + Send,
        output: &mut [u8],
        workspace: &mut Workspace,
    ) -> Result<()> {
        let len = output.len();
        let backend = workspace.backend;
        let workers = workspace.workers;
        let mut blocks = stored.zip(output.chunks_mut(self.header.block_len));
        let mut first_block = &[][..];
        if self.needs_first_block()
            && let Some((stored, block)) = blocks.next()
        {
            self.decode(stored, block, &[], workspace)?;
            first_block = block;
        }
        let fresh = || {
            let mut workspace = Workspace::default();
            workspace.prepare(backend, workers);
            workspace
        };
        workers.share(len, blocks, (workspace, fresh), |workspace, (stored, block)| {
            self.decode(stored, block, first_block, workspace)
        })
    }

    pub(super) fn decode(
        &self,
        stored: &[u8],
        output: &mut [u8],
        first_block: &[u8],
        workspace: &mut Workspace,
    ) -> Result<()> {
        // Each transform moves the block across, and the last must leave it in the output.
        let len = output.len();
        let mut here = output;
        let mut there = workspace.block.room(len)?;
        if self.transforms.len() % 2 == 1 {
            mem::swap(&mut here, &mut there);
        }
        block(&self.header, stored, here, &mut workspace.compressors)?;
        for transform in self.transforms.iter().rev() {
            let spare = workspace.spare.room(if matches!(transform, Transform::Bits { .. }) { len } else { 0 })?;
            transform.undo(here, there, spare, first_block);
            mem::swap(&mut here, &mut there);
        }
        Ok(())
    }
}

fn block(header: &Header, streams: &[u8], output: &mut [u8], compressors: &mut Compressors) -> Result<()> {
    let count = header.streams(output.len());
    ensure!(output.len().is_multiple_of(count), Corrupt, "{} bytes do not split into {count} streams", output.len());
    let mut input = Cursor(streams);
    for stream in output.chunks_mut(output.len() / count) {
        match i32::from_le_bytes(input.array()?) {
            0 if header.version > BLOSC1 => stream.fill(0),
            run @ -255..0 if header.version > BLOSC1 && input.byte()? & 1 == 1 => stream.fill(-run as u8),
            len @ ..=0 => bail!(Corrupt, "a stream has the length {len}"),
            len if len as usize == stream.len() => stream.copy_from_slice(input.take(stream.len())?),
            len => compressors.decompress(header.compressor()?, input.take(len as usize)?, stream)?,
        }
    }
    ensure!(input.0.is_empty(), Corrupt, "a block ends {} bytes before the next one starts", input.0.len());
    Ok(())
}
