//! The C runtime: its heap, its streams, `printf` and `atexit`.

use std::ffi::CStr;
use std::ptr;

use arrayio::Result;

use super::{Opaque, Text};
use crate::failure::{ensure, error};

/// Zeroed memory that the program frees. It is null for no bytes.
pub fn allocate(len: usize) -> Result<Opaque> {
    if len == 0 {
        return Ok(Opaque::NULL);
    }
    // SAFETY: Any size may be asked for.
    let memory = unsafe { libc::calloc(len, 1) };
    ensure!(!memory.is_null(), Limit, "there is no memory for {len} bytes");
    Ok(Opaque(memory))
}

/// A copy that the program frees, with a terminator after it.
pub fn duplicate(bytes: &[u8]) -> Result<Opaque> {
    // SAFETY: Any size may be asked for.
    let copy = unsafe { libc::malloc(bytes.len() + 1) }.cast::<u8>();
    ensure!(!copy.is_null(), Limit, "there is no memory for {} bytes", bytes.len());
    // SAFETY: The copy is new, and one byte longer than the original.
    unsafe {
        ptr::copy_nonoverlapping(bytes.as_ptr(), copy, bytes.len());
        copy.add(bytes.len()).write(0);
    }
    Ok(Opaque(copy.cast()))
}

pub fn resize(memory: Opaque, len: usize) -> Opaque {
    // SAFETY: The program passes memory of C's heap.
    Opaque(unsafe { libc::realloc(memory.0, len) })
}

pub fn free(memory: Opaque) {
    // SAFETY: The program passes memory of C's heap.
    unsafe { libc::free(memory.0) }
}

/// Writes to a `FILE *`, for which null is the standard error.
pub fn print(stream: Opaque, text: &str) {
    if stream == Opaque::NULL {
        eprint!("{text}");
    } else {
        // SAFETY: The program passes an open stream.
        unsafe { libc::fwrite(text.as_ptr().cast(), 1, text.len(), stream.0.cast()) };
    }
}

pub fn at_exit(handler: extern "C" fn()) -> Result<()> {
    // SAFETY: glibc also runs the handler if this library is unloaded.
    (unsafe { libc::atexit(handler) } == 0).then_some(()).ok_or_else(|| error!(Limit, "atexit has failed"))
}

/// Fills in a `printf` format.
///
/// Stable Rust cannot define a variadic function. But Linux passes variadic arguments just as it does named ones, with
/// words and floats each in their own order. So a function can take eight of both, and pass them all on.
pub fn format(format: &Text, words: [usize; 8], floats: [f64; 8]) -> Vec<u8> {
    let text = format.optional().unwrap_or_default();
    // A `long double` takes two words, and further arguments were never fetched.
    if text.is_empty() || text.iter().filter(|byte| b"%*L".contains(byte)).count() > words.len() {
        return text.into();
    }
    let mut out = [0u8; 2048];
    let [w0, w1, w2, w3, w4, w5, w6, w7] = words;
    let [f0, f1, f2, f3, f4, f5, f6, f7] = floats;
    let start = out.as_mut_ptr().cast();
    // SAFETY: The caller has passed the arguments that its format needs, and they are all among these.
    unsafe {
        libc::snprintf(start, out.len(), format.0, w0, w1, w2, w3, w4, w5, w6, w7, f0, f1, f2, f3, f4, f5, f6, f7)
    };
    CStr::from_bytes_until_nul(&out).map_or(text, CStr::to_bytes).into()
}
