//! SZIP, N-bit and scale-offset on the numbers that they find hard.

use array_core::{Encoding, Field, IntType};
use h5_filters::{ByteOrder, ChunkInfo, Codec, DType, ErrorKind, Kind, Pipeline, Registry, Result, StoredFilter};
use proptest::prelude::*;

use crate::json;
use crate::samples::{decode, encode, fixtures, noise, seeded};

fn writer(codecs: &[Codec], count: usize, dtype: DType) -> Result<Pipeline> {
    Pipeline::for_writing(codecs, ChunkInfo::new([count], dtype)?, &Registry::default())
}

fn there_and_back(pipeline: &Pipeline, bytes: &[u8]) -> (usize, Vec<u8>) {
    let (stored, mask) = encode(pipeline, bytes);
    (stored.len(), decode(pipeline, &stored, mask).unwrap())
}

fn narrow(size: usize, is_signed: bool, precision: u32, offset: u32, order: ByteOrder) -> DType {
    DType::new(size, Kind::Int(IntType::new(is_signed, precision, order).with_offset(offset))).unwrap()
}

#[test]
fn nbit_describes_a_record_as_libhdf5_does() -> Result<()> {
    let inner = DType::new(4, Kind::Record([Field::new("a", 1, narrow(2, false, 9, 3, ByteOrder::Big))].into()))?;
    let fields = [
        Field::new("numbers", 0, DType::array(narrow(2, true, 5, 7, ByteOrder::Little), [3])?),
        Field::new("text", 7, DType::fixed_string(3, Encoding::Ascii)?),
        Field::new("record", 10, inner.clone()),
        Field::new("records", 16, DType::array(inner, [2])?),
    ];
    let pipeline = writer(&[Codec::nbit()], 5, DType::new(24, Kind::Record(fields.into()))?)?;
    let case = fixtures().into_iter().find(|case| case["name"] == "nested |V24").unwrap();
    assert_eq!(json::filters_of(&pipeline), json::filters(&case["filters"]));
    Ok(())
}

#[test]
fn what_they_cannot_take_is_refused_at_creation() {
    let text = DType::fixed_string(4, Encoding::Ascii).unwrap();
    let int = DType::of::<i16>;
    let mut mistakes =
        [Codec::szip(8), Codec::nbit(), Codec::scale_offset(0)].map(|codec| (vec![codec], text.clone())).to_vec();
    mistakes.extend(
        [Codec::szip(7), Codec::szip(34), Codec::szip(32), Codec::scale_offset(17), Codec::new(6, [0, 2])]
            .map(|codec| (vec![codec], int())),
    );
    mistakes.extend([Codec::nbit(), Codec::scale_offset(0)].map(|codec| (vec![Codec::shuffle(), codec], int())));
    for (codecs, dtype) in mistakes {
        assert_eq!(writer(&codecs, 20, dtype).unwrap_err().kind(), ErrorKind::InvalidInput, "{codecs:?}");
    }
}

#[test]
fn no_bit_is_dropped_from_the_result_of_another_filter() -> Result<()> {
    let twelve_bits = narrow(4, false, 12, 0, ByteOrder::Little);
    let bytes: Vec<_> = (4000..4064u32).flat_map(u32::to_le_bytes).collect();
    for (codec, dtype) in [
        (Codec::nbit(), twelve_bits.clone()),
        (Codec::szip(8), twelve_bits),
        (Codec::scale_offset(1), DType::of::<f32>()),
    ] {
        let alone = writer(&[codec], 64, dtype)?;
        let filters = [StoredFilter::new(2, [4])].into_iter().chain(alone.filters().cloned());
        let pipeline = Pipeline::new(filters, alone.chunk().clone(), &Registry::default())?;
        assert_eq!(there_and_back(&pipeline, &bytes).1, bytes);
    }
    Ok(())
}

#[test]
fn scale_offset_keeps_its_digits_or_the_whole_floats() -> Result<()> {
    const FILL: f32 = 9.96921e36;
    let chunk = ChunkInfo::new([64], DType::of::<f32>())?.with_fill_value(&FILL.to_ne_bytes());
    let pipeline = Pipeline::for_writing(&[Codec::scale_offset(2)], chunk, &Registry::default())?;
    for (odd, is_packed) in
        [(FILL, true), (-9999.0, true), (f32::NAN, false), (f32::INFINITY, false), (-1e20, false), (-1e7, false)]
    {
        let mut values: Vec<_> = (0..64u8).map(|index| 280.0 + f32::from(index) / 7.0).collect();
        values[5] = odd;
        let (len, back) = there_and_back(&pipeline, bytemuck::cast_slice(&values));
        assert_eq!(len < 256, is_packed, "{odd}");
        for (back, value) in back.as_chunks().0.iter().zip(values) {
            assert!(*back == value.to_ne_bytes() || is_packed && (f32::from_ne_bytes(*back) - value).abs() < 0.006);
        }
    }
    Ok(())
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn integers_come_back(size in prop::sample::select(vec![1usize, 2, 4, 8]), count in 32..700usize, varying in 0..=64u32, choice in 0..=8u32, is_signed: bool, is_big: bool, seed: u64) {
        let words = noise(8 * count + 8, seed);
        let words: Vec<_> = words.as_chunks().0.iter().map(|word| u64::from_le_bytes(*word)).collect();
        // Around zero, around the sign bit, or anywhere.
        let base = [u64::MAX - 2, (1 << (8 * size - 1)) - 2, words[count]][(seed % 3) as usize];
        let number = |word: &u64| base.wrapping_add(word.unbounded_shr(64 - varying)).to_le_bytes()[..size].to_vec();
        let mut numbers: Vec<_> = words[..count].iter().map(number).collect();
        if is_big { numbers.iter_mut().for_each(|number| number.reverse()); }
        let dtype = narrow(size, is_signed, 8 * size as u32, 0, if is_big { ByteOrder::Big } else { ByteOrder::Little });
        for codec in [Codec::scale_offset(choice), Codec::szip(2 + 2 * choice), Codec::new(4, [4, 32])] {
            let bytes = numbers.concat();
            prop_assert_eq!(there_and_back(&writer(&[codec], count, dtype.clone())?, &bytes).1, bytes);
        }
    }
}
