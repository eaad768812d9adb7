//! Decides what to fetch and when, without any I/O.
//!
//! Announced ranges become a plan: runs of blocks, one request each. A window of them is kept under way ahead of the
//! readers, and moves as they reach it. Reads that nobody announced fetch ahead once they turn out to be sequential.

use std::collections::{BTreeSet, VecDeque};
use std::mem;
use std::ops::Range;
use std::sync::Arc;

use crate::block::{BLOCK_SIZE, Block, Request, blocks_of};
use crate::cache::{Cache, Reason};

/// The blocks of the largest request. Object stores serve several of this size faster than one that is larger.
const MAX_RUN: u64 = (8 << 20) / BLOCK_SIZE;
const MIN_CAPACITY: u64 = 16;
/// The most requests that one plan has under way.
const MAX_AHEAD: usize = 32;
/// How far from the front of a plan a read is looked for. Runs that readers leave half as far behind are given up.
const HORIZON: usize = 512;
/// Nobody reports that a read has been abandoned, so old plans make way for new ones.
const MAX_PLANS: usize = 16;
/// Bounds a plan's own memory. What it leaves out is fetched when it is read.
const MAX_RUNS: usize = 1 << 20;

struct Run {
    blocks: Range<u64>,
    is_started: bool,
}

/// The runs that no reader has reached yet.
type Plan = VecDeque<Run>;

#[derive(Clone, Copy)]
struct Sizes {
    /// The most blocks that a plan has fetched ahead of its readers.
    window: u64,
    /// The most blocks in a request.
    run: u64,
}

pub(crate) struct Schedule {
    cache: Cache,
    plans: VecDeque<Plan>,
    sizes: Sizes,
    /// The requests that have been decided on and that the caller has yet to send.
    requests: Vec<Request>,
}

impl Schedule {
    pub fn new(cache_size: u64) -> Self {
        let capacity = (cache_size / BLOCK_SIZE).max(MIN_CAPACITY);
        let sizes = Sizes { window: capacity / 2, run: (capacity / 16).min(MAX_RUN) };
        Self { cache: Cache::new(capacity), plans: VecDeque::new(), sizes, requests: Vec::new() }
    }

    pub fn take_requests(&mut self) -> Vec<Request> {
        mem::take(&mut self.requests)
    }

    /// Plans to fetch `ranges` of bytes, which will be read in about that order.
    pub fn announce(&mut self, ranges: impl Iterator<Item = Range<u64>>) {
        let mut plan = self.sizes.plan(ranges);
        self.start_window(&mut plan, 0);
        self.keep(plan);
    }

    /// The first of `wanted`, which are the blocks that a read still needs. The object has `total` blocks.
    pub fn read(&mut self, wanted: Range<u64>, total: u64) -> Arc<Block> {
        let number = wanted.start;
        if !self.cache.was_read(number) {
            self.advance_plans(number);
            if !self.cache.was_announced(number) {
                self.fetch_unannounced(wanted, total);
            }
        }
        loop {
            match self.cache.read(number) {
                Some(block) => return block,
                // What was fetched ahead has displaced it, as can happen in a tiny cache.
                None => self.cache.reserve(number..number + 1, Reason::Unannounced, &mut self.requests),
            }
        }
    }

    fn advance_plans(&mut self, number: u64) {
        for mut plan in mem::take(&mut self.plans) {
            if let Some(position) = plan.iter().take(HORIZON).position(|run| run.blocks.contains(&number)) {
                self.start_window(&mut plan, position);
                plan.remove(position);
                plan.drain(..position.saturating_sub(HORIZON / 2));
            }
            self.keep(plan);
        }
    }

    fn start_window(&mut self, plan: &mut Plan, position: usize) {
        let mut ahead = 0;
        for run in plan.range_mut(position..).take(MAX_AHEAD) {
            ahead += run.blocks.end - run.blocks.start;
            if ahead > self.sizes.window {
                break;
            }
            if !mem::replace(&mut run.is_started, true) {
                self.cache.reserve(run.blocks.clone(), Reason::Announced, &mut self.requests);
            }
        }
    }

    fn keep(&mut self, plan: Plan) {
        if plan.iter().any(|run| !run.is_started) {
            self.plans.push_back(plan);
        }
        if self.plans.len() > MAX_PLANS {
            self.plans.pop_front();
        }
    }

    /// Fetches what a read needs, and as many blocks again as have been read in a row before it.
    fn fetch_unannounced(&mut self, wanted: Range<u64>, total: u64) {
        let number = wanted.start;
        let run = self.sizes.run;
        if wanted.end - number > run {
            return self.announce(std::iter::once(number * BLOCK_SIZE..wanted.end.saturating_mul(BLOCK_SIZE)));
        }
        let streak = (0..number).rev().take(run as usize).take_while(|&before| self.cache.was_read(before)).count();
        let reach = wanted.end.max(number + streak as u64).min(total);
        if let Some(missing) = (number..reach).find(|&ahead| !self.cache.contains(ahead)) {
            let end = wanted.end.max(missing + streak as u64).min(total);
            self.cache.reserve(missing..end, Reason::Unannounced, &mut self.requests);
        }
    }
}

impl Sizes {
    /// Ranges are sorted and merged in waves, not all together: a block that is needed late must not be fetched early,
    /// or it would be evicted before it is read.
    fn plan(self, ranges: impl Iterator<Item = Range<u64>>) -> Plan {
        let mut plan = Plan::new();
        let mut wave = BTreeSet::new();
        for number in ranges.filter(|range| !range.is_empty()).flat_map(|range| blocks_of(&range)) {
            if wave.len() as u64 >= self.window / 2 && !wave.contains(&number) {
                self.append(mem::take(&mut wave), &mut plan);
                if plan.len() >= MAX_RUNS {
                    break;
                }
            }
            wave.insert(number);
        }
        self.append(wave, &mut plan);
        plan
    }

    fn append(self, wave: BTreeSet<u64>, plan: &mut Plan) {
        for number in wave {
            match plan.back_mut() {
                Some(Run { blocks, .. }) if blocks.end == number && number - blocks.start < self.run => blocks.end += 1,
                _ => plan.push_back(Run { blocks: number..number + 1, is_started: false }),
            }
        }
    }
}
