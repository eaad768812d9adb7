//! The folders in which filters' plugins are looked for.

use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::sync::atomic::Ordering;

use super::prelude::*;
use crate::failure::lock;
use crate::filters::{PLUGIN_FOLDERS, PLUGIN_KINDS};

fn at<T>(index: u32, call: impl FnOnce(&mut Vec<PathBuf>, usize) -> T) -> Result<T> {
    let mut folders = lock(&PLUGIN_FOLDERS);
    ensure!((index as usize) < folders.len(), OutOfBounds, "there is no folder of plugins at index {index}");
    Ok(call(&mut folders, index as usize))
}

export!(
    fn H5PLappend(folder: Text) -> Result<()> {
        folder.path().map(|folder| lock(&PLUGIN_FOLDERS).push(folder.into()))
    }

    fn H5PLprepend(folder: Text) -> Result<()> {
        folder.path().map(|folder| lock(&PLUGIN_FOLDERS).insert(0, folder.into()))
    }

    fn H5PLinsert(folder: Text, index: u32) -> Result<()> {
        let folder = folder.path()?;
        at(index, |folders, index| folders.insert(index, folder.into()))
    }

    fn H5PLreplace(folder: Text, index: u32) -> Result<()> {
        let folder = folder.path()?;
        at(index, |folders, index| folders[index] = folder.into())
    }

    fn H5PLremove(index: u32) -> Result<()> {
        at(index, Vec::remove).map(drop)
    }

    fn H5PLget(index: u32, folder: Out<u8>, room: usize) -> Result<isize> {
        at(index, |folders, index| folder.set_text(folders[index].as_os_str().as_bytes(), room))
    }

    fn H5PLsize(count: Out<u32>) -> Result<()> {
        count.put(lock(&PLUGIN_FOLDERS).len() as u32)
    }

    fn H5PLset_loading_state(kinds: u32) -> Result<()> {
        PLUGIN_KINDS.store(kinds, Ordering::Relaxed);
        Ok(())
    }

    fn H5PLget_loading_state(kinds: Out<u32>) -> Result<()> {
        kinds.put(PLUGIN_KINDS.load(Ordering::Relaxed))
    }
);
