//! Contiguous storage, which is reserved at the first write.

use std::ops::Range;

use array_core::Result;
use array_core::internal::{Plan, scratch_bytes};
use h5_format::Address;

use super::Elements;
use super::linear::{self, Linear, SLAB_BYTES};
use crate::engine::File;
use crate::store::{Content, Disk, Epoch, Extent};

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
    pub fn new(size: u64, address: Option<Address>) -> Self {
        Self { size, address, epoch: Epoch::default(), spare: None }
    }

    pub fn write(&mut self, plan: &Plan, data: &[u8], elements: &Elements, file: &mut File) -> Result<()> {
        let frees = elements.need_freeing(file) && (self.address.is_some() || !plan.is_whole());
        let is_flushed = |address, disk: &Disk| self.epoch != disk.epoch() && !disk.space().is_fresh(address);
        let address = match self.address {
            None if plan.is_whole() => file.disk.allocate_raw(self.size)?,
            None => self.allocate_filled(elements, file)?,
            Some(address) if elements.has_pointers() && is_flushed(address, &file.disk) => {
                self.switch(address, &mut file.disk)?
            }
            Some(address) => address,
        };
        self.address = Some(address);
        self.epoch = file.disk.epoch();
        let spare = self.spare.as_deref_mut();
        let freed = frees.then_some(elements);
        linear::write(plan, data, elements.size, &mut InFile { address, spare, freed, file })
    }

    pub fn release_spare(&mut self, disk: &mut Disk) -> Result<()> {
        self.spare
            .take()
            .map_or(Ok(()), |spare| disk.release_as(Extent::new(spare.address, self.size), Content::RawData))
    }

    fn allocate_filled(&self, elements: &Elements, file: &mut File) -> Result<Address> {
        let address = file.disk.allocate_zeroed(self.size)?;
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
            None => Spare { address: disk.allocate_raw(self.size)?, behind: std::iter::once(0..self.size).collect() },
        };
        let mut scratch = Vec::new();
        for part in behind.into_iter().flat_map(|range| parts(range, SLAB_BYTES)) {
            let bytes = scratch_bytes(&mut scratch, part.end - part.start)?;
            disk.read_into(flushed.plus(part.start), bytes)?;
            disk.write(address.plus(part.start), bytes)?;
        }
        // Readers that follow the file may still be reading the flushed copy.
        self.spare = (!disk.is_followed()).then(|| Box::new(Spare { address: flushed, behind: Vec::new() }));
        Ok(address)
    }
}

struct InFile<'a> {
    address: Address,
    spare: Option<&'a mut Spare>,
    /// Set if what the overwritten elements point to has to be freed.
    freed: Option<&'a Elements>,
    file: &'a mut File,
}

impl Linear for InFile<'_> {
    fn read(&mut self, offset: u64, bytes: &mut [u8]) -> Result<()> {
        self.file.disk.read_into(self.address.plus(offset), bytes)
    }

    fn write(&mut self, offset: u64, bytes: &[u8]) -> Result<()> {
        let address = self.address.plus(offset);
        if let Some(elements) = self.freed {
            let mut old = self.file.disk.read(Extent::new(address, bytes.len() as u64))?;
            elements.free_replaced(&mut old, bytes, self.file)?;
        }
        self.spare.iter_mut().for_each(|spare| spare.behind.push(offset..offset + bytes.len() as u64));
        self.file.disk.write(address, bytes)
    }
}

pub fn parts(range: Range<u64>, size: u64) -> impl Iterator<Item = Range<u64>> {
    range.clone().step_by(size as usize).map(move |start| start..range.end.min(start + size))
}
