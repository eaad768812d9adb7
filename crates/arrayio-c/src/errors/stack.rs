//! The error stack of each thread, and those that a program has made.

use std::cell::RefCell;
use std::ffi::{CStr, CString};
use std::sync::Arc;

use arrayio::{Error, ErrorKind, Result};

use crate::c::Id;
use crate::failure::{error, lock};
use crate::ids::codes::*;
use crate::ids::{self, ErrorRecord, Item};

/// As in libhdf5, further records are dropped.
const MAX_RECORDS: usize = 32;

thread_local! {
    static RECORDS: RefCell<Vec<ErrorRecord>> = const { RefCell::new(Vec::new()) };
}

/// Runs `call` on the records of a stack, of which the first is the innermost. `call` must not call the program.
pub fn with<T: Default>(stack: Id, call: impl FnOnce(&mut Vec<ErrorRecord>) -> T) -> Result<T> {
    if stack == Id::DEFAULT {
        // A thread that is ending has no stack any more.
        return Ok(RECORDS.try_with(|records| call(&mut records.borrow_mut())).unwrap_or_default());
    }
    let Item::ErrorStack(records) = ids::get(stack)? else { return Err(error!(InvalidInput, "it is no error stack")) };
    Ok(call(&mut lock(&records)))
}

pub fn push(stack: Id, record: ErrorRecord) -> Result<()> {
    with(stack, |records| records.extend((records.len() < MAX_RECORDS).then_some(record)))
}

pub fn c_text(text: impl Into<Vec<u8>>) -> Arc<CStr> {
    let mut text = text.into();
    text.retain(|&byte| byte != 0);
    CString::new(text).unwrap_or_default().into()
}

/// The record for a failure of one of our functions.
pub fn record_of(function: &str, error: &Error) -> ErrorRecord {
    let major = match function.as_bytes()[2] {
        _ if error.kind() == ErrorKind::InvalidInput => H5E_ARGS_g,
        b'A' => H5E_ATTR_g,
        b'D' => H5E_DATASET_g,
        b'F' => H5E_FILE_g,
        b'G' => H5E_SYM_g,
        b'L' => H5E_LINK_g,
        b'O' => H5E_OHDR_g,
        b'P' => H5E_PLIST_g,
        b'R' => H5E_REFERENCE_g,
        b'S' => H5E_DATASPACE_g,
        b'T' => H5E_DATATYPE_g,
        b'Z' => H5E_PLINE_g,
        _ => H5E_LIB_g,
    };
    let minor = match error.kind() {
        _ if matches!(function, "H5Fopen" | "H5Fcreate") => H5E_CANTOPENFILE_g,
        ErrorKind::Io => H5E_SYSERRSTR_g,
        ErrorKind::NotFound => H5E_NOTFOUND_g,
        ErrorKind::Corrupt => H5E_CANTDECODE_g,
        ErrorKind::Unsupported => H5E_UNSUPPORTED_g,
        ErrorKind::TypeMismatch => H5E_BADTYPE_g,
        ErrorKind::OutOfBounds => H5E_BADRANGE_g,
        ErrorKind::Limit => H5E_NOSPACE_g,
        _ => H5E_BADVALUE_g,
    };
    let description = c_text(error.to_string());
    ErrorRecord {
        class: H5E_ERR_CLS_g,
        major,
        minor,
        file: c"arrayio".into(),
        line: 0,
        function: c_text(function),
        description,
    }
}
