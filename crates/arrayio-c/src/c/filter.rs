//! Filters that a program registers, or that a plugin brings.

use std::ffi::c_char;
use std::path::Path;
use std::sync::Mutex;
use std::{mem, slice};

use arrayio::Result;
use arrayio::h5::filter::{Call, Filter};
use libloading::Library;

use super::{Id, In, Opaque, Text, runtime};
use crate::failure::{ensure, error, lock};

/// Takes a creation list, a type and the dataspace of a chunk.
type Preparation = extern "C" fn(Id, Id, Id) -> i32;
type Run = unsafe extern "C" fn(u32, usize, *const u32, usize, &mut usize, &mut Opaque) -> usize;

const FLAG_REVERSE: u32 = 0x100;

/// `H5Z_class2_t`, which starts with its version, or `H5Z_class1_t`, which starts with the id.
#[repr(C)]
pub struct FilterClass {
    version_or_id: i32,
}

#[repr(C)]
struct Class1 {
    id: i32,
    callbacks: Callbacks,
}

#[repr(C)]
struct Class2 {
    version: i32,
    id: i32,
    has_encoder: u32,
    has_decoder: u32,
    callbacks: Callbacks,
}

#[repr(C)]
struct Callbacks {
    name: *const c_char,
    can_apply: Option<Preparation>,
    set_local: Option<Preparation>,
    run: Option<Run>,
}

pub struct ForeignFilter {
    pub id: u16,
    pub name: String,
    pub has_encoder: bool,
    pub can_apply: Option<Preparation>,
    pub set_local: Option<Preparation>,
    run: Run,
}

impl ForeignFilter {
    pub fn new(class: &In<FilterClass>) -> Result<Self> {
        let (id, has_encoder, callbacks) = if class.value()?.version_or_id == 1 {
            // SAFETY: The version tells which structure the program has passed.
            let class = unsafe { &*class.0.cast::<Class2>() };
            (class.id, class.has_encoder != 0, &class.callbacks)
        } else {
            // SAFETY: The version tells which structure the program has passed.
            let class = unsafe { &*class.0.cast::<Class1>() };
            (class.id, true, &class.callbacks)
        };
        Ok(Self {
            id: id.try_into().map_err(|_| error!(InvalidInput, "{id} is not the number of a filter"))?,
            name: String::from_utf8_lossy(Text(callbacks.name).optional().unwrap_or_default()).into(),
            has_encoder,
            can_apply: callbacks.can_apply,
            set_local: callbacks.set_local,
            run: callbacks.run.ok_or_else(|| error!(InvalidInput, "the filter has no function"))?,
        })
    }

    /// The filter of the plugin at `path`, if it is one and serves `id`. It then stays loaded.
    pub fn of_plugin(path: &Path, id: u16) -> Option<Self> {
        // SAFETY: The user has put the library on the path of plugins, and those have these two functions.
        unsafe {
            let library = Library::new(path).ok()?;
            let is_filter = library.get::<extern "C" fn() -> i32>(b"H5PLget_plugin_type").ok()?() == 0;
            let class = *library.get::<extern "C" fn() -> In<FilterClass>>(b"H5PLget_plugin_info").ok()?;
            let filter = is_filter.then(|| Self::new(&class()).ok())?.filter(|filter| filter.id == id)?;
            mem::forget(library);
            Some(filter)
        }
    }

    /// Returns the length of the result, or `None` if the filter has failed.
    fn apply(&self, flags: u32, values: &[u32], input: &[u8], output: &mut [u8]) -> Result<Option<usize>> {
        // libhdf5 never runs two filters at once, and they may rely on that.
        static TURN: Mutex<()> = Mutex::new(());
        let _turn = lock(&TURN);
        let mut buffer = runtime::duplicate(input)?;
        let mut capacity = input.len();
        // SAFETY: The buffer is from C's heap, as a filter expects, and the lengths are right.
        let len = unsafe { (self.run)(flags, values.len(), values.as_ptr(), input.len(), &mut capacity, &mut buffer) };
        let has_result = len > 0 && buffer != Opaque::NULL;
        if has_result && let Some(output) = output.get_mut(..len) {
            // SAFETY: The filter says that it has left so many bytes in the buffer.
            output.copy_from_slice(unsafe { slice::from_raw_parts(buffer.0.cast(), len) });
        }
        runtime::free(buffer);
        ensure!(len <= output.len(), Corrupt, "the filter has made {len} bytes, but at most {} fit", output.len());
        Ok(has_result.then_some(len))
    }
}

impl Filter for ForeignFilter {
    fn decode(&self, input: &[u8], output: &mut [u8], call: &mut Call<'_>) -> Result<usize> {
        let len = self.apply(FLAG_REVERSE, call.client_values(), input, output)?;
        len.ok_or_else(|| error!(Corrupt, "the filter has failed"))
    }

    fn encode(&self, input: &[u8], output: &mut [u8], call: &mut Call<'_>) -> Result<Option<usize>> {
        ensure!(self.has_encoder, Unsupported, "this filter can be read but not written");
        self.apply(0, call.client_values(), input, output)
    }

    /// A filter in C states no bound, so this is a generous one.
    fn max_encoded_len(&self, len: usize, _: &[u32]) -> usize {
        len.saturating_mul(2).saturating_add(1 << 16)
    }
}
