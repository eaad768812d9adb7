//! Opening by content.

use std::fs;

use arrayio::prelude::*;
use arrayio::{ErrorKind, File, Limit, Limits, MemorySource, h5, npy, npz};

fn from_memory(bytes: impl Into<Vec<u8>>) -> arrayio::Result<File> {
    File::options().open_source(MemorySource::new(bytes.into()), "upload")
}

fn fixture(name: &str) -> Vec<u8> {
    fs::read(format!("{}/../../fixtures/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

#[test]
fn the_content_tells_the_format() {
    assert!(matches!(from_memory(fixture("numpy/scalar.npy")), Ok(File::Npy(_))));
    assert!(matches!(from_memory(fixture("numpy/no_members.npz")), Ok(File::Npz(_))));
    assert!(matches!(from_memory(fixture("hdf5/user_block_512.h5")), Ok(File::Hdf5(_))));
    let month = from_memory(fixture("hdf5/climate.h5")).unwrap().array("coordinates/month").unwrap();
    assert_eq!(month.read_slice::<i64>(sel![-2..]).unwrap()[..], [11, 12]);
}

#[test]
fn an_array_that_holds_an_hdf5_file_is_no_hdf5_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("misnamed.h5");
    let bytes = [vec![0; 512 - 128], fixture("hdf5/climate.h5")].concat();
    npy::save(&path, &bytes).unwrap();
    let file = arrayio::open(&path).unwrap();
    assert_eq!(file.array("data").unwrap().read::<u8>().unwrap()[..], bytes);
    assert_eq!(file.array("other").unwrap_err().kind(), ErrorKind::NotFound);
}

#[test]
fn a_foreign_file_is_named() {
    let message = |bytes: &[u8]| from_memory(bytes).unwrap_err().to_string();
    assert_eq!(message(b""), "upload: the file is empty");
    assert_eq!(message(b"x,y\n1,2\n"), "upload: this is no .npy, .npz or HDF5 file");
    assert!(message(b"CDF\x01\0\0\0\0").contains("classic netCDF"));
}

#[test]
fn limits_reach_the_array() {
    let mut bytes = Vec::new();
    let mut archive = npz::Writer::new(&mut bytes);
    archive.array("x").write([0u8; 100]).unwrap();
    archive.finish().unwrap();
    let options = File::options().limits(Limits::default().with(Limit::ReadBytes, 99));
    let array = options.open_source(MemorySource::new(bytes), "upload").unwrap().array("/x").unwrap();
    assert_eq!(array.read::<u8>().unwrap_err().kind(), ErrorKind::Limit);
}

#[test]
fn the_arrays_of_any_format_are_listed_under_paths_that_open_them() -> arrayio::Result<()> {
    let folder = tempfile::tempdir()?;
    let [one, archive, tree] = ["a.npy", "a.npz", "a.h5"].map(|name| folder.path().join(name));
    npy::save(&one, 1u8)?;
    let mut out = npz::Writer::create(&archive)?;
    out.array("z").write(2u8)?;
    out.array("in/folder").write(3u8)?;
    out.finish()?;
    let mut out = h5::Writer::create(&tree)?;
    let first = out.dataset("a/x").write(4u8)?;
    out.dataset(b"caf\xe9").write(5u8)?;
    out.hard_link("same", &first)?;
    out.soft_link("dangling", "/nowhere")?;
    out.finish()?;

    for (path, expected) in
        [(one, &[("data", 1)][..]), (archive, &[("z", 2), ("in/folder", 3)]), (tree, &[("a/x", 4), ("caf\u{fffd}", 5)])]
    {
        let file = arrayio::open(path)?;
        assert_eq!(file.arrays().count(), expected.len());
        for (named, &(name, value)) in file.arrays().zip(expected) {
            let named = named?;
            assert_eq!((&*named.path(), named.array().read_scalar::<u8>()?), (name, value));
            assert_eq!(file.array(named.path_bytes())?.read_scalar::<u8>()?, value);
        }
    }
    Ok(())
}
