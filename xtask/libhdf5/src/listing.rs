//! Describes a file as `arrayio dump --json` does, without `dtype` and `crc32`.

use std::collections::HashMap;
use std::ffi::{CStr, c_char, c_void};
use std::ptr;

use anyhow::{Context, Result};
use hdf5_sys::h5::{H5_INDEX_NAME, H5_ITER_INC, haddr_t, herr_t};
use hdf5_sys::h5a::{H5Aget_space, H5Aget_type, H5Aiterate2, H5Aopen, H5Aread};
use hdf5_sys::h5d::H5Dread;
use hdf5_sys::h5f::{H5F_ACC_RDONLY, H5Fopen};
use hdf5_sys::h5i::hid_t;
use hdf5_sys::h5l::{H5L_TYPE_HARD, H5L_TYPE_SOFT, H5L_info_t, H5Lget_info, H5Lget_val, H5Literate};
use hdf5_sys::h5o::{H5O_INFO_BASIC, H5O_TYPE_DATASET, H5O_TYPE_GROUP, H5O_info_t, H5Oget_info2};
use hdf5_sys::h5p::H5P_DEFAULT;
use hdf5_sys::h5r::{H5R_DATASET_REGION, H5R_OBJECT, H5Rdereference2, H5Rget_region};
use hdf5_sys::h5s::{H5S_ALL, H5S_NULL, H5Sget_select_npoints, H5Sget_simple_extent_type};
use serde_json::{Value, json};

use crate::elements::{size_of_type, spell_all};
use crate::handle::{Handle, c_string, call, open};

const LONGEST_LINK: usize = 1 << 17;

/// All names are found before any value is read, because references are spelled as paths.
pub fn describe(path: &str) -> Result<Vec<Value>> {
    let file = open!(H5Fopen(c_string(path).as_ptr(), H5F_ACC_RDONLY, H5P_DEFAULT))?;
    let mut listing = Listing { file, entries: Vec::new(), first_paths: HashMap::new() };
    listing.add_object("/")?;
    let complete = |entry: &Value| listing.complete(entry.clone()).with_context(|| entry["path"].to_string());
    listing.entries.iter().map(complete).collect()
}

struct Listing {
    file: Handle,
    entries: Vec<Value>,
    first_paths: HashMap<haddr_t, String>,
}

impl Listing {
    fn add_object(&mut self, path: &str) -> Result<()> {
        let object = self.file.object(path).context(path.to_owned())?;
        let info = info(&object)?;
        if let Some(first) = self.first_paths.get(&info.addr) {
            self.entries.push(json!({ "path": path, "kind": "hard_link", "target": first }));
            return Ok(());
        }
        self.first_paths.insert(info.addr, path.to_owned());
        let kind = match info.type_ {
            H5O_TYPE_GROUP => "group",
            H5O_TYPE_DATASET => "dataset",
            _ => "datatype",
        };
        self.entries.push(json!({ "path": path, "kind": kind }));
        if info.type_ == H5O_TYPE_GROUP {
            let mut names = Vec::<String>::new();
            let sink = (&raw mut names).cast();
            call!(H5Literate(object.0, H5_INDEX_NAME, H5_ITER_INC, ptr::null_mut(), Some(push_name), sink))?;
            names.iter().try_for_each(|name| self.add_link(&format!("{}/{name}", path.trim_end_matches('/'))))?;
        }
        Ok(())
    }

    fn add_link(&mut self, path: &str) -> Result<()> {
        let name = c_string(path);
        let mut info = H5L_info_t::default();
        call!(H5Lget_info(self.file.0, name.as_ptr(), &mut info, H5P_DEFAULT))?;
        if info.type_ == H5L_TYPE_HARD {
            return self.add_object(path);
        }
        let mut value = vec![0u8; LONGEST_LINK];
        call!(H5Lget_val(self.file.0, name.as_ptr(), value.as_mut_ptr().cast(), value.len(), H5P_DEFAULT))?;
        let texts = |start| value[start..].split(|&byte| byte == 0).map(String::from_utf8_lossy);
        self.entries.push(if info.type_ == H5L_TYPE_SOFT {
            json!({ "path": path, "kind": "soft_link", "target": texts(0).next() })
        } else {
            json!({ "path": path, "kind": "external_link", "file": texts(1).next(), "target": texts(1).nth(1) })
        });
        Ok(())
    }

    /// Adds the values and attributes to the entry of an object.
    fn complete(&self, mut entry: Value) -> Result<Value> {
        if entry.get("target").is_some() {
            return Ok(entry);
        }
        let object = self.file.object(entry["path"].as_str().unwrap_or_default())?;
        if entry["kind"] == "dataset" {
            let (datatype, space) = object.type_and_space()?;
            let read = |buffer| call!(H5Dread(object.0, datatype.0, H5S_ALL, H5S_ALL, H5P_DEFAULT, buffer));
            self.add_array(&mut entry, &datatype, &space, read)?;
        }
        let mut names = Vec::<String>::new();
        let sink = (&raw mut names).cast();
        call!(H5Aiterate2(object.0, H5_INDEX_NAME, H5_ITER_INC, ptr::null_mut(), Some(push_name), sink))?;
        for name in names {
            let attribute = open!(H5Aopen(object.0, c_string(&name).as_ptr(), H5P_DEFAULT))?;
            let datatype = open!(H5Aget_type(attribute.0))?;
            let space = open!(H5Aget_space(attribute.0))?;
            let read = |buffer| call!(H5Aread(attribute.0, datatype.0, buffer));
            self.add_array(&mut entry["attrs"][&name], &datatype, &space, read).context(name)?;
        }
        Ok(entry)
    }

    fn add_array(
        &self,
        entry: &mut Value,
        datatype: &Handle,
        space: &Handle,
        read: impl Fn(*mut c_void) -> Result<i64>,
    ) -> Result<()> {
        if call!(H5Sget_simple_extent_type(space.0))? == H5S_NULL as i64 {
            entry["shape"] = Value::Null;
            return Ok(());
        }
        let shape = space.shape()?;
        let mut bytes = vec![0u8; shape.iter().product::<u64>() as usize * size_of_type(datatype)?];
        read(bytes.as_mut_ptr().cast())?;
        entry["values"] = spell_all(datatype, &bytes, &|reference| self.follow(reference))?.into();
        entry["shape"] = shape.into();
        Ok(())
    }

    fn follow(&self, reference: &[u8]) -> Result<Value> {
        if reference.iter().all(|&byte| byte == 0) {
            return Ok(Value::Null);
        }
        let kind = if reference.len() == size_of::<haddr_t>() { H5R_OBJECT } else { H5R_DATASET_REGION };
        let target = open!(H5Rdereference2(self.file.0, H5P_DEFAULT, kind, reference.as_ptr().cast()))?;
        let path = self.first_paths.get(&info(&target)?.addr);
        if kind == H5R_OBJECT {
            return Ok(json!(path));
        }
        let region = open!(H5Rget_region(self.file.0, kind, reference.as_ptr().cast()))?;
        Ok(json!({ "target": path, "count": call!(H5Sget_select_npoints(region.0))? }))
    }
}

fn info(object: &Handle) -> Result<H5O_info_t> {
    let mut info = H5O_info_t::default();
    call!(H5Oget_info2(object.0, &mut info, H5O_INFO_BASIC))?;
    Ok(info)
}

/// The callback of an iteration over links or attributes whose user data is a `Vec<String>`.
unsafe extern "C" fn push_name<Info>(_: hid_t, name: *const c_char, _: *const Info, names: *mut c_void) -> herr_t {
    // SAFETY: libhdf5 passes a C string and the user data.
    unsafe { (*names.cast::<Vec<String>>()).push(CStr::from_ptr(name).to_string_lossy().into_owned()) };
    0
}
