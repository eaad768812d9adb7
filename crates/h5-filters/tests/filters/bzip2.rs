//! Our bzip2 decoder, on streams from the port of libbz2 that encodes for us.

use h5_filters::{Codec, ErrorKind};

use crate::json;
use crate::samples::{decode, encode, noise, pipeline};

fn assert_comes_back(bytes: &[u8]) {
    let pipeline = pipeline(&[Codec::bzip2(1)], bytes.len(), 1);
    assert!(decode(&pipeline, &encode(&pipeline, bytes).0, 0).unwrap() == bytes, "{} bytes", bytes.len());
}

#[test]
fn runs_of_every_length_come_back_at_every_place() {
    for len in (1..12).chain(254..262).chain([510, 5000]) {
        for before in 0..10 {
            for after in [0, 1, 50] {
                assert_comes_back(&[noise(before, 1), vec![4; len], noise(after, 2)].concat());
            }
        }
    }
}

#[test]
fn runs_of_four_which_grow_come_back() {
    assert_comes_back(&Vec::from_iter((0..4000).map(|index| (index / 4 % 3) as u8)));
}

#[test]
fn a_block_that_repeats_itself_comes_back() {
    for (period, count) in [(2, 3000), (3, 1024), (1024, 4), (1500, 3)] {
        assert_comes_back(&noise(period, 1).repeat(count));
    }
}

#[test]
fn several_blocks_with_rare_bytes_come_back() {
    let words = noise(700_000, 1);
    let skewed = words.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word).trailing_zeros() as u8);
    assert_comes_back(&Vec::from_iter(skewed.chain(noise(60_000, 2))));
}

#[test]
fn any_flipped_bit_is_an_error_or_changes_nothing() {
    let bytes: Vec<_> = noise(300, 1).iter().map(|byte| byte / 64).collect();
    let pipeline = pipeline(&[Codec::bzip2(9)], bytes.len(), 1);
    let (stored, _) = encode(&pipeline, &bytes);
    for bit in 0..8 * stored.len() {
        let mut damaged = stored.clone();
        damaged[bit / 8] ^= 1 << (bit % 8);
        match decode(&pipeline, &damaged, 0) {
            Ok(decoded) => assert_eq!(decoded, bytes),
            Err(error) => assert!(matches!(error.kind(), ErrorKind::Corrupt | ErrorKind::Unsupported), "{error}"),
        }
    }
}

/// The block is `aaaa`, with the right checksums. libbz2 refuses it too.
#[test]
fn a_run_without_its_length_is_an_error() {
    let stored = json::hex(&"425a6831314159265359881233a600000001002000200021010485dc914e142422048ce980".into());
    let error = decode(&pipeline(&[Codec::bzip2(1)], 4, 1), &stored, 0).unwrap_err();
    assert!(error.kind() == ErrorKind::Corrupt && error.to_string().contains("length of a run"), "{error}");
}
