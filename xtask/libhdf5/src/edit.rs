//! Makes some of the steps of `xtask/python/editing/steps.py`. Attributes hold 32-bit integers.

use std::ptr;

use anyhow::{Context, Result, bail};
use hdf5_sys::h5a::{H5Acreate2, H5Adelete, H5Awrite};
use hdf5_sys::h5d::{H5Dread, H5Dset_extent, H5Dwrite};
use hdf5_sys::h5f::{H5F_ACC_RDWR, H5Fopen};
use hdf5_sys::h5g::H5Gcreate2;
use hdf5_sys::h5l::{H5Lcreate_hard, H5Ldelete};
use hdf5_sys::h5p::H5P_DEFAULT;
use hdf5_sys::h5s::{H5S_SELECT_SET, H5Sselect_hyperslab};
use hdf5_sys::h5t::H5T_NATIVE_INT32;
use serde_json::{Value, from_value};

use crate::elements::size_of_type;
use crate::handle::{Handle, c_string, call, open};

pub fn repeat(path: &str, steps: Value) -> Result<()> {
    let file = open!(H5Fopen(c_string(path).as_ptr(), H5F_ACC_RDWR, H5P_DEFAULT))?;
    for step in from_value::<Vec<Value>>(steps)? {
        apply(&file, &step).with_context(|| format!("{} on {}", step["action"], step["path"]))?;
    }
    file.close()
}

fn apply(file: &Handle, step: &Value) -> Result<()> {
    let text = |key| step[key].as_str().unwrap_or_default();
    let path = c_string(text("path"));
    let object = || file.object(text("path"));
    match text("action") {
        "group" => open!(H5Gcreate2(file.0, path.as_ptr(), H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT)).map(drop),
        "hard_link" => {
            let target = c_string(text("target"));
            call!(H5Lcreate_hard(file.0, target.as_ptr(), file.0, path.as_ptr(), H5P_DEFAULT, H5P_DEFAULT)).map(drop)
        }
        "remove" => call!(H5Ldelete(file.0, path.as_ptr(), H5P_DEFAULT)).map(drop),
        "set_attr" => add_attribute(&object()?, text("name"), from_value(step["values"]["seeds"].clone())?),
        "remove_attr" => call!(H5Adelete(object()?.0, c_string(text("name")).as_ptr())).map(drop),
        "resize" => {
            call!(H5Dset_extent(object()?.0, from_value::<Vec<u64>>(step["shape"].clone())?.as_ptr())).map(drop)
        }
        "copy_elements" => copy_elements(&object()?, &step["source"], &step["to"]),
        "view" => Ok(()),
        _ => bail!("there is no such step"),
    }
}

pub fn add_attribute(object: &Handle, name: &str, values: Vec<i32>) -> Result<()> {
    let name = c_string(name);
    let space = Handle::space(&[values.len() as u64], None)?;
    let attribute = open!(H5Acreate2(object.0, name.as_ptr(), *H5T_NATIVE_INT32, space.0, H5P_DEFAULT, H5P_DEFAULT))?;
    call!(H5Awrite(attribute.0, *H5T_NATIVE_INT32, values.as_ptr().cast())).map(drop)
}

fn copy_elements(dataset: &Handle, source: &Value, to: &Value) -> Result<()> {
    let (datatype, space) = dataset.type_and_space()?;
    let count = select(&space, source)?;
    let memory = Handle::space(&[count], None)?;
    let mut elements = vec![0u8; count as usize * size_of_type(&datatype)?];
    call!(H5Dread(dataset.0, datatype.0, memory.0, space.0, H5P_DEFAULT, elements.as_mut_ptr().cast()))?;
    select(&space, to)?;
    call!(H5Dwrite(dataset.0, datatype.0, memory.0, space.0, H5P_DEFAULT, elements.as_ptr().cast())).map(drop)
}

/// Selects a range on each axis, and returns the number of elements.
fn select(space: &Handle, axes: &Value) -> Result<u64> {
    let numbers = |key| Vec::from_iter(axes.as_array().into_iter().flatten().filter_map(|axis| axis[key].as_u64()));
    let [start, stop, step] = ["start", "stop", "step"].map(numbers);
    let count = Vec::from_iter((0..start.len()).map(|axis| (stop[axis] - start[axis]).div_ceil(step[axis])));
    if !count.is_empty() {
        call!(H5Sselect_hyperslab(
            space.0,
            H5S_SELECT_SET,
            start.as_ptr(),
            step.as_ptr(),
            count.as_ptr(),
            ptr::null()
        ))?;
    }
    Ok(count.iter().product())
}
