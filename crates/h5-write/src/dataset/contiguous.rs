//! Contiguous storage, which is reserved at the first write.

use std::ops::Range;

use array_core::Result;
use array_core::internal::{Plan, Run, Tiling, scratch_bytes, slab_shape, strides};
use h5_format::Address;

use super::Elements;
use crate::file::{Disk, Epoch, File};

/// Scattered elements are written by reading, changing and writing back at most this many bytes at a time.
const SLAB_BYTES: u64 = 64 << 10;

pub struct Contiguous {
    pub size: u64,
    pub address: Option<Address>,
    /// When `address` was last set.
    epoch: Epoch,
    spare: Option<Box<Spare>>,
}

/// A second copy of elements with pointers. Written in place, a pointer could be torn in a crash, or become durable
/// before its target. So after each flush, writes go to the copy that the flush does not rely on.
struct Spare {
    address: Address,
    /// The bytes in which it differs from the copy in use.
    behind: Vec<Range<u64>>,
}

impl Contiguous {
    pub fn new(size: u64) -> Self {
        Self { size, address: None, epoch: Epoch::default(), spare: None }
    }

    pub fn write(&mut self, plan: &Plan, data: &[u8], elements: &Elements, file: &mut File) -> Result<()> {
        let address = match self.address {
            None if plan.is_whole() => file.disk.space.allocate(self.size)?,
            None => self.allocate_filled(elements, file)?,
            Some(flushed) if elements.has_pointers && self.epoch != file.disk.epoch() => {
                self.switch(flushed, &mut file.disk)?
            }
            Some(address) => address,
        };
        (self.address, self.epoch) = (Some(address), file.disk.epoch());
        let mut write = |offset: u64, bytes: &[u8], disk: &mut Disk| {
            self.spare.iter_mut().for_each(|spare| spare.behind.push(offset..offset + bytes.len() as u64));
            disk.write(address.plus(offset), bytes)
        };
        if plan.is_whole() {
            return write(0, data, &mut file.disk);
        }
        let size = elements.size as u64;
        let bytes_of = |run: Run| &data[(run.result * size) as usize..][..(run.count * size) as usize];
        let is_dense = |run: &Run| run.step == 1;
        if let Some(run) = Tiling::new(plan, plan.extent())?.piece(0).single_run().filter(is_dense) {
            return write(run.stored * size, bytes_of(run), &mut file.disk);
        }
        let (strides, mut scratch) = (strides(plan.extent()), Vec::new());
        for piece in Tiling::new(plan, &slab_shape(plan.extent(), SLAB_BYTES / size))?.pieces() {
            let origin: u64 = piece.origin().iter().zip(&strides).map(|(at, stride)| at * stride).sum();
            let span = piece.span();
            let offset = (origin + span.start) * size;
            if let Some(run) = piece.single_run().filter(is_dense) {
                write(offset, bytes_of(run), &mut file.disk)?;
                continue;
            }
            let (slab, start) = (scratch_bytes(&mut scratch, span.end * size)?, (span.start * size) as usize);
            file.disk.read(address.plus(offset), &mut slab[start..])?;
            piece.gather(data, slab, elements.size)?;
            write(offset, &slab[start..], &mut file.disk)?;
        }
        Ok(())
    }

    fn allocate_filled(&self, elements: &Elements, file: &mut File) -> Result<Address> {
        let address = file.disk.space.allocate_zeroed(self.size)?;
        if !elements.fill.is_zero() {
            let mut scratch = Vec::new();
            for part in parts(0..self.size, SLAB_BYTES.next_multiple_of(elements.size as u64)) {
                let bytes = scratch_bytes(&mut scratch, part.end - part.start)?;
                elements.fill.apply(bytes, file)?;
                file.disk.write(address.plus(part.start), bytes)?;
            }
        }
        Ok(address)
    }

    /// Makes the spare copy equal to the flushed one, which becomes the spare.
    fn switch(&mut self, flushed: Address, disk: &mut Disk) -> Result<Address> {
        let Spare { address, behind } = match self.spare.take() {
            Some(spare) => *spare,
            None => Spare { address: disk.space.allocate(self.size)?, behind: std::iter::once(0..self.size).collect() },
        };
        let mut scratch = Vec::new();
        for part in behind.into_iter().flat_map(|range| parts(range, SLAB_BYTES)) {
            let bytes = scratch_bytes(&mut scratch, part.end - part.start)?;
            disk.read(flushed.plus(part.start), bytes)?;
            disk.write(address.plus(part.start), bytes)?;
        }
        self.spare = Some(Box::new(Spare { address: flushed, behind: Vec::new() }));
        Ok(address)
    }
}

fn parts(range: Range<u64>, size: u64) -> impl Iterator<Item = Range<u64>> {
    range.clone().step_by(size as usize).map(move |start| start..range.end.min(start + size))
}
