//! What Blosc's settings do, and Blosc2's arrays. That the plugins agree is for `cargo xtask check filters`.

use h5_filters::BloscCompressor::{BloscLz, Lz4, Lz4Hc, Snappy};
use h5_filters::{BloscShuffle, ChunkInfo, Codec, DType, ErrorKind, Pipeline, Registry};
use proptest::prelude::*;

use crate::samples::{chunk, decode, encode, noise, pipeline, seeded};

#[test]
fn a_higher_level_and_lz4hc_give_smaller_chunks() {
    let words: Vec<_> = (0..=255).map(|seed| noise(3 + seed % 7, seed as u64)).collect();
    let text: Vec<u8> = noise(20_000, 1).iter().flat_map(|&word| words[usize::from(word)].clone()).collect();
    let size = |compressor, level| {
        encode(&pipeline(&[Codec::blosc(compressor, level, BloscShuffle::None)], text.len(), 1), &text).0.len()
    };
    for compressor in [BloscLz, Lz4, Lz4Hc] {
        assert!(size(compressor, 9) < size(compressor, 1), "{compressor:?}");
    }
    assert!(size(Lz4Hc, 9) < size(Lz4, 9) * 9 / 10);
}

#[test]
fn blosc2_refuses_snappy_and_truncation() {
    let create = |codec| Pipeline::for_writing(&[codec], chunk(100, 4), &Registry::default()).unwrap_err().kind();
    assert_eq!(create(Codec::blosc2(Snappy, 5, BloscShuffle::Byte)), ErrorKind::InvalidInput);
    assert_eq!(create(Codec::new(32026, [0, 0, 0, 0, 5, 4, 1])), ErrorKind::Unsupported);
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn arrays_come_back_from_blocks_of_any_size(shape in prop::collection::vec(1..14usize, 1..5), block in 0..3000u32, transform in 0..4u32, period in 1..9000usize) {
        let chunk = ChunkInfo::new(&shape[..], DType::of::<u16>())?;
        let bytes: Vec<_> = noise(period, 1).into_iter().cycle().take(chunk.byte_len()).collect();
        let codec = Codec::new(32026, [0, block, 0, 0, 5, transform, 1]);
        let pipeline = Pipeline::for_writing(&[codec], chunk, &Registry::default())?;
        let (stored, mask) = encode(&pipeline, &bytes);
        prop_assert_eq!((mask, decode(&pipeline, &stored, 0)?), (0, bytes));
    }
}
