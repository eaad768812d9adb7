//! Small writes to contiguous elements that wait in memory, so that many of them take one pass over the file.
//!
//! A column has a few bytes in every page of a table. Written at once, each would cost as much as the whole table.
//!
//! The disk space that they will need counts against the budget, since staging cannot stop for a full disk.

use std::collections::BTreeMap;
use std::ops::Range;

use array_core::Result;
use array_core::internal::{Piece, Run, scratch_bytes};

/// The runs are sorted into slabs of about this size, which stay in the processor's cache while they are changed.
const SLAB_BYTES: u64 = 256 << 10;
/// One call to the system costs as much as reading and writing back this many bytes.
const BYTES_PER_CALL: u64 = 4 << 10;
/// What the bookkeeping for one slab weighs, roughly.
const SLAB_WEIGHT: usize = 128;

/// The elements in the file. Offsets count bytes from the first.
pub trait Stored {
    fn read(&mut self, offset: u64, bytes: &mut [u8]) -> Result<()>;

    fn write(&mut self, offset: u64, bytes: &[u8]) -> Result<()>;
}

pub struct Scattered {
    element_size: usize,
    /// By the position of their first element.
    slabs: BTreeMap<u64, Slab>,
}

#[derive(Default)]
struct Slab {
    /// In the order in which they were written.
    runs: Vec<RunInSlab>,
    /// The elements of the runs, one after another.
    bytes: Vec<u8>,
}

/// The numbers count elements, from the first of the slab.
#[derive(Clone, Copy)]
struct RunInSlab {
    start: u32,
    step: u32,
    count: u32,
}

impl RunInSlab {
    /// Its stretches of neighbouring elements, as bytes of the slab.
    fn parts(self, element_size: usize) -> impl ExactSizeIterator<Item = Range<usize>> {
        let Self { start, step, count } = self;
        let (parts, len) = if step == 1 { (1, count as usize * element_size) } else { (count, element_size) };
        (0..parts).map(move |part| (start + part * step) as usize * element_size).map(move |at| at..at + len)
    }

    fn end(self) -> u32 {
        self.start + (self.count - 1) * self.step + 1
    }
}

impl Scattered {
    pub fn new(element_size: usize) -> Self {
        Self { element_size, slabs: BTreeMap::new() }
    }

    /// The memory that `piece` would take, roughly.
    pub fn weight_of(piece: &Piece<'_>, element_size: usize) -> usize {
        let runs = piece.count() / piece.run_length();
        let span = piece.span();
        let slabs = piece.count().min((span.end - span.start) * element_size as u64 / SLAB_BYTES);
        let bookkeeping = (runs + slabs) as usize * size_of::<RunInSlab>() + slabs as usize * SLAB_WEIGHT;
        piece.count() as usize * element_size + bookkeeping + SLAB_WEIGHT
    }

    /// The one chunk of `piece` is the whole dataset.
    pub fn add(&mut self, piece: &Piece<'_>, data: &[u8]) -> Result<()> {
        let size = self.element_size;
        let slab_length = (SLAB_BYTES / size as u64).max(1);
        piece.for_each_run(|Run { mut stored, result, mut count, step }| {
            let mut rest = &data[result as usize * size..];
            while count > 0 {
                let start = stored % slab_length;
                let taken = count.min((slab_length - start).div_ceil(step));
                let slab = self.slabs.entry(stored - start).or_default();
                let step_in_slab = if taken > 1 { step as u32 } else { 1 };
                slab.runs.push(RunInSlab { start: start as u32, step: step_in_slab, count: taken as u32 });
                slab.bytes.extend_from_slice(rest.split_off(..taken as usize * size).unwrap_or_default());
                stored += taken * step;
                count -= taken;
            }
            Ok(())
        })
    }

    /// After a failure, it still has what is not in the file.
    pub fn write_to(&mut self, stored: &mut impl Stored) -> Result<()> {
        let mut scratch = Vec::new();
        while let Some(slab) = self.slabs.first_entry() {
            slab.get().write_to(slab.key() * self.element_size as u64, self.element_size, &mut scratch, stored)?;
            slab.remove();
        }
        Ok(())
    }
}

impl Slab {
    fn write_to(&self, offset: u64, size: usize, scratch: &mut Vec<u8>, stored: &mut impl Stored) -> Result<()> {
        let start = self.runs.iter().map(|run| run.start).min().unwrap_or(0) as usize * size;
        let end = self.runs.iter().map(|run| run.end()).max().unwrap_or(0) as usize * size;
        let calls: usize = self.runs.iter().map(|run| run.parts(size).len()).sum();
        let mut rest = &self.bytes[..];
        let mut take = |len| rest.split_off(..len).unwrap_or_default();
        if calls <= 2 + (end - start) / BYTES_PER_CALL as usize {
            let mut parts = self.runs.iter().flat_map(|run| run.parts(size));
            return parts.try_for_each(|part| stored.write(offset + part.start as u64, take(part.len())));
        }
        let slab = scratch_bytes(scratch, end as u64)?;
        stored.read(offset + start as u64, &mut slab[start..])?;
        for &RunInSlab { start, step, count } in &self.runs {
            let run = Run { stored: start.into(), result: 0, count: count.into(), step: step.into() };
            run.gather(take(count as usize * size), slab, size);
        }
        stored.write(offset + start as u64, &slab[start..])
    }
}
