//! Chunks of which only some blocks are decoded.

use array_core::MemorySource;
use array_core::internal::Input;
use h5_filters::BloscCompressor::{Lz4, Zstd};
use h5_filters::{Bitshuffle, BloscShuffle, ChunkInfo, Codec, DType, ErrorKind, Pipeline, Registry, Result, Scratch};
use proptest::prelude::*;
use proptest::sample::Index;

use crate::json;
use crate::samples::{decode, encode, fixtures, noise, seeded};

const SHAPE: [usize; 3] = [7, 150, 331];

fn input(stored: &[u8]) -> Input<'_> {
    Input::new(MemorySource::new(stored)).unwrap()
}

/// The pipeline, a chunk, and what is stored for it.
fn sample(codecs: &[Codec]) -> (Pipeline, Vec<u8>, Vec<u8>) {
    let chunk = ChunkInfo::new(SHAPE, DType::of::<u16>()).unwrap();
    let bytes: Vec<_> = noise(chunk.byte_len(), 1).iter().map(|byte| byte / 32).collect();
    let pipeline = Pipeline::for_writing(codecs, chunk, &Registry::default()).unwrap();
    let (stored, mask) = encode(&pipeline, &bytes);
    assert_eq!(mask, 0);
    (pipeline, bytes, stored)
}

fn codecs() -> [Codec; 6] {
    [
        Codec::blosc(Lz4, 1, BloscShuffle::Bit),
        Codec::blosc2(Zstd, 1, BloscShuffle::Byte),
        Codec::blosc2(Lz4, 0, BloscShuffle::Byte),
        Codec::new(32026, [0, 5000, 0, 0, 5, 2, 1]),
        Codec::bitshuffle(Bitshuffle::Lz4),
        Codec::new(32008, [0, 0]),
    ]
}

/// `len` bytes from `start` on, from only their blocks.
fn part(pipeline: &Pipeline, stored: &[u8], start: usize, len: usize) -> Result<Option<Vec<u8>>> {
    let Some(chunk) = pipeline.open_blocks(&input(stored), 0)? else { return Ok(None) };
    let mut flags = vec![false; chunk.block_count()];
    chunk.mark(start..start + len, &mut flags);
    let once = chunk.read_once(&input(stored), &[start..start + len, start..start + 1], &mut Scratch::default())?;
    chunk.decode(&input(stored), &flags, &mut Scratch::default())?;
    let mut bytes = vec![0; len];
    assert!(chunk.copy_to(start, &mut bytes));
    assert!(once[..len] == bytes && once[len..] == bytes[..1]);
    Ok(Some(bytes))
}

#[test]
fn any_stretch_comes_from_its_blocks() {
    for codec in codecs() {
        let (pipeline, bytes, stored) = sample(&[codec]);
        for (start, len) in [(0, 1), (661, 3), (32_760, 99_000), (bytes.len() - 15, 15), (0, bytes.len())] {
            assert!(part(&pipeline, &stored, start, len).unwrap().unwrap() == bytes[start..][..len], "{pipeline:?}");
        }
    }
}

#[test]
fn other_blocks_stay_undecoded_until_the_whole_is_asked_for() {
    for codec in codecs() {
        let (pipeline, bytes, stored) = sample(&[codec]);
        let chunk = pipeline.open_blocks(&input(&stored), 0).unwrap().unwrap();
        let mut flags = vec![false; chunk.block_count()];
        chunk.mark(0..10, &mut flags);
        chunk.decode(&input(&stored), &flags, &mut Scratch::default()).unwrap();
        assert!(chunk.weight() < bytes.len() / 2 && !chunk.copy_to(bytes.len() - 1, &mut [0]), "{pipeline:?}");
        assert!(chunk.to_whole(&input(&stored), &mut Scratch::default()).unwrap() == bytes, "{pipeline:?}");
    }
}

#[test]
fn the_plugins_chunks_come_back_from_their_blocks() {
    let mut count = 0;
    for case in fixtures() {
        let stored = json::hex(&case["stored"]);
        let pipeline = json::reader(&case, &Registry::default()).unwrap();
        if let Some(chunk) = pipeline.open_blocks(&input(&stored), json::mask(&case)).unwrap() {
            let whole = chunk.to_whole(&input(&stored), &mut Scratch::default()).unwrap();
            assert_eq!(crc32fast::hash(&whole), case["crc32"], "{}", case["name"]);
            count += 1;
        }
    }
    assert!(count > 0);
}

#[test]
fn a_checksum_covers_the_blocks_that_are_not_needed() {
    for codec in codecs() {
        let (pipeline, bytes, mut stored) = sample(&[codec, Codec::fletcher32()]);
        assert_eq!(part(&pipeline, &stored, 0, 8).unwrap().unwrap(), bytes[..8]);
        let far_away = stored.len() * 3 / 4;
        stored[far_away] ^= 1;
        assert!(part(&pipeline, &stored, 0, 8).unwrap_err().to_string().contains("checksum"));
    }
}

#[test]
fn blocks_that_depend_on_others_or_on_another_filter_are_not_offered() {
    let blosc = || Codec::blosc(Lz4, 1, BloscShuffle::Bit);
    let with_delta = vec![Codec::new(32026, [0, 5000, 0, 0, 5, 3, 1])];
    for codecs in [with_delta, vec![Codec::shuffle(), blosc()], vec![Codec::fletcher32(), blosc()]] {
        let (pipeline, _, stored) = sample(&codecs);
        assert_eq!(part(&pipeline, &stored, 0, 8).unwrap(), None);
    }
}

#[test]
fn a_wrong_offset_in_the_table_of_blocks_is_an_error() {
    let (pipeline, _, stored) = sample(&[Codec::blosc(Lz4, 1, BloscShuffle::Bit)]);
    let offset = |block: usize| u32::from_le_bytes(stored[16 + 4 * block..][..4].try_into().unwrap());
    let block_len = u32::from_le_bytes(stored[8..12].try_into().unwrap()) as usize;
    for wrong in [0, offset(0), offset(1) - 1, offset(1) + 4, offset(2), stored.len() as u32, u32::MAX] {
        let mut damaged = stored.clone();
        damaged[20..24].copy_from_slice(&wrong.to_le_bytes());
        assert_eq!(part(&pipeline, &damaged, block_len, 8).unwrap_err().kind(), ErrorKind::Corrupt);
        assert_eq!(decode(&pipeline, &damaged, 0).unwrap_err().kind(), ErrorKind::Corrupt);
    }
}

#[test]
fn a_damaged_header_or_table_never_panics_nor_differs_from_the_whole_chunk() {
    let samples = codecs().map(|codec| sample(&[codec]));
    let byte = prop_oneof![any::<u8>(), Just(0), Just(0xff)];
    proptest!(seeded(100), |(which: Index, start: Index, place in 0..260usize, byte in byte)| {
        let (pipeline, bytes, stored) = which.get(&samples);
        let mut damaged = stored.clone();
        damaged[place] = byte;
        let start = start.index(bytes.len() - 700);
        if let (Ok(Some(part)), Ok(whole)) = (part(pipeline, &damaged, start, 700), decode(pipeline, &damaged, 0)) {
            prop_assert!(part == whole[start..][..700]);
        }
    });
}
