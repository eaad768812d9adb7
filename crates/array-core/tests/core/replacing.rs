//! What a replaced file keeps: its rights, its other names and the program's descriptors.

#![cfg(target_os = "linux")]

use std::fs::{self, File, Permissions};
use std::io::{ErrorKind, Read, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::path::Path;

use array_core::{FileSource, OutputFile, Result, Source};

use crate::locks::old_file;

fn replace(path: &Path, contents: &[u8]) -> Result<()> {
    let mut file = OutputFile::create(path)?;
    file.write_all(contents)?;
    file.finish()
}

#[test]
fn the_owner_the_group_and_extended_attributes_stay() -> Result<()> {
    let (_folder, path) = old_file()?;
    // Only root may give a file away, and not every file system has such attributes.
    _ = chown(&path, Some(1234), Some(5678));
    let has_attribute = xattr::set(&path, "user.origin", b"detector").is_ok();
    let before = path.metadata()?;
    replace(&path, b"new")?;
    let after = path.metadata()?;
    assert_eq!((after.uid(), after.gid()), (before.uid(), before.gid()));
    assert_ne!(after.ino(), before.ino(), "it was not renamed");
    assert!(!has_attribute || xattr::get(&path, "user.origin")?.unwrap() == b"detector");
    Ok(())
}

#[test]
fn a_temporary_file_is_no_more_readable_than_its_target() -> Result<()> {
    let (folder, path) = old_file()?;
    fs::set_permissions(&path, Permissions::from_mode(0o600))?;
    let _unfinished = OutputFile::create(&path)?;
    let modes = fs::read_dir(&folder)?.map(|entry| entry.unwrap().metadata().unwrap().mode() & 0o777);
    assert_eq!(modes.collect::<Vec<_>>(), [0o600; 2]);
    Ok(())
}

#[test]
fn hard_links_get_the_new_contents_once_they_are_whole() -> Result<()> {
    let (folder, path) = old_file()?;
    let link = folder.path().join("link");
    fs::hard_link(&path, &link)?;
    let mut unfinished = OutputFile::create(&path)?;
    unfinished.write_all(b"dropped")?;
    drop(unfinished);
    assert_eq!(fs::read(&link)?, b"old");
    for len in [3_000_000, 5000, 1, 0] {
        let contents: Vec<_> = (0..len).map(|index| (index % 251) as u8).collect();
        replace(&path, &contents)?;
        assert!(fs::read(&link)? == contents && fs::read(&path)? == contents);
    }
    assert_eq!(fs::read_dir(&folder)?.count(), 2);
    Ok(())
}

#[test]
fn the_programs_descriptor_gets_the_new_contents_and_our_reader_keeps_the_old() -> Result<()> {
    let (_folder, path) = old_file()?;
    let reader = FileSource::open(&path)?;
    replace(&path, b"second")?;
    assert_eq!(reader.len()?, 3);

    let mut held = File::open(&path)?;
    let overtaken = FileSource::open(&path)?;
    replace(&path, b"third")?;
    assert!(overtaken.read_at(&mut [0], 0).unwrap_err().to_string().contains("replaced"));
    assert_eq!(reader.read_at(&mut [0; 9], 0)?, 3);
    let mut contents = String::new();
    held.read_to_string(&mut contents)?;
    assert_eq!(contents, "third");
    Ok(())
}

#[test]
fn the_file_of_a_swmr_writer_is_not_replaced_while_that_lives() -> Result<()> {
    let (_folder, path) = old_file()?;
    // A superblock of version 3, with the flags for write access and for SWMR.
    let superblock = b"\x89HDF\r\n\x1a\n\x03\x08\x08\x05";
    let mut writer = File::create(&path)?;
    writer.write_all(superblock)?;
    assert_eq!(replace(&path, b"new").unwrap_err().io_kind(), Some(ErrorKind::WouldBlock));
    assert_eq!(fs::read(&path)?, superblock);
    Ok(())
}
