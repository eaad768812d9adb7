//! Opening by content.

use std::fs;

use arrayio::prelude::*;
use arrayio::{ErrorKind, File, Limit, Limits, MemorySource, npy, npz};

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
    let (path, bytes) = (folder.path().join("misnamed.h5"), [vec![0; 512 - 128], fixture("hdf5/climate.h5")].concat());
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
