//! Our reader beside a writer.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use h5_read::{Dataset, File, ReadArray, sel};

use super::{DATASETS, value};

const LAST_ROWS: u64 = 40;
/// Every so many reads, the file is opened anew and without options, or all rows are read.
const READS_PER_OPENING: u64 = 5;
const READS_PER_WHOLE: u64 = 499;

pub struct Follower {
    path: PathBuf,
    datasets: Vec<Dataset>,
}

impl Follower {
    pub fn open(path: &Path) -> Result<Self> {
        let file = File::options().swmr(true).open(path)?;
        Ok(Self {
            path: path.into(),
            datasets: DATASETS.iter().map(|name| file.dataset(name)).collect::<Result<_, _>>()?,
        })
    }

    /// Returns how many reads found a new shape.
    pub fn read(&mut self, reads: u64) -> Result<u64> {
        let mut changes = 0;
        for (read, number) in (0..reads).zip((0..DATASETS.len()).cycle()) {
            let before = &self.datasets[number];
            let now = match read % READS_PER_OPENING {
                0 => File::open(&self.path)?.dataset(DATASETS[number])?,
                _ => before.refresh()?,
            };
            ensure!(now.shape() >= before.shape(), "{now:?} follows {before:?}");
            changes += u64::from(now.shape() != before.shape());
            let first = if read % READS_PER_WHOLE == 0 { 0 } else { now.shape()[0].saturating_sub(LAST_ROWS) };
            compare(&now, number, first)?;
            if read % READS_PER_OPENING != 0 {
                self.datasets[number] = now;
            }
        }
        Ok(changes)
    }
}

fn compare(dataset: &Dataset, number: usize, first_row: u64) -> Result<()> {
    let values = dataset.read_slice::<i64>(sel![first_row..])?;
    let columns = dataset.shape()[1];
    for (position, &found) in (0..).zip(values.iter()) {
        let row = first_row + position / columns;
        let column = position % columns;
        ensure!(found == value(number, row, column), "{dataset:?} has {found} at [{row}, {column}]");
    }
    Ok(())
}
