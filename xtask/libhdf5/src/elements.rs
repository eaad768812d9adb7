//! Spells elements in memory as `arrayio dump --json` does.

use std::ffi::{CStr, c_char};
use std::{ptr, slice};

use anyhow::{Result, bail};
use hdf5_sys::h5::H5free_memory;
use hdf5_sys::h5i::hid_t;
use hdf5_sys::h5p::H5P_DEFAULT;
use hdf5_sys::h5t::*;
use serde_json::{Map, Value};

use crate::handle::{Handle, call, open};

/// Spells a reference.
pub type Follow<'a> = &'a dyn Fn(&[u8]) -> Result<Value>;

pub fn size_of_type(datatype: &Handle) -> Result<usize> {
    Ok(call!(H5Tget_size(datatype.0))? as usize)
}

/// The elements of type `datatype` that libhdf5 has read into `bytes`.
pub fn spell_all(datatype: &Handle, bytes: &[u8], follow: Follow) -> Result<Vec<Value>> {
    bytes.chunks(size_of_type(datatype)?).map(|element| spell(datatype, element, follow)).collect()
}

fn spell(datatype: &Handle, bytes: &[u8], follow: Follow) -> Result<Value> {
    let base = || open!(H5Tget_super(datatype.0));
    let signed = || call!(H5Tget_sign(datatype.0)).map(|sign| sign == H5T_SGN_2 as i64);
    // SAFETY: libhdf5 returns a member of the enumeration for any identifier.
    Ok(match unsafe { H5Tget_class(datatype.0) } {
        H5T_INTEGER if signed()? => i64::from_le_bytes(convert(datatype, bytes, *H5T_STD_I64LE)?).into(),
        H5T_INTEGER => u64::from_le_bytes(convert(datatype, bytes, *H5T_STD_U64LE)?).into(),
        H5T_BITFIELD => u64::from_le_bytes(convert(datatype, bytes, *H5T_STD_B64LE)?).into(),
        H5T_FLOAT => real(f64::from_le_bytes(convert(datatype, bytes, *H5T_IEEE_F64LE)?)),
        H5T_ENUM => spell(&base()?, bytes, follow)?,
        H5T_STRING => String::from_utf8_lossy(string(datatype, bytes)?).into(),
        H5T_OPAQUE => bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>().into(),
        H5T_ARRAY => spell_all(&base()?, bytes, follow)?.into(),
        H5T_VLEN => sequence(&base()?, bytes, follow)?.into(),
        H5T_COMPOUND => record(datatype, bytes, follow)?.into(),
        H5T_REFERENCE => follow(bytes)?,
        class => bail!("no spelling for {class:?}"),
    })
}

fn convert(datatype: &Handle, bytes: &[u8], wide: hid_t) -> Result<[u8; 8]> {
    let mut buffer = [bytes, &[0; 8]].concat();
    call!(H5Tconvert(datatype.0, wide, 1, buffer.as_mut_ptr().cast(), ptr::null_mut(), H5P_DEFAULT))?;
    Ok(buffer[..8].try_into()?)
}

fn real(value: f64) -> Value {
    match value {
        f64::INFINITY => "Infinity".into(),
        f64::NEG_INFINITY => "-Infinity".into(),
        _ if value.is_nan() => "NaN".into(),
        _ => value.into(),
    }
}

fn string<'a>(datatype: &Handle, bytes: &'a [u8]) -> Result<&'a [u8]> {
    if call!(H5Tis_variable_str(datatype.0))? > 0 {
        let text = usize::from_ne_bytes(bytes.try_into()?) as *const c_char;
        // SAFETY: the element is a pointer to a C string that libhdf5 allocated and nobody frees, or null.
        return Ok(if text.is_null() { &[] } else { unsafe { CStr::from_ptr(text) }.to_bytes() });
    }
    let without = |padding, end| bytes[..end].iter().rposition(|&byte| byte != padding).map_or(0, |last| last + 1);
    let length = match call!(H5Tget_strpad(datatype.0))? {
        padding if padding == H5T_STR_NULLPAD as i64 => without(0, bytes.len()),
        // As in h5py, for which an element that was never written is an empty string.
        padding if padding == H5T_STR_SPACEPAD as i64 => without(0, without(b' ', bytes.len())),
        _ => bytes.iter().position(|&byte| byte == 0).unwrap_or(bytes.len()),
    };
    Ok(&bytes[..length])
}

fn sequence(base: &Handle, bytes: &[u8], follow: Follow) -> Result<Vec<Value>> {
    // SAFETY: an element of a sequence type is an `hvl_t`.
    let hvl_t { len, p } = unsafe { bytes.as_ptr().cast::<hvl_t>().read_unaligned() };
    if len == 0 {
        return Ok(Vec::new());
    }
    let size = len * size_of_type(base)?;
    // SAFETY: libhdf5 allocated and filled `len` elements at `p`, and nobody frees them.
    spell_all(base, unsafe { slice::from_raw_parts(p.cast(), size) }, follow)
}

fn record(datatype: &Handle, bytes: &[u8], follow: Follow) -> Result<Map<String, Value>> {
    let member = |index| {
        let member = open!(H5Tget_member_type(datatype.0, index))?;
        let offset = call!(H5Tget_member_offset(datatype.0, index))? as usize;
        let value = spell(&member, &bytes[offset..][..size_of_type(&member)?], follow)?;
        let name = call!(H5Tget_member_name(datatype.0, index))? as *mut c_char;
        // SAFETY: the member exists, so its name is a C string.
        let text = unsafe { CStr::from_ptr(name) }.to_string_lossy().into_owned();
        call!(H5free_memory(name.cast()))?;
        Ok((text, value))
    };
    (0..call!(H5Tget_nmembers(datatype.0))? as u32).map(member).collect()
}
