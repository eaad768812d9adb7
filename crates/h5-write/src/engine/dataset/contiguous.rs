//! Contiguous storage, which is reserved at the first write and never moves before the file is finished.

use std::collections::BTreeSet;
use std::ops::Range;

use array_core::internal::{Mode, Plan, RawArray, Tiling, scratch_bytes};
use array_core::{DType, Result};
use h5_format::Address;

use super::Elements;
use super::linear::{self, Linear, SLAB_BYTES};
use super::scattered::{self, Scattered};
use super::stretches::Stretches;
use crate::engine::File;
use crate::store::{Content, Disk, Extent};

/// A file system allocates in blocks of at least this size.
const PAGE_BYTES: u64 = 4 << 10;

pub struct Contiguous {
    pub size: u64,
    pub address: Option<Address>,
    /// The bytes from this offset on have never been written, and hold the fill value.
    unwritten_from: u64,
    /// Up to this offset, every page of elements that no flush shows has been written, and so has its room on the disk.
    backed_to: u64,
    held: Option<Box<Held>>,
}

/// The writes that wait in memory.
struct Held {
    writes: Scattered,
    /// What the budget has been charged for them.
    weight: usize,
    /// The offset up to which that includes the room that they will need on the disk.
    charged_to: u64,
}

impl Contiguous {
    pub fn new(size: u64, address: Option<Address>) -> Self {
        Self { size, address, unwritten_from: size, backed_to: 0, held: None }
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
            self.adopt_written(file.disk.store(data, Content::RawData)?.address);
            return Ok(());
        }
        let address = if is_whole { file.disk.allocate_raw(self.size) } else { file.disk.allocate_zeroed(self.size) }?;
        let extent = Extent::new(address, self.size);
        self.unwritten_from = 0;
        self.backed_to = 0;
        let prepared = match is_whole {
            true => file.disk.announce(extent),
            false if elements.fill.is_zero() => Ok(()),
            false => self.fill_all(extent, elements, file),
        };
        prepared
            .and_then(|()| self.overwrite(address, plan, data, elements, file))
            .inspect_err(|_| _ = file.disk.release_as(extent, Content::RawData))?;
        self.address = Some(address);
        Ok(())
    }

    /// Writes all elements for the first time, and converts the numbers on their way, so that no whole copy is made.
    pub fn write_converted(&mut self, data: &RawArray<'_>, to: &DType, mode: Mode, disk: &mut Disk) -> Result<()> {
        let extent = Extent::new(disk.allocate_raw(self.size)?, self.size);
        let mut next = extent.address;
        let written = disk.announce(extent).and_then(|()| {
            data.convert_in_parts(to, mode, |part| {
                disk.write(next, part)?;
                next = next.plus(part.len() as u64);
                disk.report_deferred()
            })
        });
        written.inspect_err(|_| _ = disk.release_as(extent, Content::RawData))?;
        self.adopt_written(extent.address);
        Ok(())
    }

    fn adopt_written(&mut self, address: Address) {
        self.address = Some(address);
        self.unwritten_from = self.size;
        self.backed_to = self.size;
    }

    fn fill_all(&mut self, extent: Extent, elements: &Elements, file: &mut File) -> Result<()> {
        file.disk.announce(extent)?;
        let mut scratch = Vec::new();
        for part in fill_parts(extent, elements) {
            let bytes = scratch_bytes(&mut scratch, part.size)?;
            elements.fill.apply(bytes, file)?;
            file.disk.write(part.address, bytes)?;
            file.disk.report_deferred()?;
        }
        // Each element has a value of its own in the heap, which has to be freed like any other.
        if elements.has_pointers() {
            self.unwritten_from = self.size;
        }
        self.backed_to = self.size;
        Ok(())
    }

    /// Keeps a write in memory if others may share its pages, and tells whether it has.
    ///
    /// A staging cannot stop for a full disk. So flushed elements must have their copies already, and the room that
    /// others have yet to get counts against the budget as if it were memory.
    fn hold(&mut self, address: Address, plan: &Plan, data: &[u8], size: usize, disk: &mut Disk) -> Result<bool> {
        let tiling = Tiling::new(plan, plan.extent())?;
        let piece = tiling.piece(0);
        let span = piece.span().start * size as u64..piece.span().end * size as u64;
        let is_flushed = !disk.space().is_fresh(address);
        // A write that continues the last one, into pages that nothing has been written to, is gathered by the store.
        let is_at_end = self.unwritten_from == self.backed_to && span.start == self.backed_to;
        let continues = !is_flushed && is_at_end;
        let is_one_part = piece.single_run().is_some_and(|run| run.step == 1);
        if is_one_part && (data.len() as u64 > PAGE_BYTES || (continues && self.held.is_none())) {
            return Ok(false);
        }
        let charged_to = self.held.as_ref().map_or(self.backed_to, |held| held.charged_to);
        let room = if is_flushed { 0 } else { span.end.saturating_sub(charged_to) };
        let weight = room.saturating_add(Scattered::weight_of(&piece, size) as u64);
        let extent = Extent::new(address.plus(span.start), span.end - span.start);
        if weight > disk.budget().room_for(2) as u64 || (is_flushed && !disk.is_copied(extent)) {
            return Ok(false);
        }
        let held =
            self.held.get_or_insert_with(|| Box::new(Held { writes: Scattered::new(size), weight: 0, charged_to }));
        held.writes.add(&piece, data)?;
        held.weight += weight as usize;
        held.charged_to = charged_to.max(span.end);
        disk.budget_mut().charge(weight as usize);
        self.unwritten_from = self.unwritten_from.max(span.end);
        Ok(true)
    }

    /// Brings the file up to date with the writes that wait in memory.
    pub fn write_held(&mut self, disk: &mut Disk) -> Result<()> {
        let (Some(held), Some(address)) = (&mut self.held, self.address) else { return Ok(()) };
        held.writes.write_to(&mut Prepared { address, backed_to: &mut self.backed_to, disk })?;
        disk.budget_mut().refund(held.weight);
        self.held = None;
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
        let may_wait = !plan.is_whole() && !elements.has_pointers() && !file.disk.is_followed();
        if may_wait && self.hold(address, plan, data, elements.size, &mut file.disk)? {
            return Ok(());
        }
        self.write_held(&mut file.disk)?;
        let is_flushed = !file.disk.space().is_fresh(address);
        let stretches = is_flushed.then(|| Stretches::new(address, plan.extent(), elements.size as u64));
        let unwritten_from = if is_flushed { self.size } else { self.unwritten_from };
        let mut target = InFile {
            address,
            stretches,
            unwritten_from,
            written_to: 0,
            backed_to: self.backed_to,
            elements,
            file,
            undo: Undo::default(),
        };
        let whole = Extent::new(address, data.len() as u64);
        if is_flushed && plan.is_whole() && !elements.has_pointers() && !target.file.disk.has_copies_within(whole) {
            target.add_copy(whole, whole.size, true)?;
        }
        if let Err(error) = linear::write(plan, data, elements.size, &mut target) {
            if self.address.is_some() {
                target.undo().inspect_err(|error| file.disk.fail(error))?;
            }
            return Err(error);
        }
        self.unwritten_from = unwritten_from.max(target.written_to);
        self.backed_to = target.backed_to;
        if is_flushed && file.disk.is_followed() {
            // One write puts one copy in place whole, but a reader could still meet half of a pointer.
            if elements.has_pointers() || file.disk.copies_within(Extent::new(address, self.size)).len() > 1 {
                file.disk.require_journal();
            }
        }
        Ok(())
    }
}

fn fill_parts(extent: Extent, elements: &Elements) -> impl Iterator<Item = Extent> + use<> {
    extent.parts(SLAB_BYTES.next_multiple_of(elements.size as u64))
}

/// The offset up to which every page has been written, after a write to `written`.
fn backed_after(backed_to: u64, written: Range<u64>) -> u64 {
    if written.start < backed_to + PAGE_BYTES { backed_to.max(written.end) } else { backed_to }
}

/// Elements that can be overwritten as they are, since no flush shows them or they have their copies.
struct Prepared<'a> {
    address: Address,
    backed_to: &'a mut u64,
    disk: &'a mut Disk,
}

impl scattered::Stored for Prepared<'_> {
    fn read(&mut self, offset: u64, bytes: &mut [u8]) -> Result<()> {
        self.disk.read_into(self.address.plus(offset), bytes)
    }

    fn write(&mut self, offset: u64, bytes: &[u8]) -> Result<()> {
        self.disk.check_backlog()?;
        *self.backed_to = backed_after(*self.backed_to, offset..offset + bytes.len() as u64);
        match self.disk.space().is_fresh(self.address) {
            true => self.disk.write(self.address.plus(offset), bytes),
            false => self.disk.overwrite(self.address.plus(offset), bytes),
        }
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
    backed_to: u64,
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
        if self.elements.fill.is_zero() {
            return disk.zero(unwritten).or_else(|_| disk.write_zeros(unwritten));
        }
        let mut scratch = Vec::new();
        fill_parts(unwritten, self.elements).try_for_each(|part| {
            let bytes = scratch_bytes(&mut scratch, part.size)?;
            self.elements.fill.pad(bytes);
            disk.write(part.address, bytes)
        })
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
        self.backed_to = backed_after(self.backed_to, offset..offset + extent.size);
        match self.stretches {
            Some(_) => self.file.disk.overwrite(extent.address, bytes),
            None => self.file.disk.write(extent.address, bytes),
        }
    }

    fn part_to_undo(&self, range: Range<u64>) -> Option<Range<u64>> {
        if self.stretches.is_none() {
            return (range.start < self.unwritten_from).then(|| range.start..range.end.min(self.unwritten_from));
        }
        let mut homes = self.homes(Extent::new(self.address.plus(range.start), range.end - range.start));
        homes.retain(|(home, is_copy)| *is_copy && !self.undo.copies.contains(&home.address));
        let start = homes.first()?.0.address.0 - self.address.0;
        let end = homes.last()?.0.range().end - self.address.0;
        Some(range.start.max(start)..range.end.min(end))
    }

    fn keep_for_undo(&mut self, offset: u64, old: &[u8]) {
        self.undo.parts.push(Extent::new(self.address.plus(offset), old.len() as u64));
        self.undo.bytes.extend_from_slice(old);
    }

    fn check(&self) -> Result<()> {
        self.file.disk.report_deferred()
    }
}
