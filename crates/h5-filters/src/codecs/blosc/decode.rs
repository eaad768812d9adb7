//! Decoding a Blosc chunk: a header, the offset of each block, and each block's streams.

use std::mem;

use array_core::Result;
use array_core::internal::{bail, ensure, error};

use super::Workspace;
use super::compressors::Compressors;
use super::header::{BLOSC1, Header};
use crate::codecs::cursor::Cursor;
use crate::filter::claim;

pub(super) fn chunk(input: &[u8], output: &mut [u8], workspace: &mut Workspace) -> Result<usize> {
    let mut body = Cursor(input);
    let header = Header::decode(&mut body)?;
    let header_len = input.len() - body.0.len();
    let stored = Cursor(input).take(header.stored_len)?;
    let mut body = Cursor(stored.get(header_len..).unwrap_or_default());
    let output = claim(output, header.decoded_len)?;
    match header.special() {
        0 if header.is_copied() => output.copy_from_slice(body.take(output.len())?),
        0 => blocks(&header, stored, body, output, workspace)?,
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
    output.iter_mut().zip(value.iter().cycle()).for_each(|(to, from)| *to = *from);
    Ok(())
}

fn blocks(
    header: &Header,
    stored: &[u8],
    mut offsets: Cursor<'_>,
    output: &mut [u8],
    workspace: &mut Workspace,
) -> Result<()> {
    let transforms = header.transforms()?;
    let mut unread = stored.len();
    for start in (0..output.len()).step_by(header.block_len) {
        let (done, rest) = output.split_at_mut(start);
        let len = rest.len().min(header.block_len);
        // Each transform moves the block across, and the last must leave it in the output.
        let (mut here, mut there) = (&mut rest[..len], workspace.block.room(len)?);
        if transforms.len() % 2 == 1 {
            mem::swap(&mut here, &mut there);
        }
        let streams = stored.get(u32::from_le_bytes(offsets.array()?) as usize..).unwrap_or_default();
        let read = block(header, streams, here, &mut workspace.compressors)?;
        // Blocks that shared their streams could take time out of all proportion.
        unread = unread.checked_sub(read).ok_or_else(|| error!(Corrupt, "the chunk's blocks overlap"))?;
        for transform in transforms.iter().rev() {
            transform.undo(here, there, workspace.spare.room(len)?, done);
            mem::swap(&mut here, &mut there);
        }
    }
    Ok(())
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
