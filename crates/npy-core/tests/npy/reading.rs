use npy_core::ErrorKind::{Corrupt, InvalidInput, TypeMismatch};
use npy_core::{File, ReadArray, Reader, Result, load, sel};

use crate::{assert_fails, fixture, fixture_bytes, grid, open};

#[test]
fn both_orders_read_as_c_order() -> Result<()> {
    for name in ["c_order.npy", "fortran_order.npy"] {
        let file = File::open(fixture(name))?;
        assert_eq!(file.read()?, grid());
        assert_eq!(file.read_slice::<i64>(sel![.., 1.., ..;3])?[..], [4, 7, 8, 11, 16, 19, 20, 23]);
    }
    Ok(())
}

#[test]
fn fortran_order_can_be_taken_as_stored() -> Result<()> {
    let stored = File::open(fixture("fortran_order.npy"))?.in_stored_order().read::<i32>()?;
    assert_eq!((stored.shape(), &stored[..4]), (&[4, 3, 2][..], &[0, 12, 4, 16][..]));
    assert_eq!(File::open(fixture("c_order.npy"))?.in_stored_order().read()?, grid());
    Ok(())
}

#[test]
fn values_convert_only_without_loss() -> Result<()> {
    assert_eq!(load::<f64>(fixture("big_endian.npy"))?[23], 23.0);
    assert_eq!(load::<String>(fixture("unicode.npy"))?[..], ["", "Tromsø", "a\0b", "\u{1f30d}"]);
    assert_eq!(load::<i64>(fixture("datetime.npy"))?[..], [-1_000_000_000, i64::MIN]);
    assert_fails(load::<f32>(fixture("big_endian.npy")), TypeMismatch, "big_endian.npy");
    Ok(())
}

#[test]
#[cfg(target_arch = "x86_64")]
fn long_double_needs_a_cast() -> Result<()> {
    let file = File::open(fixture("long_double.npy"))?;
    assert_fails(file.read::<f64>(), TypeMismatch, "long double");
    assert_eq!(file.cast().read::<f64>()?[..], [1.5, -2.25, 1.0 / 3.0]);
    Ok(())
}

#[test]
fn bytes_after_the_array_are_ignored() -> Result<()> {
    assert_eq!(open([fixture_bytes("c_order.npy"), b"more".to_vec()].concat())?.read()?, grid());
    Ok(())
}

#[test]
fn a_stream_gives_one_array_after_another() -> Result<()> {
    let bytes = ["fortran_order.npy", "c_order.npy", "empty.npy", "scalar.npy"].map(fixture_bytes).concat();
    let mut reader = Reader::new(&bytes[..]);
    assert_eq!(reader.next_array()?.unwrap().read()?, grid());
    let second = reader.next_array()?.unwrap();
    assert_eq!(second.read_slice::<i32>(sel![0, 1])?[..], [4, 5, 6, 7]);
    assert_eq!(second.read_slice::<i32>(sel![1, 0, 2])?[..], [14]);
    assert_fails(second.read::<i32>(), InvalidInput, "cannot go back");
    assert_eq!(reader.next_array()?.unwrap().shape(), [3, 0, 2]);
    assert_eq!(reader.next_array()?.unwrap().read_scalar::<f32>()?, 2.5);
    assert!(reader.next_array()?.is_none());
    Ok(())
}

#[test]
fn a_stream_that_ends_early_fails_whether_read_or_skipped() -> Result<()> {
    let bytes = fixture_bytes("c_order.npy");
    let mut reader = Reader::new(&bytes[..200]);
    assert_fails(reader.next_array()?.unwrap().read::<i32>(), Corrupt, "ends 200 bytes into an array that needs 224");
    assert_fails(reader.next_array(), Corrupt, "truncated");
    assert_fails(Reader::new(&bytes[..100]).next_array(), Corrupt, "truncated");
    Ok(())
}
