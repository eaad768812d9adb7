//! The fixtures that the old library writes: every layout and index, in its oldest and its newest format.

use std::ptr;

use anyhow::Result;
use hdf5_sys::h5d::{H5D_ALLOC_TIME_EARLY, H5D_layout_t, H5Dcreate2, H5Dwrite};
use hdf5_sys::h5f::H5F_libver_t::{self, H5F_LIBVER_EARLIEST, H5F_LIBVER_V110};
use hdf5_sys::h5f::{H5F_ACC_TRUNC, H5Fcreate};
use hdf5_sys::h5p::*;
use hdf5_sys::h5s::{H5S_ALL, H5S_SELECT_SET, H5S_UNLIMITED, H5Sselect_hyperslab};
use hdf5_sys::h5t::{H5T_NATIVE_INT32, H5T_STD_I16BE};

use crate::edit::add_attribute;
use crate::handle::{Handle, c_string, call, open};

const SHAPE: [u64; 2] = [7, 8];
const SMALL_CHUNK: [u64; 2] = [2, 3];
/// Names, with the maximum shapes and chunks that make the newest format pick each index.
const CHUNKED: [(&str, [u64; 2], [u64; 2]); 4] = [
    ("single", SHAPE, SHAPE),
    ("fixed", [9, 14], SMALL_CHUNK),
    ("growing", [7, H5S_UNLIMITED], SMALL_CHUNK),
    ("growing_twice", [H5S_UNLIMITED; 2], SMALL_CHUNK),
];

pub fn write(folder: &str) -> Result<()> {
    write_file(&format!("{folder}/old_library_earliest.h5"), H5F_LIBVER_EARLIEST)?;
    write_file(&format!("{folder}/old_library_1_10.h5"), H5F_LIBVER_V110)
}

fn write_file(path: &str, format: H5F_libver_t) -> Result<()> {
    let creation = open!(H5Pcreate(*H5P_CLS_FILE_CREATE))?;
    let access = open!(H5Pcreate(*H5P_CLS_FILE_ACCESS))?;
    call!(H5Pset_obj_track_times(creation.0, 0))?;
    call!(H5Pset_libver_bounds(access.0, format, H5F_LIBVER_V110))?;
    let file = open!(H5Fcreate(c_string(path).as_ptr(), H5F_ACC_TRUNC, creation.0, access.0))?;
    (1..=10).try_for_each(|count| add_attribute(&file, &format!("count_to_{count}"), (1..=count).collect()))?;
    add_unchunked(&file)?;
    add_chunked(&file)?;
    add_virtual(&file)?;
    file.close()
}

fn add_unchunked(file: &Handle) -> Result<()> {
    let creation = storage()?;
    add_ramp(file, "contiguous", SHAPE, &creation)?;
    call!(H5Pset_layout(creation.0, H5D_layout_t::H5D_COMPACT))?;
    add_ramp(file, "compact", SHAPE, &creation)
}

fn add_chunked(file: &Handle) -> Result<()> {
    for (name, maximum, chunk) in CHUNKED {
        let creation = storage()?;
        call!(H5Pset_chunk(creation.0, 2, chunk.as_ptr()))?;
        add_ramp(file, name, maximum, &creation)?;
        call!(H5Pset_shuffle(creation.0))?;
        call!(H5Pset_deflate(creation.0, 4))?;
        call!(H5Pset_fletcher32(creation.0))?;
        add_ramp(file, &format!("{name}_filtered"), maximum, &creation)?;
    }
    let creation = storage()?;
    call!(H5Pset_chunk(creation.0, 2, SMALL_CHUNK.as_ptr()))?;
    call!(H5Pset_alloc_time(creation.0, H5D_ALLOC_TIME_EARLY))?;
    add_ramp(file, "implicit", SHAPE, &creation)
}

/// The rows of two datasets in turn.
fn add_virtual(file: &Handle) -> Result<()> {
    let creation = storage()?;
    let source = Handle::space(&SHAPE, None)?;
    let space = Handle::space(&[2 * SHAPE[0], SHAPE[1]], None)?;
    for (first_row, name) in [(0, c"contiguous"), (1, c"fixed_filtered")] {
        let start = [first_row, 0];
        let stride = [2, 1];
        call!(H5Sselect_hyperslab(
            space.0,
            H5S_SELECT_SET,
            start.as_ptr(),
            stride.as_ptr(),
            SHAPE.as_ptr(),
            ptr::null()
        ))?;
        call!(H5Pset_virtual(creation.0, space.0, c".".as_ptr(), name.as_ptr(), source.0))?;
    }
    create(file, "virtual", &space, &creation).map(drop)
}

fn storage() -> Result<Handle> {
    let creation = open!(H5Pcreate(*H5P_CLS_DATASET_CREATE))?;
    call!(H5Pset_obj_track_times(creation.0, 0))?;
    Ok(creation)
}

fn create(file: &Handle, name: &str, space: &Handle, creation: &Handle) -> Result<Handle> {
    open!(H5Dcreate2(file.0, c_string(name).as_ptr(), *H5T_STD_I16BE, space.0, H5P_DEFAULT, creation.0, H5P_DEFAULT))
}

fn add_ramp(file: &Handle, name: &str, maximum: [u64; 2], creation: &Handle) -> Result<()> {
    let dataset = create(file, name, &Handle::space(&SHAPE, Some(&maximum))?, creation)?;
    let values: Vec<i32> = (1..=SHAPE.iter().product::<u64>() as i32).collect();
    call!(H5Dwrite(dataset.0, *H5T_NATIVE_INT32, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.as_ptr().cast())).map(drop)
}
