//! ZFP against H5Z-ZFP's streams, on every back end.

use h5_filters::{
    ByteOrder, ChunkInfo, Codec, DType, ErrorKind, Pipeline, Registry, Result, Scratch, StoredFilter, Zfp,
};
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
        let source = json::hex(&case["source"]);
        let mut expected = json::hex(&case["stored"]);
        let (stored, mask) = encode(&json::writer(&case, registry).unwrap(), &source);
        let name = case["name"].as_str().unwrap();
        if name.starts_with("accuracy") && name.contains('i') {
            // H5Z-ZFP misses the tolerance on integers.
            let decoded = decode(&json::reader(&case, registry).unwrap(), &stored, mask).unwrap();
            assert_eq!(decoded, source, "{name}");
            continue;
        }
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
    let registry = Registry::default();
    let float = DType::of::<f32>;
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

fn singles(bytes: &[u8]) -> Vec<f32> {
    bytes.as_chunks().0.iter().map(|bytes| f32::from_ne_bytes(*bytes)).collect()
}

fn kelvin(count: usize) -> Vec<f32> {
    noise(count, 1).into_iter().map(|byte| 280.0 + f32::from(byte) / 256.0).collect()
}

#[test]
fn a_chunk_that_would_miss_the_tolerance_is_stored_exactly() {
    for registry in registries() {
        let optional = writer(Zfp::Accuracy(0.01), &[8, 8], DType::of::<f32>(), &registry).unwrap();
        let filters = optional.filters().map(|filter| filter.clone().with_flags(0));
        let mandatory = Pipeline::new(filters, optional.chunk().clone(), &registry).unwrap();
        for (pipeline, missing) in [(&optional, 1e20), (&optional, -9e9), (&mandatory, f32::MAX)] {
            let mut values = kelvin(64);
            values[9] = missing;
            let bytes = bytemuck::cast_slice(&values);
            assert_eq!(encode(pipeline, bytes), (bytes.to_vec(), 1));
            assert!(pipeline.skips_rounding(1) && !pipeline.skips_rounding(0));
        }
        // Huge values in blocks of their own do no harm.
        let values = [kelvin(32), vec![1e20; 32]].concat();
        assert_eq!(encode(&optional, bytemuck::cast_slice(&values)).1, 0);
    }
}

#[test]
fn a_tolerance_of_zero_loses_nothing() {
    let pipeline = writer(Zfp::Accuracy(0.0), &[4], DType::of::<f32>(), &Registry::default()).unwrap();
    let bytes = [1e20f32, 0.1, -3.0, 1e-9].map(f32::to_ne_bytes).concat();
    let (stored, mask) = encode(&pipeline, &bytes);
    assert_eq!(decode(&pipeline, &stored, mask).unwrap(), bytes);
}

#[test]
fn integers_that_would_overflow_are_stored_exactly() {
    let pipeline = writer(Zfp::Precision(30), &[4], DType::of::<i32>(), &Registry::default()).unwrap();
    for (large, mask) in [((1 << 30) - 1, 0), (1 << 30, 1), (i32::MIN, 1)] {
        assert_eq!(encode(&pipeline, &[1, large, 2, 3].map(i32::to_ne_bytes).concat()).1, mask);
    }
}

#[test]
fn padding_costs_nothing_unless_the_dataset_can_grow_into_it() {
    const FILL: f32 = 9.96921e36;
    let bind = |shape: &[u64]| writer(Zfp::Accuracy(0.01), shape, DType::of::<f32>(), &Registry::default()).unwrap();
    for (rows, columns) in [(5, 6), (7, 12), (2, 3), (8, 9)] {
        let values = kelvin(rows * columns);
        let mut padded = vec![FILL; 12 * 12];
        padded.chunks_mut(12).zip(values.chunks(columns)).for_each(|(to, row)| to[..columns].copy_from_slice(row));
        let scratch = &mut Scratch::default();
        let padded = bytemuck::cast_slice(&padded);

        let fixed = bind(&[12, 12]).with_max_shape(&[12 + rows as u64, columns as u64]);
        let (stored, mask) = fixed.encode_at(&[1, 0], padded, scratch).unwrap();
        let (alone, _) = encode(&bind(&[rows as u64, columns as u64]), bytemuck::cast_slice(&values));
        assert!(mask == 0 && stored.len() <= alone.len() + 8, "{} bytes for {}", stored.len(), alone.len());
        let back = singles(&decode(&fixed, stored, 0).unwrap());
        let inside = back.chunks(12).flat_map(|row| &row[..columns]);
        assert!(inside.zip(&values).all(|(back, value)| (back - value).abs() <= 0.01));

        let growing = bind(&[12, 12]).with_max_shape(&[u64::MAX, u64::MAX]);
        assert_eq!(growing.encode_at(&[1, 0], padded, scratch).unwrap(), (padded, 1));
    }
}

#[test]
fn no_rate_gives_streams_as_long_as_an_unfiltered_chunk() {
    for (rate, shape) in [(32.0, &[8][..]), (32.0, &[64, 64]), (8.0, &[2, 2]), (31.9, &[4])] {
        let pipeline = writer(Zfp::Rate(rate), shape, DType::of::<f32>(), &Registry::default()).unwrap();
        let values = kelvin(shape.iter().product::<u64>() as usize);
        let (stored, mask) = encode(&pipeline, bytemuck::cast_slice(&values));
        assert!(mask == 0 && stored.len() < 4 * values.len(), "{rate} {shape:?}");
    }
    let saves_nothing = |rate| Codec::zfp(Zfp::Rate(rate)).saves_nothing(&DType::of::<f32>());
    assert_eq!([31.0, 32.0, 40.0].map(saves_nothing), [false, true, true]);
}

proptest! {
    #![proptest_config(seeded(300))]

    /// The ratio of the largest value to the tolerance lies on both sides of that at which chunks are checked.
    #[test]
    fn the_tolerance_holds_at_any_magnitude(rank in 1..=4u32, scale in -60..60, ratio in 8..32, seed: u64) {
        let tolerance = 2f32.powi(scale);
        let count = 4usize.pow(rank).max(64);
        let number = |word: &[u8; 4]| i32::from_le_bytes(*word) as f32 * 2f32.powi(scale + ratio - 31);
        let values: Vec<_> = noise(4 * count, seed).as_chunks().0.iter().map(number).collect();
        let mut shape = vec![4; rank as usize];
        shape[0] = count as u64 / 4u64.pow(rank - 1);
        let pipeline = writer(Zfp::Accuracy(tolerance.into()), &shape, DType::of::<f32>(), &Registry::default())?;
        let (stored, mask) = encode(&pipeline, bytemuck::cast_slice(&values));
        let back = singles(&decode(&pipeline, &stored, mask)?);
        prop_assert!(back.iter().zip(&values).all(|(back, value)| (back - value).abs() <= tolerance));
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

#[test]
fn the_reversible_coder_rounds_if_its_bits_are_limited() -> Result<()> {
    for (max_bits, max_precision) in [(100, 64), (16_658, 20)] {
        let mode = Zfp::Expert { min_bits: 1, max_bits, max_precision, min_exponent: -1075 };
        let pipeline = writer(mode, &[4], DType::of::<f64>(), &Registry::default())?;
        let (stored, mask) = encode(&pipeline, bytemuck::cast_slice(&[0.1, 0.2, 0.3, 0.4]));
        assert!(doubles(&decode(&pipeline, &stored, mask)?).ne([0.1, 0.2, 0.3, 0.4]));
        assert!(pipeline.may_be_lossy());
    }
    assert!(!writer(Zfp::Reversible, &[4], DType::of::<f64>(), &Registry::default())?.may_be_lossy());
    Ok(())
}

/// A fuzzer found these client values: the reversible coder, with 20 to 900 bits for each block.
#[test]
fn a_chunk_stays_exact_under_a_header_whose_streams_zfp_cannot_read() -> Result<()> {
    let filter =
        StoredFilter::new(32013, [0x1010_5111, 0x0570_667a, 0x5000_0067, 0xfff0_0000, 0x01c1_8013, 0x4000_0000]);
    let pipeline = Pipeline::new([filter], ChunkInfo::new([6, 7], DType::of::<f64>())?, &Registry::default())?;
    let numbers = Vec::from_iter((0..42).map(|at| f64::from(at / 28) / 3.0));
    let (stored, mask) = encode(&pipeline, bytemuck::cast_slice(&numbers));
    assert!(doubles(&decode(&pipeline, &stored, mask)?).eq(numbers));
    Ok(())
}
