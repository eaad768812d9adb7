//! Copies of elements that lie a fixed distance apart.

/// The distances in bytes between the starts of neighbouring elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Strides {
    pub from: usize,
    pub to: usize,
}

/// Copies `count` elements of `size` bytes.
#[inline]
pub(crate) fn copy(from: &[u8], to: &mut [u8], strides: Strides, size: usize, count: usize) {
    if count == 1 || strides == (Strides { from: size, to: size }) {
        to[..count * size].copy_from_slice(&from[..count * size]);
    } else if count > 0 && size > 0 {
        copy_apart(from, to, strides, size, count);
    }
}

fn copy_apart(from: &[u8], to: &mut [u8], strides: Strides, size: usize, count: usize) {
    // With the size known, each element is one move instead of a call.
    #[inline(always)]
    fn each(from: &[u8], to: &mut [u8], strides: Strides, size: usize, count: usize) {
        let (from, last_from) = from.split_at((count - 1) * strides.from);
        let (to, last_to) = to.split_at_mut((count - 1) * strides.to);
        assert!(size <= strides.from && size <= strides.to);
        for (from, to) in from.chunks_exact(strides.from).zip(to.chunks_exact_mut(strides.to)) {
            to[..size].copy_from_slice(&from[..size]);
        }
        last_to[..size].copy_from_slice(&last_from[..size]);
    }
    match size {
        1 => each(from, to, strides, 1, count),
        2 => each(from, to, strides, 2, count),
        4 => each(from, to, strides, 4, count),
        8 => each(from, to, strides, 8, count),
        16 => each(from, to, strides, 16, count),
        _ => each(from, to, strides, size, count),
    }
}

/// Like `copy_from_slice`, whose call costs more than the copy for the short rows of small chunks.
#[inline]
pub(super) fn copy_row(from: &[u8], to: &mut [u8]) {
    /// Copies the first and the last `N` bytes, which overlap in a row of less than twice that.
    #[inline(always)]
    fn both_ends<const N: usize>(from: &[u8], to: &mut [u8]) {
        let last = to.len() - N;
        to[..N].copy_from_slice(&from[..N]);
        to[last..][..N].copy_from_slice(&from[last..][..N]);
    }
    match to.len() {
        4..8 => both_ends::<4>(from, to),
        8..16 => both_ends::<8>(from, to),
        16..32 => both_ends::<16>(from, to),
        32..=64 => both_ends::<32>(from, to),
        _ => to.copy_from_slice(from),
    }
}

/// Fills `to`, whose length is a multiple of the element's, with copies of `element`.
pub fn repeat(element: &[u8], to: &mut [u8]) {
    match element {
        [] => {}
        [first, rest @ ..] if rest.iter().all(|byte| byte == first) => to.fill(*first),
        _ if to.is_empty() => {}
        _ => {
            to[..element.len()].copy_from_slice(element);
            let mut filled = element.len();
            while filled < to.len() {
                let more = filled.min(to.len() - filled);
                to.copy_within(..more, filled);
                filled += more;
            }
        }
    }
}
