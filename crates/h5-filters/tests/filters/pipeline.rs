//! Masks, missing filters, filters of one's own, and settings that are refused.

use h5_filters::filter::{Call, Filter};
use h5_filters::{
    Bitshuffle, BloscCompressor, BloscShuffle, ChunkInfo, Codec, DType, ErrorKind, Pipeline, Registry, Result, Scratch,
    StoredFilter,
};

use crate::samples::{chunk, decode, encode, pipeline};

/// Reverses a chunk, unless it starts with a zero.
struct Reverse;

impl Filter for Reverse {
    fn decode(&self, input: &[u8], output: &mut [u8], _: &mut Call<'_>) -> Result<usize> {
        output.iter_mut().zip(input.iter().rev()).for_each(|(to, from)| *to = *from);
        Ok(input.len())
    }

    fn encode(&self, input: &[u8], output: &mut [u8], call: &mut Call<'_>) -> Result<Option<usize>> {
        (input[0] != 0).then(|| self.decode(input, output, call)).transpose()
    }
}

fn reader(filters: &[StoredFilter], registry: &Registry) -> Pipeline {
    Pipeline::new(filters.to_vec(), chunk(2, 2), registry).unwrap()
}

#[test]
fn pipelines_are_shared_and_scratch_moves_between_threads() {
    let pipeline = pipeline(&[Codec::shuffle()], 2, 2);
    let mut scratch = Scratch::default();
    let decoded = std::thread::scope(|scope| {
        scope.spawn(|| pipeline.decode(&[1, 3, 2, 4], 0, &mut scratch).unwrap().to_vec()).join()
    });
    assert_eq!(decoded.unwrap(), [1, 2, 3, 4]);
}

#[test]
fn a_missing_filter_fails_only_the_chunks_that_need_it() {
    let pipeline =
        reader(&[StoredFilter::new(2, [2]), StoredFilter::new(32017, []).with_name("sz")], &Registry::default());
    assert_eq!(decode(&pipeline, &[1, 3, 2, 4], 0b10).unwrap(), [1, 2, 3, 4]);
    assert_eq!(decode(&pipeline, &[1, 3, 2, 4], 0b11).unwrap(), [1, 3, 2, 4]);
    let error = decode(&pipeline, &[1, 3, 2, 4], 0).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unsupported);
    assert!(error.to_string().starts_with("filter 32017 (sz) is not available"), "{error}");
}

#[cfg(not(feature = "blosc"))]
#[test]
fn a_filter_that_is_not_compiled_in_names_its_feature() {
    let error = decode(&reader(&[StoredFilter::new(32026, [])], &Registry::default()), &[0], 0).unwrap_err();
    assert_eq!(error.to_string(), "filter 32026 (blosc2) is not compiled in; turn on the cargo feature `blosc`");
}

#[test]
fn a_filter_of_ones_own_serves_only_its_registry() {
    let codecs = [Codec::new(400, [7]).with_name("reverse")];
    let registry = Registry::default().with(400, Reverse);
    let pipeline = Pipeline::for_writing(&codecs, chunk(2, 2), &registry).unwrap();
    let expected = StoredFilter::new(400, [7]).with_name("reverse").with_flags(StoredFilter::OPTIONAL);
    assert!(pipeline.filters().eq([&expected]));
    assert_eq!(encode(&pipeline, &[1, 2, 3, 4]), (vec![4, 3, 2, 1], 0));
    assert_eq!(encode(&pipeline, &[0, 2, 3, 4]), (vec![0, 2, 3, 4], 1));
    assert!(Pipeline::for_writing(&codecs, chunk(2, 2), &Registry::default()).is_err());
}

#[test]
fn a_filter_of_ones_own_replaces_a_built_in_one() {
    let pipeline = reader(&[StoredFilter::new(2, [2])], &Registry::default().with(2, Reverse));
    let mut scratch = Scratch::default();
    assert_eq!(pipeline.decode_planes(&[1, 2, 3, 4], 0, &mut scratch).unwrap().as_bytes().unwrap(), [4, 3, 2, 1]);
}

#[test]
fn a_mandatory_filter_is_never_skipped() {
    let lzf = reader(&[StoredFilter::new(32000, [])], &Registry::default());
    assert_eq!(encode(&lzf, &[1, 2, 3, 4]), (vec![3, 1, 2, 3, 4], 0));
    let own = reader(&[StoredFilter::new(400, [])], &Registry::default().with(400, Reverse));
    assert_eq!(own.encode(&[0; 4], &mut Scratch::default()).unwrap_err().kind(), ErrorKind::InvalidInput);
}

#[test]
fn fletcher32_reports_every_flipped_bit_and_accepts_the_old_byte_order() {
    let pipeline = pipeline(&[Codec::fletcher32()], 4, 1);
    // The sums are 0x0102 + 0x0304, and 2 * 0x0102 + 0x0304.
    let stored = [1, 2, 3, 4, 0x06, 0x04, 0x08, 0x05];
    assert_eq!(decode(&pipeline, &stored, 0).unwrap(), [1, 2, 3, 4]);
    assert_eq!(decode(&pipeline, &[1, 2, 3, 4, 0x04, 0x06, 0x05, 0x08], 0).unwrap(), [1, 2, 3, 4]);
    for bit in 0..64 {
        let damaged = (u64::from_le_bytes(stored) ^ 1 << bit).to_le_bytes();
        assert!(decode(&pipeline, &damaged, 0).unwrap_err().to_string().contains("checksum"));
    }
}

#[test]
fn senseless_settings_are_refused_at_creation() {
    let blosc = Codec::blosc(BloscCompressor::Lz4, 10, BloscShuffle::Byte);
    let bitshuffles = [Codec::bitshuffle(Bitshuffle::Zstd(23)), Codec::new(32008, [12])];
    for codec in [Codec::deflate(10), Codec::zstd(23), Codec::bzip2(0), blosc].into_iter().chain(bitshuffles) {
        let registry = Registry::default();
        let expected = if registry.contains(codec.id()) { ErrorKind::InvalidInput } else { ErrorKind::Unsupported };
        assert_eq!(Pipeline::for_writing(&[codec], chunk(8, 4), &registry).unwrap_err().kind(), expected);
    }
}

#[test]
fn lengths_that_cannot_be_are_refused() {
    assert!(ChunkInfo::new([u64::MAX / 2], DType::of::<u8>()).is_err());
    assert!(Pipeline::new(vec![StoredFilter::new(3, []); 33], chunk(1, 1), &Registry::default()).is_err());
    let pipeline = pipeline(&[Codec::shuffle()], 2, 2);
    let scratch = &mut Scratch::default();
    assert_eq!(pipeline.encode(&[0; 3], scratch).unwrap_err().kind(), ErrorKind::InvalidInput);
    assert_eq!(pipeline.decode_into(&[0; 4], 0, &mut [0; 5], scratch).unwrap_err().kind(), ErrorKind::InvalidInput);
}

#[test]
fn nbit_refuses_the_records_that_libhdf5_garbles() {
    let byte = [1, 1, 0, 4, 0];
    let array_of_arrays = [&[2, 1, 2, 1][..], &byte].concat();
    let values = [&[22, 0, 2, 3, 2, 2, 0][..], &array_of_arrays, &[1], &byte].concat();
    let error = decode(&reader(&[StoredFilter::new(5, values)], &Registry::default()), &[0; 3], 0).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unsupported);
}

/// These are the client values that libhdf5 leaves for variable-length data.
#[test]
fn an_optional_filter_without_its_parameters_is_skipped() {
    for filter in [StoredFilter::new(2, []), StoredFilter::new(4, [169, 8])] {
        let optional = reader(&[filter.clone().with_flags(StoredFilter::OPTIONAL)], &Registry::default());
        assert_eq!(encode(&optional, &[1, 2, 3, 4]), (vec![1, 2, 3, 4], 1));
        assert!(reader(&[filter], &Registry::default()).encode(&[0; 4], &mut Scratch::default()).is_err());
    }
}
