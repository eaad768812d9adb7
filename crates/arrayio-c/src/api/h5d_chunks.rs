//! Chunks as they are stored.

use arrayio::ReadArray;
use arrayio::h5::{self, Chunk};

use super::callbacks::{required, until_stopped};
use super::prelude::*;

type Visit = extern "C" fn(*const u64, u32, u64, u64, Opaque) -> i32;

fn view<T>(dataset: Id, read: impl FnOnce(&h5::Dataset) -> Result<T>) -> Result<T> {
    ids::dataset(dataset)?.view_stored(|dataset| {
        ensure!(dataset.chunk_shape().is_some(), InvalidInput, "the dataset has no chunks");
        read(dataset)
    })
}

fn size_of(chunk: &Chunk) -> u64 {
    chunk.byte_range().end - chunk.byte_range().start
}

fn stored_at(dataset: &h5::Dataset, origin: &In<u64>) -> Result<Chunk> {
    let origin = origin.items(dataset.shape().len())?;
    let chunk = dataset.chunk_at(origin)?.filter(|chunk| chunk.origin() == origin);
    chunk.ok_or_else(|| error!(NotFound, "no chunk is stored at {origin:?}"))
}

/// With `room`, the chunk is read only if it fits, and its size is reported.
fn read(dataset: Id, origin: &In<u64>, mask: &Out<u32>, mut buffer: Out<u8>, room: Option<&Out<usize>>) -> Result<()> {
    view(dataset, |dataset| {
        let chunk = stored_at(dataset, origin)?;
        let size = size_of(&chunk) as usize;
        if let Some(room) = room {
            let fits = !buffer.is_null() && room.get() >= Some(size);
            room.put(size)?;
            if !fits {
                return Ok(());
            }
        }
        buffer.part(0, size)?.copy_from_slice(&dataset.read_chunk(&chunk)?);
        mask.put(chunk.filter_mask())
    })
}

fn describe(chunk: Option<&Chunk>, mask: &Out<u32>, address: &Out<u64>, size: &Out<u64>) {
    mask.set(chunk.map_or(0, Chunk::filter_mask));
    address.set(chunk.map_or(u64::MAX, |chunk| chunk.byte_range().start));
    size.set(chunk.map_or(0, size_of));
}

export!(
    fn H5Dread_chunk(dataset: Id, _options: Id, origin: In<u64>, mask: Out<u32>, buffer: Out<u8>) -> Result<()> {
        read(dataset, &origin, &mask, buffer, None)
    }

    fn H5Dread_chunk1(dataset: Id, _options: Id, origin: In<u64>, mask: Out<u32>, buffer: Out<u8>) -> Result<()> {
        read(dataset, &origin, &mask, buffer, None)
    }

    fn H5Dread_chunk2(
        dataset: Id,
        _options: Id,
        origin: In<u64>,
        mask: Out<u32>,
        buffer: Out<u8>,
        room: Out<usize>,
    ) -> Result<()> {
        read(dataset, &origin, &mask, buffer, Some(&room))
    }

    fn H5Dwrite_chunk(dataset: Id, _options: Id, mask: u32, origin: In<u64>, size: usize, bytes: In<u8>) -> Result<()> {
        ids::dataset(dataset)?.node.amend(|writer, dataset, _| {
            let origin = origin.items(writer.shape(dataset)?.len())?;
            writer.write_chunk(dataset, origin, bytes.items(size)?, mask)
        })
    }

    fn H5Dget_chunk_storage_size(dataset: Id, origin: In<u64>, size: Out<u64>) -> Result<()> {
        size.put(view(dataset, |dataset| stored_at(dataset, &origin).map(|chunk| size_of(&chunk)))?)
    }

    /// As in libhdf5, the selection does not matter.
    fn H5Dget_num_chunks(dataset: Id, _space: Id, count: Out<u64>) -> Result<()> {
        count.put(ids::dataset(dataset)?.chunks()?.len() as u64)
    }

    fn H5Dget_chunk_info(
        dataset: Id,
        _space: Id,
        n: u64,
        origin: Out<u64>,
        mask: Out<u32>,
        address: Out<u64>,
        size: Out<u64>,
    ) -> Result<()> {
        let chunk = crate::files::listing::nth(&ids::dataset(dataset)?.chunks()?, n)?;
        origin.set_all(chunk.origin().iter().copied());
        describe(Some(&chunk), &mask, &address, &size);
        Ok(())
    }

    fn H5Dget_chunk_info_by_coord(
        dataset: Id,
        position: In<u64>,
        mask: Out<u32>,
        address: Out<u64>,
        size: Out<u64>,
    ) -> Result<()> {
        let chunk = view(dataset, |dataset| {
            let position = position.items(dataset.shape().len())?;
            let is_inside = position.iter().zip(dataset.shape()).all(|(at, extent)| at < extent);
            if is_inside { dataset.chunk_at(position) } else { Ok(None) }
        })?;
        describe(chunk.as_ref(), &mask, &address, &size);
        Ok(())
    }

    fn H5Dchunk_iter(dataset: Id, _options: Id, visit: Option<Visit>, data: Opaque) -> Result<i32> {
        let visit = required(visit)?;
        until_stopped(ids::dataset(dataset)?.chunks()?.iter(), |chunk| {
            Ok(visit(chunk.origin().as_ptr(), chunk.filter_mask(), chunk.byte_range().start, size_of(chunk), data))
        })
    }
);
