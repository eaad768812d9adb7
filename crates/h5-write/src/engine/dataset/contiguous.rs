//! Contiguous storage, which is reserved at the first write and never moves before the file is finished.

use std::collections::BTreeSet;
use std::ops::Range;

use array_core::Result;
use array_core::internal::{Plan, scratch_bytes};
use h5_format::Address;

use super::Elements;
use super::linear::{self, Linear, SLAB_BYTES};
use super::stretches::Stretches;
use crate::engine::File;
use crate::store::{Content, Extent};

pub struct Contiguous {
    pub size: u64,
    pub address: Option<Address>,
    /// The bytes from this offset on have never been written, and are zeros.
    unwritten_from: u64,
}

impl Contiguous {
    pub fn new(size: u64, address: Option<Address>) -> Self {
        Self { size, address, unwritten_from: size }
    }

    pub fn extent(&self) -> Option<Extent> {
        self.address.map(|address| Extent::new(address, self.size))
    }

    /// If it fails, the elements are as before.
    pub fn write(&mut self, plan: &Plan, data: &[u8], elements: &Elements, file: &mut File) -> Result<()> {
        if let Some(address) = self.address {
            return self.overwrite(address, plan, data, elements, file);
        }
        let is_whole = plan.is_whole();
        // Most datasets of a large tree are small and written once, so they skip the preparations for an undo.
        if is_whole && self.size <= SLAB_BYTES {
            self.address = Some(file.disk.store(data, Content::RawData)?.address);
            self.unwritten_from = self.size;
            return Ok(());
        }
        let address = if is_whole { file.disk.allocate_raw(self.size) } else { file.disk.allocate_zeroed(self.size) }?;
        let extent = Extent::new(address, self.size);
        self.unwritten_from = 0;
        let filled = if is_whole || elements.fill.is_zero() { Ok(()) } else { self.fill(extent, elements, file) };
        filled
            .and_then(|()| self.overwrite(address, plan, data, elements, file))
            .inspect_err(|_| _ = file.disk.release_as(extent, Content::RawData))?;
        self.address = Some(address);
        Ok(())
    }

    fn fill(&mut self, extent: Extent, elements: &Elements, file: &mut File) -> Result<()> {
        let mut scratch = Vec::new();
        for part in extent.parts(SLAB_BYTES.next_multiple_of(elements.size as u64)) {
            let bytes = scratch_bytes(&mut scratch, part.size)?;
            elements.fill.apply(bytes, file)?;
            file.disk.write(part.address, bytes)?;
            file.disk.report_deferred()?;
        }
        self.unwritten_from = self.size;
        Ok(())
    }

    fn overwrite(
        &mut self,
        address: Address,
        plan: &Plan,
        data: &[u8],
        elements: &Elements,
        file: &mut File,
    ) -> Result<()> {
        let is_flushed = !file.disk.space().is_fresh(address);
        let stretches = is_flushed.then(|| Stretches::new(address, plan.extent(), elements.size as u64));
        let unwritten_from = if is_flushed { self.size } else { self.unwritten_from };
        let mut target =
            InFile { address, stretches, unwritten_from, written_to: 0, elements, file, undo: Undo::default() };
        let whole = Extent::new(address, data.len() as u64);
        if is_flushed && plan.is_whole() && !elements.has_pointers() && target.file.disk.copies_within(whole).is_empty()
        {
            target.add_copy(whole, whole.size, true)?;
        }
        if let Err(error) = linear::write(plan, data, elements.size, &mut target) {
            if self.address.is_some() {
                target.undo().inspect_err(|error| file.disk.fail(error))?;
            }
            return Err(error);
        }
        self.unwritten_from = unwritten_from.max(target.written_to);
        if is_flushed && file.disk.is_followed() {
            // One write puts one copy in place whole, but a reader could still meet half of a pointer.
            if elements.has_pointers() || file.disk.copies_within(Extent::new(address, self.size)).len() > 1 {
                file.disk.require_journal();
            }
        }
        Ok(())
    }
}

/// What a call that fails has to put back.
#[derive(Default)]
struct Undo {
    /// The copies that the call has made, by their homes.
    copies: BTreeSet<Address>,
    parts: Vec<Extent>,
    /// The old bytes of the parts, one after another.
    bytes: Vec<u8>,
}

/// The elements during one call.
struct InFile<'a> {
    address: Address,
    /// Set if the last flush shows the elements.
    stretches: Option<Stretches>,
    /// As it was before the call.
    unwritten_from: u64,
    /// The greatest offset that the call has reached.
    written_to: u64,
    elements: &'a Elements,
    file: &'a mut File,
    undo: Undo,
}

impl InFile<'_> {
    fn add_copy(&mut self, home: Extent, size: u64, is_replaced: bool) -> Result<()> {
        self.file.disk.add_copy(home, size, is_replaced)?;
        self.undo.copies.insert(home.address);
        Ok(())
    }

    /// The copies and the stretches without one that `extent` reaches into, each with whether it is a copy.
    fn homes(&self, extent: Extent) -> Vec<(Extent, bool)> {
        let Some(stretches) = &self.stretches else { return Vec::new() };
        let mut homes = Vec::new();
        let mut next = extent.address;
        while next.0 < extent.range().end {
            let copy = self.file.disk.copy_containing(next);
            let home = copy.as_ref().map_or_else(|| stretches.containing(next), |copy| copy.home);
            homes.push((home, copy.is_some()));
            next = Address(home.range().end);
        }
        homes
    }

    fn undo(self) -> Result<()> {
        let Undo { copies, parts, bytes } = self.undo;
        let disk = &mut self.file.disk;
        let mut rest = &bytes[..];
        for part in parts {
            let old = rest.split_off(..part.size as usize).unwrap_or_default();
            if self.stretches.is_some() { disk.overwrite(part.address, old) } else { disk.write(part.address, old) }?;
        }
        copies.into_iter().try_for_each(|home| disk.drop_copy(home))?;
        let unwritten =
            Extent::of(self.address.0 + self.unwritten_from..self.address.0 + self.written_to.max(self.unwritten_from));
        disk.zero(unwritten).or_else(|_| disk.write_zeros(unwritten))
    }
}

impl Linear for InFile<'_> {
    fn read(&mut self, offset: u64, bytes: &mut [u8]) -> Result<()> {
        self.file.disk.read_into(self.address.plus(offset), bytes)
    }

    fn write(&mut self, offset: u64, bytes: &[u8]) -> Result<()> {
        let extent = Extent::new(self.address.plus(offset), bytes.len() as u64);
        if self.elements.need_freeing(self.file) && offset < self.unwritten_from {
            let mut old = self.file.disk.read(extent)?;
            self.elements.free_replaced(&mut old, bytes, self.file)?;
        }
        let size = self.stretches.as_ref().map_or(0, Stretches::chunk_bytes);
        for (home, _) in self.homes(extent).into_iter().filter(|(_, is_copy)| !is_copy) {
            let is_replaced = extent.address <= home.address && home.range().end <= extent.range().end;
            self.add_copy(home, size, is_replaced)?;
        }
        self.written_to = self.written_to.max(offset + extent.size);
        match self.stretches {
            Some(_) => self.file.disk.overwrite(extent.address, bytes),
            None => self.file.disk.write(extent.address, bytes),
        }
    }

    fn needs_undo(&self, range: Range<u64>) -> bool {
        if self.stretches.is_none() {
            return range.start < self.unwritten_from;
        }
        let homes = self.homes(Extent::new(self.address.plus(range.start), range.end - range.start));
        homes.into_iter().any(|(home, is_copy)| is_copy && !self.undo.copies.contains(&home.address))
    }

    fn keep_for_undo(&mut self, offset: u64, old: &[u8]) {
        self.undo.parts.push(Extent::new(self.address.plus(offset), old.len() as u64));
        self.undo.bytes.extend_from_slice(old);
    }

    fn check(&self) -> Result<()> {
        self.file.disk.report_deferred()
    }
}
