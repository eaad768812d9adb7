//! Checks all that is stored for a dataset, without regard to its shape.

use std::ops::Range;
use std::sync::Arc;

use array_core::internal::{Backend, Context, Dims, Input, parallel};
use array_core::{DType, ReadArray, Result};
use h5_filters::Scratch;
use h5_format::chunk_entry::ChunkEntry;

use super::Dataset;
use super::chunked::Chunked;
use super::storage::Storage;
use crate::objects::{Container, Descent, Pointers, at_once, elements};

const BLOCK_BYTES: u64 = 4 << 20;

/// The chunks that are listed before the workers check them.
const WINDOW: usize = 4096;

impl Dataset {
    /// Reads and checks everything that is stored for its elements: the index, every chunk through its filters and
    /// checksums, variable-length data, and the sources of a virtual dataset. It takes time in proportion to that,
    /// whatever the shape, and little memory.
    ///
    /// ```
    /// # std::env::set_current_dir("../../fixtures/hdf5")?;
    /// let file = h5_read::File::open("climate.h5")?;
    /// file.dataset("surface/temperature")?.verify()?;
    /// # Ok::<(), h5_read::Error>(())
    /// ```
    ///
    /// # Errors
    /// If reading all of it would fail for any reason but a lack of memory, or a reference in it dangles.
    pub fn verify(&self) -> Result<()> {
        self.verify_within(&Descent::default())
    }

    pub(crate) fn verify_within(&self, descent: &Descent) -> Result<()> {
        self.with_retries(&at_once, |dataset| dataset.check_storage(descent)).context(|| self.place())
    }

    fn check_storage(&self, descent: &Descent) -> Result<()> {
        self.check_readable()?;
        let file = self.container();
        let store = self.store();
        let dtype = self.dtype();
        let stored = self.stored()?;
        if let Some(salvage) = file.salvage()
            && let Some(cause) = salvage.first_loss(self, descent)?
        {
            return Err(cause);
        }
        if !stored.fill.is_empty() {
            elements::scalar(file, &stored.fill, dtype).context(|| "fill value")?;
        }
        match &stored.storage {
            Storage::Unwritten | Storage::Partial(_) => Ok(()),
            Storage::Compact(bytes) => Pointers::verifying(file).check(dtype, bytes),
            Storage::Contiguous { offset, size, .. } => {
                check_range(file, dtype, &store.input().window(*offset, *size)?, 0..*size)
            }
            Storage::External(external) => {
                let input = external.input(file)?;
                for coverage in external.coverage(file)? {
                    match coverage.missing {
                        Some((_, cause)) if !file.fills_missing() => return Err(cause),
                        _ => check_range(file, dtype, &input, coverage.present)?,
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
    chunked.for_each(file.store(), &mut |coordinates, entry| {
        window.push((coordinates.into(), entry));
        if window.len() == WINDOW { check_window(file, chunked, &std::mem::take(&mut window)) } else { Ok(()) }
    })?;
    check_window(file, chunked, &window)
}

fn check_window(file: &Arc<Container>, chunked: &Chunked, chunks: &[(Dims, ChunkEntry)]) -> Result<()> {
    let store = file.store();
    let offset = |entry: &ChunkEntry| store.base() + entry.address.0;
    store.input().prefetch(chunks.iter().map(|(_, entry)| offset(entry)..offset(entry) + entry.size));
    let is_worthwhile = chunked.chunk_bytes().saturating_mul(chunks.len() as u64) >= parallel::WORTHWHILE_BYTES;
    let scratch = || (Vec::new(), Scratch::default(), Pointers::verifying(file));
    let workers = if is_worthwhile { chunks.len() } else { 1 };
    parallel::for_each(chunks.iter(), workers, scratch, |(stored, scratch, pointers), (coordinates, entry)| {
        let checked = store.input().read_in(offset(entry), entry.size, stored).and_then(|stored| {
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

fn check_pointers(chunked: &Chunked, coordinates: &[u64], bytes: &[u8], pointers: &mut Pointers) -> Result<()> {
    let dtype = chunked.pipeline.chunk().dtype();
    if !dtype.has_pointers() {
        return Ok(());
    }
    let element = |index: u64| index as usize * dtype.size();
    chunked.for_each_run_inside(coordinates, |run| {
        let mut stretches = run.split(if run.step == 1 { run.count } else { 1 });
        stretches.try_for_each(|run| pointers.check(dtype, &bytes[element(run.stored)..element(run.stored_end())]))
    })
}
