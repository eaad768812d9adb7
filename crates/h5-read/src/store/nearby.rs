//! Serves small reads of elements from what earlier ones have brought, since a system call costs as much as copying
//! several pages.
//!
//! A read that goes on where another ended fetches twice as much as that one, so a loop over rows soon makes few
//! requests, and never reads much more than it uses. A tiny read fetches the line around it, for its neighbours.

use std::io;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use array_core::Source;
use array_core::internal::Input;
use foldhash::HashMap;

use super::Resources;

/// A larger read gains less from a saved request than it loses by a second copy.
pub(crate) const LARGEST_STEP: u64 = 16 << 10;
/// A window stays in a core's cache until it is used up.
const LARGEST_WINDOW: u64 = 128 << 10;
/// So many loops can take turns, as over the columns of a table.
const WINDOWS: usize = 8;
/// A line takes no longer to fetch than one byte does.
const LINE: u64 = 128;
const MOST_LINE_BYTES: usize = 4 << 20;

/// What has been read ahead and around, for all stores that share their resources.
#[derive(Default)]
pub(crate) struct Nearby(Mutex<Kept>);

#[derive(Default)]
struct Kept {
    windows: [Window; WINDOWS],
    /// The window that the next read from a new place takes over.
    oldest: usize,
    /// Where in `line_bytes` the lines are, by their store and the offset of the first.
    lines: HashMap<(u64, u64), Range<usize>>,
    line_bytes: Vec<u8>,
}

/// The last request of what may be a loop.
#[derive(Default)]
struct Window {
    store: u64,
    range: Range<u64>,
    /// Whether `bytes` starts with that range. It does once a second read has followed the first.
    is_filled: bool,
    bytes: Vec<u8>,
}

impl Window {
    fn get(&self, store: u64, wanted: &Range<u64>) -> Option<&[u8]> {
        let Range { start, end } = self.range;
        let has_it = self.is_filled && self.store == store && start <= wanted.start && wanted.end <= end;
        has_it.then(|| &self.bytes[(wanted.start - start) as usize..(wanted.end - start) as usize])
    }

    fn is_continued_by(&self, store: u64, wanted: &Range<u64>, gap: u64) -> bool {
        let Range { start, end } = self.range;
        self.store == store && start < wanted.start && wanted.start <= end + gap && end < wanted.end && start < end
    }
}

/// The input of one store, behind what is kept.
pub(super) struct NearbySource {
    pub input: Input<'static>,
    /// The store's number. What is kept is as valid as the store's other caches are.
    pub store: u64,
    pub resources: Arc<Resources>,
}

impl NearbySource {
    /// Fills `buffer` from what is kept or worth keeping. Otherwise it notes the read, and returns false.
    fn serve(&self, kept: &mut Kept, buffer: &mut [u8], offset: u64) -> io::Result<bool> {
        let wanted = offset..offset + buffer.len() as u64;
        let is_tiny = buffer.len() as u64 <= 2 * LINE;
        let first_line = offset - offset % LINE;
        let in_lines = (offset - first_line) as usize..(wanted.end - first_line) as usize;
        let from_lines = || kept.line_bytes[kept.lines.get(&(self.store, first_line))?.clone()].get(in_lines.clone());
        let from_windows = kept.windows.iter().find_map(|window| window.get(self.store, &wanted));
        if let Some(bytes) = from_windows.or_else(|| is_tiny.then(from_lines)?) {
            buffer.copy_from_slice(bytes);
            return Ok(true);
        }
        let gap = self.input.merge_gap();
        if let Some(window) = kept.windows.iter_mut().find(|window| window.is_continued_by(self.store, &wanted, gap)) {
            let len = (2 * (window.range.end - window.range.start)).clamp(buffer.len() as u64, LARGEST_WINDOW);
            window.is_filled = false;
            window.bytes.resize(window.bytes.len().max(len as usize), 0);
            let count = self.input.read_at(&mut window.bytes[..len as usize], offset)?;
            window.range = offset..offset + count as u64;
            window.is_filled = true;
            return Ok(window.get(self.store, &wanted).map(|bytes| buffer.copy_from_slice(bytes)).is_some());
        }
        let request = if is_tiny { first_line..wanted.end.next_multiple_of(LINE) } else { wanted };
        let window = &mut kept.windows[kept.oldest];
        window.store = self.store;
        window.range = request.clone();
        window.is_filled = false;
        kept.oldest = (kept.oldest + 1) % WINDOWS;
        if !is_tiny {
            return Ok(false);
        }
        Ok(self.fetch_lines(kept, request)?.get(in_lines).map(|bytes| buffer.copy_from_slice(bytes)).is_some())
    }

    fn fetch_lines<'k>(&self, kept: &'k mut Kept, range: Range<u64>) -> io::Result<&'k [u8]> {
        if kept.line_bytes.len() >= MOST_LINE_BYTES {
            kept.lines.clear();
            kept.line_bytes.clear();
        }
        let start = kept.line_bytes.len();
        kept.line_bytes.resize(start + (range.end - range.start) as usize, 0);
        let place = start..start + self.input.read_at(&mut kept.line_bytes[start..], range.start)?;
        kept.lines.insert((self.store, range.start), place.clone());
        Ok(&kept.line_bytes[place])
    }
}

impl Source for NearbySource {
    fn len(&self) -> io::Result<u64> {
        Ok(self.input.len())
    }

    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        // No thread waits for another's request, and none is stuck after a fork.
        if buffer.len() as u64 <= LARGEST_STEP
            && let Ok(mut kept) = self.resources.nearby.0.try_lock()
            && self.serve(&mut kept, buffer, offset)?
        {
            return Ok(buffer.len());
        }
        self.input.read_at(buffer, offset)
    }

    fn merge_gap(&self) -> u64 {
        self.input.merge_gap()
    }
}
