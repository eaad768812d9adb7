//! The module's side of `crates/arrayio/examples/wasm_slice/host.mjs`.

#![allow(unsafe_code, reason = "calls to and from the host")]

use std::io;

#[link(wasm_import_module = "host")]
unsafe extern "C" {
    safe fn file_size() -> u64;
    fn read_file(to: *mut u8, len: usize, offset: u64) -> usize;
    fn print(text: *const u8, len: usize);
}

struct HostFile;

impl arrayio::Source for HostFile {
    fn len(&self) -> io::Result<u64> {
        Ok(file_size())
    }

    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        // SAFETY: the host writes no more than `len` bytes.
        Ok(unsafe { read_file(buffer.as_mut_ptr(), buffer.len(), offset) })
    }
}

/// It has the name that the example's host calls. It reads if `task` is 0, and otherwise writes.
#[unsafe(no_mangle)]
extern "C" fn slice(task: u64, _: u64) {
    let text =
        if task == 0 { crate::describe(HostFile) } else { crate::write().unwrap_or_else(|error| error.to_string()) };
    // SAFETY: the host only reads the text.
    unsafe { print(text.as_ptr(), text.len()) };
}
