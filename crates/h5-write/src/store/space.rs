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
    /// Until the file is finished it never moves back, so what lies beyond it has never been written.
    end: u64,
    max_end: u64,
    max_size: u64,
    page_size: Option<u64>,
    alignment: Option<Alignment>,
    /// What is left of the room that was set aside for metadata.
    metadata_block: Range<u64>,
    /// In a paged file, only those for blocks of a page or more.
    holes: Ranges,
    /// For each kind of content, the holes within its pages.
    small_holes: [Ranges; 2],
    /// The last flush relies on nothing from here on, and on nothing in `reused`.
    flushed_end: u64,
    reused: Ranges,
    /// Superseded, but part of the last flush.
    retired: Vec<(Extent, Content)>,
    retired_ranges: Ranges,
    allocated_bytes: u64,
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
            holes: Ranges::default(),
            small_holes: Default::default(),
            flushed_end: end,
            reused: Ranges::default(),
            retired: Vec::new(),
            retired_ranges: Ranges::default(),
            allocated_bytes: 0,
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

    /// All that was ever handed out.
    pub fn allocated_bytes(&self) -> u64 {
        self.allocated_bytes
    }

    /// The bytes between the superblock and the end that are not free, and will not be after the next flush.
    pub fn bytes_in_use(&self) -> u64 {
        let unused = self.small_holes.iter().chain([&self.holes, &self.retired_ranges]).flat_map(Ranges::by_position);
        self.end - self.start - unused.map(|range| range.end - range.start).sum::<u64>()
    }

    pub fn holes(&self) -> &Ranges {
        &self.holes
    }

    pub fn small_holes(&self, content: Content) -> &Ranges {
        &self.small_holes[content as usize]
    }

    /// Whether any of `extent` is free, or will be after the next flush.
    pub fn is_unused(&self, extent: Extent) -> bool {
        let mut unused = self.small_holes.iter().chain([&self.holes, &self.retired_ranges]);
        unused.any(|ranges| ranges.overlaps(&extent.range()))
    }

    /// Whether a block was allocated since the last flush, and so can be written without harm to that.
    pub fn is_fresh(&self, address: Address) -> bool {
        address.0 >= self.flushed_end || self.reused.overlaps(&Extent::new(address, 1).range())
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
            Some(page) if size < page => match self.small_holes[content as usize].take(size, 1) {
                Some(start) => start,
                None => {
                    let start = self.take_or_extend(page)?;
                    self.small_holes[content as usize].insert_within(start + size..start + page, start..start + page);
                    start
                }
            },
            _ => match self.interval_for(size) {
                Some(interval) if content == Content::RawData => self.take_aligned(size, interval)?,
                _ => self.take_or_extend(size)?,
            },
        };
        if start < self.flushed_end {
            self.reused.insert(start..start + size);
        }
        self.allocated_bytes = self.allocated_bytes.saturating_add(size);
        Ok(Address(start))
    }

    fn take_or_extend(&mut self, size: u64) -> Result<u64> {
        self.holes.take(size, self.page_size.unwrap_or(1)).map_or_else(|| self.extend(size).map(|start| start.0), Ok)
    }

    fn take_aligned(&mut self, size: u64, interval: u64) -> Result<u64> {
        // Asking for whole intervals spares the search the many small gaps that alignment leaves.
        let padded = size.checked_next_multiple_of(interval).unwrap_or(size);
        if let Some(start) = self.holes.take(padded, interval) {
            self.holes.insert(start + size..start + padded);
            return Ok(start);
        }
        let gap = self.extend(self.end.next_multiple_of(interval) - self.end)?;
        self.holes.insert(gap.0..self.end);
        self.extend(size).map(|start| start.0)
    }

    /// Space at the end, which reads as zeros.
    fn extend(&mut self, size: u64) -> Result<Address> {
        let padded = size.checked_next_multiple_of(self.page_size.unwrap_or(1));
        let end = padded.and_then(|padded| self.end.checked_add(padded));
        let end = end.filter(|&end| end <= self.max_end && size <= self.max_size);
        let end = end.ok_or_else(|| {
            error!(Limit, "the widths of the file's offsets and lengths leave no room for {size} more bytes")
        })?;
        let start = std::mem::replace(&mut self.end, end);
        if start + size < end {
            self.holes.insert(start + size..end);
        }
        Ok(Address(start))
    }

    /// Takes a block back: at once if it is fresh, and otherwise when the next flush is complete.
    pub fn release(&mut self, extent: Extent, content: Content) -> Result<()> {
        if extent.size == 0 {
            return Ok(());
        }
        if self.is_fresh(extent.address) {
            self.reused.subtract(extent.range());
            return self.add_hole(extent, content);
        }
        self.check_in_use(extent)?;
        self.retired.push((extent, content));
        self.retired_ranges.insert(extent.range());
        Ok(())
    }

    /// Makes space available on which the last flush does not rely.
    pub fn add_hole(&mut self, extent: Extent, content: Content) -> Result<()> {
        self.check_in_use(extent)?;
        let Range { start, end } = extent.range();
        let Some(page_size) = self.page_size.filter(|&page_size| extent.size < page_size) else {
            self.holes.insert(start..end);
            return Ok(());
        };
        // Only a part of a larger block, such as one chunk under an implicit index, can reach into a second page.
        for page_start in (start - start % page_size..end).step_by(page_size as usize) {
            let page = page_start..page_start + page_size;
            let small = &mut self.small_holes[content as usize];
            if small.insert_within(start.max(page.start)..end.min(page.end), page.clone()) == page {
                small.remove(page.clone());
                self.holes.insert(page);
            }
        }
        Ok(())
    }

    /// Likewise for what a manager lists among the whole pages, however small it is.
    pub fn add_large_hole(&mut self, extent: Extent) -> Result<()> {
        self.check_in_use(extent).map(|()| _ = self.holes.insert(extent.range()))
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
        self.retired_ranges = Ranges::default();
        std::mem::take(&mut self.retired).into_iter().try_for_each(|(extent, content)| self.add_hole(extent, content))
    }

    /// Gives up a hole at the end. Space from [`Self::extend`] is no longer sure to be zeros afterwards.
    pub fn trim(&mut self) {
        let last = self.holes.by_position().next_back();
        if let Some(hole) = last.filter(|hole| hole.end == self.end) {
            self.end = hole.start.next_multiple_of(self.page_size.unwrap_or(1)).min(self.end);
            self.flushed_end = self.end;
            self.holes.subtract(self.end..hole.end);
        }
    }
}
