//! Decoding a Blosc chunk: a header, the offset of each block, and each block's streams.

use std::mem;
use std::sync::atomic::{AtomicUsize, Ordering};

use array_core::Result;
use array_core::internal::{bail, ensure};

use super::Workspace;
use super::compressors::Compressors;
use super::header::{BLOSC1, Header};
use super::transform::Transform;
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
            let transforms = header.transforms(item_size.unwrap_or(header.type_size))?;
            let offsets = body.take(output.len().div_ceil(header.block_len).saturating_mul(4))?.as_chunks().0;
            Blocks { header, transforms, stored, unread: stored.len().into() }
                .decode_all(offsets, output, workspace)?;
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

struct Blocks<'a> {
    header: Header,
    transforms: Vec<Transform>,
    stored: &'a [u8],
    /// Blocks that shared their streams could take time out of all proportion.
    unread: AtomicUsize,
}

impl Blocks<'_> {
    fn decode_all(&self, offsets: &[[u8; 4]], output: &mut [u8], workspace: &mut Workspace) -> Result<()> {
        let len = output.len();
        let backend = workspace.backend;
        let workers = workspace.workers;
        let mut blocks = offsets.iter().zip(output.chunks_mut(self.header.block_len));
        let mut first_block = &[][..];
        if self.transforms.iter().any(|transform| matches!(transform, Transform::Delta(_)))
            && let Some((offset, block)) = blocks.next()
        {
            self.decode(*offset, block, &[], workspace)?;
            first_block = block;
        }
        let fresh = || {
            let mut workspace = Workspace::default();
            workspace.prepare(backend, workers);
            workspace
        };
        workers.share(len, blocks, (workspace, fresh), |workspace, (offset, block)| {
            self.decode(*offset, block, first_block, workspace)
        })
    }

    fn decode(&self, offset: [u8; 4], output: &mut [u8], first_block: &[u8], workspace: &mut Workspace) -> Result<()> {
        // Each transform moves the block across, and the last must leave it in the output.
        let len = output.len();
        let mut here = output;
        let mut there = workspace.block.room(len)?;
        if self.transforms.len() % 2 == 1 {
            mem::swap(&mut here, &mut there);
        }
        let streams = self.stored.get(u32::from_le_bytes(offset) as usize..).unwrap_or_default();
        let read = block(&self.header, streams, here, &mut workspace.compressors)?;
        ensure!(self.unread.fetch_sub(read, Ordering::Relaxed) >= read, Corrupt, "the chunk's blocks overlap");
        for transform in self.transforms.iter().rev() {
            transform.undo(here, there, workspace.spare.room(len)?, first_block);
            mem::swap(&mut here, &mut there);
        }
        Ok(())
    }
}

/// Returns the number of bytes read.
fn block(header: &Header, streams: &[u8], output: &mut [u8], compressors: &mut Compressors) -> Result<usize> {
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
    Ok(streams.len() - input.0.len())
}
