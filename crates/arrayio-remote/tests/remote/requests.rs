//! How many requests reads take, and how much they fetch.

use std::ops::Range;

use arrayio_remote::Source;

use crate::server::Server;
use crate::{KIB, MIB, assert_reads, content, options};

/// The number of requests, opening included, and of bytes that reading `ranges` of an object of 32 MiB takes.
fn cost(ranges: impl IntoIterator<Item = Range<u64>>, announce: bool, cache_size: u64) -> (usize, u64) {
    let content = content(32 * MIB);
    let ranges = Vec::from_iter(ranges);
    let server = Server::start(&content);
    let source = options().block_cache(cache_size as usize).open(&server.url("/a")).unwrap();
    if announce {
        source.prefetch(&ranges);
    }
    ranges.iter().for_each(|range| assert_reads(&source, &content, range.start, range.end - range.start));
    let requests = &server.state().requests;
    (requests.len(), requests.iter().map(|request| request.range.end - request.range.start).sum())
}

fn chunks(order: impl Iterator<Item = u64>) -> impl Iterator<Item = Range<u64>> {
    order.map(|chunk| chunk * 128 * KIB..(chunk + 1) * 128 * KIB - 100)
}

#[test]
fn small_reads_near_each_other_share_a_block() {
    let ranges = (0..100).flat_map(|at| [at * 99..at * 99 + 8, 9 * MIB + at..9 * MIB + at + 8]);
    assert_eq!(cost(ranges, false, 128 * MIB), (2, 512 * KIB));
}

#[test]
fn announced_ranges_are_merged_in_any_order() {
    assert_eq!(cost(chunks(0..256), true, 128 * MIB), (5, 32 * MIB));
    assert_eq!(cost(chunks((0..256).map(|chunk| chunk * 77 % 256)), true, 128 * MIB), (5, 32 * MIB));
}

#[test]
fn what_lies_between_distant_ranges_is_not_fetched() {
    assert_eq!(cost(chunks((1..8).map(|chunk| chunk * 32)), true, 128 * MIB), (8, 2 * MIB));
}

#[test]
fn a_read_larger_than_the_cache_fetches_each_byte_once() {
    assert_eq!(cost(chunks(0..256), true, 8 * MIB), (65, 32 * MIB));
    assert_eq!(cost(chunks((0..256).rev()), true, 8 * MIB).1, 32 * MIB + 256 * KIB);
    assert_eq!(cost(Some(0..32 * MIB), false, 8 * MIB), (65, 32 * MIB));
}

#[test]
fn sequential_reads_fetch_further_and_further_ahead() {
    let (requests, bytes) = cost(chunks(0..256), false, 128 * MIB);
    assert!(requests <= 14 && bytes == 32 * MIB, "{requests} requests for {bytes} bytes");
}

#[test]
fn no_more_than_half_the_cache_is_fetched_ahead() {
    let content = content(32 * MIB);
    let server = Server::start(&content);
    let source = options().block_cache(8 << 20).open(&server.url("/a")).unwrap();
    source.prefetch(&Vec::from_iter(chunks(0..256)));
    assert_reads(&source, &content, 0, 2 * MIB);
    assert!(server.state().requests.iter().all(|request| request.range.end <= 6 * MIB));
}

#[test]
fn the_cache_forgets() {
    assert_eq!(cost([0..32 * MIB, MIB..MIB + 1], false, 8 * MIB).1, 32 * MIB + 256 * KIB);
}
