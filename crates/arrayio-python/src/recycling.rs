//! An allocator for NumPy (NEP 49) whose memory is always initialised, without being cleared for each array.
//!
//! Rust may fill only initialised bytes, and clearing them takes longer than reading them from the page cache. So the
//! memory of a result that has been dropped is kept for the next one.

#![allow(unsafe_code, reason = "NumPy's allocators have only a C interface, which rust-numpy does not wrap")]

use std::ffi::c_void;
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::{Mutex, OnceLock};

use pyo3::ffi::PyObject;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

/// Less is quick to clear, and more comes cleared from the kernel.
pub const WORTHWHILE_BYTES: Range<u64> = 128 << 10..32 << 20;

/// A loop still holds one result while it reads the next.
const MOST_SPARES: usize = 2;

// Positions in NumPy's table of functions.
const SET_HANDLER: usize = 304;
const DEFAULT_HANDLER: usize = 306;

/// `PyDataMem_Handler`.
#[repr(C)]
#[derive(Clone, Copy)]
struct Handler {
    name: [u8; 127],
    version: u8,
    /// A pointer that only NumPy's functions use.
    context: usize,
    malloc: unsafe extern "C" fn(usize, usize) -> *mut c_void,
    calloc: unsafe extern "C" fn(usize, usize, usize) -> *mut c_void,
    realloc: unsafe extern "C" fn(usize, *mut c_void, usize) -> *mut c_void,
    free: unsafe extern "C" fn(usize, *mut c_void, usize),
}

struct Recycler {
    default: Handler,
    capsule: Py<PyCapsule>,
    set_handler: unsafe extern "C" fn(*mut PyObject) -> *mut PyObject,
}

struct Block {
    start: *mut c_void,
    size: usize,
}

// SAFETY: a spare block has no other owner.
unsafe impl Send for Block {}

static RECYCLER: OnceLock<Recycler> = OnceLock::new();
/// The oldest comes first. Nobody waits for this lock, so a fork cannot leave anyone stuck on it.
static SPARES: Mutex<Vec<Block>> = Mutex::new(Vec::new());

/// Call it once, on import.
pub fn prepare(py: Python<'_>) -> PyResult<()> {
    let table = py.import("numpy._core.multiarray")?.getattr("_ARRAY_API")?;
    let table = table.cast::<PyCapsule>()?.pointer_checked(None)?.cast::<*const c_void>();
    // SAFETY: these are the types of the table's entries since NumPy 1.22. Our handler is never freed.
    let recycler = unsafe {
        let default = Bound::from_borrowed_ptr(py, *table.add(DEFAULT_HANDLER).read().cast::<*mut PyObject>());
        let default = default.cast::<PyCapsule>()?.pointer_checked(Some(c"mem_handler"))?.cast::<Handler>().read();
        let handler = NonNull::from(Box::leak(Box::new(Handler { malloc, free, ..default })));
        let capsule = PyCapsule::new_with_pointer(py, handler.cast(), c"mem_handler")?.unbind();
        Recycler { default, capsule, set_handler: table.add(SET_HANDLER).cast().read() }
    };
    RECYCLER.get_or_init(|| recycler);
    Ok(())
}

/// While `make` runs, the "empty" arrays of this thread hold zeros, or what an earlier one of them held.
pub fn with_initialised_memory<T>(py: Python<'_>, make: impl FnOnce() -> PyResult<T>) -> PyResult<T> {
    let recycler = recycler();
    // SAFETY: the function takes a handler's capsule. It returns a new reference to the one before, or null with an
    // exception set.
    let set = |handler| unsafe { Bound::from_owned_ptr_or_err(py, (recycler.set_handler)(handler)) };
    let before = set(recycler.capsule.as_ptr())?;
    let made = make();
    set(before.as_ptr())?;
    made
}

fn recycler() -> &'static Recycler {
    RECYCLER.get().expect("it is made on import")
}

unsafe extern "C" fn malloc(context: usize, size: usize) -> *mut c_void {
    if let Ok(mut spares) = SPARES.try_lock()
        && let Some(at) = spares.iter().rposition(|spare| (size..size + size / 4).contains(&spare.size))
    {
        return spares.remove(at).start;
    }
    // SAFETY: the context is that of the default handler.
    unsafe { (recycler().default.calloc)(context, size, 1) }
}

unsafe extern "C" fn free(context: usize, start: *mut c_void, size: usize) {
    let mut surplus = Some(Block { start, size });
    if WORTHWHILE_BYTES.contains(&(size as u64))
        && let Ok(mut spares) = SPARES.try_lock()
    {
        spares.extend(surplus);
        surplus = (spares.len() > MOST_SPARES).then(|| spares.remove(0));
    }
    if let Some(block) = surplus {
        // SAFETY: the block came from the default handler, and no array has it.
        unsafe { (recycler().default.free)(context, block.start, block.size) }
    }
}
