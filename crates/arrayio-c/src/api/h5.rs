//! The library as a whole.

use std::sync::Mutex;
use std::sync::atomic::Ordering;

use super::prelude::*;
use crate::c::runtime;
use crate::failure::lock;
use crate::files::opening::FINISHES_AT_EXIT;

/// The version that is reported: the one that the program was built for, once it has said which.
static VERSION: Mutex<[u32; 3]> = Mutex::new([1, 14, 6]);

// The headers of 2.x call `H5open` unless one of these is set.
#[allow(unsafe_code, non_upper_case_globals)]
#[unsafe(no_mangle)]
static H5_libinit_g: bool = true;
#[allow(unsafe_code, non_upper_case_globals)]
#[unsafe(no_mangle)]
static H5_libterm_g: bool = false;

/// Like libhdf5, this ends a program for another interface, since the macros that check it ignore the result.
fn refuse_program(version: &str) -> ! {
    eprintln!(
        "arrayio: this program was built for {version}, but libarrayio_hdf5 has the interface of 1.14 and 2.x. \
         Rebuild the program for one of those, or run it without this library."
    );
    std::process::exit(1)
}

/// Only the older versions have functions with these names, and not every program for them checks its version.
macro_rules! outdated {
    ($($name:ident)*) => {
        export!($(fn $name() -> Result<()> { refuse_program("HDF5 1.10 or earlier") })*);
    };
}

outdated! {
    H5Fget_info H5Lget_info H5Lget_info_by_idx H5Literate H5Literate_by_name H5Lvisit H5Lvisit_by_name H5Oget_info
    H5Oget_info_by_idx H5Oget_info_by_name H5Ovisit H5Ovisit_by_name H5Pencode H5Rdereference H5Sencode
    H5get_alloc_stats
}

export!(
    fn H5open() -> Result<()> {
        Ok(())
    }

    /// Closes all that is open in files. Other identifiers stay valid.
    fn H5close() -> Result<()> {
        for kind in [IdKind::REFERENCE, IdKind::ATTRIBUTE, IdKind::DATASET, IdKind::TYPE, IdKind::GROUP, IdKind::FILE] {
            for id in ids::list(kind, |item| kind == IdKind::REFERENCE || item.node().is_some()) {
                ids::remove(id);
            }
        }
        Ok(())
    }

    fn H5dont_atexit() -> Result<()> {
        ensure!(FINISHES_AT_EXIT.swap(false, Ordering::Relaxed), InvalidInput, "it was called before");
        Ok(())
    }

    fn H5check_version(major: u32, minor: u32, release: u32) -> Result<()> {
        if !matches!((major, minor), (1, 14) | (2, _)) {
            refuse_program(&format!("HDF5 {major}.{minor}.{release}"));
        }
        *lock(&VERSION) = [major, minor, release];
        Ok(())
    }

    fn H5get_libversion(major: Out<u32>, minor: Out<u32>, release: Out<u32>) -> Result<()> {
        [major, minor, release].iter().zip(*lock(&VERSION)).for_each(|(out, number)| out.set(number));
        Ok(())
    }

    fn H5is_library_threadsafe(answer: Out<bool>) -> Result<()> {
        answer.put(true)
    }

    fn H5is_library_terminating(answer: Out<bool>) -> Result<()> {
        answer.put(false)
    }

    /// There are no free lists to collect.
    fn H5garbage_collect() -> Result<()> {
        Ok(())
    }

    /// There are no free lists to limit, so the arguments do not matter.
    fn H5set_free_list_limits() -> Result<()> {
        Ok(())
    }

    fn H5allocate_memory(size: usize, _clear: bool) -> Result<Opaque> {
        runtime::allocate(size)
    }

    fn H5resize_memory(memory: Opaque, size: usize) -> Result<Opaque> {
        Ok(runtime::resize(memory, size))
    }

    fn H5free_memory(memory: Opaque) -> Result<()> {
        runtime::free(memory);
        Ok(())
    }
);
