//! The memory of the last results that were dropped.

use std::ffi::c_void;

/// Less is quick to clear.
const SMALLEST: usize = 128 << 10;
/// One block from this size on is kept, and only where the kernel can take it back at need.
const LARGE: usize = 32 << 20;
pub const LARGEST: usize = if cfg!(target_os = "linux") { 256 << 20 } else { LARGE - 1 };
/// A loop still holds one result while it reads the next.
const MOST_SMALL: usize = 2;

pub struct Block {
    pub start: *mut c_void,
    pub size: usize,
}

// SAFETY: a spare block has no other owner.
unsafe impl Send for Block {}

pub struct Spares {
    /// The oldest comes first.
    small: Vec<Block>,
    large: Option<Block>,
}

impl Spares {
    pub const fn new() -> Self {
        Self { small: Vec::new(), large: None }
    }

    pub fn take(&mut self, size: usize) -> Option<*mut c_void> {
        let fits = |spare: &Block| (size..size + size / 4).contains(&spare.size);
        let small = self.small.iter().rposition(fits).map(|at| self.small.remove(at));
        small.or_else(|| self.large.take_if(|spare| fits(spare))).map(|spare| spare.start)
    }

    /// The block to free before one of `size` is allocated, so that the peak of memory does not grow by it.
    pub fn make_room_for(&mut self, size: usize) -> Option<Block> {
        self.large.take_if(|_| size >= LARGE)
    }

    /// Returns the block that is to be freed instead, if any.
    ///
    /// # Safety
    /// The block must be allocated, and have no other owner.
    pub unsafe fn keep(&mut self, block: Block) -> Option<Block> {
        match block.size {
            size if !(SMALLEST..=LARGEST).contains(&size) => Some(block),
            ..LARGE => {
                self.small.push(block);
                (self.small.len() > MOST_SMALL).then(|| self.small.remove(0))
            }
            _ => {
                #[cfg(target_os = "linux")]
                {
                    use super::slabs::HUGE_PAGE;

                    let start = block.start.wrapping_byte_add(block.start.align_offset(HUGE_PAGE));
                    let end = (block.start.addr() + block.size) / HUGE_PAGE * HUGE_PAGE;
                    // SAFETY: the pages lie within the block. Until each is written again, the kernel may put zeros
                    // in its place, and a result is not read before it is written.
                    if unsafe { libc::madvise(start, end - start.addr(), libc::MADV_FREE) } != 0 {
                        return Some(block);
                    }
                }
                self.large.replace(block)
            }
        }
    }
}
