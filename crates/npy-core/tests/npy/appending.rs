use std::fs;

use npy_core::ErrorKind::{InvalidInput, Io, TypeMismatch, Unsupported};
use npy_core::{Appender, DType, DynArray, ReadArray, Result, Selection, WriteOptions, load, sel};
use tempfile::{NamedTempFile, TempPath};

use crate::{assert_fails, fixture_bytes, grid, with_header};

fn file_with(bytes: &[u8]) -> Result<TempPath> {
    let path = NamedTempFile::new()?.into_temp_path();
    fs::write(&path, bytes)?;
    Ok(path)
}

fn part(selection: Selection) -> Result<DynArray> {
    DynArray::new(grid())?.read_slice_dyn(selection)
}

#[test]
fn streamed_rows_give_numpys_bytes_and_appear_at_each_flush() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("grid.npy");
    let mut appender = Appender::create(&path, &DType::of::<i32>(), [3, 4])?;
    appender.append(part(sel![0])?)?;
    assert!(!path.exists());
    appender.flush()?;
    appender.append(part(sel![1..])?)?;
    assert_eq!((load::<i32>(&path)?.shape(), appender.shape()), (&[1, 3, 4][..], &[2, 3, 4][..]));
    appender.finish()?;
    assert_eq!(fs::read(&path)?, fixture_bytes("c_order.npy"));
    Ok(())
}

#[test]
fn fortran_order_grows_along_its_last_axis() -> Result<()> {
    let path = file_with(&[])?;
    WriteOptions::new().fortran_order(true).save(&path, part(sel![.., .., ..1])?)?;
    let mut appender = Appender::open(&path)?;
    appender.append(part(sel![.., .., 1])?)?;
    appender.append(part(sel![.., .., 2..])?)?;
    appender.finish()?;
    assert_eq!(fs::read(&path)?, fixture_bytes("fortran_order.npy"));
    Ok(())
}

#[test]
fn an_interrupted_append_leaves_the_old_array_and_can_be_repeated() -> Result<()> {
    let path = file_with(&[])?;
    npy_core::save(&path, part(sel![..1])?)?;
    Appender::open(&path)?.append(grid())?;
    assert_eq!(load::<i32>(&path)?[..], grid()[..12]);
    let mut appender = Appender::open(&path)?;
    appender.append(part(sel![1])?)?;
    appender.finish()?;
    assert_eq!(fs::read(&path)?, fixture_bytes("c_order.npy"));
    Ok(())
}

#[test]
fn what_cannot_be_appended_changes_nothing() -> Result<()> {
    let original = fixture_bytes("c_order.npy");
    assert_fails(Appender::open(file_with(&original.repeat(2))?), InvalidInput, "a second array");
    assert_fails(Appender::open(file_with(&fixture_bytes("scalar.npy"))?), InvalidInput, "scalar");
    let path = file_with(&original)?;
    let mut appender = Appender::open(&path)?;
    assert_fails(appender.append([[0; 3]; 4]), InvalidInput, "cannot append shape [4, 3]");
    assert_fails(appender.append([[0.5; 4]; 3]), TypeMismatch, "0.5");
    appender.finish()?;
    assert_eq!(fs::read(&path)?, original);
    Ok(())
}

#[test]
fn a_header_without_room_takes_rows_while_they_fit() -> Result<()> {
    let file = |count| {
        with_header(&format!("{{'descr': '|u1', 'fortran_order': False, 'shape': ({count},), }}\n"), &vec![7; count])
    };
    let path = file_with(&file(8))?;
    let mut appender = Appender::open(&path)?;
    appender.append(7u8)?;
    assert_fails(appender.append(7u8), Unsupported, "no room");
    appender.finish()?;
    assert_eq!(fs::read(&path)?, file(9));
    Ok(())
}

#[test]
fn an_appender_has_its_file_to_itself() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("log.npy");
    let dtype = DType::of::<u8>();
    let assert_locked = || {
        assert_fails(Appender::open(&path), Io, "locked");
        assert_fails(Appender::create(&path, &dtype, ()), Io, "locked");
        assert_fails(npy_core::save(&path, 0u8), Io, "locked");
    };
    let mut first = Appender::create_new(&path, &dtype, ())?;
    first.append(1u8)?;
    first.flush()?;
    assert_locked();
    first.finish()?;

    let mut second = Appender::open(&path)?;
    assert_locked();
    second.append(2u8)?;
    second.finish()?;

    let taken = Some(std::io::ErrorKind::AlreadyExists);
    assert_eq!(Appender::create_new(&path, &dtype, ()).unwrap_err().io_kind(), taken);
    assert_eq!(npy_core::Writer::create_new(&path, &dtype, ()).unwrap_err().io_kind(), taken);
    assert_eq!(load::<u8>(&path)?[..], [1, 2]);
    Ok(())
}

#[test]
fn rows_that_the_header_does_not_count_are_trailing_bytes() -> Result<()> {
    let path = file_with(&fixture_bytes("c_order.npy"))?;
    assert_eq!(npy_core::File::open(&path)?.trailing_bytes(), 0);
    Appender::open(&path)?.append(grid())?;
    assert_eq!(npy_core::File::open(&path)?.in_stored_order().trailing_bytes(), 24 * 4);
    Ok(())
}

#[test]
fn a_character_needs_no_stated_width() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("keys.npy");
    let mut appender = Appender::create(&path, &DType::of::<(char, u8)>(), ())?;
    appender.append(('é', 7u8))?;
    appender.finish()?;
    assert!(fs::read(&path)?.ends_with(&[&0xe9u32.to_ne_bytes()[..], &[7]].concat()));
    assert_eq!(load::<(char, u8)>(&path)?[..], [('é', 7)]);
    Ok(())
}
