//! Whatever is encoded decodes to the same bytes. That libhdf5 agrees is for `cargo xtask check filters`.

use std::cell::RefCell;

use h5_filters::{Bitshuffle, BloscCompressor, BloscShuffle, Codec, Pipeline, Registry, Scratch};
use proptest::prelude::*;
use proptest::test_runner::TestRunner;

use crate::json::registries;
use crate::samples::{chunk, decode, encode, noise, pipeline, seeded};

fn compressors() -> Vec<Codec> {
    use BloscCompressor::{BloscLz, Lz4, Lz4Hc, Snappy, Zlib, Zstd};
    let mut codecs = vec![Codec::deflate(1), Codec::deflate(6), Codec::lzf(), Codec::zstd(3), Codec::lz4()];
    codecs.extend([Codec::bzip2(1), Codec::bitshuffle(Bitshuffle::Lz4), Codec::bitshuffle(Bitshuffle::Zstd(1))]);
    let shuffles = [BloscShuffle::Bit, BloscShuffle::Byte, BloscShuffle::None].into_iter().cycle();
    let inner = [BloscLz, Lz4, Lz4Hc, Snappy, Zlib, Zstd].into_iter().zip(shuffles.clone());
    codecs.extend(inner.map(|(compressor, shuffle)| Codec::blosc(compressor, 3, shuffle)));
    let inner = [Lz4, BloscLz, Zstd].into_iter().zip(shuffles);
    codecs.extend(inner.map(|(compressor, shuffle)| Codec::blosc2(compressor, 5, shuffle)));
    codecs.push(Codec::new(305, []));
    compiled_in(codecs)
}

fn all_codecs() -> Vec<Codec> {
    let others = [Codec::shuffle(), Codec::fletcher32(), Codec::bitshuffle(Bitshuffle::Plain), Codec::deflate(0)];
    let tiny_blocks = [Codec::new(32004, [3]), Codec::new(32008, [8, 3]), Codec::new(32026, [0, 1, 0, 0, 5, 3])];
    compiled_in([&compressors()[..], &others, &tiny_blocks].concat())
}

fn compiled_in(mut codecs: Vec<Codec>) -> Vec<Codec> {
    codecs.retain(|codec| Registry::default().contains(codec.id()));
    codecs
}

/// Stretches that each repeat some noise: from a run of one byte to no repeat at all.
fn bytes() -> impl Strategy<Value = Vec<u8>> {
    let stretch = (1..1500usize, prop_oneof![1..5usize, 5..2000usize], 0..4u64)
        .prop_map(|(len, period, seed)| noise(period, seed).into_iter().cycle().take(len).collect::<Vec<_>>());
    prop::collection::vec(stretch, 1..5).prop_map(|stretches| stretches.concat())
}

fn round_trip(codecs: impl Strategy<Value = Vec<Codec>>, cases: u32) {
    let used = RefCell::new(Scratch::default());
    let inputs = (codecs, bytes(), 1..20usize, prop::sample::select(registries()));
    let outcome = TestRunner::new(seeded(cases)).run(&inputs, |(codecs, mut bytes, size, registry)| {
        bytes.resize(bytes.len().next_multiple_of(size), 7);
        let pipeline = Pipeline::for_writing(&codecs, chunk(bytes.len() / size, size), &registry)?;
        let (stored, mask) = encode(&pipeline, &bytes);
        let scratch = &mut used.borrow_mut();
        prop_assert_eq!(pipeline.encode(&bytes, scratch)?, (&stored[..], mask), "earlier chunks left a trace");
        prop_assert_eq!(pipeline.decode(&stored, mask, scratch)?, &bytes);
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn each_codec_alone() {
    all_codecs().into_iter().for_each(|codec| round_trip(Just(vec![codec]), 16));
}

#[test]
fn codecs_in_any_order() {
    round_trip(prop::collection::vec(prop::sample::select(all_codecs()), 0..5), 100);
}

#[test]
fn compressors_shrink_repeats_and_only_lzo_lzf_and_blosc_are_skipped_on_noise() {
    let repeats = noise(64, 1).repeat(128);
    let noise = noise(8192, 1);
    for codec in compressors() {
        let pipeline = pipeline(&[codec.clone(), Codec::fletcher32()], 2048, 4);
        let (stored, mask) = encode(&pipeline, &repeats);
        assert!(mask == 0 && stored.len() < 2000, "{codec:?} stores {} bytes", stored.len());
        let (stored, mask) = encode(&pipeline, &noise);
        assert_eq!(mask, u32::from(matches!(codec.id(), 305 | 32000 | 32001)), "{codec:?}");
        assert_eq!(decode(&pipeline, &stored, mask).unwrap(), noise, "{codec:?}");
    }
}

#[cfg(feature = "blosc")]
#[test]
fn blosc_cuts_a_large_chunk_into_blocks() {
    let bytes = noise(100, 1).repeat(6001);
    let pipeline = pipeline(&[Codec::blosc(BloscCompressor::Lz4, 5, BloscShuffle::Byte)], bytes.len() / 2, 2);
    let (stored, mask) = encode(&pipeline, &bytes);
    assert_eq!(stored[8..12], (1u32 << 18).to_le_bytes());
    assert_eq!(decode(&pipeline, &stored, mask).unwrap(), bytes);
}

#[test]
fn lzo_and_blosclz_spell_matches_of_any_length_and_distance() {
    for codec in compiled_in(vec![Codec::new(305, []), Codec::blosc(BloscCompressor::BloscLz, 9, BloscShuffle::None)]) {
        for distance in [2048, 2049, 8191, 8192, 8193, 16384, 16385, 32768, 49151, 49152, 65535, 65536] {
            for len in [8, 9, 10, 33, 34, 264, 265, 289, 600] {
                let bytes = [noise(len + 1, 1), vec![0; distance - len - 1], noise(len, 1), vec![7; 9]].concat();
                let pipeline = pipeline(std::slice::from_ref(&codec), bytes.len(), 1);
                let (stored, mask) = encode(&pipeline, &bytes);
                assert!(mask == 0 && decode(&pipeline, &stored, 0).unwrap() == bytes, "{codec:?} {distance} {len}");
            }
        }
    }
}

#[test]
fn lzf_matches_reach_their_greatest_distance_and_no_further() {
    for (period, shrinks) in [(8191, true), (8193, false)] {
        let once = [noise(200, 1), vec![0; period - 200]].concat();
        let pipeline = pipeline(&[Codec::lzf()], 2 * period, 1);
        let (stored, mask) = encode(&pipeline, &once.repeat(2));
        assert_eq!(stored.len() < 500, shrinks, "{} bytes", stored.len());
        assert_eq!(decode(&pipeline, &stored, mask).unwrap(), once.repeat(2));
    }
}
