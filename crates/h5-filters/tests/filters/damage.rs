//! Damaged chunks and client values give an error or a whole chunk, never a panic.

use h5_filters::{ChunkInfo, ErrorKind, Pipeline, Registry, Scratch, StoredFilter};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::TestRunner;

use crate::json;
use crate::samples::{chunk, decode, fixtures, seeded};

fn survives(pipeline: &Pipeline, stored: &[u8], mask: u32, scratch: &mut Scratch) -> bool {
    match pipeline.decode(stored, mask, scratch) {
        Ok(bytes) => bytes.len() == pipeline.chunk().byte_len(),
        Err(error) => matches!(error.kind(), ErrorKind::Corrupt | ErrorKind::Unsupported),
    }
}

/// Runs `test` on each small fixture with each back end. `PROPTEST_CASES` asks for a longer search.
fn for_each_fixture<S: Strategy>(damage: S, test: impl Fn(&serde_json::Value, &Registry, S::Value) -> bool) {
    let cases = std::env::var("PROPTEST_CASES").map_or(24, |count| count.parse().unwrap());
    let mut runner = TestRunner::new(seeded(cases));
    for case in fixtures().iter().filter(|case| json::chunk(case).unwrap().byte_len() < 10_000) {
        for registry in json::registries() {
            runner = TestRunner::new_with_rng(seeded(cases), runner.new_rng());
            let outcome = runner.run(&damage, |damage| {
                prop_assert!(test(case, &registry, damage));
                Ok(())
            });
            outcome.unwrap_or_else(|error| panic!("{} {}: {error}", case["name"], case["filters"]));
        }
    }
}

#[test]
fn changed_bytes_never_panic() {
    let byte = prop_oneof![any::<u8>(), Just(0), Just(0xff)];
    let changes = prop::collection::vec((any::<Index>(), any::<bool>(), byte), 1..4);
    for_each_fixture(changes, |case, registry, changes| {
        let mut stored = json::hex(&case["stored"]);
        for (place, in_header, byte) in changes {
            let place = place.index(if in_header { stored.len().min(32) } else { stored.len() });
            stored[place] = byte;
        }
        survives(&json::reader(case, registry).unwrap(), &stored, json::mask(case), &mut Scratch::default())
    });
}

#[test]
fn changed_client_values_never_panic() {
    let change = (any::<Index>(), prop_oneof![0..70u32, any::<u32>(), Just(u32::MAX)], 0..4);
    for_each_fixture((any::<Index>(), change), |case, registry, (which, (place, value, how))| {
        let mut filters = json::filters(&case["filters"]);
        let values = &mut which.get_mut(&mut filters).1;
        match how {
            _ if values.is_empty() => values.push(value),
            0 => values.truncate(place.index(values.len())),
            1 => *place.get_mut(values) ^= 1 << (value % 32),
            _ => *place.get_mut(values) = value,
        }
        let filters = filters.into_iter().map(|(id, values)| StoredFilter::new(id, values));
        let pipeline = Pipeline::new(filters, json::chunk(case).unwrap(), registry).unwrap();
        survives(&pipeline, &json::hex(&case["stored"]), json::mask(case), &mut Scratch::default())
    });
}

#[test]
fn a_truncated_chunk_is_an_error_unless_only_padding_was_lost() {
    for_each_fixture((any::<Index>(), any::<bool>()), |case, registry, (cut, near_end)| {
        let stored = json::hex(&case["stored"]);
        let kept = stored.len() - 1 - cut.index(if near_end { stored.len().min(9) } else { stored.len() });
        let decoded = decode(&json::reader(case, registry).unwrap(), &stored[..kept], json::mask(case));
        decoded.ok().is_none_or(|bytes| crc32fast::hash(&bytes) == case["crc32"])
    });
}

#[test]
fn a_chunk_of_another_length_is_an_error() {
    for case in fixtures() {
        let reader = json::reader(&case, &Registry::default()).unwrap();
        let len = reader.chunk().byte_len();
        for other in [chunk(len / 2, 1), chunk(len - 1, 1), chunk(len + 1, 1)] {
            let error = decode(&rebound(&reader, other), &json::hex(&case["stored"]), json::mask(&case)).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Corrupt, "{}: {error}", case["name"]);
        }
    }
}

fn rebound(pipeline: &Pipeline, chunk: ChunkInfo) -> Pipeline {
    Pipeline::new(pipeline.filters().cloned(), chunk, &Registry::default()).unwrap()
}
