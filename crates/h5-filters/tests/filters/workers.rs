//! The blocks of one chunk on several threads.

use h5_filters::{Bitshuffle, BloscCompressor, BloscShuffle, Codec, ErrorKind, Scratch};

use crate::samples::{encode, noise, pipeline};

#[test]
fn threads_decode_the_same_bytes_and_notice_a_cut() {
    let bytes = noise(1002, 1).repeat(801);
    let scratch = &mut Scratch::default();
    scratch.set_pool_idle(true);
    let with_delta = Codec::new(32026, [0, 0, 0, 0, 5, 3, 1]);
    for codec in
        [Codec::bitshuffle(Bitshuffle::Lz4), Codec::blosc(BloscCompressor::Lz4, 3, BloscShuffle::Bit), with_delta]
    {
        let pipeline = pipeline(&[codec], bytes.len() / 2, 2);
        let (stored, mask) = encode(&pipeline, &bytes);
        assert!(pipeline.decode(&stored, mask, scratch).unwrap() == bytes);
        assert_eq!(pipeline.decode(&stored[..stored.len() / 2], mask, scratch).unwrap_err().kind(), ErrorKind::Corrupt);
    }
}
