//! Chunks and client values from libhdf5 and hdf5plugin.

use h5_filters::{Codec, Pipeline, Registry, Scratch, StoredFilter};
use serde_json::Value;

use crate::json;
use crate::samples::{decode, encode, fixtures};

fn label(case: &Value) -> String {
    format!("{} {}", case["name"], case["filters"])
}

#[test]
fn every_way_of_decoding_gives_what_libhdf5_reads() {
    let mut scratch = Scratch::default();
    for registry in json::registries() {
        for case in fixtures() {
            let pipeline = json::reader(&case, &registry).unwrap();
            let stored = json::hex(&case["stored"]);
            let mask = json::mask(&case);
            let name = label(&case);
            let whole = pipeline.decode(&stored, mask, &mut scratch).unwrap_or_else(|error| panic!("{name}: {error}"));
            assert_eq!(crc32fast::hash(whole), case["crc32"], "{name}");

            let mut unaligned = vec![0xaa; whole.len() + 1];
            pipeline.decode_into(&stored, mask, &mut unaligned[1..], &mut scratch).unwrap();
            assert_eq!(crc32fast::hash(&unaligned[1..]), case["crc32"], "{name}");

            unaligned.fill(0x55);
            pipeline.decode_planes(&stored, mask, &mut scratch).unwrap().copy_to(0, &mut unaligned[1..]);
            assert_eq!(crc32fast::hash(&unaligned[1..]), case["crc32"], "{name}");
        }
    }
}

#[test]
fn client_values_are_those_that_the_reference_stores() {
    let registry = Registry::default();
    for case in fixtures().iter().filter(|case| !case["codecs"].is_null()) {
        let expected = json::filters(&case["filters"]);
        let reader = json::reader(case, &registry).unwrap();
        let again: Vec<_> = reader.filters().map(Codec::from).collect();
        for writer in [json::writer(case, &registry), Pipeline::for_writing(&again, reader.chunk().clone(), &registry)]
        {
            assert_eq!(json::filters_of(&writer.unwrap()), expected, "{}", label(case));
        }
    }
}

#[test]
fn filters_without_freedom_store_the_reference_bytes() {
    let is_fixed = |(id, values): &(u16, Vec<u32>)| {
        matches!((id, &values[..]), (2 | 3 | 5, _) | (6, [2, ..]) | (32008, [_, _, _, _, 0, ..]))
    };
    let mut cases = fixtures();
    cases.retain(|case| json::filters(&case["filters"]).iter().all(is_fixed));
    assert!(cases.len() >= 24);
    for case in cases {
        let pipeline = json::reader(&case, &Registry::default()).unwrap();
        let stored = json::hex(&case["stored"]);
        let plain = decode(&pipeline, &stored, 0).unwrap();
        assert_eq!(encode(&pipeline, &plain), (stored, 0), "{}", label(&case));
    }
}

/// This is what editing a file does.
#[test]
fn chunks_are_encoded_again_from_the_stored_client_values() {
    for case in fixtures() {
        let reader = json::reader(&case, &Registry::default()).unwrap();
        let optional = reader.filters().map(|filter| filter.clone().with_flags(StoredFilter::OPTIONAL));
        let pipeline = Pipeline::new(optional, reader.chunk().clone(), &Registry::default()).unwrap();
        let theirs = json::hex(&case["stored"]);
        let name = label(&case);
        if pipeline.filters().any(|filter| filter.id() == 32013) {
            continue;
        }
        let plain = decode(&pipeline, &theirs, json::mask(&case)).unwrap();
        let (ours, mask) = encode(&pipeline, &plain);
        assert_eq!(decode(&pipeline, &ours, mask).unwrap(), plain, "{name}");
        if pipeline.filters().any(|filter| matches!(filter.id(), 4..=6 | 32020)) {
            assert!(ours.len() <= theirs.len() + theirs.len() / 50, "{name}: {} for {}", ours.len(), theirs.len());
        }
    }
}
