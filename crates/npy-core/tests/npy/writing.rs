use npy_core::ByteOrder::{Big, Little};
use npy_core::ErrorKind::{InvalidInput, Io, TypeMismatch, Unsupported};
use npy_core::{
    Array, DType, DynArray, Encoding, Field, File, FloatFormat, FloatType, IntType, Kind, Padding, ReadArray,
    Reference, Result, StringType, ToArray, Variant, WriteOptions, Writer, dtype_for,
};

use crate::{assert_fails, fixture, fixture_bytes, grid, open, saved_fixtures};

fn written(options: WriteOptions, data: impl ToArray) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    options.write(&mut bytes, data).map(|()| bytes)
}

fn saved(data: impl ToArray) -> Result<Vec<u8>> {
    written(WriteOptions::new(), data)
}

#[test]
fn every_fixture_is_written_with_numpys_bytes() -> Result<()> {
    for name in saved_fixtures() {
        let file = File::open(fixture(&name))?;
        let options = WriteOptions::new().fortran_order(file.header().fortran_order());
        assert!(written(options, file.read_dyn()?)? == fixture_bytes(&name), "{name}");
    }
    Ok(())
}

#[test]
fn rust_values_are_written_with_numpys_bytes() -> Result<()> {
    assert_eq!(saved(grid())?, fixture_bytes("c_order.npy"));
    assert_eq!(written(WriteOptions::new().fortran_order(true), grid())?, fixture_bytes("fortran_order.npy"));
    let big_endian = WriteOptions::new().dtype(DType::of::<f64>().with_order(Big));
    assert_eq!(written(big_endian, grid())?, fixture_bytes("big_endian.npy"));
    assert_eq!(saved(2.5f32)?, fixture_bytes("scalar.npy"));
    assert_eq!(written(WriteOptions::new().fortran_order(true), [true, false, true])?, fixture_bytes("bool.npy"));
    assert_eq!(saved(["", "Tromsø", "a\0b", "\u{1f30d}"])?, fixture_bytes("unicode.npy"));
    Ok(())
}

#[test]
fn inner_arrays_become_axes() -> Result<()> {
    let rows = Array::from_shape_vec([2, 3], grid().as_chunks::<4>().0.to_vec())?;
    assert_eq!(saved(&rows)?, fixture_bytes("c_order.npy"));
    assert_eq!(written(WriteOptions::new().fortran_order(true), &rows)?, fixture_bytes("fortran_order.npy"));
    Ok(())
}

#[test]
#[cfg(feature = "derive")]
fn a_derived_struct_is_numpys_record() -> Result<()> {
    #[derive(npy_core::Element, Debug, PartialEq)]
    struct Reading {
        time: i64,
        value: f32,
        station: String,
    }
    let readings = [
        Reading { time: 1, value: 0.5, station: "Tromsø".into() },
        Reading { time: 2, value: 1.5, station: "".into() },
    ];
    assert_eq!(npy_core::load::<Reading>(fixture("record.npy"))?[..], readings);
    assert_eq!(saved(readings)?, fixture_bytes("record.npy"));
    Ok(())
}

#[test]
fn types_that_numpy_lacks_become_the_nearest_that_loses_nothing() -> Result<()> {
    let byte = IntType::new(true, 8, Little);
    let variants = |no, yes| [Variant::new(no, 0), Variant::new(yes, 1)].into();
    let text = |padding| Kind::String(StringType::new(Encoding::Utf8, padding));
    let backwards = [Field::new("b", 2, DType::of::<u8>()), Field::new("a", 0, DType::of::<u8>())];
    let cases: [(Kind, &[u8], &str, &[u8]); 8] = [
        (Kind::Enum(byte, variants("OFF", "ON")), &[1], "'|i1'", &[1]),
        (Kind::Enum(byte, variants("FALSE", "TRUE")), &[1], "'|b1'", &[1]),
        (Kind::Bitfield(IntType::new(false, 16, Big)), &[1, 2], "'>u2'", &[1, 2]),
        (
            Kind::Int(IntType::new(true, 20, Little).with_offset(4)),
            &[0xe0, 0xff, 0xff],
            "'<i4'",
            &(-2i32).to_le_bytes(),
        ),
        (Kind::Float(FloatType::new(FloatFormat::BF16, Little)), &[0xc0, 0x3f], "'<f4'", &1.5f32.to_le_bytes()),
        (text(Padding::SpacePadded), b"a b  ", "'|S5'", b"a b\0\0"),
        (text(Padding::NullTerminated), b"a\0old", "'|S5'", b"a\0\0\0\0"),
        (Kind::Record(backwards.into()), &[1, 2, 3], "[('b', '|u1'), ('a', '|u1')]", &[3, 1]),
    ];
    for (kind, element, descr, expected) in cases {
        let file = open(saved(DynArray::from_bytes([1], DType::new(element.len(), kind)?, element.to_vec())?)?)?;
        assert_eq!((&npy_core::descr(file.dtype())?[..], file.read_dyn()?.as_bytes()), (descr, Some(expected)));
    }
    Ok(())
}

#[test]
fn what_numpy_cannot_hold_is_refused_by_name() -> Result<()> {
    assert_fails(saved([vec![1u8]]), Unsupported, "cannot hold sequence of |u1");
    assert_fails(saved(Reference::default()), Unsupported, "cannot hold object reference");
    let wide = DType::record([("id", DType::new(16, Kind::Int(IntType::new(false, 128, Little)))?)])?;
    assert_fails(Writer::new(Vec::new(), &wide, [1]), Unsupported, "field \"id\": NumPy cannot hold <u16");
    assert_fails(Writer::new(Vec::new(), &DType::of::<String>(), [1]), InvalidInput, "fixed width");
    assert_fails(Writer::new(Vec::new(), &DType::of::<u8>(), [1; 65]), InvalidInput, "64 axes");
    assert_fails(written(WriteOptions::new().dtype(DType::of::<u8>()), [256]), TypeMismatch, "256");
    Ok(())
}

#[test]
fn strings_are_measured_across_blocks_and_never_cut() -> Result<()> {
    let mut names = vec!["ab"; 70_000];
    names[3] = "abc";
    names[69_999] = "Tromsø";
    let dtype = dtype_for(&DynArray::new(names)?)?;
    assert_eq!(dtype.size(), 24);
    assert_fails(Writer::new(Vec::new(), &dtype, [1])?.write("Trondheim"), TypeMismatch, "does not fit");
    Ok(())
}

#[test]
fn blocks_must_add_up_to_the_shape() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("grid.npy");
    let mut short = Writer::create(&path, &DType::of::<i32>(), [2, 3, 4])?;
    short.write(&grid()[..20])?;
    assert_fails(short.finish(), InvalidInput, "the last 4 elements");
    assert_eq!(folder.path().read_dir()?.count(), 0);

    let mut writer = Writer::create(&path, &DType::of::<[i32; 4]>(), [2, 3])?;
    writer.write(&grid()[..20])?;
    assert_fails(writer.write(&grid()[19..]), InvalidInput, "only 4 are left");
    writer.write([[20u8, 21, 22, 23]])?;
    writer.finish()?;
    assert_eq!(std::fs::read(&path)?, fixture_bytes("c_order.npy"));
    Ok(())
}

#[test]
fn output_with_a_failed_write_cannot_be_finished() -> Result<()> {
    let mut room = [0; 1000];
    assert_fails(WriteOptions::new().write(&mut room[..200], grid()), Io, "write");
    let mut writer = Writer::new(&mut room[..], &DType::of::<u8>(), [100_000])?;
    assert_fails(writer.write(vec![0u8; 100_000]), Io, "write");
    assert_fails(writer.write(vec![0u8; 100_000]), Io, "an earlier write failed");
    assert!(writer.finish().is_err());
    Ok(())
}

#[test]
fn a_large_array_is_transposed_slab_by_slab() -> Result<()> {
    const SIZE: usize = 100_000;
    let elements: Vec<Vec<u8>> = (0..200).map(|index| vec![index; SIZE]).collect();
    let data = DynArray::from_bytes([10, 20], DType::fixed_string(SIZE, Encoding::Ascii)?, elements.concat())?;
    let bytes = written(WriteOptions::new().fortran_order(true), data)?;
    assert!(bytes[128..].chunks(SIZE).eq((0..200).map(|at| &elements[at % 10 * 20 + at / 10])));
    Ok(())
}
