//! Tells the kernel how a large result will be used.

#![allow(unsafe_code)]

use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

const HUGE_PAGE: usize = 2 << 20;

/// Shares out the first touch of a large result. Workers that fault on the same huge page at once would each clear a
/// page of their own, and all but one for nothing; chunks that lie side by side make that the rule.
#[derive(Debug)]
pub(crate) struct Pages {
    /// The address of the first huge page that nobody has asked for.
    next: AtomicUsize,
    end: usize,
}

impl Pages {
    pub(crate) fn of(memory: &[u8]) -> Self {
        let Range { start, end } = memory.as_ptr_range();
        let end = if memory.len() < 2 * HUGE_PAGE { 0 } else { end.addr() / HUGE_PAGE * HUGE_PAGE };
        Self { next: start.addr().next_multiple_of(HUGE_PAGE).into(), end }
    }

    /// Has the kernel provide the pages below `address`, except those that another worker has taken on.
    pub(crate) fn provide_below(&self, address: impl FnOnce() -> usize) {
        if self.next.load(Relaxed) < self.end {
            let end = address().min(self.end);
            while let Ok(page) =
                self.next.fetch_update(Relaxed, Relaxed, |page| (page < end).then_some(page + HUGE_PAGE))
            {
                advise(page, HUGE_PAGE, Advice::Populate);
            }
        }
    }
}

/// Page faults dominate a large read; with huge pages there are 512 times fewer.
pub(crate) fn advise_huge_pages(start: usize, size: usize) {
    if size >= 2 * HUGE_PAGE {
        let first = start.next_multiple_of(HUGE_PAGE);
        advise(first, (start + size - first) / HUGE_PAGE * HUGE_PAGE, Advice::HugePages);
    }
}

/// Gives the huge pages within `memory` back to the kernel, and leaves any bytes in their place. Returns where in
/// `memory` the last one ends, or zero.
pub(crate) fn release(memory: &mut [u8]) -> usize {
    let Range { start, end } = memory.as_mut_ptr_range();
    let first = start.expose_provenance().next_multiple_of(HUGE_PAGE);
    let end = end.addr() / HUGE_PAGE * HUGE_PAGE;
    if first >= end {
        return 0;
    }
    advise(first, end - first, Advice::Release);
    end - start.addr()
}

enum Advice {
    HugePages,
    Populate,
    Release,
}

#[cfg(target_os = "linux")]
fn advise(address: usize, length: usize, advice: Advice) {
    let advice = match advice {
        Advice::HugePages => libc::MADV_HUGEPAGE,
        Advice::Populate => libc::MADV_POPULATE_WRITE,
        Advice::Release => libc::MADV_DONTNEED,
    };
    // SAFETY: only `Release` changes contents, and it is given for bytes that are borrowed mutably. A kernel that does
    // not know an advice refuses it, which is harmless.
    unsafe { libc::madvise(std::ptr::with_exposed_provenance_mut(address), length, advice) };
}

#[cfg(not(target_os = "linux"))]
fn advise(_: usize, _: usize, _: Advice) {}
