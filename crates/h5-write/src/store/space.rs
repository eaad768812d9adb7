//! Hands out the addresses of a file, and takes back what is no longer needed.

use std::ops::Range;

use array_core::Result;
use array_core::internal::{ensure, error};
use h5_format::{Address, Sizes};

use super::Ranges;

/// The unit that storage writes whole or not at all.
pub const SECTOR: u64 = 512;

/// Leaves room for any user block below the largest file offset.
const MAX_END: u64 = 1 << 62;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extent {
    pub address: Address,
    pub size: u64,
}

impl Extent {
    pub fn new(address: Address, size: u64) -> Self {
        Self { address, size }
    }

    pub fn of(range: Range<u64>) -> Self {
        Self::new(Address(range.start), range.end - range.start)
    }

    /// Cuts it into parts of at most `size` bytes.
    pub fn parts(self, size: u64) -> impl Iterator<Item = Self> {
        let end = self.range().end;
        self.range().step_by(size as usize).map(move |start| Self::of(start..end.min(start + size)))
    }

    pub fn range(self) -> Range<u64> {
        self.address.0..self.address.plus(self.size).0
    }
}

/// What a block holds. In a paged file, the two never share a page.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    Metadata,
    /// libhdf5 also counts the global heap and the huge objects of a fractal heap as such.
    RawData,
}

/// The blocks that a hole can take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HoleKind {
    /// Those of less than a page, in a page of metadata.
    SmallMetadata,
    SmallRawData,
    /// In a file without pages, any block.
    Large,
}

impl HoleKind {
    pub const ALL: [Self; 3] = [Self::SmallMetadata, Self::SmallRawData, Self::Large];

    pub fn small(content: Content) -> Self {
        if content == Content::Metadata { Self::SmallMetadata } else { Self::SmallRawData }
    }
}

const LARGE: usize = HoleKind::Large as usize;

/// Elements of `threshold` bytes or more start at a multiple of `interval`.
#[derive(Clone, Copy, Debug)]
pub struct Alignment {
    pub threshold: u64,
    pub interval: u64,
}

#[derive(Debug)]
pub struct Space {
    /// Where the superblock ends.
    start: u64,
    end: u64,
    max_end: u64,
    max_size: u64,
    page_size: Option<u64>,
    alignment: Option<Alignment>,
    /// What is left of the room that was set aside for metadata.
    metadata_block: Range<u64>,
    /// What was left of the room for metadata at the last flush.
    flushed_metadata_block: Range<u64>,
    /// By [`HoleKind`].
    holes: [Ranges; 3],
    /// What may still hold old bytes, and has to be zeroed. Nearly all of it lies in holes.
    stale: Ranges,
    /// The last flush relies on nothing from here on, and on nothing in `reused`.
    flushed_end: u64,
    reused: Ranges,
    /// Superseded, but part of the last flush.
    retired: Vec<(Extent, Content)>,
    retired_ranges: Ranges,
    /// Parts of blocks that stay, which are stale after the next flush.
    retired_parts: Vec<Extent>,
    allocated_bytes: u64,
    allocated_at_flush: u64,
    released_bytes: u64,
}

impl Space {
    /// For a file whose superblock ends at `start`, and all of which up to `end` is in use.
    pub fn new(start: u64, end: u64, base: u64, sizes: Sizes) -> Self {
        Self {
            start,
            end,
            max_end: sizes.max_address().saturating_sub(base).min(MAX_END),
            max_size: sizes.max_length(),
            page_size: None,
            alignment: None,
            metadata_block: 0..0,
            flushed_metadata_block: 0..0,
            holes: Default::default(),
            stale: Ranges::default(),
            flushed_end: end,
            reused: Ranges::default(),
            retired: Vec::new(),
            retired_ranges: Ranges::default(),
            retired_parts: Vec::new(),
            allocated_bytes: 0,
            allocated_at_flush: 0,
            released_bytes: 0,
        }
    }

    pub fn use_pages(&mut self, size: u64) -> Result<()> {
        ensure!((SECTOR..=1 << 30).contains(&size), Corrupt, "a page cannot have {size} bytes");
        self.page_size = Some(size);
        self.end = self.end.next_multiple_of(size);
        Ok(())
    }

    /// Sets the alignment, and keeps the file for metadata from its present end up to the address `metadata_end`.
    pub fn arrange(&mut self, alignment: Option<Alignment>, metadata_end: u64) -> Result<()> {
        if let Some(Alignment { interval, .. }) = alignment {
            ensure!((1..=1 << 40).contains(&interval), InvalidInput, "an alignment is between 1 byte and 1 TiB");
            ensure!(!self.is_paged(), InvalidInput, "a paged file is aligned by its pages");
        }
        self.alignment = alignment;
        if metadata_end > self.end && !self.is_paged() {
            self.metadata_block = self.extend(metadata_end - self.end)?.0..metadata_end;
            self.flushed_metadata_block = self.metadata_block.clone();
        }
        Ok(())
    }

    /// The interval at which elements of this size are aligned, if they are.
    fn interval_for(&self, size: u64) -> Option<u64> {
        self.alignment.filter(|alignment| size >= alignment.threshold.max(1)).map(|alignment| alignment.interval)
    }

    pub fn page_size(&self) -> Option<u64> {
        self.page_size
    }

    pub fn is_paged(&self) -> bool {
        self.page_size.is_some()
    }

    pub fn end(&self) -> u64 {
        self.end
    }

    /// Where the file ended at the last flush.
    pub fn flushed_end(&self) -> u64 {
        self.flushed_end
    }

    /// All that was ever handed out.
    pub fn allocated_bytes(&self) -> u64 {
        self.allocated_bytes
    }

    /// All that was ever taken back.
    pub fn released_bytes(&self) -> u64 {
        self.released_bytes
    }

    /// The bytes that are free, or will be after the next flush.
    pub fn unused_bytes(&self) -> u64 {
        let unused = self.holes.iter().chain([&self.retired_ranges]).flat_map(Ranges::by_position);
        unused.map(|range| range.end - range.start).sum()
    }

    /// All other bytes between the superblock and the end.
    pub fn bytes_in_use(&self) -> u64 {
        self.end - self.start - self.unused_bytes()
    }

    pub fn holes(&self, kind: HoleKind) -> &Ranges {
        &self.holes[kind as usize]
    }

    /// The holes that suit a block, and the interval at which it has to start.
    pub fn needs_of(&self, size: u64, content: Content) -> (HoleKind, u64) {
        match (self.page_size, content) {
            (Some(page), _) if size < page => (HoleKind::small(content), 1),
            (Some(page), _) => (HoleKind::Large, page),
            (None, Content::RawData) => (HoleKind::Large, self.interval_for(size).unwrap_or(1)),
            (None, Content::Metadata) => (HoleKind::Large, 1),
        }
    }

    /// Whether any of `extent` is free, or will be after the next flush.
    pub fn is_unused(&self, extent: Extent) -> bool {
        let mut unused = self.holes.iter().chain([&self.retired_ranges]);
        unused.any(|ranges| ranges.overlaps(&extent.range()))
    }

    /// Whether a block was allocated since the last flush, and so can be written without harm to that.
    pub fn is_fresh(&self, address: Address) -> bool {
        address.0 >= self.flushed_end || self.reused.overlaps(&Extent::new(address, 1).range())
    }

    /// Whether anything was allocated since the last flush.
    pub fn has_fresh_blocks(&self) -> bool {
        self.allocated_bytes > self.allocated_at_flush
    }

    /// Refuses an extent that a damaged file has placed outside itself.
    pub fn check(&self, extent: Extent) -> Result<()> {
        let Extent { address, size } = extent;
        let is_inside = address.0 >= self.start && extent.range().end <= self.end;
        ensure!(is_inside, Corrupt, "{size} bytes at address {address} lie outside the file");
        Ok(())
    }

    /// Takes from the smallest hole that fits, or else from the end.
    pub fn allocate(&mut self, size: u64, content: Content) -> Result<Address> {
        let room = self.metadata_block.end - self.metadata_block.start;
        let start = match self.page_size {
            _ if content != Content::RawData && (1..=room).contains(&size) => {
                self.metadata_block.start += size;
                self.metadata_block.start - size
            }
            Some(page) if size < page => match self.holes[HoleKind::small(content) as usize].take(size, 1) {
                Some(start) => start,
                None => {
                    let start = self.take_or_extend(page)?;
                    self.holes[HoleKind::small(content) as usize]
                        .insert_within(start + size..start + page, start..start + page);
                    start
                }
            },
            _ => match self.interval_for(size) {
                Some(interval) if content == Content::RawData => self.take_aligned(size, interval)?,
                _ => self.take_or_extend(size)?,
            },
        };
        Ok(self.hand_out(start, size))
    }

    /// Room for elements in a hole that starts before the address `limit`.
    pub fn allocate_before(&mut self, limit: u64, size: u64) -> Option<Address> {
        let (kind, interval) = self.needs_of(size, Content::RawData);
        let holes = &mut self.holes[kind as usize];
        let start = holes.fitting(size, interval).find(|hole| hole.start < limit)?.start.next_multiple_of(interval);
        holes.subtract(start..start + size);
        Some(self.hand_out(start, size))
    }

    /// Counts a block that is no hole as allocated since the last flush.
    pub fn hand_out(&mut self, start: u64, size: u64) -> Address {
        if start < self.flushed_end {
            self.reused.insert(start..start + size);
        }
        self.allocated_bytes = self.allocated_bytes.saturating_add(size);
        Address(start)
    }

    /// Undoes [`hand_out`](Self::hand_out), so that the block is never used again.
    pub fn abandon(&mut self, block: Extent) {
        self.reused.cut(block.range());
    }

    /// Adds a hole at the end.
    pub fn leave_gap(&mut self, size: u64) {
        if let Ok(gap) = self.extend(size) {
            self.holes[LARGE].insert(gap.0..gap.0 + size);
        }
    }

    fn take_or_extend(&mut self, size: u64) -> Result<u64> {
        self.holes[LARGE]
            .take(size, self.page_size.unwrap_or(1))
            .map_or_else(|| self.extend(size).map(|start| start.0), Ok)
    }

    fn take_aligned(&mut self, size: u64, interval: u64) -> Result<u64> {
        // Asking for whole intervals spares the search the many small gaps that alignment leaves.
        let padded = size.checked_next_multiple_of(interval).unwrap_or(size);
        if let Some(start) = self.holes[LARGE].take(padded, interval) {
            self.holes[LARGE].insert(start + size..start + padded);
            return Ok(start);
        }
        let gap = self.extend(self.end.next_multiple_of(interval) - self.end)?;
        self.holes[LARGE].insert(gap.0..self.end);
        self.extend(size).map(|start| start.0)
    }

    /// Space at the end, which reads as zeros.
    pub(super) fn extend(&mut self, size: u64) -> Result<Address> {
        let padded = size.checked_next_multiple_of(self.page_size.unwrap_or(1));
        let end = padded.and_then(|padded| self.end.checked_add(padded));
        let end = end.filter(|&end| end <= self.max_end && size <= self.max_size);
        let end = end.ok_or_else(|| {
            error!(Limit, "the widths of the file's offsets and lengths leave no room for {size} more bytes")
        })?;
        let start = std::mem::replace(&mut self.end, end);
        if start + size < end {
            self.holes[LARGE].insert(start + size..end);
        }
        Ok(Address(start))
    }

    /// Takes a block back: at once if it is fresh, and otherwise when the next flush is complete.
    pub fn release(&mut self, extent: Extent, content: Content) -> Result<()> {
        if extent.size == 0 {
            return Ok(());
        }
        self.released_bytes = self.released_bytes.saturating_add(extent.size);
        if self.is_fresh(extent.address) {
            self.reused.subtract(extent.range());
            return self.add_stale_hole(extent, content);
        }
        self.check_in_use(extent)?;
        self.retired.push((extent, content));
        self.retired_ranges.insert(extent.range());
        Ok(())
    }

    /// Has a part of a flushed block zeroed after the next flush.
    pub fn retire_part(&mut self, part: Extent) {
        self.retired_parts.push(part);
    }

    pub fn add_stale_hole(&mut self, extent: Extent, content: Content) -> Result<()> {
        self.add_hole(extent, content).map(|()| self.mark_stale(extent.range()))
    }

    pub fn mark_stale(&mut self, range: Range<u64>) {
        self.stale.cut(range.clone());
        self.stale.insert(range);
    }

    /// The caller zeroes or overwrites what it gets.
    pub fn take_stale(&mut self, bounds: Range<u64>) -> Vec<Range<u64>> {
        self.stale.cut(bounds)
    }

    /// Makes space available on which the last flush does not rely.
    pub fn add_hole(&mut self, extent: Extent, content: Content) -> Result<()> {
        self.check_in_use(extent)?;
        let Range { start, end } = extent.range();
        let Some(page_size) = self.page_size.filter(|&page_size| extent.size < page_size) else {
            self.holes[LARGE].insert(start..end);
            return Ok(());
        };
        // Only a part of a larger block, such as one chunk under an implicit index, can reach into a second page.
        for page_start in (start - start % page_size..end).step_by(page_size as usize) {
            let page = page_start..page_start + page_size;
            let small = &mut self.holes[HoleKind::small(content) as usize];
            if small.insert_within(start.max(page.start)..end.min(page.end), page.clone()) == page {
                small.remove(page.clone());
                self.holes[LARGE].insert(page);
            }
        }
        Ok(())
    }

    /// Takes a hole that the file lists with its kind as free space. A large one can be shorter than a page.
    pub fn add_listed_hole(&mut self, extent: Extent, kind: HoleKind) -> Result<()> {
        match kind {
            HoleKind::SmallMetadata => self.add_hole(extent, Content::Metadata),
            HoleKind::SmallRawData => self.add_hole(extent, Content::RawData),
            HoleKind::Large => self.check_in_use(extent).map(|()| _ = self.holes[LARGE].insert(extent.range())),
        }
    }

    fn check_in_use(&self, extent: Extent) -> Result<()> {
        self.check(extent)?;
        ensure!(!self.is_unused(extent), Corrupt, "two structures claim the space at address {}", extent.address);
        Ok(())
    }

    /// Starts the time between two flushes.
    pub fn free_retired(&mut self) -> Result<()> {
        self.flushed_end = self.end;
        self.reused = Ranges::default();
        let joined = std::mem::take(&mut self.retired_ranges);
        self.flushed_metadata_block = self.metadata_block.clone();
        self.allocated_at_flush = self.allocated_bytes;
        std::mem::take(&mut self.retired_parts).into_iter().for_each(|part| self.mark_stale(part.range()));
        let mut retired = std::mem::take(&mut self.retired).into_iter();
        if self.is_paged() {
            return retired.try_for_each(|(extent, content)| self.add_stale_hole(extent, content));
        }
        // Without pages it makes no difference what a block held, so neighbours go in one step.
        joined.by_position().try_for_each(|range| self.add_stale_hole(Extent::of(range), Content::RawData))
    }

    /// Frees all that was allocated since the last flush, and keeps all that was released.
    pub fn roll_back(&mut self) {
        self.retired.clear();
        self.retired_parts.clear();
        self.retired_ranges = Ranges::default();
        self.metadata_block = self.flushed_metadata_block.clone();
        let page_size = self.page_size.unwrap_or(1);
        let kept_end = self.flushed_end.max(self.metadata_block.end).next_multiple_of(page_size);
        for holes in self.holes.iter_mut().chain([&mut self.reused]) {
            holes.cut(kept_end..u64::MAX);
            holes.cut(self.metadata_block.clone());
        }
        self.end = kept_end;
        self.mark_stale(self.metadata_block.clone());
        for range in std::mem::take(&mut self.reused).by_position() {
            // What a part of a page held is not known any more, so that part is lost.
            let pages = range.start.next_multiple_of(page_size)..range.end - range.end % page_size;
            if !pages.is_empty() {
                self.holes[LARGE].insert(pages);
            }
            self.mark_stale(range);
        }
    }

    /// Follows a rollback, and makes a block that it has cut off a lasting part of the file, after a hole.
    pub fn keep_beyond_end(&mut self, block: Range<u64>) {
        if self.end < block.start {
            self.holes[LARGE].insert(self.end..block.start);
            self.mark_stale(self.end..block.start);
        }
        self.end = block.end;
        self.flushed_end = block.end;
    }

    /// The size of the hole at the end, if there is one.
    pub fn free_at_end(&self) -> u64 {
        self.holes[LARGE].ending_at(self.end).map_or(0, |hole| hole.end - hole.start)
    }

    /// Gives up a hole at the end.
    pub fn trim(&mut self) {
        self.trim_to(0);
        self.flushed_end = self.flushed_end.min(self.end);
    }

    /// Gives up a hole at the end, as far as the last flush does not count it as part of the file.
    pub fn trim_fresh(&mut self) {
        self.trim_to(self.flushed_end);
    }

    fn trim_to(&mut self, least: u64) {
        if let Some(hole) = self.holes[LARGE].ending_at(self.end) {
            self.end = hole.start.max(least).next_multiple_of(self.page_size.unwrap_or(1)).min(self.end);
            self.holes[LARGE].cut(self.end..hole.end);
        }
    }
}
