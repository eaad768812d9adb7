//! VBZ's streams, worked out by hand, and what it refuses.

use h5_filters::{Codec, ErrorKind, Pipeline, Registry};

use crate::json;
use crate::samples::{chunk, decode, encode, pipeline};

#[test]
fn a_signal_gets_the_client_values_of_fast5_files() {
    assert_eq!(json::filters_of(&pipeline(&[Codec::vbz(1)], 100, 2)), [(32020, vec![0, 2, 1, 1])]);
}

#[test]
fn differences_wrap_around_and_take_the_bytes_that_they_need() {
    let signal = [1, -1, 200, i16::MIN, i16::MAX].map(i16::to_le_bytes).concat();
    // The differences are 1, -2, 201, 32568 and -1, whose codes are 2, 3, 402, 65136 and 1.
    let stored = [10, 0, 0, 0, 0b01_01_00_00, 0, 2, 3, 0x92, 0x01, 0x70, 0xfe, 1];
    let pipeline = pipeline(&[Codec::vbz(0)], 5, 2);
    assert_eq!(encode(&pipeline, &signal), (stored.to_vec(), 0));
    assert_eq!(decode(&pipeline, &stored, 0).unwrap(), signal);
}

#[test]
fn what_the_plugin_could_not_use_is_refused() {
    let mistakes = [
        (vec![Codec::vbz(1)], 8),
        (vec![Codec::vbz(23)], 2),
        (vec![Codec::vbz(1), Codec::fletcher32()], 2),
        (vec![Codec::new(32020, [0, 0, 0, 1])], 2),
        (vec![Codec::new(32020, [0, 4, 1, 1])], 2),
        (vec![Codec::new(32020, [2, 2, 1, 1])], 2),
    ];
    for (codecs, size) in mistakes {
        let error = Pipeline::for_writing(&codecs, chunk(5, size), &Registry::default()).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidInput, "{codecs:?}");
    }
}
