//! Chunks that one write covers: from the caller's data through the filters to the file, past the cache.

use array_core::Result;
use array_core::internal::{Dims, Piece, parallel, scratch_bytes};
use h5_filters::Scratch;

use super::{Chunked, Elements};
use crate::store::Disk;

impl Chunked {
    /// Stores the `count` chunks of `pieces`.
    pub(super) fn write_whole<'a>(
        &mut self,
        pieces: impl Iterator<Item = Piece<'a>> + Send,
        count: usize,
        data: &[u8],
        elements: &Elements,
        disk: &mut Disk,
    ) -> Result<()> {
        let mut pieces = pieces.take(count);
        let len = self.chunk_bytes();
        let backlog = self.backlog(count);
        if !self.is_filtered() {
            let mut buffer = Vec::new();
            return pieces.try_for_each(|piece| {
                let chunk = gather(&piece, data, elements, len, &mut buffer)?;
                self.store.put_plain(piece.coordinates(), chunk, 0..len, 0, elements.has_pointers(), disk)
            });
        }
        let encode = |(buffer, scratch): &mut (Vec<u8>, Scratch), piece: Piece<'_>| {
            let (bytes, mask) =
                self.pipeline.encode_at(piece.coordinates(), gather(&piece, data, elements, len, buffer)?, scratch)?;
            Ok((Dims::from_slice(piece.coordinates()), bytes.to_vec(), mask))
        };
        let put = |(at, bytes, mask): (Dims, Vec<u8>, u32)| self.store.put(at, &bytes, mask, disk);
        parallel::map_in_order(pieces, backlog, Default::default, encode, put)
    }
}

/// The whole chunk that `piece` covers: a part of `data` where it lies so there, or else a copy in `buffer`.
fn gather<'a>(
    piece: &Piece<'_>,
    data: &'a [u8],
    elements: &Elements,
    len: usize,
    buffer: &'a mut Vec<u8>,
) -> Result<&'a [u8]> {
    let is_whole = piece.count() as usize * elements.size == len;
    if is_whole && let Some(run) = piece.single_run() {
        return Ok(&data[run.result as usize * elements.size..][..len]);
    }
    let chunk = scratch_bytes(buffer, len as u64)?;
    if !is_whole {
        elements.fill.pad(chunk);
    }
    piece.gather(data, chunk, elements.size)?;
    Ok(chunk)
}
