//! Inputs and shorthands for the other modules.

use std::fs;
use std::path::Path;

use h5_filters::{ChunkInfo, Codec, DType, Kind, Pipeline, Registry, Scratch};
use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;

use crate::json;

/// The same cases on every run.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::default() }
}

pub fn noise(len: usize, seed: u64) -> Vec<u8> {
    let mix = |index: u64| {
        let word = (seed.wrapping_mul(0x2545_f491_4f6c_dd1d) ^ index).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let word = (word ^ word >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        (word ^ word >> 27).wrapping_mul(0x94d0_49bb_1331_11eb).to_be_bytes()
    };
    (1..).flat_map(mix).take(len).collect()
}

pub fn chunk(count: usize, size: usize) -> ChunkInfo {
    ChunkInfo::new([count], DType::new(size, Kind::Opaque("".into())).unwrap()).unwrap()
}

pub fn pipeline(codecs: &[Codec], count: usize, size: usize) -> Pipeline {
    Pipeline::for_writing(codecs, chunk(count, size), &Registry::default()).unwrap()
}

pub fn encode(pipeline: &Pipeline, bytes: &[u8]) -> (Vec<u8>, u32) {
    pipeline.encode(bytes, &mut Scratch::default()).map(|(stored, mask)| (stored.to_vec(), mask)).unwrap()
}

pub fn decode(pipeline: &Pipeline, stored: &[u8], mask: u32) -> h5_filters::Result<Vec<u8>> {
    pipeline.decode(stored, mask, &mut Scratch::default()).map(<[u8]>::to_vec)
}

/// The chunks from libhdf5 whose filters are compiled in.
pub fn fixtures() -> Vec<Value> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/filters");
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let text: String = paths.iter().map(|path| fs::read_to_string(path).unwrap()).collect();
    let is_compiled_in =
        |case: &Value| json::filters(&case["filters"]).iter().all(|(id, _)| Registry::default().contains(*id));
    let cases: Vec<_> = text.lines().map(|line| serde_json::from_str(line).unwrap()).filter(is_compiled_in).collect();
    assert!(cases.len() > 40);
    cases
}
