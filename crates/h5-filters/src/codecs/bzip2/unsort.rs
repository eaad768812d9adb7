//! Undoing the Burrows-Wheeler transform.
//!
//! Each of the sorted rotations leads to the one that starts a byte earlier. Following those links misses the cache at
//! every step. So the chain is cut at evenly spread rows, and many of its pieces are followed side by side.

use std::ops::Range;

/// The pieces that are followed at once: about as many misses as a core can wait for.
const LANES: usize = 16;

/// The distance between the rows at which pieces start, and so their mean length.
const SPACING: usize = 1024;

#[derive(Clone, Default)]
struct Piece {
    lane: usize,
    rounds: Range<usize>,
    /// The piece that has the bytes before these.
    earlier: usize,
}

#[derive(Default)]
pub(super) struct Unsorter {
    /// For each row, the next row times 256, and the byte between them.
    links: Vec<u32>,
    /// The byte that each lane found in each round.
    rounds: Vec<[u8; LANES]>,
    pieces: Vec<Piece>,
}

impl Unsorter {
    /// Turns the last column of a `block` into its bytes, which are the rotation in the row `origin`.
    pub(super) fn unsort(&mut self, block: &mut [u8], origin: usize) {
        self.link(block);
        self.follow(origin % SPACING);
        // The chain is a ring. For a block that repeats itself the ring is shorter, and is followed several times.
        let mut piece = &self.pieces[origin / SPACING];
        let mut left = block;
        while !left.is_empty() {
            let rounds = &self.rounds[piece.rounds.clone()];
            let (rest, last) = left.split_at_mut(left.len().saturating_sub(rounds.len()));
            last.iter_mut().rev().zip(rounds).for_each(|(to, round)| *to = round[piece.lane % LANES]);
            left = rest;
            piece = &self.pieces[piece.earlier];
        }
    }

    /// The rows that end with a byte are in the same order as those that start with it.
    fn link(&mut self, column: &[u8]) {
        // In a run, each count would wait for the one before. So four quarters are counted side by side.
        let quarter = column.len() / 4;
        let (even, rest) = column.split_at(4 * quarter);
        let mut rows = [[0u32; 256]; 4];
        for index in 0..quarter {
            (0..4).for_each(|part| rows[part][usize::from(even[part * quarter + index])] += 1);
        }
        rest.iter().for_each(|&byte| rows[3][usize::from(byte)] += 1);
        let mut total = 0;
        for byte in 0..256 {
            for rows in &mut rows {
                total += std::mem::replace(&mut rows[byte], total);
            }
        }
        self.links.resize(column.len(), 0);
        let links = &mut self.links[..column.len()];
        let mut link = |part: usize, index: usize| {
            let row = &mut rows[part][usize::from(column[index])];
            links[index] = *row << 8 | u32::from(column[index]);
            *row += 1;
        };
        (0..quarter).for_each(|index| (0..4).for_each(|part| link(part, part * quarter + index)));
        (even.len()..column.len()).for_each(|index| link(3, index));
    }

    /// Follows the piece from each row whose remainder by [`SPACING`] is `phase`. The links are a permutation, so every
    /// piece ends, and no two share a row.
    fn follow(&mut self, phase: usize) {
        let Self { links, rounds, pieces } = self;
        rounds.clear();
        pieces.clear();
        pieces.resize((links.len() - phase).div_ceil(SPACING), Piece::default());
        let mut waiting = 0..pieces.len();
        let mut current: [Option<usize>; LANES] = std::array::from_fn(|_| waiting.next());
        let first_row = |piece: Option<usize>| piece.unwrap_or(0) * SPACING + phase;
        let mut rows = current.map(first_row);
        let mut starts = [0; LANES];
        let mut unfinished = pieces.len();
        while unfinished > 0 {
            let mut round = [0; LANES];
            for lane in 0..LANES {
                let Some(piece) = current[lane] else { continue };
                let link = links[rows[lane]];
                round[lane] = link as u8;
                rows[lane] = (link >> 8) as usize;
                if rows[lane] % SPACING == phase {
                    let end = rounds.len() + 1;
                    pieces[piece] = Piece { lane, rounds: starts[lane]..end, earlier: rows[lane] / SPACING };
                    unfinished -= 1;
                    current[lane] = waiting.next();
                    rows[lane] = first_row(current[lane]);
                    starts[lane] = end;
                }
            }
            rounds.push(round);
        }
    }
}
