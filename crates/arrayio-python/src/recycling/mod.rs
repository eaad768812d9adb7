//! An allocator for NumPy (NEP 49) whose memory is always initialised, without being cleared for each array.
//!
//! Rust may fill only initialised bytes, and clearing them takes longer than reading them from the page cache. Fresh pages
//! cost still more. So a loop that drops its results gets their memory again from [`Spares`], and one that collects
//! them gets huge pages from [`Slabs`].

#![allow(unsafe_code, reason = "NumPy's allocators have only a C interface, which rust-numpy does not wrap")]

mod slabs;
mod spares;

use std::ffi::c_void;
use std::ops::RangeInclusive;
use std::ptr::NonNull;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use self::slabs::Slabs;
use self::spares::{Block, Spares};
use crate::numpy_api::api;

/// NumPy has a cache of its own for less, and more is too much to keep.
pub const WORTHWHILE_BYTES: RangeInclusive<u64> = slabs::SIZES.start as u64..=spares::LARGEST as u64;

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
}

static RECYCLER: OnceLock<Recycler> = OnceLock::new();

/// NumPy calls its allocators with the GIL, so nobody waits for this lock, and a fork finds it free. It must not be held
/// during a call of the default handler, which can release the GIL.
static KEPT: Mutex<(Slabs, Spares)> = Mutex::new((Slabs::new(), Spares::new()));

/// Call it once, on import.
pub fn prepare(py: Python<'_>) -> PyResult<()> {
    let default = api().default_handler.bind(py).pointer_checked(Some(c"mem_handler"))?;
    // SAFETY: a capsule of that name holds a handler. Ours is never freed.
    let recycler = unsafe {
        let default = default.cast::<Handler>().read();
        let handler = NonNull::from(Box::leak(Box::new(Handler { malloc, realloc, free, ..default })));
        Recycler { default, capsule: PyCapsule::new_with_pointer(py, handler.cast(), c"mem_handler")?.unbind() }
    };
    RECYCLER.get_or_init(|| recycler);
    Ok(())
}

/// While `make` runs, the "empty" arrays of this thread hold zeros, or what an earlier one of them held.
pub fn with_initialised_memory<T>(py: Python<'_>, make: impl FnOnce() -> PyResult<T>) -> PyResult<T> {
    let recycler = recycler();
    // SAFETY: the function takes a handler's capsule. It returns a new reference to the one before, or null with an
    // exception set.
    let set = |handler| unsafe { Bound::from_owned_ptr_or_err(py, (api().set_handler)(handler)) };
    let before = set(recycler.capsule.as_ptr())?;
    let made = make();
    set(before.as_ptr())?;
    made
}

fn recycler() -> &'static Recycler {
    RECYCLER.get().expect("it is made on import")
}

fn kept() -> MutexGuard<'static, (Slabs, Spares)> {
    KEPT.lock().unwrap_or_else(PoisonError::into_inner)
}

unsafe extern "C" fn malloc(context: usize, size: usize) -> *mut c_void {
    let default = &recycler().default;
    let surplus = {
        let (slabs, spares) = &mut *kept();
        if let Some(start) = slabs.take(size).or_else(|| spares.take(size)) {
            return start;
        }
        spares.make_room_for(size)
    };
    // SAFETY: the context is that of the default handler, which the spares came from.
    unsafe {
        if let Some(block) = surplus {
            (default.free)(context, block.start, block.size);
        }
        (default.calloc)(context, size, 1)
    }
}

unsafe extern "C" fn realloc(context: usize, start: *mut c_void, size: usize) -> *mut c_void {
    let default = &recycler().default;
    let slot_size = kept().0.slot_size(start);
    // SAFETY: what is in no slab came from the default handler. A slot and the new block both have the copied bytes.
    unsafe {
        let Some(slot_size) = slot_size else { return (default.realloc)(context, start, size) };
        let moved = (default.calloc)(context, size, 1);
        if !moved.is_null() {
            moved.copy_from_nonoverlapping(start, size.min(slot_size));
            kept().0.give_back(start, slot_size);
        }
        moved
    }
}

unsafe extern "C" fn free(context: usize, start: *mut c_void, size: usize) {
    if kept().0.give_back(start, size) {
        return;
    }
    // SAFETY: the block came from the default handler, and no array has it. The same holds for any spare.
    unsafe {
        let surplus = kept().1.keep(Block { start, size });
        if let Some(block) = surplus {
            (recycler().default.free)(context, block.start, block.size);
        }
    }
}
