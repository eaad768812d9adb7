//! Takes and gives up blocks. Space that is given up is zeroed, or cut off the file.

use array_core::Result;
use h5_format::Address;

use super::{Disk, Phase};
use crate::store::{Content, Extent, HoleKind, growth_mark, hole_list};

/// Elements of this size or more get a gap before them, if they make an edited file longer.
const MIN_AFTER_GAP: u64 = 4 << 10;
const MIN_GAP: u64 = 2 << 10;
const MAX_GAP: u64 = 256 << 10;
const GAP_DIVISOR: u64 = 64;

impl Disk {
    /// A block for metadata.
    pub fn allocate(&mut self, size: u64) -> Result<Extent> {
        let block = self.allocate_as(size, Content::Metadata)?;
        // Not every structure is written in full.
        for stale in self.space.take_stale(block.range()) {
            self.write_zeros(Extent::of(stale))?;
        }
        Ok(block)
    }

    /// Space for elements or a global heap collection, all of which is about to be written.
    pub fn allocate_raw(&mut self, size: u64) -> Result<Address> {
        self.allocate_to_fill(size, Content::RawData).map(|block| block.address)
    }

    /// Space for elements, which reads as zeros and takes no blocks of the file system.
    pub fn allocate_zeroed(&mut self, size: u64) -> Result<Address> {
        let block = self.allocate_to_fill(size, Content::RawData)?;
        self.zero(block).inspect_err(|_| _ = self.space.release(block, Content::RawData))?;
        Ok(block.address)
    }

    /// Like [`allocate_raw`](Self::allocate_raw), in a hole that starts before the address `limit`.
    pub fn allocate_before(&mut self, limit: u64, size: u64) -> Option<Address> {
        let address = self.space.allocate_before(limit, size)?;
        self.space.take_stale(Extent::new(address, size).range());
        Some(address)
    }

    /// Writes `bytes` to new space.
    pub fn store(&mut self, bytes: &[u8], content: Content) -> Result<Extent> {
        let block = self.allocate_to_fill(bytes.len() as u64, content)?;
        self.write(block.address, bytes).map(|()| block)
    }

    fn allocate_to_fill(&mut self, size: u64, content: Content) -> Result<Extent> {
        let block = self.allocate_as(size, content)?;
        self.space.take_stale(block.range());
        Ok(block)
    }

    fn allocate_as(&mut self, size: u64, content: Content) -> Result<Extent> {
        let (kind, interval) = self.space.needs_of(size, content);
        hole_list::adopt_for(size, kind, interval, self);
        if let Some(page) = self.space.page_size()
            && self.space.holes(kind).fitting(size, interval).next().is_none()
        {
            hole_list::adopt_for(size.max(page), HoleKind::Large, page, self);
        }
        if !self.is_unpublished() && self.space.holes(kind).fitting(size, interval).next().is_none() {
            self.mark_growth()?;
        }
        if content == Content::RawData && size >= MIN_AFTER_GAP && !self.is_unpublished() {
            self.keep_room_before(size, (size / GAP_DIVISOR).clamp(MIN_GAP, MAX_GAP));
        }
        let block = Extent::new(self.space.allocate(size, content)?, size);
        if content == Content::Metadata && self.revoked_referents.contains(&block.address) {
            // Its first byte stays unused, and no header starts with a zero.
            self.write_zeros(Extent::new(block.address, 1))?;
            self.space.release(Extent::new(block.address.plus(1), size.saturating_sub(1)), content)?;
            return self.allocate_as(size, content);
        }
        if let Some(stand_ins) = &mut self.stand_ins
            && content == Content::Metadata
        {
            stand_ins.note_block(block);
        }
        Ok(block)
    }

    /// Comes before the file gets longer. In a paged file the mark would take a page, and with `finish` a crash is rare.
    fn mark_growth(&mut self) -> Result<()> {
        let offset = self.superblock.base + self.space.end();
        let is_first = self.space.end() == self.space.flushed_end() && self.flushed_len == Some(offset);
        if !is_first || !matches!(self.phase, Phase::Editing) || self.space.is_paged() || self.sizes().offset <= 2 {
            return Ok(());
        }
        let mark = growth_mark::at(offset);
        let block = Extent::new(self.space.extend(mark.len() as u64)?, mark.len() as u64);
        self.growth_mark = Some(block);
        self.write(block.address, &mark)
    }

    pub fn growth_mark(&self) -> Option<Extent> {
        self.growth_mark
    }

    /// Follows a commit.
    pub(in crate::store) fn drop_growth_mark(&mut self) -> Result<()> {
        self.growth_mark.take().map_or(Ok(()), |block| self.space.add_stale_hole(block, Content::Metadata))
    }

    /// Comes before elements of `size` bytes are stored that may go or move later. If they make the file longer, there is
    /// then a hole of about `room` bytes before them. Metadata that came after them would keep the file from shrinking.
    pub fn keep_room_before(&mut self, size: u64, room: u64) {
        let has_hole = |size| {
            let mut lists = [self.space.holes(HoleKind::Large), self.hole_list.unchecked(HoleKind::Large)].into_iter();
            lists.any(|holes| holes.fitting(size, 1).next().is_some())
        };
        let is_packed = self.space.needs_of(size, Content::RawData) == (HoleKind::Large, 1) && self.sizes().offset > 2;
        if is_packed && !self.is_followed() && !has_hole(size.min(room / 2)) {
            _ = self.mark_growth();
            self.space.leave_gap(room);
        }
    }

    /// Unlike [`zero`](Self::zero), it defers an error of the storage.
    pub fn write_zeros(&mut self, extent: Extent) -> Result<()> {
        const ZEROS: &[u8] = &[0; 64 << 10];
        extent.parts(ZEROS.len() as u64).try_for_each(|part| self.write(part.address, &ZEROS[..part.size as usize]))
    }

    /// Gives up a block of metadata.
    pub fn release(&mut self, block: Extent) -> Result<()> {
        self.release_as(block, Content::Metadata)
    }

    pub fn release_as(&mut self, block: Extent, content: Content) -> Result<()> {
        if self.stand_ins.is_some() {
            return Ok(());
        }
        self.contents.layers().overlay.remove(block);
        if content == Content::RawData {
            self.spares.remove(&block.address);
            self.copies_within(block).into_iter().try_for_each(|copy| self.drop_copy(copy.home.address))?;
        }
        self.release_unless_followed(block, content)
    }

    /// A block stays as it is for good if readers that follow the file may know of it.
    pub(in crate::store) fn release_unless_followed(&mut self, block: Extent, content: Content) -> Result<()> {
        if self.spares_in_use.remove(&block.address).is_some() {
            self.space.abandon(block);
        }
        if self.is_followed() && !self.space.is_fresh(block.address) {
            Ok(())
        } else {
            self.space.release(block, content)
        }
    }

    /// Zeroes a part of a block that stays: at once, or if the last flush relies on it, after the next.
    pub fn wipe(&mut self, part: Extent) -> Result<()> {
        if self.space.is_fresh(part.address) {
            return self.write_zeros(part);
        }
        if !self.is_followed() {
            self.space.retire_part(part);
        }
        Ok(())
    }

    /// Cuts off what lies beyond the end, and zeroes the space that was given up before it.
    pub(in crate::store) fn scrub(&mut self) -> Result<()> {
        let end = self.space.end();
        let len = self.flushed_len.unwrap_or(0).max(self.superblock.base + end);
        self.space.take_stale(end..u64::MAX);
        // A file whose stated end was raised for workers is longer than its space.
        let beyond = self.superblock.base + end..len;
        let mut result = self.contents.output(|output| output.truncate(len).and_then(|()| output.zero(beyond)));
        for stale in self.space.take_stale(0..end) {
            if let Err(error) = self.zero(Extent::of(stale.clone())) {
                self.space.mark_stale(stale);
                result = result.and(Err(error));
            }
        }
        result
    }
}
