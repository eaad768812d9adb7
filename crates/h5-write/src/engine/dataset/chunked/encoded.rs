//! Chunks that were encoded elsewhere, and their way into a dataset.

use std::fmt;

use array_core::Result;
use array_core::internal::{Dims, bail, copied, ensure};
use h5_format::chunk_entry::ChunkEntry;

use super::Chunked;
use crate::engine::File;
use crate::engine::dataset::Dataset;
use crate::store::{Disk, Reservation, Token, envelope};

const SIGNATURE: &[u8; 4] = b"aioC";

/// Chunks that have been through a dataset's filters; from [`ChunkEncoder::encode`](crate::ChunkEncoder::encode), for
/// [`Writer::adopt`](crate::Writer::adopt). They carry their bytes until they are [placed](Self::place) in the file.
#[derive(Clone)]
pub struct EncodedChunks {
    /// That of their encoder.
    description: Vec<u8>,
    chunks: Vec<EncodedChunk>,
    bytes: Bytes,
}

#[derive(Clone)]
pub(super) struct EncodedChunk {
    /// Its position in the grid.
    pub at: Dims,
    pub size: u64,
    pub mask: u32,
}

/// Where the chunks lie, end to end.
#[derive(Clone)]
enum Bytes {
    Carried(Vec<u8>),
    Placed(Token),
}

impl EncodedChunks {
    pub(super) fn new(description: Vec<u8>, chunks: Vec<EncodedChunk>, bytes: Vec<u8>) -> Self {
        Self { description, chunks, bytes: Bytes::Carried(bytes) }
    }

    /// The bytes that they take in the file, which is what to [reserve](crate::Writer::reserve).
    pub fn stored_len(&self) -> u64 {
        self.chunks.iter().map(|chunk| chunk.size).fold(0, u64::saturating_add)
    }

    /// Writes them to the writer's file, and returns the same chunks without their bytes.
    ///
    /// The result is `None`, and nothing is written, if this process does not find the reserved range: the path leads
    /// to another file or none, it may not be written, or the range has been filled. Then have the writer
    /// [cancel](crate::Writer::cancel) the reservation, and send it the chunks as they are.
    ///
    /// # Errors
    /// If they are placed already, the reservation is too small, or writing fails.
    pub fn place(&self, reservation: &Reservation) -> Result<Option<Self>> {
        let Bytes::Carried(bytes) = &self.bytes else {
            bail!(InvalidInput, "the chunks are in the file already");
        };
        Ok(reservation.fill(bytes)?.then(|| Self {
            description: self.description.clone(),
            chunks: self.chunks.clone(),
            bytes: Bytes::Placed(reservation.token),
        }))
    }

    /// The form in which they travel. Once they are placed, it takes a few dozen bytes for each chunk.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut message = envelope::seal(SIGNATURE, |e| {
            envelope::put_bytes(e, &self.description);
            e.u64(self.chunks.len() as u64);
            for chunk in &self.chunks {
                envelope::put_numbers(e.u64(chunk.size).u32(chunk.mask), &chunk.at);
            }
            match self.bytes {
                Bytes::Carried(_) => _ = e.u8(0),
                Bytes::Placed(token) => token.encode(e.u8(1)),
            }
        });
        if let Bytes::Carried(bytes) = &self.bytes {
            message.extend_from_slice(bytes);
        }
        message
    }

    /// Undoes [`to_bytes`](Self::to_bytes).
    ///
    /// # Errors
    /// If the bytes are cut short or something else, or the list of chunks is damaged.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let ((description, chunks, token), rest) = envelope::open(bytes, SIGNATURE, "encoded chunks", |d| {
            let description = envelope::take_bytes(d)?.to_vec();
            let count = d.u64()?;
            let chunks = d.repeat(count, |d| {
                Ok(EncodedChunk { size: d.u64()?, mask: d.u32()?, at: envelope::take_numbers(d)? })
            })?;
            Ok((description, chunks, (d.u8()? == 1).then(|| Token::decode(d)).transpose()?))
        })?;
        let bytes = match token {
            Some(token) => Bytes::Placed(token),
            None => Bytes::Carried(copied(rest)?),
        };
        let this = Self { description, chunks, bytes };
        let expected = if token.is_some() { 0 } else { this.stored_len() };
        ensure!(rest.len() as u64 == expected, Corrupt, "encoded chunks carry {} bytes, not {expected}", rest.len());
        Ok(this)
    }
}

impl fmt::Debug for EncodedChunks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("EncodedChunks")
            .field("count", &self.chunks.len())
            .field("stored_len", &self.stored_len())
            .field("is_placed", &matches!(self.bytes, Bytes::Placed(_)))
            .finish()
    }
}

impl Dataset {
    pub fn adopt(&mut self, encoded: &EncodedChunks, file: &mut File) -> Result<()> {
        ensure!(
            encoded.description == self.describe_encoding()?,
            InvalidInput,
            "the chunks were encoded for another dataset, or its shape or its missing values have changed since"
        );
        file.disk.catch_up()?;
        self.chunked()?.adopt(encoded, &mut file.disk)
    }
}

impl Chunked {
    fn adopt(&mut self, encoded: &EncodedChunks, disk: &mut Disk) -> Result<()> {
        let chunks = &encoded.chunks;
        chunks.iter().try_for_each(|chunk| self.store.check_size(chunk.size))?;
        let entries = match &encoded.bytes {
            Bytes::Carried(bytes) => self.write_all_aside(chunks, bytes, disk)?,
            Bytes::Placed(token) => {
                let mut next = disk.adopt_reservation(*token, encoded.stored_len())?.address;
                let entry = |chunk: &EncodedChunk| {
                    let address = next;
                    next = next.plus(chunk.size);
                    ChunkEntry { address, size: chunk.size, filter_mask: chunk.mask }
                };
                chunks.iter().map(entry).collect()
            }
        };
        self.notice_flush(disk);
        let is_old = |chunk: &EncodedChunk| {
            let starts = chunk.at.iter().zip(&self.store.grid.chunk).map(|(at, size)| at * size);
            starts.zip(&self.since_flush.extent).all(|(start, &extent)| start < extent)
        };
        self.since_flush.has_overwritten |= disk.is_followed() && chunks.iter().any(is_old);
        let adopted = chunks.iter().zip(entries).try_for_each(|(chunk, entry)| {
            self.forget(&chunk.at);
            self.store.adopt(chunk.at.clone(), entry, disk)
        });
        adopted.inspect_err(|error| disk.fail(error))
    }

    /// Writes all chunks to new space, or none.
    fn write_all_aside(&self, chunks: &[EncodedChunk], mut bytes: &[u8], disk: &mut Disk) -> Result<Vec<ChunkEntry>> {
        let mut entries = Vec::new();
        let written = chunks.iter().try_for_each(|chunk| {
            let own = bytes.split_off(..chunk.size as usize).unwrap_or_default();
            entries.push(self.store.write_aside(&chunk.at, own, chunk.mask, disk)?);
            disk.report_deferred()
        });
        if written.is_err() {
            entries.drain(..).try_for_each(|entry| self.store.release(entry, disk))?;
        }
        written.map(|()| entries)
    }
}
