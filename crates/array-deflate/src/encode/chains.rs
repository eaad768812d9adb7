//! Finds earlier occurrences of the bytes at a position, through chains of the positions whose grams hash alike.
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

/// The bytes that are hashed, which makes them the shortest match of a chain.
pub(super) const GRAM: usize = 4;

/// The bytes that are compared at a time.
const WORD: usize = 8;

/// The positions that are entered at a time.
const BATCH: usize = 64;

/// The most bytes between two resets, so that positions fit their 32 bits.
pub(super) const MAX_BYTES: usize = 1 << 30;

#[derive(Clone, Copy, Default)]
pub(super) struct Match {
    pub length: usize,
    pub distance: usize,
}

pub(super) struct Chains {
    /// The ring's first word is repeated at its end.
    window: Box<[u8; RING + WORD]>,
    /// For each position, the distance to the last one before it with the same hash.
    links: Box<[u16; RING]>,
    /// By the hash of a gram, its last position.
    heads: Box<[u32; 1 << HASH_BITS]>,
    /// By the hash of three bytes, where in the ring they were last noted.
    triples: Box<[u16; 1 << TRIPLE_BITS]>,
    /// What `heads` calls position zero. Moving it on puts all old entries out of reach.
    origin: u32,
    entered: usize,
}

impl Default for Chains {
    fn default() -> Self {
        let (window, links, heads, triples) = (zeroed_box(), zeroed_box(), zeroed_box(), zeroed_box());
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

    /// Enters all that a search below `end` looks at, with zeros after the bytes. It must not run more than half a ring
    /// ahead of the searches. Apart from them, this work has no branch to mispredict.
    #[inline(always)]
    pub fn enter(&mut self, bytes: &[u8], end: usize) {
        while self.entered < end + MAX_MATCH + 2 * WORD {
            let (start, mut padded) = (self.entered, [0; BATCH + GRAM]);
            let rest = bytes.get(start..).unwrap_or_default();
            let batch = rest.first_chunk().unwrap_or_else(|| {
                padded[..rest.len()].copy_from_slice(rest);
                &padded
            });
            let slot = start % RING / BATCH;
            self.window.as_chunks_mut::<BATCH>().0[slot].copy_from_slice(&batch[..BATCH]);
            self.window.copy_within(..WORD, RING);
            let links = if is_within_run(bytes, start) {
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
        let mut hashes = [[0; BATCH / GRAM]; GRAM];
        for (lane, hashes) in hashes.iter_mut().enumerate() {
            for (hash, gram) in hashes.iter_mut().zip(batch[lane..].as_chunks().0) {
                *hash = hash_word(u32::from_le_bytes(*gram), HASH_BITS) as u32;
            }
        }
        let (start, heads, mut distances) = (self.origin + self.entered as u32, &mut *self.heads, [0; BATCH]);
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

    /// False if a search would find nothing. It takes no branch, since collisions would make any unpredictable.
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
        let (word, mut distance) = (self.word(position), self.link_at(position));
        // The length above the nearness, so that a maximum takes the place of a branch.
        let mut best = 0;
        while distance <= WINDOW && tries > 0 {
            let difference = self.word(position - distance) ^ word;
            if difference == 0 {
                return self.longest_from(position, distance, tries);
            }
            best = best.max((difference.trailing_zeros() as usize / 8) << 16 | (0xffff ^ distance));
            distance += self.link_at(position - distance);
            tries -= 1;
        }
        Match { length: best >> 16, distance: !best & 0xffff }
    }

    /// Goes on from a match of a word or more.
    #[inline(always)]
    fn longest_from(&self, position: usize, distance: usize, mut tries: u32) -> Match {
        let mut best = Match { length: self.common_length(position, distance), distance };
        while best.length < MAX_MATCH {
            let (offset, mut distance) = self.rarest_gram(position, best);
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

    /// A longer match has all the grams of `best`, and the one that reaches a byte further, so each of their chains
    /// leads to it. This finds the one that leaps furthest: its offset, and the distance from which it leaps.
    #[inline(always)]
    fn rarest_gram(&self, position: usize, best: Match) -> (usize, usize) {
        let beyond = best.length + 1 - GRAM;
        let leap = |offset: usize| (self.link_at(position - best.distance + offset) << 16 | offset) as u32;
        let furthest = (0..beyond).map(leap).fold(0, u32::max) as usize;
        match self.link_at(position + beyond) > best.distance + (furthest >> 16) {
            true => (beyond, 0),
            false => (furthest & 0xffff, best.distance),
        }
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

    /// Notes the three bytes at `position`. Returns the distance to their last note, or one that is beyond the window.
    #[inline(always)]
    pub fn note_triple(&mut self, position: usize) -> usize {
        let triple = (self.word(position) as u32) << 8;
        let before = std::mem::replace(&mut self.triples[hash_word(triple, TRIPLE_BITS)], position as u16);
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
