//! Reads contiguous elements while a writer overwrites them.
//!
//! They are read in pieces, so that a long read ends however often the writer commits. During a commit the file may show
//! them as unfiltered chunks, so each piece is looked up in the layout that its snapshot has.

use std::sync::Arc;

use array_core::internal::{Dims, Plan, Target, error};
use array_core::{ReadArray, Result};

use super::Follower;
use crate::objects::{Chunked, Dataset, Follow, Storage, Stored};
use crate::structure::Cursor;

const PIECE_BYTES: usize = 256 << 10;

pub(super) fn copy(follower: &Arc<Follower>, dataset: &Dataset, plan: &Plan, target: &mut Target) -> Result<()> {
    let element_size = dataset.dtype().size().max(1);
    let piece_size = PIECE_BYTES.next_multiple_of(element_size);
    target.read_stream(plan, &mut |start, bytes| {
        let mut pieces = bytes.chunks_mut(piece_size).zip((start..).step_by(piece_size));
        pieces.try_for_each(|(piece, start)| read_piece(follower, dataset, start, piece))
    })
}

fn read_piece(follower: &Arc<Follower>, dataset: &Dataset, start: u64, piece: &mut [u8]) -> Result<()> {
    let mut before = Vec::new();
    follower.clone().retry(&mut |snapshot| {
        read(&dataset.in_snapshot(snapshot)?, start, piece)?;
        if snapshot.has_counting_writer() {
            return Ok(false);
        }
        Ok(std::mem::replace(&mut before, piece.to_vec()) == piece)
    })
}

/// Reads whole elements, from byte `start` of all of them in C order.
fn read(dataset: &Dataset, mut start: u64, mut bytes: &mut [u8]) -> Result<()> {
    let Stored { storage, fill } = dataset.stored()?;
    let store = dataset.store();
    let chunked = match storage {
        Storage::Contiguous { offset, .. } => return store.input().read_exact(offset + start, bytes),
        Storage::Chunked(chunked) if chunked.pipeline.filters().len() == 0 => chunked,
        Storage::Unwritten => {
            repeat(fill, bytes);
            return Ok(());
        }
        _ => return Err(error!(NotFound, "it has been replaced since it was opened")),
    };
    let size = chunked.element_size();
    let mut cursor = Cursor::default();
    while !bytes.is_empty() {
        let run = Run::starting_at(start / size, chunked);
        let len = (run.count * size).min(bytes.len() as u64);
        let (part, rest) = bytes.split_at_mut(len as usize);
        match chunked.find(store, &mut cursor, &run.coordinates)? {
            Some(entry) => store.input().read_exact(store.base() + entry.address.0 + run.first * size, part)?,
            None => repeat(fill, part),
        }
        start += len;
        bytes = rest;
    }
    Ok(())
}

/// `element` is empty for zeros.
fn repeat(element: &[u8], bytes: &mut [u8]) {
    if element.is_empty() {
        bytes.fill(0);
    } else {
        bytes.chunks_exact_mut(element.len()).for_each(|place| place.copy_from_slice(element));
    }
}

/// Elements that follow each other both in the dataset and in one of its chunks.
struct Run {
    coordinates: Dims,
    /// Where it starts in the chunk.
    first: u64,
    count: u64,
}

impl Run {
    fn starting_at(mut element: u64, chunked: &Chunked) -> Self {
        let mut run = Self { coordinates: chunked.extent.clone(), first: 0, count: 1 };
        let mut stride = 1;
        let mut spans_later_axes = true;
        for (axis, (&extent, &size)) in chunked.extent.iter().zip(chunked.shape()).enumerate().rev() {
            let position = element % extent;
            element /= extent;
            run.coordinates[axis] = position / size;
            run.first += position % size * stride;
            if spans_later_axes {
                let rows_left = (size - position % size).min(extent - position) - 1;
                run.count += rows_left * stride;
            }
            spans_later_axes &= size == extent;
            stride *= size;
        }
        run
    }
}
