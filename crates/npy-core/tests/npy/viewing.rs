#![allow(unsafe_code)]

use npy_core::ErrorKind::{Corrupt, InvalidInput, TypeMismatch};
use npy_core::{Mapping, MappingMut, Result, View};

use crate::{assert_fails, fixture, fixture_bytes, grid};

fn mapped(name: &str) -> Result<View<Mapping>> {
    // SAFETY: nothing changes the fixtures.
    View::new(unsafe { Mapping::open(fixture(name))? })
}

#[test]
fn a_view_lies_in_the_mapped_bytes() -> Result<()> {
    let view = mapped("c_order.npy")?;
    assert_eq!(view.as_slice::<i32>()?, &grid()[..]);
    let address = view.as_slice::<i32>()?.as_ptr().addr();
    assert_eq!(address, view.into_inner().as_ptr().addr() + 128);
    Ok(())
}

#[test]
fn a_writable_view_changes_the_file() -> Result<()> {
    let path = tempfile::NamedTempFile::new()?.into_temp_path();
    let mut expected = fixture_bytes("c_order.npy");
    std::fs::write(&path, &expected)?;
    // SAFETY: the file is this test's own.
    let mut view = View::new(unsafe { MappingMut::open(&path)? })?;
    view.as_mut_slice::<i32>()?[1] = -1;
    view.into_inner().flush()?;
    expected[132..136].fill(0xff);
    assert_eq!(std::fs::read(&path)?, expected);
    Ok(())
}

#[test]
fn fortran_order_is_viewed_only_as_stored() -> Result<()> {
    let view = mapped("fortran_order.npy")?;
    assert_fails(view.as_slice::<i32>(), InvalidInput, "Fortran order");
    let view = view.in_stored_order();
    assert_eq!((view.header().shape(), &view.as_slice::<i32>()?[..3]), (&[4, 3, 2][..], &[0, 12, 4][..]));
    Ok(())
}

#[test]
fn what_forbids_a_view_is_named() -> Result<()> {
    assert_fails(mapped("big_endian.npy")?.as_slice::<f64>(), TypeMismatch, "byte order");
    assert_fails(mapped("c_order.npy")?.as_slice::<f32>(), TypeMismatch, "cannot view <i4 as <f4");
    let bytes = fixture_bytes("c_order.npy");
    assert_fails(View::new(&bytes[..223]), Corrupt, "truncated");
    let mut shifted = vec![0; bytes.len() + 1];
    let start = 1 - shifted.as_ptr().addr() % 2;
    shifted[start..][..bytes.len()].copy_from_slice(&bytes);
    assert_fails(View::new(&shifted[start..])?.as_slice::<i32>(), InvalidInput, "not aligned");
    Ok(())
}
