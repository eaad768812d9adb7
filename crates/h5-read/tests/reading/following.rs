//! Reading beside a writer. `cargo xtask check live` does so between processes, and with libhdf5.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, SystemTime};
use std::{fs, io, thread};

use h5_read::{ErrorKind, File, Locking, ReadArray, Result, Source};
use h5_write::{Format, Writer};
use tempfile::TempDir;

use crate::fixtures::{self, assert_fails, integers};

fn scratch() -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("run.h5");
    (folder, path)
}

/// A file that its writer has left long ago, so that a reader trusts its caches.
fn old_file(path: &PathBuf, write: impl FnOnce(&mut Writer) -> Result<()>) -> Result<()> {
    let mut out = Writer::create(path)?;
    write(&mut out)?;
    out.finish()?;
    Ok(fs::File::options().write(true).open(path)?.set_modified(SystemTime::now() - Duration::from_secs(60))?)
}

#[test]
fn a_handle_keeps_its_shape_until_it_is_refreshed() -> Result<()> {
    let (_folder, path) = scratch();
    let mut out = Writer::create(&path)?;
    let log = out.dataset("log").unlimited(0).chunks([4]).deflate(1).write([0, 1, 2])?;
    out.flush()?;
    let file = File::open(&path)?;
    let old = file.dataset("log")?;
    for value in 3..30 {
        out.append(&log, [value])?;
        out.flush()?;
        assert_eq!(integers(&old), [0, 1, 2]);
    }
    out.dataset("later").write([5])?;
    out.finish()?;
    assert_eq!(integers(&old.refresh()?), Vec::from_iter(0..30));
    assert_eq!((integers(&old), integers(&file.dataset("later")?)), (vec![0, 1, 2], vec![5]));
    Ok(())
}

#[test]
fn reads_beside_a_writer_that_reuses_space_are_right() -> Result<()> {
    for format in [Format::Classic, Format::V1_10] {
        let (_folder, path) = scratch();
        let mut out = Writer::options().format(format).sync(false).create(&path)?;
        let numbers = out.dataset("numbers").shape([0]).unlimited(0).chunks([8]).deflate(1).create::<i64>()?;
        let names = out.dataset("names").shape([0]).unlimited(0).chunks([8]).create::<String>()?;
        out.flush()?;
        let file = File::open(&path)?;
        let is_done = AtomicBool::new(false);
        thread::scope(|scope| {
            let reader = scope.spawn(|| {
                while !is_done.load(Ordering::Relaxed) {
                    let numbers = integers(&file.dataset("numbers")?);
                    let names = file.dataset("names")?.read::<String>()?;
                    assert!(numbers.iter().zip(1..).all(|(&found, right)| found == right), "{numbers:?}");
                    assert!(names.iter().zip(1..).all(|(found, right)| *found == right.to_string()), "{names:?}");
                }
                Ok(())
            });
            let written = (1..300_i64).try_for_each(|step| {
                out.append(&numbers, [step])?;
                out.append(&names, [step.to_string()])?;
                out.flush()
            });
            is_done.store(true, Ordering::Relaxed);
            written.and(reader.join().unwrap())
        })?;
    }
    Ok(())
}

#[test]
fn a_handle_never_reads_what_has_taken_its_space() -> Result<()> {
    let (_folder, path) = scratch();
    old_file(&path, |out| {
        out.dataset("kept").write([9])?;
        out.set_attr("kept", "state", "idle")?;
        out.dataset("old").write(vec![1; 5000]).map(drop)
    })?;
    let file = File::open(&path)?;
    let old = file.dataset("old")?;
    let kept = file.dataset("kept")?;
    let state = kept.attr("state")?;
    let mut out = Writer::edit(&path)?;
    out.remove("old")?;
    out.set_attr("kept", "state", "busy")?;
    out.flush()?;
    out.dataset("new").write(vec![2; 5000])?;
    out.set_attr("kept", "other", "text")?;
    out.finish()?;
    assert_fails(old.read::<i32>(), ErrorKind::NotFound, &["old"]);
    assert_eq!((integers(&kept), state.read_scalar::<String>()?), (vec![9], "busy".into()));
    Ok(())
}

#[test]
fn a_dataset_that_has_shrunk_asks_for_a_refresh() -> Result<()> {
    let (_folder, path) = scratch();
    old_file(&path, |out| out.dataset("log").unlimited(0).chunks([2]).write([1, 2, 3, 4]).map(drop))?;
    let log = File::open(&path)?.dataset("log")?;
    let mut out = Writer::edit(&path)?;
    out.resize("log", [1])?;
    out.finish()?;
    assert_fails(log.read::<i32>(), ErrorKind::OutOfBounds, &["shrunk", "refresh"]);
    assert_eq!(integers(&log.refresh()?), [1]);
    Ok(())
}

/// Bytes that can be replaced, and the reads that they have served.
#[derive(Default)]
struct Changing {
    bytes: Mutex<Vec<u8>>,
    reads: Mutex<Vec<(u64, usize)>>,
}

impl Source for Changing {
    fn len(&self) -> io::Result<u64> {
        Ok(self.bytes.lock().unwrap().len() as u64)
    }

    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        self.reads.lock().unwrap().push((offset, buffer.len()));
        io::Read::read(&mut self.bytes.lock().unwrap().get(offset as usize..).unwrap_or_default(), buffer)
    }
}

#[test]
fn a_refresh_that_finds_nothing_reads_only_the_header() -> Result<()> {
    let (_folder, path) = scratch();
    let mut out = Writer::create(&path)?;
    out.dataset("run/log").unlimited(0).chunks([2]).write([1, 2, 3])?;
    out.flush()?;
    let source = Arc::new(Changing { bytes: fs::read(&path)?.into(), ..Changing::default() });
    let log = File::options().swmr(true).open_source(source.clone(), "live")?.dataset("run/log")?;

    source.reads.lock().unwrap().clear();
    assert_eq!(log.refresh()?.shape(), [3]);
    let reads = source.reads.lock().unwrap().clone();
    assert!(matches!(reads[..], [(offset, ..512)] if offset == log.id().address()), "{reads:?}");

    out.append("run/log", [4, 5])?;
    out.flush()?;
    *source.bytes.lock().unwrap() = fs::read(&path)?;
    assert_eq!(integers(&log.refresh()?), [1, 2, 3, 4, 5]);
    Ok(())
}

#[test]
fn what_a_writer_has_left_inconsistent_is_not_called_corrupt() -> Result<()> {
    let (_folder, path) = scratch();
    let mut bytes = fixtures::bytes("superblock_2.h5");
    let header = fixtures::open("superblock_2.h5").dataset("chunked")?.id().address();
    bytes[header as usize + 20] ^= 1;
    fs::write(&path, bytes)?;
    assert_fails(File::open(&path)?.dataset("chunked"), ErrorKind::Corrupt, &["checksum"]);

    // This is libhdf5's lock.
    let reader = File::open(&path)?;
    let writer = fs::File::open(&path)?;
    writer.lock()?;
    let error = reader.dataset("chunked").unwrap_err();
    assert!(
        error.io_kind() == Some(io::ErrorKind::WouldBlock) && error.to_string().contains("being written"),
        "{error}"
    );
    Ok(())
}

#[test]
fn a_reader_locks_on_request_and_for_as_long_as_a_handle_lives() -> Result<()> {
    let (_folder, path) = scratch();
    old_file(&path, |out| out.dataset("x").write([1]).map(drop))?;
    let locking = File::options().locking(Locking::Required);
    let dataset = locking.open(&path)?.dataset("x")?;
    assert_fails(Writer::edit(&path), ErrorKind::Io, &["locked"]);
    drop(dataset);
    let _unlocked = File::open(&path)?;
    let _editor = Writer::edit(&path)?;
    assert_fails(locking.open(&path), ErrorKind::Io, &["open for writing"]);
    Ok(())
}

#[test]
fn a_file_that_libhdf5_has_locked_for_writing_is_read_only_on_request() -> Result<()> {
    let (_folder, path) = scratch();
    fs::write(&path, fixtures::bytes("superblock_2.h5"))?;
    let writer = fs::File::open(&path)?;
    writer.lock()?;
    assert_fails(File::open(&path), ErrorKind::Io, &["open for writing elsewhere", "Locking::Off"]);
    File::options().locking(h5_read::Locking::Off).open(&path)?.dataset("chunked")?.verify()
}
