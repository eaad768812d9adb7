//! Noise is stored and everything else compressed, in one stream that any zlib reads.

use h5_filters::{Codec, ErrorKind};

use crate::samples::{decode, encode, noise, pipeline};

const PLANE: usize = 64 << 10;

fn deflated(bytes: &[u8]) -> Vec<u8> {
    let pipeline = pipeline(&[Codec::deflate(4)], bytes.len(), 1);
    let (stored, mask) = encode(&pipeline, bytes);
    assert_eq!((decode(&pipeline, &stored, 0).unwrap(), mask), (bytes.to_vec(), 0));
    stored
}

#[test]
fn noise_is_stored_wherever_it_lies() {
    let noise = noise(PLANE, 1);
    let zeros = vec![0; PLANE];
    for planes in [[&noise, &zeros, &zeros], [&zeros, &noise, &zeros], [&zeros, &zeros, &noise]] {
        let stored = deflated(&planes.map(Vec::as_slice).concat());
        // zlib's own stored blocks are shorter.
        let block = [&[0xff, 0xff, 0, 0], &noise[..0xffff]].concat();
        assert!(stored.windows(block.len()).any(|window| window == block));
        assert!(stored.len() < PLANE + 400, "{}", stored.len());
    }
}

#[test]
fn a_plane_that_looks_flat_but_repeats_is_compressed() {
    for period in [256, 4099, 16 << 10, 20_011, 32_000] {
        let bytes: Vec<_> = noise(period, 2).into_iter().cycle().take(2 * PLANE).collect();
        let len = deflated(&bytes).len();
        assert!(len < period + 2 * PLANE / 50, "{len} bytes for a period of {period}");
    }
    let ramp: Vec<_> = (0..PLANE).map(|index| index as u8).collect();
    assert!(deflated(&ramp).len() < 1000);
}

#[test]
fn noise_of_seven_bits_is_compressed() {
    let bytes: Vec<_> = noise(PLANE, 3).iter().map(|byte| byte & 0x7f).collect();
    assert!(deflated(&bytes).len() < PLANE * 89 / 100);
}

#[test]
fn a_flipped_bit_in_a_stored_block_fails_the_checksum() {
    let mut stored = deflated(&[noise(PLANE, 4), vec![0; PLANE]].concat());
    stored[1000] ^= 4;
    let error = decode(&pipeline(&[Codec::deflate(4)], 2 * PLANE, 1), &stored, 0).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Corrupt);
    assert_eq!(error.to_string(), "filter 1 (deflate): the zlib stream is damaged: its checksum is wrong");
}

#[test]
fn unshuffled_counters_are_as_small_as_with_zlib() {
    let bytes: Vec<_> = (0..20_000u32).flat_map(u32::to_le_bytes).collect();
    let zlib_len = 27_717;
    assert!(deflated(&bytes).len() < zlib_len * 102 / 100);
}

#[cfg(feature = "flate2")]
#[test]
fn the_option_chooses_flate2_and_each_back_end_reads_the_other() {
    use h5_filters::{Backend, Pipeline, Registry, Scratch};

    let bytes: Vec<_> = (0..PLANE as u32).flat_map(|index| (index / 3).to_le_bytes()).collect();
    let codecs = [
        Codec::deflate(4),
        #[cfg(feature = "blosc")]
        Codec::blosc(h5_filters::BloscCompressor::Zlib, 4, h5_filters::BloscShuffle::None),
    ];
    let scratch = &mut Scratch::default();
    for codec in codecs.chunks(1) {
        let own = pipeline(codec, bytes.len(), 1);
        let other = Pipeline::for_writing(codec, own.chunk().clone(), &Registry::default().prefer(Backend::Flate2));
        let other = other.unwrap();
        let streams = [&own, &other].map(|pipeline| pipeline.encode(&bytes, scratch).unwrap().0.to_vec());
        assert!(streams[0] != streams[1]);
        assert!(other.decode(&streams[0], 0, scratch).unwrap() == bytes);
        assert!(own.decode(&streams[1], 0, scratch).unwrap() == bytes);
    }
}
