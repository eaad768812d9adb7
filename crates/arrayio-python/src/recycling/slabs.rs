//! Huge pages, cut into slots for the results that a program collects.
//!
//! A fault on a small page costs more than reading that page does. A size gets slabs only once the program holds several
//! MiB of it, and only a bounded number of empty slabs is kept, so they take little more memory than the heap.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::c_void;
use std::ops::Range;

use memmap2::MmapMut;

pub const HUGE_PAGE: usize = 2 << 20;
/// NumPy itself asks for huge pages for larger arrays.
pub const SIZES: Range<usize> = 1 << 10..4 << 20;
/// The results of one size come from the heap until they take this much.
const HEAP_BYTES: usize = HUGE_PAGE;
/// A slab has at least this many slots, so that little is left over at its end.
const LEAST_SLOTS: usize = 8;
/// A program that drops one batch of results is likely to collect another.
const MOST_EMPTY_BYTES: usize = 64 << 20;

struct Slab {
    /// It is longer than the slots need, since they start at a huge page.
    _mapping: MmapMut,
    start: *mut c_void,
    slot_size: usize,
    slots: usize,
    /// The numbers of the free slots. The last is taken first.
    free: Vec<usize>,
}

// SAFETY: the pointer leads into the mapping, which the slab owns.
unsafe impl Send for Slab {}

impl Slab {
    fn new(slot_size: usize) -> Option<Self> {
        let len = (LEAST_SLOTS * slot_size).next_multiple_of(HUGE_PAGE);
        let mut mapping = MmapMut::map_anon(len + HUGE_PAGE).ok()?;
        let skipped = mapping.as_ptr().align_offset(HUGE_PAGE);
        // Without huge pages it is no slower than the heap.
        #[cfg(target_os = "linux")]
        let _ = mapping.advise_range(memmap2::Advice::HugePage, skipped, len);
        let start = mapping[skipped..].as_mut_ptr().cast();
        let slots = len / slot_size;
        Some(Self { _mapping: mapping, start, slot_size, slots, free: (0..slots).rev().collect() })
    }

    fn len(&self) -> usize {
        self.slots * self.slot_size
    }

    fn holds(&self, address: usize) -> bool {
        address - self.start.addr() < self.len()
    }
}

pub struct Slabs {
    /// The keys are the addresses of their first slots.
    all: BTreeMap<usize, Slab>,
    /// The slot size and the address of each slab that has room.
    with_room: BTreeSet<(usize, usize)>,
    /// For each slot size, about the bytes of the results that are held on the heap.
    on_heap: BTreeMap<usize, usize>,
    /// The addresses of the slabs that are empty, the oldest first.
    empty: Vec<usize>,
}

impl Slabs {
    pub const fn new() -> Self {
        Self { all: BTreeMap::new(), with_room: BTreeSet::new(), on_heap: BTreeMap::new(), empty: Vec::new() }
    }

    /// A slot that holds zeros or an earlier result. `None` leaves it to the heap.
    pub fn take(&mut self, size: usize) -> Option<*mut c_void> {
        let slot_size = slot_size_for(size)?;
        let address = match self.with_room.range((slot_size, 0)..(slot_size + 1, 0)).next() {
            Some(&(_, address)) => address,
            None => self.add_if_worthwhile(slot_size)?,
        };
        let slab = self.all.get_mut(&address)?;
        if slab.free.len() == slab.slots {
            self.empty.retain(|&empty| empty != address);
        }
        let slot = slab.free.pop()?;
        if slab.free.is_empty() {
            self.with_room.remove(&(slot_size, address));
        }
        Some(slab.start.wrapping_byte_add(slot * slot_size))
    }

    fn add_if_worthwhile(&mut self, slot_size: usize) -> Option<usize> {
        let on_heap = self.on_heap.entry(slot_size).or_default();
        // A loop that drops its results still holds one while it reads the next.
        let is_collected = *on_heap >= HEAP_BYTES.max(2 * slot_size);
        let Some(slab) = is_collected.then(|| Slab::new(slot_size)).flatten() else {
            *on_heap += slot_size;
            return None;
        };
        let address = slab.start.addr();
        self.all.insert(address, slab);
        self.with_room.insert((slot_size, address));
        Some(address)
    }

    /// The size of the slot at `start`, if it is one.
    pub fn slot_size(&self, start: *mut c_void) -> Option<usize> {
        let (_, slab) = self.all.range(..=start.addr()).next_back()?;
        slab.holds(start.addr()).then_some(slab.slot_size)
    }

    /// Learns that a result of `size` bytes is dropped, and returns whether it had a slot.
    pub fn give_back(&mut self, start: *mut c_void, size: usize) -> bool {
        let below = self.all.range_mut(..=start.addr()).next_back();
        let Some((&address, slab)) = below.filter(|(_, slab)| slab.holds(start.addr())) else {
            if let Some(slot_size) = slot_size_for(size) {
                self.on_heap.entry(slot_size).and_modify(|bytes| *bytes = bytes.saturating_sub(slot_size));
            }
            return false;
        };
        if slab.free.is_empty() {
            self.with_room.insert((slab.slot_size, address));
        }
        slab.free.push((start.addr() - address) / slab.slot_size);
        if slab.free.len() == slab.slots {
            self.empty.push(address);
            self.unmap_surplus();
        }
        true
    }

    fn unmap_surplus(&mut self) {
        while self.empty.iter().map(|address| self.all[address].len()).sum::<usize>() > MOST_EMPTY_BYTES {
            let oldest = self.empty.remove(0);
            if let Some(slab) = self.all.remove(&oldest) {
                self.with_room.remove(&(slab.slot_size, oldest));
            }
        }
    }
}

/// There are eight sizes between two powers of two, so at most a ninth of a slot is unused.
fn slot_size_for(size: usize) -> Option<usize> {
    SIZES.contains(&size).then(|| size.next_multiple_of(1 << (size.ilog2() - 3)))
}
