//! Follows a SWMR writer. `xtask/src/check/live` describes the file.

use anyhow::{Result, ensure};
use hdf5_sys::h5d::{H5Dread, H5Drefresh};
use hdf5_sys::h5f::{H5F_ACC_RDONLY, H5F_ACC_SWMR_READ, H5Fopen};
use hdf5_sys::h5p::H5P_DEFAULT;
use hdf5_sys::h5s::{H5S_SELECT_SET, H5Sselect_hyperslab};
use hdf5_sys::h5t::H5T_NATIVE_INT64;

use crate::handle::{Handle, c_string, call, open};

const LAST_ROWS: u64 = 40;
const READS_PER_WHOLE: u64 = 499;

/// The datasets, which stay open from one request to the next.
#[derive(Default)]
pub struct Follower(Vec<Handle>);

impl Follower {
    /// Returns how many reads found a new shape.
    pub fn read(&mut self, path: &str, reads: u64) -> Result<u64> {
        if self.0.is_empty() && reads > 0 {
            let file = open!(H5Fopen(c_string(path).as_ptr(), H5F_ACC_RDONLY | H5F_ACC_SWMR_READ, H5P_DEFAULT))?;
            self.0 = vec![file.object("a")?, file.object("b")?];
        }
        let mut changes = 0;
        for (read, (number, dataset)) in (0..reads).zip((0..).zip(&self.0).cycle()) {
            let before = dataset.type_and_space()?.1.shape()?;
            call!(H5Drefresh(dataset.0))?;
            let shape = dataset.type_and_space()?.1.shape()?;
            changes += u64::from(shape != before);
            let first_row = if read % READS_PER_WHOLE == 0 { 0 } else { shape[0].saturating_sub(LAST_ROWS) };
            for (position, found) in (0..).zip(rows_from(dataset, first_row)?) {
                let row = first_row + position / shape[1];
                let column = position % shape[1];
                let right = 1 + number + 2 * (column + 1000 * row);
                ensure!(found == right as i64, "dataset {number} has {found} at [{row}, {column}]");
            }
        }
        Ok(changes)
    }
}

fn rows_from(dataset: &Handle, first_row: u64) -> Result<Vec<i64>> {
    let (_, space) = dataset.type_and_space()?;
    let shape = space.shape()?;
    let start = [first_row, 0];
    let count = [shape[0] - first_row, shape[1]];
    let none = std::ptr::null();
    call!(H5Sselect_hyperslab(space.0, H5S_SELECT_SET, start.as_ptr(), none, count.as_ptr(), none))?;
    let memory = Handle::space(&count, None)?;
    let mut values = vec![0_i64; (count[0] * count[1]) as usize];
    call!(H5Dread(dataset.0, *H5T_NATIVE_INT64, memory.0, space.0, H5P_DEFAULT, values.as_mut_ptr().cast()))?;
    Ok(values)
}
