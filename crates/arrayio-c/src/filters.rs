//! Which code serves a filter: ours if there is any, or else the program's or a plugin's.

use std::collections::BTreeMap;
use std::env;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, LazyLock, Mutex};

use arrayio::h5::Registry;
use arrayio::h5::filter::Filter;

use crate::c::ForeignFilter;
use crate::failure::lock;

pub const DEFLATE: u16 = 1;
pub const SHUFFLE: u16 = 2;
pub const FLETCHER32: u16 = 3;
pub const SZIP: u16 = 4;
pub const NBIT: u16 = 5;
pub const SCALE_OFFSET: u16 = 6;

/// `H5PL_FILTER_PLUGIN`.
const LOADS_FILTERS: u32 = 1;

pub static REGISTERED: Mutex<BTreeMap<u16, Arc<ForeignFilter>>> = Mutex::new(BTreeMap::new());

/// The kinds of plugins that may be loaded, as bits.
pub static PLUGIN_KINDS: AtomicU32 = AtomicU32::new(0xffff);

pub static PLUGIN_FOLDERS: LazyLock<Mutex<Vec<PathBuf>>> = LazyLock::new(|| {
    let folders = env::var_os("HDF5_PLUGIN_PATH").unwrap_or_else(|| "/usr/local/hdf5/lib/plugin".into());
    Mutex::new(env::split_paths(&folders).filter(|folder| !folder.as_os_str().is_empty()).collect())
});

pub fn registry() -> Registry {
    Registry::default().or_else(|id| foreign(id).map(|filter| filter as Arc<dyn Filter>))
}

pub fn is_ours(id: u16) -> bool {
    Registry::default().contains(id)
}

/// The filter in C that serves `id`, unless we do.
pub fn foreign(id: u16) -> Option<Arc<ForeignFilter>> {
    if is_ours(id) {
        return None;
    }
    let known = lock(&REGISTERED).get(&id).cloned();
    known.or_else(|| {
        let filter = Arc::new(load_plugin(id)?);
        Some(lock(&REGISTERED).entry(id).or_insert(filter).clone())
    })
}

fn load_plugin(id: u16) -> Option<ForeignFilter> {
    let is_disabled = env::var_os("HDF5_PLUGIN_PRELOAD").is_some_and(|value| value == "::");
    if is_disabled || PLUGIN_KINDS.load(Ordering::Relaxed) & LOADS_FILTERS == 0 {
        return None;
    }
    let folders = lock(&PLUGIN_FOLDERS).clone();
    let entries = folders.iter().filter_map(|folder| folder.read_dir().ok()).flatten().flatten();
    let is_library = |name: &str| name.starts_with("lib") && name.contains(".so");
    let mut libraries = entries.filter(|entry| is_library(&entry.file_name().to_string_lossy()));
    libraries.find_map(|entry| ForeignFilter::of_plugin(&entry.path(), id))
}
