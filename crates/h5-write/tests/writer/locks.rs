//! Who may touch a file while it is written. libhdf5 takes an exclusive `flock` to write, and a shared one to read.

use std::fs;
use std::io::ErrorKind::{AlreadyExists, WouldBlock};
use std::path::Path;

use h5_read::File;
use h5_write::{Locking, Result, Writer};

use crate::values;

fn flushed_logger(path: &Path, locking: Locking) -> Result<Writer> {
    let mut out = Writer::options().locking(locking).create(path)?;
    out.dataset("log").write([1, 2, 3])?;
    out.flush().map(|()| out)
}

#[test]
fn a_logger_lets_readers_in_and_keeps_writers_out_until_it_ends() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("log.h5");
    let logger = flushed_logger(&path, Locking::Required)?;
    let other = fs::File::open(&path)?;
    assert!(other.try_lock().is_err());
    assert!(other.try_lock_shared().is_ok());
    assert_eq!(values::<i32>(&File::open(&path)?, "log")?, [1, 2, 3]);
    if cfg!(target_os = "linux") {
        assert_eq!(Writer::create(&path).unwrap_err().io_kind(), Some(WouldBlock));
    }
    logger.finish()?;
    assert!(other.try_lock().is_ok());
    Ok(())
}

#[test]
fn a_writer_that_comes_before_the_first_flush_keeps_its_file() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("log.h5");
    let out = Writer::create(&path)?;
    let other = fs::File::create(&path)?;
    other.lock()?;
    assert_eq!(out.finish().unwrap_err().io_kind(), Some(WouldBlock));
    assert_eq!((fs::read(&path)?.len(), fs::read_dir(folder.path())?.count()), (0, 1));
    Ok(())
}

#[test]
fn locking_can_be_turned_off() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("log.h5");
    let other = fs::File::create(&path)?;
    other.lock()?;
    assert_eq!(Writer::create(&path).unwrap_err().io_kind(), Some(WouldBlock));
    let _logger = flushed_logger(&path, Locking::Off)?;
    drop(other);
    assert!(fs::File::open(&path)?.try_lock().is_ok());
    Ok(())
}

#[test]
fn create_new_spares_a_file_that_is_there_or_appears() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("log.h5");
    let late = Writer::options().create_new(&path)?;
    let mut first = Writer::options().create_new(&path)?;
    first.dataset("log").write([1, 2, 3])?;
    first.finish()?;
    assert_eq!(late.finish().unwrap_err().io_kind(), Some(AlreadyExists));
    assert_eq!(Writer::options().create_new(&path).unwrap_err().io_kind(), Some(AlreadyExists));
    assert_eq!(values::<i32>(&File::open(&path)?, "log")?, [1, 2, 3]);
    Ok(())
}
