//! Encoding a Blosc chunk.

use array_core::Result;

use super::Workspace;
use super::header::Header;
use super::settings::{Generation, MAX_LEN, Settings};

/// Returns nothing if the chunk is too long for the format.
pub(super) fn chunk(
    input: &[u8],
    output: &mut [u8],
    (settings, block_len): (&Settings<'_>, usize),
    workspace: &mut Workspace,
) -> Result<Option<usize>> {
    if input.len() > MAX_LEN {
        return Ok(None);
    }
    let header = Header::new(settings, input.len(), block_len);
    let len = if settings.level == 0 { usize::MAX } else { blocks(input, output, &header, settings, workspace)? };
    if len >= header.len() + input.len() {
        return Ok(Some(copy(input, output, header)));
    }
    Header { stored_len: len, ..header }.encode(output);
    Ok(Some(len))
}

/// A chunk that holds `input` as it is.
pub(super) fn copy(input: &[u8], output: &mut [u8], header: Header) -> usize {
    let header = header.copied();
    header.encode(output);
    output[header.len()..header.stored_len].copy_from_slice(input);
    header.stored_len
}

/// Writes all that follows the header, and returns the length with it.
fn blocks(
    input: &[u8],
    output: &mut [u8],
    header: &Header,
    settings: &Settings<'_>,
    workspace: &mut Workspace,
) -> Result<usize> {
    let transform = header.transforms(settings.item_size)?.pop();
    let mut len = header.len() + 4 * input.len().div_ceil(header.block_len);
    for (index, mut block) in input.chunks(header.block_len).enumerate() {
        put_length(&mut output[header.len() + 4 * index..], len);
        if let Some(transform) = transform {
            let transformed = workspace.block.room(block.len())?;
            let first_block = if index == 0 { &[] } else { input };
            transform.apply(block, transformed, workspace.spare.room(block.len())?, first_block);
            block = transformed;
        }
        for stream in block.chunks(block.len() / header.streams(block.len())) {
            let is_zeros = |part: &[u8]| part.iter().fold(0, |all, byte| all | byte) == 0;
            // In Blosc2, a length of 0 stands for a stream of zeros.
            let written = match settings.generation {
                Generation::Two if stream.chunks(256).all(is_zeros) => 0,
                _ => workspace.compressors.compress(
                    settings.compressor,
                    settings.level,
                    stream,
                    &mut output[len + 4..],
                )?,
            };
            put_length(&mut output[len..], written);
            len += 4 + written;
        }
    }
    Ok(len)
}

fn put_length(output: &mut [u8], len: usize) {
    output[..4].copy_from_slice(&(len as u32).to_le_bytes());
}
