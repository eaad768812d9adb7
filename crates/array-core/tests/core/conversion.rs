//! Which conversions happen, and what they give.

use array_core::internal::Mode;
use array_core::{
    ByteOrder, DType, DynArray, Element, Encoding, ErrorKind, Field, FloatFormat, FloatType, IntType, Kind, Padding,
    ReadArray, Result, StringType, ToArray, Value, Variant,
};
use proptest::prelude::*;

fn stored(size: usize, kind: Kind, bytes: &[u8]) -> DynArray {
    DynArray::from_bytes([bytes.len() / size], DType::new(size, kind).unwrap(), bytes.to_vec()).unwrap()
}

fn float(format: FloatFormat, order: ByteOrder) -> Kind {
    Kind::Float(FloatType::new(format, order))
}

fn reads<F: Element + Default, T: Element>() -> bool {
    DynArray::new([F::default()]).unwrap().read::<T>().is_ok()
}

#[test]
fn only_conversions_that_keep_every_value_are_implicit() {
    assert!(reads::<u8, i16>() && reads::<i16, f32>() && reads::<u32, f64>() && reads::<f32, f64>());
    assert!(reads::<bool, u8>() && reads::<u64, i128>());
    assert!(!reads::<u8, i8>() && !reads::<i8, u64>() && !reads::<i32, f32>() && !reads::<i64, f64>());
    assert!(!reads::<f64, f32>() && !reads::<f32, i64>() && !reads::<u8, bool>() && !reads::<u8, String>());
    let error = DynArray::new([1.0f64]).unwrap().read::<f32>().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::TypeMismatch);
    assert!(error.to_string().contains("f8") && error.to_string().contains("f4"), "{error}");
}

/// By the fast loop, and by the general one, which a foreign byte order in the target forces.
fn cast<F: Element, T: Element>(value: F) -> [T; 2] {
    let array = DynArray::new([value]).unwrap();
    let general = array.clone().astype(&DType::of::<T>().with_order(ByteOrder::Big)).unwrap();
    [array.cast().read_scalar().unwrap(), general.read_scalar().unwrap()]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::with_cases(2000) })]

    #[test]
    fn casts_round_and_saturate(bits: u64, shift in 0..64u32, scale in -160..140i32) {
        let int = bits as i64 >> shift;
        let real = (bits as i64 >> shift) as f64 * 2f64.powi(scale - 64);
        prop_assert_eq!(cast::<f64, f32>(real).map(f32::to_bits), [(real as f32).to_bits(); 2]);
        prop_assert_eq!(cast::<f64, i16>(real), [real as i16; 2]);
        prop_assert_eq!(cast::<f64, u64>(real), [real as u64; 2]);
        prop_assert_eq!(cast::<i64, f32>(int), [int as f32; 2]);
        prop_assert_eq!(cast::<u64, f64>(bits), [bits as f64; 2]);
        prop_assert_eq!(cast::<i64, u16>(int), [int.clamp(0, 65535) as u16; 2]);
        prop_assert_eq!(cast::<u64, i32>(bits >> shift), [(bits >> shift).min(i32::MAX as u64) as i32; 2]);
    }
}

#[test]
fn every_f16_has_the_value_that_its_fields_say() {
    let bytes: Vec<u8> = (0..=u16::MAX).flat_map(u16::to_be_bytes).collect();
    let array = stored(2, float(FloatFormat::F16, ByteOrder::Big), &bytes);
    for ((bits, fast), general) in (0..=u16::MAX).zip(array.read::<f32>().unwrap()).zip(array.values()) {
        let exponent = i32::from(bits >> 10 & 31);
        let fraction = f64::from(bits & 1023) / 1024.0;
        let magnitude = match exponent {
            0 => fraction * 2f64.powi(-14),
            31 if fraction == 0.0 => f64::INFINITY,
            31 => f64::NAN,
            _ => (1.0 + fraction) * 2f64.powi(exponent - 15),
        };
        let expected = if bits >> 15 == 1 { -magnitude } else { magnitude };
        let Value::Float(general) = general else { panic!("{general:?}") };
        for found in [f64::from(fast), general] {
            assert!(found.to_bits() == expected.to_bits() || (found.is_nan() && expected.is_nan()), "{bits:#x}");
        }
    }
}

#[test]
fn wide_floats_need_a_cast_and_give_the_nearest_f64() {
    // x87: one third, minus infinity, and the largest number.
    let words: [u128; 3] = [0x3ffd_aaaa_aaaa_aaaa_aaab, 0xffff_8000_0000_0000_0000, 0x7ffe_ffff_ffff_ffff_ffff];
    let array = stored(16, float(FloatFormat::X87, ByteOrder::Little), &words.map(u128::to_le_bytes).concat());
    assert_eq!(array.read::<f64>().unwrap_err().kind(), ErrorKind::TypeMismatch);
    assert_eq!(array.cast().read::<f64>().unwrap()[..], [1.0 / 3.0, f64::NEG_INFINITY, f64::INFINITY]);
    let quadruple = stored(16, float(FloatFormat::F128, ByteOrder::Big), &(0xc000_4000u128 << 96).to_be_bytes());
    assert_eq!(quadruple.cast().read::<f64>().unwrap()[..], [-2.5]);
}

#[test]
fn vax_floats_have_their_words_swapped() {
    let format = FloatFormat::new(31, 23..31, 0..23, 129, true);
    let array = stored(4, float(format, ByteOrder::Vax), &[0x80, 0x40, 0, 0, 0x20, 0xc1, 0, 0]);
    assert_eq!(array.read::<f64>().unwrap()[..], [1.0, -2.5]);
}

#[test]
fn integers_ignore_their_padding_bits() {
    let kind = Kind::Int(IntType::new(true, 12, ByteOrder::Big).with_offset(7));
    let word = |value: i32| (((value as u32 & 0xfff) << 7) | !(0xfff << 7)).to_be_bytes()[1..].to_vec();
    let array = stored(3, kind, &[-2048, -1, 0, 2047].map(word).concat());
    assert_eq!(array.read::<i16>().unwrap()[..], [-2048, -1, 0, 2047]);
    assert!(array.read::<i8>().is_err());
}

#[test]
fn a_write_converts_numbers_only_where_the_value_stays() {
    let write = |data: &dyn ToArray, to: DType| {
        data.to_raw().unwrap().convert(&to, Mode::Checked).map(|raw| raw.bytes().to_vec())
    };
    assert_eq!(write(&[0, 255], DType::of::<u8>()).unwrap(), [0, 255]);
    assert_eq!(write(&-0.5, DType::of::<f32>()).unwrap(), (-0.5f32).to_ne_bytes());
    assert!(write(&f64::NAN, DType::of::<f32>()).is_ok());
    assert!(write(&256, DType::of::<u8>()).is_err() && write(&-1, DType::of::<u64>()).is_err());
    assert!(write(&0.1, DType::of::<f32>()).is_err() && write(&f64::NAN, DType::of::<i32>()).is_err());
    assert!(write(&u64::MAX, DType::of::<f64>()).is_err());
    assert!(write(&"four", DType::fixed_string(3, Encoding::Utf8).unwrap()).is_err());
}

#[test]
fn each_padding_is_removed_in_its_own_way() {
    let read = |padding| {
        stored(6, Kind::String(StringType::new(Encoding::Ascii, padding)), b" a\0b \0 a\0b  ").read::<String>()
    };
    assert_eq!(read(Padding::NullTerminated).unwrap()[..], [" a", " a"]);
    assert_eq!(read(Padding::NullPadded).unwrap()[..], [" a\0b ", " a\0b  "]);
    assert_eq!(read(Padding::SpacePadded).unwrap()[..], [" a\0b ", " a\0b"]);
}

#[test]
fn invalid_text_is_an_error_as_string_and_readable_as_bytes() -> Result<()> {
    let latin1 = DynArray::from_bytes([1], DType::fixed_string(3, Encoding::Ascii)?, b"a\xe9\0".to_vec())?;
    assert_eq!(latin1.read::<String>().unwrap_err().kind(), ErrorKind::TypeMismatch);
    assert_eq!(latin1.read_scalar::<Vec<u8>>()?, b"a\xe9");
    let utf32 = |code: u32| {
        DynArray::from_bytes((), DType::fixed_string(4, Encoding::Utf32(ByteOrder::Big))?, code.to_be_bytes().into())
    };
    assert_eq!(utf32(0x1f600)?.read_scalar::<String>()?, "😀");
    assert!(utf32(0xd800)?.read_scalar::<String>().is_err());
    Ok(())
}

#[test]
fn sequences_convert_their_items() -> Result<()> {
    let array = DynArray::new([vec![vec![1u8, 2], vec![]], vec![], vec![vec![3]]])?;
    assert_eq!(
        array.read_slice::<Vec<Vec<f32>>>(array_core::sel![[2, 0]])?[..],
        [vec![vec![3.0]], vec![vec![1.0, 2.0], vec![]]]
    );
    Ok(())
}

#[test]
fn members_are_picked_from_records_with_gaps() -> Result<()> {
    let flag = DType::new(1, Kind::Enum(IntType::new(false, 8, ByteOrder::Little), [Variant::new("on", 9)].into()))?;
    let fields = [Field::new("x", 3, DType::of::<i16>().with_order(ByteOrder::Big)), Field::new("flag", 0, flag)];
    let bytes: Vec<u8> = (0..300i16).flat_map(|x| [9, 0xee, 0xee, (x >> 8) as u8, x as u8, 0xee]).collect();
    let table = stored(6, Kind::Record(fields.into()), &bytes);
    assert!(table.field("x")?.read::<i64>()?.into_iter().eq(0..300));
    assert_eq!(table.field("x")?.cast().read::<u8>()?[299], 255);
    assert_eq!(table.fields(["flag"])?.read_dyn()?.dtype().to_string(), "{flag: enum |u1 {on = 9}}");
    assert_eq!(table.field("y").unwrap_err().kind(), ErrorKind::NotFound);
    let Some(Value::Record(last)) = table.values().get(299) else { panic!() };
    assert!(matches!((last.get("x"), last.get("flag")), (Some(Value::Int(299)), Some(Value::Enum(9, Some("on"))))));
    Ok(())
}

#[test]
fn inconsistent_types_are_refused() {
    let member = |name: &str, offset| Field::new(name, offset, DType::of::<u32>());
    assert!(DType::new(6, Kind::Record([member("a", 3)].into())).is_err());
    assert!(DType::new(8, Kind::Record([member("a", 0), member("b", 3)].into())).is_err());
    assert!(DType::new(8, Kind::Record([member("a", 0), member("a", 4)].into())).is_err());
    assert!(DType::new(1, Kind::Int(IntType::new(true, 8, ByteOrder::Little).with_offset(1))).is_err());
    assert!(DType::new(8, float(FloatFormat::X87, ByteOrder::Little)).is_err());
    assert!(DType::array(DType::of::<u64>(), [u64::MAX]).is_err());
}
