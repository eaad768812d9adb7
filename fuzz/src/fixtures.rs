//! The project's fixtures, from which the seeds are made.

use std::fs;
use std::path::Path;

use h5_read::{Dataset, File, MemorySource};

/// The contents of the fixtures with this extension, in the order of their paths.
pub fn with_extension(extension: &str) -> Vec<Vec<u8>> {
    let list = |folder: &Path| fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("fixtures");
    let mut paths: Vec<_> = list(&root).flat_map(|folder| list(&folder)).collect();
    paths.retain(|path| path.extension().is_some_and(|own| own == extension));
    paths.sort();
    paths.iter().map(|path| fs::read(path).unwrap()).collect()
}

/// The datasets of all HDF5 fixtures.
pub fn datasets() -> impl Iterator<Item = Dataset> {
    let open = |bytes| File::options().open_source(MemorySource::new(bytes), "").ok();
    let entries = with_extension("h5").into_iter().filter_map(open).flat_map(|file| file.walk().flatten());
    entries.filter_map(|entry| entry.open().ok()?.into_dataset().ok())
}
