//! Who may open or replace a file that another has. `File::try_lock` takes the same `flock` as libhdf5.

#![cfg(unix)]

use std::fs::{self, File};
use std::io::ErrorKind::{AlreadyExists, WouldBlock};
use std::io::Write;
use std::path::PathBuf;

use array_core::Locking;
use array_core::internal::{Existing, WriterFile};
use array_core::{FileSource, OutputFile, Result};
use tempfile::TempDir;

const LOCKING: Locking = Locking::Required;

pub fn old_file() -> Result<(TempDir, PathBuf)> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("data");
    fs::write(&path, "old")?;
    Ok((folder, path))
}

fn cause<T>(outcome: Result<T>) -> Option<std::io::ErrorKind> {
    outcome.err()?.io_kind()
}

#[test]
fn a_file_is_not_replaced_while_a_writer_has_it() -> Result<()> {
    let (folder, path) = old_file()?;
    let started_earlier = OutputFile::create(&path)?;
    let libhdf5 = File::open(&path)?;
    libhdf5.try_lock().unwrap();
    let error = OutputFile::create(&path).unwrap_err();
    assert!(error.to_string().contains("open for writing"), "{error}");
    assert_eq!(error.io_error().unwrap().raw_os_error(), Some(libc::EWOULDBLOCK));
    assert_eq!(cause(started_earlier.finish()), Some(WouldBlock));
    assert_eq!((fs::read_to_string(&path)?, fs::read_dir(&folder)?.count()), ("old".into(), 1));

    WriterFile::start(&path, Existing::Replace, Locking::Off)?.publish_unsynced()?;
    assert_eq!(fs::read(&path)?, b"");
    Ok(())
}

#[test]
fn a_reader_keeps_out_editors_but_not_a_replacement() -> Result<()> {
    let (_folder, path) = old_file()?;
    let _readers = [FileSource::open_locked(&path, LOCKING)?, FileSource::open_locked(&path, LOCKING)?];
    assert_eq!(cause(WriterFile::edit(&path, LOCKING)), Some(WouldBlock));
    OutputFile::create(&path)?.finish()?;
    assert_eq!(fs::read(&path)?, b"");
    Ok(())
}

#[test]
fn an_editor_keeps_out_all_who_lock() -> Result<()> {
    let (_folder, path) = old_file()?;
    let editor = WriterFile::edit(&path, LOCKING)?;
    assert_eq!(cause(WriterFile::edit(&path, LOCKING)), Some(WouldBlock));
    assert_eq!(cause(FileSource::open_locked(&path, LOCKING)), Some(WouldBlock));
    assert_eq!(cause(OutputFile::create(&path)), Some(WouldBlock));
    FileSource::open(&path)?;
    drop(editor);
    File::open(&path)?.try_lock().unwrap();
    Ok(())
}

#[test]
#[cfg(target_os = "linux")]
fn a_creator_lets_in_readers_alone() -> Result<()> {
    let (_folder, path) = old_file()?;
    let check = || {
        assert_eq!(cause(FileSource::open_locked(&path, LOCKING)), None);
        assert!(File::open(&path).unwrap().try_lock().is_err());
        assert_eq!(cause(OutputFile::create(&path)), Some(WouldBlock));
    };
    let mut log = WriterFile::create(&path)?;
    log.lock()?;
    log.admit_readers()?;
    log.publish()?;
    check();
    drop(log);

    let mut editor = WriterFile::edit(&path, LOCKING)?;
    editor.admit_readers()?;
    check();
    drop(editor);
    OutputFile::create(&path)?.finish()
}

#[test]
fn create_new_spares_a_file_that_appears_meanwhile() -> Result<()> {
    let (folder, path) = old_file()?;
    assert_eq!(cause(OutputFile::create_new(&path)), Some(AlreadyExists));
    fs::remove_file(&path)?;
    let mut first = OutputFile::create_new(&path)?;
    let second = OutputFile::create_new(&path)?;
    first.write_all(b"first")?;
    first.finish()?;
    assert_eq!(cause(second.finish()), Some(AlreadyExists));
    assert_eq!((fs::read_to_string(&path)?, fs::read_dir(&folder)?.count()), ("first".into(), 1));
    Ok(())
}

#[test]
fn a_link_to_a_file_that_is_yet_to_be_stays_a_link() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let link = folder.path().join("link");
    let circle = folder.path().join("circle");
    std::os::unix::fs::symlink("target", &link)?;
    std::os::unix::fs::symlink("circle", &circle)?;
    assert_eq!(cause(OutputFile::create_new(&link)), Some(AlreadyExists));
    OutputFile::create(&link)?.finish()?;
    assert!(link.is_symlink() && folder.path().join("target").is_file());
    assert!(OutputFile::create(&circle).unwrap_err().to_string().contains("loop"));
    Ok(())
}

/// File servers hold leases, and give one up when the kernel tells them that another program wants the file.
#[test]
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn a_file_under_a_write_lease_is_opened_once_that_is_given_up() -> Result<()> {
    use std::os::fd::AsRawFd;

    use array_core::Source;

    let (_folder, path) = old_file()?;
    let holder = File::options().write(true).open(&path)?;
    // SAFETY: the descriptor is open, and these commands take an integer.
    let control = |command, argument: i32| unsafe { libc::fcntl(holder.as_raw_fd(), command, argument) };
    if control(libc::F_SETLEASE, libc::F_WRLCK) != 0 {
        eprintln!("skipped: this file system has no leases");
        return Ok(());
    }
    // Without an owner, no SIGIO is sent.
    control(libc::F_SETOWN, 0);
    let source = std::thread::scope(|scope| {
        let opener = scope.spawn(|| FileSource::open(&path));
        while control(libc::F_GETLEASE, 0) == libc::F_WRLCK && !opener.is_finished() {
            std::thread::yield_now();
        }
        control(libc::F_SETLEASE, libc::F_UNLCK);
        opener.join().unwrap()
    });
    assert_eq!(source?.len()?, 3);
    Ok(())
}
