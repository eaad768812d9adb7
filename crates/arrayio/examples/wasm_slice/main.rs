//! A WebAssembly module that slices an array of any size, from a file that its host reads for it.
//!
//! ```sh
//! cargo build --release --target wasm32-unknown-unknown --example wasm_slice
//! node host.mjs target/wasm32-unknown-unknown/release/examples/wasm_slice.wasm FILE NAME START STOP
//! ```

#![cfg(target_family = "wasm")]
#![allow(unsafe_code, reason = "calls to and from the host")]

use std::io;

use arrayio::prelude::*;
use arrayio::{File, Source};

#[link(wasm_import_module = "host")]
unsafe extern "C" {
    safe fn file_size() -> u64;
    fn read_file(to: *mut u8, len: usize, offset: u64) -> usize;
    fn get_name(to: *mut u8, room: usize) -> usize;
    fn print(text: *const u8, len: usize);
}

struct HostFile;

impl Source for HostFile {
    fn len(&self) -> io::Result<u64> {
        Ok(file_size())
    }

    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        // SAFETY: the host writes no more than `len` bytes.
        Ok(unsafe { read_file(buffer.as_mut_ptr(), buffer.len(), offset) })
    }
}

/// Prints the positions from `start` to `stop` on the first axis of the array that the host names.
#[unsafe(no_mangle)]
pub extern "C" fn slice(start: u64, stop: u64) {
    let mut name = vec![0; 1024];
    // SAFETY: the host writes no more than `room` bytes.
    let len = unsafe { get_name(name.as_mut_ptr(), name.len()) };
    let array = File::options().open_source(HostFile, "input").and_then(|file| file.array(&name[..len]));
    let text = match array.and_then(|array| array.cast().read_slice::<f64>(sel![start..stop])) {
        Ok(values) => format!("{:?}", &values[..]),
        Err(error) => format!("error: {error}"),
    };
    // SAFETY: the host only reads the text.
    unsafe { print(text.as_ptr(), text.len()) };
}
