//! Types whose values do not follow from their layout alone: floats without infinities, and h5py's tagged opaque data.

use array_core::{ByteOrder, DType, DynArray, FloatFormat, FloatType, Kind, ReadArray, Result, Value};

fn small_float(exponent_bits: u32, mantissa_bits: u32) -> DType {
    let sign = exponent_bits + mantissa_bits;
    let bias = (1 << (exponent_bits - 1)) - 1;
    let format = FloatFormat::new(sign, mantissa_bits..sign, 0..mantissa_bits, bias, true);
    DType::new(1, Kind::Float(FloatType::new(format, ByteOrder::Little))).unwrap()
}

fn values_of(dtype: &DType, codes: impl IntoIterator<Item = u8>) -> Result<Vec<f32>> {
    let codes: Vec<u8> = codes.into_iter().collect();
    Ok(DynArray::from_bytes([codes.len()], dtype.clone(), codes)?.read()?.into_vec())
}

/// The values are those of the OCP's specifications for 8-bit floats and for microscaling formats.
#[test]
fn the_highest_exponent_holds_numbers_in_e4m3_fp6_and_fp4() -> Result<()> {
    assert_eq!(values_of(&small_float(2, 1), 0..8)?, [0.0, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 6.0]);
    assert_eq!(values_of(&small_float(2, 3), [0x18, 0x1f, 0x3f])?, [4.0, 7.5, -7.5]);
    assert_eq!(values_of(&small_float(3, 2), 0x1c..0x20)?, [16.0, 20.0, 24.0, 28.0]);
    assert_eq!(values_of(&small_float(4, 3), [0x77, 0x78, 0x7e, 0xfe])?, [240.0, 256.0, 448.0, -448.0]);
    assert!(values_of(&small_float(4, 3), [0x7f, 0xff])?.iter().all(|value| value.is_nan()));
    assert_eq!(values_of(&small_float(5, 2), [0x7b, 0x7c])?, [57344.0, f32::INFINITY]);
    Ok(())
}

#[test]
fn every_value_of_a_small_float_can_be_written() -> Result<()> {
    for (dtype, last) in [((2, 1), 0xf), ((2, 3), 0x3f), ((3, 2), 0x3f), ((4, 3), 0xff)] {
        let dtype = small_float(dtype.0, dtype.1);
        let written = DynArray::new(values_of(&dtype, 0..=last)?)?.astype_checked(&dtype)?;
        assert!(written.into_bytes()?.into_iter().eq(0..=last));
    }
    Ok(())
}

#[test]
fn what_a_small_float_lacks_is_refused_unless_it_is_cast() -> Result<()> {
    let e4m3 = small_float(4, 3);
    let fp4 = small_float(2, 1);
    for (dtype, value) in [(&e4m3, 480.0), (&e4m3, f32::INFINITY), (&fp4, 8.0), (&fp4, f32::NAN)] {
        assert!(DynArray::new(value)?.astype_checked(dtype).is_err(), "{value}");
    }
    let beyond = DynArray::new([470.0, 1e9, f32::NEG_INFINITY, f32::NAN])?;
    assert_eq!(beyond.clone().astype(&e4m3)?.into_bytes()?, [0x7e, 0x7e, 0xfe, 0x7f]);
    assert_eq!(beyond.astype(&fp4)?.into_bytes()?, [0x7, 0x7, 0xf, 0]);
    // Its finite values all fit, but this one is infinite.
    assert!(DynArray::from_bytes((), small_float(3, 1), vec![0xe])?.astype_checked(&e4m3).is_err());
    Ok(())
}

fn tagged(tag: &str, bytes: &[u8]) -> Result<DynArray> {
    DynArray::from_bytes([1], DType::new(bytes.len(), Kind::Opaque(tag.into()))?, bytes.into())
}

#[test]
fn a_tagged_date_gives_its_ticks_and_still_its_bytes() -> Result<()> {
    let date = tagged("NUMPY:>M8[s]", &86400i64.to_be_bytes())?;
    assert_eq!((date.read_scalar::<i64>()?, date.read_scalar::<[u8; 8]>()?), (86400, 86400i64.to_be_bytes()));
    assert!(matches!(date.values().next(), Some(Value::Opaque(_))));
    assert!(matches!(date.clone().untagged().values().next(), Some(Value::DateTime(86400, _))));

    let little = tagged("NUMPY:<M8[s]", &[0; 8])?;
    assert_eq!(date.clone().untagged().astype_checked(little.dtype())?.into_bytes()?, 86400i64.to_le_bytes());
    assert_eq!(date.astype(tagged("NUMPY:>M8[ms]", &[0; 8])?.dtype())?.into_bytes()?, 86_400_000i64.to_be_bytes());
    assert_eq!(tagged("NUMPY:<U2", b"\xe9\0\0\0\0\0\0\0")?.read_scalar::<String>()?, "é");
    Ok(())
}

#[test]
fn tags_count_at_any_depth_and_only_where_they_fit() -> Result<()> {
    let duration = tagged("NUMPY:<m8[D]", &[0; 8])?.dtype().clone();
    let nested = DType::record([("a", DType::array(duration.clone(), [2])?), ("b", DType::sequence(duration))])?;
    assert_eq!(nested.untagged().to_string(), "{a: <m8[D][2], b: sequence of <m8[D]}");
    for tag in ["NUMPY:<f4", "NUMPY:|O", "NUMPY:", "<M8[s]"] {
        let other = tagged(tag, &[0; 8])?;
        assert!(other.dtype().untagged() == *other.dtype() && other.read::<i64>().is_err());
    }
    Ok(())
}
