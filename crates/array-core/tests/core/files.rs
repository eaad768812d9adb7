//! Sources, mappings and atomic output, on real files.

#![allow(unsafe_code)]

use std::io::{self, Write};
use std::sync::atomic::{AtomicU32, Ordering};
use std::{fs, path::Path};

use array_core::internal::{Input, WriterFile, view};
use array_core::{ByteOrder, DType, ErrorKind, FileSource, Mapping, MappingMut, Result, Source};

fn pattern(length: usize) -> Vec<u8> {
    (0..length).map(|index| (index % 251) as u8).collect()
}

fn folder() -> tempfile::TempDir {
    // Beside the build, since a tmpfs has no direct I/O.
    tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap()
}

#[test]
fn direct_reads_work_at_any_offset_and_length() -> Result<()> {
    let folder = folder();
    for size in [0, 100, 4096, 9001, (17 << 20) + 7] {
        let path = folder.path().join("data");
        let bytes = pattern(size);
        fs::write(&path, &bytes)?;
        let input = match FileSource::open_direct(&path) {
            Err(error) if error.kind() == ErrorKind::Unsupported => {
                assert!(error.to_string().contains("direct I/O"));
                return Ok(());
            }
            source => Input::new(source?)?,
        };
        for (start, end) in [(0, size), (size / 3, size), (size / 2, size * 2 / 3), (size.min(4096), size)] {
            assert!(input.read(start as u64, (end - start) as u64)?[..] == bytes[start..end]);
        }
    }
    Ok(())
}

#[test]
fn short_and_interrupted_reads_are_continued() -> Result<()> {
    struct Halting(AtomicU32);
    impl Source for Halting {
        fn len(&self) -> io::Result<u64> {
            Ok(20)
        }

        fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
            buffer[0] = offset as u8;
            if self.0.fetch_add(1, Ordering::Relaxed).is_multiple_of(2) {
                Err(io::ErrorKind::Interrupted.into())
            } else {
                Ok(1)
            }
        }
    }
    assert_eq!(Input::new(Halting(0.into()))?.read(5, 3)?[..], [5, 6, 7]);
    Ok(())
}

#[test]
fn reads_past_the_end_and_shrunken_files_are_errors() -> Result<()> {
    let folder = folder();
    let path = folder.path().join("data");
    fs::write(&path, pattern(100))?;
    let input = Input::new(FileSource::open(&path)?)?;
    assert_eq!(input.read(1, u64::MAX).unwrap_err().kind(), ErrorKind::Corrupt);
    fs::write(&path, pattern(10))?;
    assert!(input.read(0, 100).unwrap_err().to_string().contains("shrank"));
    assert_eq!(FileSource::open(folder.path().join("missing")).unwrap_err().kind(), ErrorKind::NotFound);
    assert!(FileSource::open(folder.path()).is_err());
    Ok(())
}

#[test]
fn a_mapping_is_viewed_only_where_that_is_exact() -> Result<()> {
    let folder = folder();
    let path = folder.path().join("data");
    fs::write(&path, [0; 8])?;
    // SAFETY: the file is this test's own, and the mapping ends with the statement.
    unsafe { MappingMut::open(&path) }?[4..].copy_from_slice(&7u32.to_ne_bytes());
    // SAFETY: nothing changes the file from here on.
    let mapping = unsafe { Mapping::open(&path) }?;
    let native = DType::of::<u32>();
    assert_eq!(view::<u32>(&[2], &native, &mapping)?, [0, 7]);
    let foreign =
        native.with_order(if ByteOrder::NATIVE == ByteOrder::Big { ByteOrder::Little } else { ByteOrder::Big });
    assert!(view::<u32>(&[2], &foreign, &mapping).unwrap_err().to_string().contains("byte order"));
    assert!(view::<u32>(&[2], &native, &mapping[1..5]).unwrap_err().to_string().contains("aligned"));
    assert!(
        view::<f32>(&[2], &native, &mapping).is_err() && view::<bool>(&[2], &DType::of::<bool>(), &mapping).is_err()
    );
    Ok(())
}

fn write(path: &Path, bytes: &[u8]) -> Result<WriterFile> {
    let mut file = WriterFile::create(path)?;
    file.write_all(bytes)?;
    Ok(file)
}

#[test]
fn output_appears_whole_or_not_at_all() -> Result<()> {
    let folder = folder();
    let path = folder.path().join("out");
    drop(write(&path, b"dropped")?);
    assert_eq!(fs::read_dir(&folder)?.count(), 0);
    write(&path, b"first")?.publish()?;
    let mut second = write(&path, b"second")?;
    assert_eq!(fs::read(&path)?, b"first");
    second.publish_durably()?;
    assert_eq!((fs::read(&path)?, fs::read_dir(&folder)?.count()), (b"second".to_vec(), 1));
    assert!(WriterFile::create(folder.path()).is_err());
    Ok(())
}

#[test]
#[cfg(unix)]
fn replacing_keeps_links_and_permissions() -> Result<()> {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = folder();
    let path = folder.path().join("out");
    let link = folder.path().join("link");
    fs::write(&path, b"old")?;
    fs::set_permissions(&path, fs::Permissions::from_mode(0o640))?;
    symlink(&path, &link)?;
    write(&link, b"new")?.publish()?;
    assert!(link.is_symlink());
    assert_eq!((fs::read(&path)?, fs::metadata(&path)?.permissions().mode() & 0o777), (b"new".to_vec(), 0o640));
    Ok(())
}
