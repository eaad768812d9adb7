//! The project's fixtures, from which the seeds are made.

use std::fs;
use std::path::Path;

use h5_read::{Dataset, File, MemorySource};
use serde_json::{Value, from_value};

/// A stored chunk, with what its dataset says of it.
pub struct Case {
    /// As NumPy spells it.
    pub dtype: String,
    pub shape: Vec<u16>,
    /// The id and the client values of each.
    pub filters: Vec<(u16, Vec<u32>)>,
    pub stored: Vec<u8>,
}

impl Case {
    fn parse(line: &[u8]) -> Option<Self> {
        let case: Value = serde_json::from_slice(line).ok()?;
        let digits = case["stored"].as_str()?;
        let stored = (0..digits.len()).step_by(2).map(|at| u8::from_str_radix(&digits[at..at + 2], 16).ok());
        Some(Self {
            dtype: case["dtype"].as_str()?.into(),
            shape: from_value(case["shape"].clone()).ok()?,
            filters: from_value(case["filters"].clone()).ok()?,
            stored: stored.collect::<Option<_>>()?,
        })
    }
}

/// The chunks that libhdf5 and its plugins have written.
pub fn chunks() -> impl Iterator<Item = Case> {
    let parse = |text: Vec<u8>| Vec::from_iter(text.split(|&byte| byte == b'\n').filter_map(Case::parse));
    with_extension("jsonl").into_iter().flat_map(parse)
}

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
