//! Files that releases wrote. `dump`'s test compares all their values with those that h5py and NumPy read.

use std::fs;
use std::path::{Path, PathBuf};

use arrayio::{ReadArray, h5, npy};

fn released(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/released").join(name)
}

#[test]
fn logs_hold_every_flushed_step() -> arrayio::Result<()> {
    for name in ["flushed_classic.h5", "flushed_1_8.h5", "flushed_1_10.h5", "unfinished.h5"] {
        let file = h5::File::open(released(name))?;
        assert_eq!(file.dataset("counts")?.read::<u64>()?[..], Vec::from_iter(0..72), "{name}");
        assert_eq!(file.dataset("latest")?.read_scalar::<String>()?, "step 23", "{name}");
        assert_eq!((file.group("steps")?.entries()?.len(), file.attrs()?.len()), (24, 24), "{name}");
    }
    Ok(())
}

#[test]
fn an_appended_array_can_be_continued() -> arrayio::Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("appended.npy");
    fs::copy(released("appended.npy"), &path)?;
    let mut appender = npy::Appender::open(&path)?;
    appender.append([1, 2, 3, 4, 5])?;
    appender.finish()?;
    assert_eq!(npy::load::<i32>(&path)?[..], Vec::from_iter((1..=20).cycle().take(65)));
    Ok(())
}

#[test]
fn every_hdf5_file_can_be_edited() -> arrayio::Result<()> {
    let folder = tempfile::tempdir()?;
    let mut count = 0;
    for entry in fs::read_dir(released(""))? {
        let original = entry?.path();
        let Ok(before) = h5::File::open(&original) else { continue };
        let path = folder.path().join(original.file_name().unwrap());
        fs::copy(&original, &path)?;
        let mut out = h5::Writer::options().edit(&path)?;
        out.dataset("added").write([1, 2, 3])?;
        out.finish()?;
        let after = h5::File::open(&path)?;
        assert_eq!(after.dataset("added")?.read::<i32>()?[..], [1, 2, 3]);
        assert_eq!(after.walk().count(), before.walk().count() + 1, "{original:?}");
        count += 1;
    }
    assert_eq!(count, 17);
    Ok(())
}

#[test]
fn an_edit_completes_or_drops_an_interrupted_overwrite() -> arrayio::Result<()> {
    let folder = tempfile::tempdir()?;
    let old = Vec::from_iter(0..40_000);
    let new = [&[-1; 5], &old[5..39_995], &[-2; 5]].concat();
    for (name, expected) in [("killed_while_growing.h5", old), ("killed_with_copies.h5", new)] {
        let path = folder.path().join(name);
        fs::copy(released(name), &path)?;
        h5::Writer::edit(&path)?.finish()?;
        assert!(h5::File::open(&path)?.dataset("data")?.read::<i32>()?[..] == expected, "{name}");
    }
    Ok(())
}

/// The used and the allocated size of each list of free space. They follow its address, before the header's checksum
/// (section III.H of the specification).
fn list_sizes(path: &Path) -> Vec<[u64; 2]> {
    let bytes = fs::read(path).unwrap();
    let word = |at: usize| u64::from_le_bytes(bytes[at..at + 8].try_into().unwrap());
    let headers = (0..bytes.len()).filter(|&at| bytes[at..].starts_with(b"FSHD"));
    headers.map(|at| [word(at + 62), word(at + 70)]).collect()
}

#[test]
fn an_edit_mends_the_lists_of_free_space_that_libhdf5_fails_on() -> arrayio::Result<()> {
    let folder = tempfile::tempdir()?;
    for name in ["free_space_kept.h5", "free_space_paged.h5"] {
        let path = folder.path().join(name);
        fs::copy(released(name), &path)?;
        let spoiled = list_sizes(&path).into_iter().filter(|[used, allocated]| used < allocated).count();
        h5::Writer::options().edit(&path)?.finish()?;
        // The old headers may linger as free space.
        let sound = list_sizes(&path).into_iter().filter(|[used, allocated]| used == allocated).count();
        assert!(spoiled > 0 && sound > 0, "{name}: {:?}", list_sizes(&path));
    }
    Ok(())
}
