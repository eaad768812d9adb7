//! Edits a file in place. `xtask/src/diff/hdf5_write/edits.rs` describes the steps.

use anyhow::{Context, Result, bail};
use hdf5_sys::h5a::{H5Acreate2, H5Adelete, H5Awrite};
use hdf5_sys::h5d::{H5Dread, H5Dset_extent, H5Dwrite};
use hdf5_sys::h5f::{H5F_ACC_RDWR, H5Fopen};
use hdf5_sys::h5g::H5Gcreate2;
use hdf5_sys::h5l::{H5Lcreate_hard, H5Ldelete};
use hdf5_sys::h5p::H5P_DEFAULT;
use hdf5_sys::h5s::{H5S_SELECT_SET, H5Sselect_elements};
use hdf5_sys::h5t::H5T_NATIVE_INT32;
use serde_json::{Value, from_value};

use crate::elements::size_of_type;
use crate::handle::{Handle, c_string, call, open};

pub fn apply(path: &str, steps: Value) -> Result<()> {
    let file = open!(H5Fopen(c_string(path).as_ptr(), H5F_ACC_RDWR, H5P_DEFAULT))?;
    for (action, object, argument) in from_value::<Vec<(String, String, Value)>>(steps)? {
        step(&file, &action, &file.object(&object)?, argument).with_context(|| format!("{action} on {object}"))?;
    }
    file.close()
}

fn step(file: &Handle, action: &str, object: &Handle, argument: Value) -> Result<()> {
    let name = c_string(argument.as_str().unwrap_or_default());
    match action {
        "add_group" => open!(H5Gcreate2(object.0, name.as_ptr(), H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT)).map(drop),
        "remove_link" => call!(H5Ldelete(object.0, name.as_ptr(), H5P_DEFAULT)).map(drop),
        "remove_attribute" => call!(H5Adelete(object.0, name.as_ptr())).map(drop),
        "add_link" => add_link(file, object, from_value(argument)?),
        "add_attribute" => add_attribute(object, from_value(argument)?),
        "resize" => resize(object, from_value(argument)?),
        "copy_element" => copy_element(object, from_value(argument)?),
        _ => bail!("there is no such step"),
    }
}

fn add_link(file: &Handle, group: &Handle, (name, target): (String, String)) -> Result<()> {
    let name = c_string(&name);
    let target = c_string(&target);
    call!(H5Lcreate_hard(file.0, target.as_ptr(), group.0, name.as_ptr(), H5P_DEFAULT, H5P_DEFAULT)).map(drop)
}

pub fn add_attribute(object: &Handle, (name, values): (String, Vec<i32>)) -> Result<()> {
    let name = c_string(&name);
    let space = Handle::space(&[values.len() as u64], None)?;
    let attribute = open!(H5Acreate2(object.0, name.as_ptr(), *H5T_NATIVE_INT32, space.0, H5P_DEFAULT, H5P_DEFAULT))?;
    call!(H5Awrite(attribute.0, *H5T_NATIVE_INT32, values.as_ptr().cast())).map(drop)
}

fn resize(dataset: &Handle, shape: Vec<u64>) -> Result<()> {
    call!(H5Dset_extent(dataset.0, shape.as_ptr())).map(drop)
}

fn copy_element(dataset: &Handle, (from, to): (Vec<u64>, Vec<u64>)) -> Result<()> {
    let ((datatype, space), one) = (dataset.type_and_space()?, Handle::space(&[1], None)?);
    let mut element = vec![0u8; size_of_type(&datatype)?];
    call!(H5Sselect_elements(space.0, H5S_SELECT_SET, 1, from.as_ptr()))?;
    call!(H5Dread(dataset.0, datatype.0, one.0, space.0, H5P_DEFAULT, element.as_mut_ptr().cast()))?;
    call!(H5Sselect_elements(space.0, H5S_SELECT_SET, 1, to.as_ptr()))?;
    call!(H5Dwrite(dataset.0, datatype.0, one.0, space.0, H5P_DEFAULT, element.as_ptr().cast())).map(drop)
}
