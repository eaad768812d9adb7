//! ZFP against H5Z-ZFP's streams, on every back end.

use h5_filters::{ByteOrder, ChunkInfo, Codec, DType, ErrorKind, Pipeline, Registry, Result, StoredFilter, Zfp};
use proptest::prelude::*;
use serde_json::Value;

use crate::json::{self, registries};
use crate::samples::{decode, encode, fixtures, noise, seeded};

fn cases() -> Vec<Value> {
    let cases: Vec<_> = fixtures().into_iter().filter(|case| case.get("source").is_some()).collect();
    assert_eq!(cases.len(), 60);
    cases
}

fn writer(mode: Zfp, shape: &[u64], dtype: DType, registry: &Registry) -> Result<Pipeline> {
    Pipeline::for_writing(&[Codec::zfp(mode)], ChunkInfo::new(shape, dtype)?, registry)
}

fn doubles(bytes: &[u8]) -> impl Iterator<Item = f64> {
    bytes.as_chunks().0.iter().map(|bytes| f64::from_ne_bytes(*bytes))
}

#[test]
fn streams_equal_those_of_h5z_zfp_up_to_padding() {
    for (registry, case) in
        registries().iter().flat_map(|registry| cases().into_iter().map(move |case| (registry, case)))
    {
        let (source, mut expected) = (json::hex(&case["source"]), json::hex(&case["stored"]));
        let (stored, mask) = encode(&json::writer(&case, registry).unwrap(), &source);
        let name = case["name"].as_str().unwrap();
        if !name.starts_with("rate") {
            expected.resize(expected.len().next_multiple_of(8), 0);
        }
        assert_eq!((stored, mask), (expected, 0), "{name}");
    }
}

#[test]
fn a_swapped_header_gives_big_endian_numbers() {
    let is_lossless_big = |case: &Value| case["name"].as_str().unwrap().starts_with("reversible >");
    let cases: Vec<_> = cases().into_iter().filter(is_lossless_big).collect();
    assert_eq!(cases.len(), 4);
    for case in cases {
        assert_eq!(json::filters(&case["filters"])[0].1[1].to_be_bytes(), *b"zfp\x05");
        let reader = json::reader(&case, &Registry::default()).unwrap();
        assert_eq!(decode(&reader, &json::hex(&case["stored"]), 0).unwrap(), json::hex(&case["source"]));
    }
}

#[test]
fn one_missing_byte_is_an_error() {
    for registry in registries() {
        for case in cases() {
            let stored = json::hex(&case["stored"]);
            let error = decode(&json::reader(&case, &registry).unwrap(), &stored[..stored.len() - 1], 0).unwrap_err();
            assert!(error.to_string().ends_with("cut short"), "{}: {error}", case["name"]);
        }
    }
}

#[test]
fn a_header_for_another_chunk_or_codec_is_an_error() {
    let registry = Registry::default();
    let good = writer(Zfp::Rate(8.0), &[4, 8], DType::of::<f32>(), &registry).unwrap();
    let values = json::filters_of(&good).remove(0).1;
    let failure = |values: &[u32], shape: [u64; 2], dtype| {
        let reader =
            Pipeline::new([StoredFilter::new(32013, values)], ChunkInfo::new(shape, dtype).unwrap(), &registry);
        decode(&reader.unwrap(), &[0; 32], 0).err().map(|error| error.kind())
    };
    assert_eq!(failure(&values, [4, 8], DType::of::<f32>()), None);
    assert_eq!(failure(&values, [8, 4], DType::of::<f32>()), Some(ErrorKind::Corrupt));
    assert_eq!(failure(&values, [4, 8], DType::of::<i32>()), Some(ErrorKind::Corrupt));
    assert_eq!(failure(&values[..3], [4, 8], DType::of::<f32>()), Some(ErrorKind::Corrupt));
    for (word, added, kind) in
        [(0, 1 << 12, ErrorKind::Unsupported), (1, 1 << 24, ErrorKind::Unsupported), (1, 1, ErrorKind::Corrupt)]
    {
        let mut values = values.clone();
        values[word] += added;
        assert_eq!(failure(&values, [4, 8], DType::of::<f32>()), Some(kind));
    }
}

#[test]
fn what_zfp_cannot_take_is_refused_at_creation() {
    let (registry, float) = (Registry::default(), DType::of::<f32>);
    let refused = |mode, shape: &[u64], dtype| {
        writer(mode, shape, dtype, &registry).unwrap_err().kind() == ErrorKind::InvalidInput
    };
    for dtype in [DType::of::<i16>(), DType::of::<u32>(), DType::of::<bool>(), DType::of::<[f32; 2]>()] {
        assert!(refused(Zfp::Reversible, &[8], dtype));
    }
    for shape in [&[1, 1][..], &[2, 2, 2, 2, 2], &[2, 2, 2, 4097]] {
        assert!(refused(Zfp::Reversible, shape, float()));
    }
    let expert = |min_bits, max_bits| Zfp::Expert { min_bits, max_bits, max_precision: 32, min_exponent: 0 };
    for mode in
        [Zfp::Rate(0.0), Zfp::Rate(1e9), Zfp::Precision(0), Zfp::Accuracy(f64::NAN), expert(90, 80), expert(1, 8)]
    {
        assert!(refused(mode, &[8], float()), "{mode:?}");
    }
    assert!(writer(Zfp::Reversible, &[2, 2, 1, 2, 4096], float(), &registry).is_ok());
    let late = [Codec::shuffle(), Codec::zfp(Zfp::Reversible)];
    assert!(Pipeline::for_writing(&late, ChunkInfo::new([8], float()).unwrap(), &registry).is_err());
}

#[test]
fn a_chunk_with_nan_or_infinity_is_stored_unfiltered() {
    let dtype = DType::of::<f32>().with_order(ByteOrder::Big);
    let pipeline = writer(Zfp::Accuracy(0.1), &[4], dtype, &Registry::default()).unwrap();
    for odd in [f32::NAN, f32::NEG_INFINITY] {
        let bytes = [1.0, 2.0, odd, 4.0].map(f32::to_be_bytes).concat();
        assert_eq!(encode(&pipeline, &bytes), (bytes, 1));
    }
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn back_ends_agree_and_keep_the_tolerance(shape in prop::collection::vec(2..7u64, 1..=4), tolerance in 1e-6..9.0, seed: u64) {
        let numbers = noise(shape.iter().product::<u64>() as usize, seed).into_iter().map(|byte| f64::from(byte) / 3.0);
        let bytes: Vec<_> = numbers.flat_map(f64::to_ne_bytes).collect();
        let bind = |registry: &Registry| writer(Zfp::Accuracy(tolerance), &shape, DType::of::<f64>(), registry).unwrap();
        let (stored, _) = encode(&bind(&Registry::default()), &bytes);
        for pipeline in registries().iter().map(bind) {
            prop_assert_eq!(&encode(&pipeline, &bytes).0, &stored);
            let back = decode(&pipeline, &stored, 0)?;
            prop_assert!(doubles(&back).zip(doubles(&bytes)).all(|(back, number)| (back - number).abs() <= tolerance));
        }
    }

    #[test]
    fn reversible_mode_keeps_any_bits(shape in prop::collection::vec(2..6u64, 1..=4), kind in 0..4usize, seed: u64) {
        let dtype = [DType::of::<f32>(), DType::of::<f64>(), DType::of::<i32>(), DType::of::<i64>()][kind].clone();
        for registry in registries() {
            let optional = writer(Zfp::Reversible, &shape, dtype.clone(), &registry)?;
            let mandatory = optional.filters().map(|filter| filter.clone().with_flags(0));
            let pipeline = Pipeline::new(mandatory, optional.chunk().clone(), &registry)?;
            let bytes = noise(pipeline.chunk().byte_len(), seed);
            prop_assert_eq!(decode(&pipeline, &encode(&pipeline, &bytes).0, 0)?, bytes);
        }
    }
}
