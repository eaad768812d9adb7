//! Checks all that is stored for a dataset, without regard to its shape.

use std::ops::Range;
use std::sync::Arc;

use array_core::internal::{Axis, Backend, Context, Dims, Input, Plan, Tiling, parallel};
use array_core::{DType, ReadArray, Result};
use h5_filters::Scratch;
use h5_format::chunk_entry::ChunkEntry;

use super::Dataset;
use super::chunked::Chunked;
use super::storage::Storage;
use crate::container::Container;
use crate::elements;
use crate::live::at_once;
use crate::pointers::Pointers;
use crate::virtual_dataset::Descent;

const BLOCK_BYTES: u64 = 4 << 20;

/// The chunks that are listed before the workers check them.
const WINDOW: usize = 4096;

impl Dataset {
    pub(crate) fn verify_within(&self, descent: &Descent) -> Result<()> {
        self.read_steadily(&at_once, |dataset| dataset.check_storage(descent)).context(|| self.place())
    }

    fn check_storage(&self, descent: &Descent) -> Result<()> {
        self.check_readable()?;
        let file = self.container();
        let store = self.store();
        let dtype = self.dtype();
        let stored = self.stored()?;
        if self.is_salvaged()
            && let Some((_, cause)) = self.lost_values_within(descent)?.into_iter().next()
        {
            return Err(cause);
        }
        if !stored.fill.is_empty() {
            elements::scalar(store, &stored.fill, dtype).context(|| "fill value")?;
        }
        match &stored.storage {
            Storage::Unwritten | Storage::Mended(_) => Ok(()),
            Storage::Compact(bytes) => Pointers::verifying(file).check(dtype, bytes),
            Storage::Contiguous { offset, size, .. } => {
                check_range(file, dtype, &store.input.window(*offset, *size)?, 0..*size)
            }
            Storage::External(external) => {
                let input = external.input(self.container())?;
                for part in external.parts(self.container())? {
                    match part.missing {
                        Some((_, cause)) if !store.fills_missing() => return Err(cause),
                        _ => check_range(file, dtype, &input, part.present)?,
                    }
                }
                Ok(())
            }
            Storage::Chunked(chunked) => check_chunks(file, chunked),
            Storage::Virtual => self.mappings()?.verify(self, descent),
        }
    }
}

/// Reads the elements that touch `range` of an array's bytes.
fn check_range(file: &Arc<Container>, dtype: &DType, input: &Input, range: Range<u64>) -> Result<()> {
    let size = if dtype.has_pointers() { dtype.size() as u64 } else { 1 };
    let mut start = range.start / size * size;
    let end = range.end.next_multiple_of(size);
    input.prefetch(std::iter::once(start..end));
    let mut pointers = Pointers::verifying(file);
    let mut scratch = Vec::new();
    while start < end {
        let len = (end - start).min((BLOCK_BYTES / size).max(1) * size);
        pointers.check(dtype, input.read_in(start, len, &mut scratch)?)?;
        start += len;
    }
    Ok(())
}

fn check_chunks(file: &Arc<Container>, chunked: &Chunked) -> Result<()> {
    let mut window: Vec<(Dims, ChunkEntry)> = Vec::new();
    chunked.for_each(&file.store, &mut |coordinates, entry| {
        window.push((coordinates.into(), entry));
        if window.len() == WINDOW { check_window(file, chunked, &std::mem::take(&mut window)) } else { Ok(()) }
    })?;
    check_window(file, chunked, &window)
}

fn check_window(file: &Arc<Container>, chunked: &Chunked, chunks: &[(Dims, ChunkEntry)]) -> Result<()> {
    let store = &file.store;
    let offset = |entry: &ChunkEntry| store.base + entry.address.0;
    store.input.prefetch(chunks.iter().map(|(_, entry)| offset(entry)..offset(entry) + entry.size));
    let is_worthwhile = chunked.chunk_bytes().saturating_mul(chunks.len() as u64) >= parallel::WORTHWHILE_BYTES;
    let scratch = || (Vec::new(), Scratch::default(), Pointers::verifying(file));
    let workers = if is_worthwhile { chunks.len() } else { 1 };
    parallel::for_each(chunks.iter(), workers, scratch, |(stored, scratch, pointers), (coordinates, entry)| {
        let checked = store.input.read_in(offset(entry), entry.size, stored).and_then(|stored| {
            let error = match chunked.pipeline.decode(stored, entry.filter_mask, scratch) {
                Ok(bytes) => return check_pointers(chunked, coordinates, bytes, pointers),
                Err(error) => error,
            };
            let bytes =
                chunked.edges().decode_short(coordinates, stored, entry.filter_mask, scratch).map_err(|_| error)?;
            check_pointers(chunked, coordinates, &bytes, pointers)
        });
        checked.context(|| chunked.place(coordinates, entry))
    })
}

/// What a chunk holds beyond the dataset's edge means nothing.
fn check_pointers(chunked: &Chunked, coordinates: &[u64], bytes: &[u8], pointers: &mut Pointers) -> Result<()> {
    let shape = chunked.shape();
    let dtype = chunked.pipeline.chunk().dtype();
    if !dtype.has_pointers() {
        return Ok(());
    }
    let inside = chunked.edges().shape_inside(coordinates).into_iter().map(Axis::whole);
    let element = |index: u64| index as usize * dtype.size();
    Tiling::new(&Plan::from_axes(shape, inside)?, shape)?.piece(0).for_each_run(|run| {
        let mut stretches = run.split(if run.step == 1 { run.count } else { 1 });
        stretches.try_for_each(|run| pointers.check(dtype, &bytes[element(run.stored)..element(run.stored_end())]))
    })
}
