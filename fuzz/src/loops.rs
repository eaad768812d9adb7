//! Reads datasets row by row, which makes the reader read ahead. For contiguous ones it does that only in a real file.

use std::fs;
use std::time::UNIX_EPOCH;

use h5_read::{Dataset, File, OtherFiles, ReadArray, sel};
use tempfile::NamedTempFile;

use crate::survey::limits;

const MOST_OBJECTS: usize = 30;
/// No more is read ahead than a loop has taken, so it needs a few steps to get going.
const MOST_ROWS: u64 = 8;

pub fn check_rows(input: &[u8]) {
    let stored = NamedTempFile::new().unwrap();
    fs::write(&stored, input).unwrap();
    // In a file that has just been written, the reader keeps nothing, and waits for a writer to mend what is damaged.
    stored.as_file().set_modified(UNIX_EPOCH).unwrap();
    let Ok(file) = File::options().limits(limits()).other_files(OtherFiles::Never).open(&stored) else { return };
    let datasets = file.walk().take(MOST_OBJECTS).filter_map(|entry| entry.ok()?.open().ok()?.into_dataset().ok());
    datasets.for_each(|dataset| _ = check_rows_of(&dataset));
}

fn check_rows_of(dataset: &Dataset) -> Option<()> {
    let count = MOST_ROWS.min(*dataset.shape().first()?);
    let row = |at: u64| dataset.read_slice_dyn(sel![at]).ok()?.into_bytes().ok();
    let rows = (0..count).map(row).collect::<Option<Vec<_>>>()?.concat();
    let at_once = dataset.read_slice_dyn(sel![..count]).ok()?;
    // In a damaged index, a search for one chunk and a walk over several can find different ones.
    assert!(at_once.as_bytes()? == rows || dataset.verify().is_err(), "rows differ when they are read one by one");
    Some(())
}
