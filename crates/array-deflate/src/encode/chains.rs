//! Finds earlier occurrences of the bytes at a position, through hash chains (RFC 1951, 4).
//!
//! A *gram* is the four bytes at a position. Each position links to the latest one before it whose gram has the same
//! hash, so following the links visits the candidates for a match from near to far. In `abcd..abcd.abcd`, position 11
//! links 5 back to position 6, and that 6 back to position 0.
//!
//! The window and the links are rings of 2^16 entries, so they never slide and their indices need no check.

use std::hint::select_unpredictable;

use bytemuck::zeroed_box;

use crate::WINDOW;
use crate::alphabet::MAX_MATCH;
use crate::hash::hash_word;

const RING: usize = 1 << 16;
const HASH_BITS: u32 = 16;
const TRIPLE_BITS: u32 = 14;

/// The bytes that are hashed. A chain finds no shorter match; those of three bytes have a table of their own.
pub(super) const GRAM: usize = 4;

/// The bytes that are compared at a time.
const WORD: usize = 8;

/// The positions that are entered at a time.
const BATCH: usize = 64;

/// The most bytes between two resets, so that positions fit their 32 bits.
pub(super) const MAX_BYTES: usize = 1 << 30;

/// Two numbers packed into one, which sorts by the first and then by the second. A maximum of these picks the best of
/// several pairs without a branch, which the processor would often mispredict.
#[inline(always)]
fn ranked(first: usize, second: usize) -> usize {
    first << 16 | second
}

#[inline(always)]
fn unranked(rank: usize) -> (usize, usize) {
    (rank >> 16, rank & MAX_SECOND)
}

const MAX_SECOND: usize = 0xffff;

#[derive(Clone, Copy, Default)]
pub(super) struct Match {
    pub length: usize,
    pub distance: usize,
}

pub(super) struct Chains {
    /// The latest bytes. The first word is repeated at the end, so that a word can be read across the ring's seam.
    window: Box<[u8; RING + WORD]>,
    /// For each position, the distance to the last one before it with the same hash.
    links: Box<[u16; RING]>,
    /// The last position of each gram, indexed by its hash.
    heads: Box<[u32; 1 << HASH_BITS]>,
    /// The last place in the ring of each triple of bytes, indexed by its hash.
    triples: Box<[u16; 1 << TRIPLE_BITS]>,
    /// `heads` stores positions plus this. Raising it puts all old entries beyond the window, which saves clearing them.
    origin: u32,
    /// The positions below this are in the window and the chains.
    entered: usize,
}

impl Default for Chains {
    fn default() -> Self {
        let window = zeroed_box();
        let links = zeroed_box();
        let heads = zeroed_box();
        let triples = zeroed_box();
        Self { window, links, heads, triples, origin: 0, entered: 0 }
    }
}

impl Chains {
    /// Forgets everything.
    pub fn reset(&mut self) {
        self.origin += (std::mem::take(&mut self.entered) + RING) as u32;
        if self.origin as usize > MAX_BYTES {
            self.heads.fill(0);
            self.origin = RING as u32;
        }
        self.triples.fill(0);
    }

    /// Adds to the window and the chains all that a search at a position below `end` can look at. Zeros stand for what
    /// lies after `bytes`. `end` must be at most half a ring ahead of the searches, or their window is overwritten.
    ///
    /// This is done in advance and not during the searches, since by itself it has no branch to mispredict.
    #[inline(always)]
    pub fn enter(&mut self, bytes: &[u8], end: usize) {
        while self.entered < end + MAX_MATCH + 2 * WORD {
            let start = self.entered;
            let mut padded = [0; BATCH + GRAM];
            let rest = bytes.get(start..).unwrap_or_default();
            let batch = rest.first_chunk().unwrap_or_else(|| {
                padded[..rest.len()].copy_from_slice(rest);
                &padded
            });
            let slot = start % RING / BATCH;
            self.window.as_chunks_mut::<BATCH>().0[slot].copy_from_slice(&batch[..BATCH]);
            self.window.copy_within(..WORD, RING);
            let links = if is_within_run(bytes, start) {
                // Only the last word of the batch needs hashing, and the links of the word before serve for all.
                self.link(batch, BATCH - WORD);
                let before: [u16; WORD] = self.links.as_chunks().0[(start - WORD) % RING / WORD];
                bytemuck::cast([before; BATCH / WORD])
            } else {
                self.link(batch, 0)
            };
            self.links.as_chunks_mut().0[slot] = links;
            self.entered += BATCH;
        }
    }

    /// Makes the positions from `first` on the heads of their chains, and returns their links. The hashes and the links
    /// have loops of their own, which can use vectors.
    #[inline(always)]
    fn link(&mut self, batch: &[u8; BATCH + GRAM], first: usize) -> [u16; BATCH] {
        // `hashes[lane][group]` is that of position `group * GRAM + lane`: within a lane, grams do not overlap.
        let mut hashes = [[0; BATCH / GRAM]; GRAM];
        for (lane, hashes) in hashes.iter_mut().enumerate() {
            for (hash, gram) in hashes.iter_mut().zip(batch[lane..].as_chunks().0) {
                *hash = hash_word(u32::from_le_bytes(*gram), HASH_BITS) as u32;
            }
        }
        let start = self.origin + self.entered as u32;
        let heads = &mut *self.heads;
        let mut distances = [0; BATCH];
        for group in first / GRAM..BATCH / GRAM {
            for (at, hashes) in (group * GRAM..).zip(&hashes) {
                let position = start + at as u32;
                distances[at] = position - std::mem::replace(&mut heads[hashes[group] as u16 as usize], position);
            }
        }
        std::array::from_fn(|at| distances[at].min(u16::MAX.into()) as u16)
    }

    #[inline(always)]
    pub fn byte(&self, position: usize) -> u8 {
        self.window[position % RING]
    }

    #[inline(always)]
    fn word(&self, position: usize) -> u64 {
        bytemuck::pod_read_unaligned::<u64>(&self.window[position % RING..][..WORD]).to_le()
    }

    #[inline(always)]
    fn link_at(&self, position: usize) -> usize {
        self.links[position % RING].into()
    }

    /// Whether a search is worthwhile: the nearest candidate has the same gram, or there is a second one in the window.
    /// The operators do not short-circuit, since hash collisions would make a branch unpredictable.
    #[inline(always)]
    pub fn may_match(&self, position: usize) -> bool {
        let first = self.link_at(position);
        let source = position.wrapping_sub(first);
        let is_same = (self.word(source) as u32 == self.word(position) as u32) & (first <= WINDOW);
        is_same | (first + self.link_at(source) <= WINDOW)
    }

    /// The longest match among `tries` candidates, at least one. It is shorter than a gram if there is none, and may
    /// reach into the zeros after the bytes.
    #[inline(always)]
    pub fn longest(&self, position: usize, mut tries: u32) -> Match {
        let word = self.word(position);
        let mut distance = self.link_at(position);
        // The longest wins, and of equally long ones the nearest, so the distance is ranked with its bits flipped.
        let mut best = 0;
        while distance <= WINDOW && tries > 0 {
            let difference = self.word(position - distance) ^ word;
            if difference == 0 {
                return self.longest_from(position, distance, tries);
            }
            let equal_bytes = difference.trailing_zeros() as usize / 8;
            best = best.max(ranked(equal_bytes, MAX_SECOND ^ distance));
            distance += self.link_at(position - distance);
            tries -= 1;
        }
        let (length, flipped_distance) = unranked(best);
        Match { length, distance: MAX_SECOND ^ flipped_distance }
    }

    /// Continues the search of [`longest`](Self::longest) once the candidate at `distance` matches a whole word.
    #[inline(always)]
    fn longest_from(&self, position: usize, distance: usize, mut tries: u32) -> Match {
        let mut best = Match { length: self.common_length(position, distance), distance };
        while best.length < MAX_MATCH {
            let (offset, mut distance) = self.rarest_gram(position, best);
            // A longer match must agree in the word that ends a byte after `best`, which rules out most at once.
            let last_word = position + best.length + 1 - WORD;
            best = loop {
                distance += self.link_at(position + offset - distance);
                tries -= 1;
                if distance > WINDOW.min(position) || tries == 0 {
                    return best;
                }
                if self.word(last_word - distance) == self.word(last_word)
                    && let length = self.common_length(position, distance)
                    && length > best.length
                {
                    break Match { length, distance };
                }
            };
        }
        best
    }

    /// Chooses the chain on which to look for a longer match than `best`.
    ///
    /// If `best` is `abcdef` and `g` comes next, a longer match holds `abcd`, `bcde`, `cdef` and `defg`, so it is on the
    /// chain of each. The chain whose next link is longest skips the most candidates. Returns the offset of that gram
    /// within the match, and the distance from which to follow its chain.
    #[inline(always)]
    fn rarest_gram(&self, position: usize, best: Match) -> (usize, usize) {
        let new_gram = best.length + 1 - GRAM;
        let leap_at = |offset: usize| ranked(self.link_at(position - best.distance + offset), offset) as u32;
        let (leap, offset) = unranked((0..new_gram).map(leap_at).fold(0, u32::max) as usize);
        // The gram with the new byte is not in `best`, so its chain is followed from the position itself.
        if self.link_at(position + new_gram) > best.distance + leap { (new_gram, 0) } else { (offset, best.distance) }
    }

    #[inline(always)]
    fn common_length(&self, position: usize, distance: usize) -> usize {
        for at in (0..MAX_MATCH).step_by(WORD) {
            let difference = self.word(position + at - distance) ^ self.word(position + at);
            if difference != 0 {
                return MAX_MATCH.min(at + difference.trailing_zeros() as usize / 8);
            }
        }
        MAX_MATCH
    }

    /// Records that three bytes occur at `position`. Returns the distance to where they were last recorded, or one that is
    /// beyond the window if they were not.
    #[inline(always)]
    pub fn note_triple(&mut self, position: usize) -> usize {
        let triple = (self.word(position) as u32) << 8;
        let before = std::mem::replace(&mut self.triples[hash_word(triple, TRIPLE_BITS)], position as u16);
        // From 1 to a whole ring, never 0.
        let distance = usize::from((position as u16).wrapping_sub(before).wrapping_sub(1)) + 1;
        let is_same = ((self.word(before.into()) as u32) << 8 == triple) & (distance <= position);
        select_unpredictable(is_same, distance, RING)
    }
}

/// Whether one word repeats from before the batch at `start` until after it. Its links then repeat too.
#[inline(always)]
fn is_within_run(bytes: &[u8], start: usize) -> bool {
    let around = bytes.get(start.wrapping_sub(2 * WORD)..).and_then(<[u8]>::first_chunk::<{ BATCH + 3 * WORD }>);
    around.is_some_and(|around| around.as_chunks::<WORD>().0.iter().all(|word| word[..] == around[..WORD]))
}
