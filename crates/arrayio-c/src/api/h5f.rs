//! Opening, flushing and closing files.

use std::sync::Arc;

use arrayio::FileSource;
use arrayio::h5::{self, Writer};

use super::prelude::*;
use crate::files::opening::{self, EXCLUSIVE, READ_WRITE, SWMR_READ, SWMR_WRITE, TRUNCATE};
use crate::files::{Node, Opening};
use crate::properties::settings::CLOSE_DEGREE;

// The values of `H5F_close_degree_t` that differ from the default.
const CLOSE_SEMI: u64 = 2;
const CLOSE_STRONG: u64 = 3;

/// The flags `H5F_OBJ_*`.
const KINDS: [(u32, IdKind); 5] =
    [(1, IdKind::FILE), (2, IdKind::DATASET), (4, IdKind::GROUP), (8, IdKind::TYPE), (16, IdKind::ATTRIBUTE)];
const ALL: u32 = 0x1f;
const OBJECTS: u32 = ALL & !1;
const LOCAL: u32 = 0x20;

pub fn add_file(opening: &Arc<Opening>) -> Result<Id> {
    Ok(ids::add(Item::File(Node::root(opening)?)))
}

/// The identifiers in the file of `node`, or in any.
pub fn open_in(node: Option<&Node>, flags: u32) -> Vec<Id> {
    let belongs = |other: &Arc<Node>| match node {
        Some(node) if flags & LOCAL != 0 => Arc::ptr_eq(&node.opening, &other.opening),
        _ => node.is_none_or(|node| node.is_in_file_of(other)),
    };
    let kinds = KINDS.iter().filter(|(flag, _)| flags & flag != 0);
    kinds.flat_map(|(_, kind)| ids::list(*kind, |item| item.node().is_some_and(belongs))).collect()
}

fn open_ids(file: Id, flags: u32) -> Result<Vec<Id>> {
    ensure!(flags & ALL != 0, InvalidInput, "no kind of object is asked for");
    let root = (file != Id(ALL.into())).then(|| ids::file(file)).transpose()?;
    Ok(open_in(root.as_deref(), flags))
}

/// Drops a reference to a file's identifier, and returns how many are left.
pub fn release(file: Id) -> Result<i32> {
    let root = ids::file(file)?;
    if ids::retain(file, 0)? > 1 {
        return ids::release(file);
    }
    match root.opening.access.get(&CLOSE_DEGREE) {
        [CLOSE_SEMI] => {
            ensure!(open_in(Some(&root), OBJECTS | LOCAL).is_empty(), InvalidInput, "objects are still open")
        }
        [CLOSE_STRONG] => open_in(Some(&root), OBJECTS | LOCAL).into_iter().for_each(|id| drop(ids::remove(id))),
        _ => {}
    }
    ids::release(file)?;
    // The file is finished when its last user goes. If that is not now, the program still expects its work to be saved.
    let is_last =
        Arc::strong_count(&root) + Arc::strong_count(&root.opening) + Arc::strong_count(&root.opening.file) == 3;
    if !is_last && root.handle().is_ok() {
        root.file().flush()?;
    }
    Ok(0)
}

fn is_hdf5(name: &Text) -> Result<bool> {
    Ok(opening::is_open(name.path()?) || h5::File::is_hdf5(FileSource::open(name.path()?)?)?)
}

export!(
    fn H5Fcreate(name: Text, flags: u32, creation: Id, access: Id) -> Result<Id> {
        let is_valid = flags & !(TRUNCATE | EXCLUSIVE | SWMR_WRITE) == 0 && !flags & (TRUNCATE | EXCLUSIVE) != 0;
        ensure!(is_valid, InvalidInput, "{flags:#x} are not the flags for a new file");
        let creation = ids::properties(creation, Class::FileCreate)?;
        add_file(&Opening::create(name.path()?, flags, &creation, ids::properties(access, Class::FileAccess)?)?)
    }

    fn H5Fopen(name: Text, flags: u32, access: Id) -> Result<Id> {
        let is_valid = [0, SWMR_READ, READ_WRITE, READ_WRITE | SWMR_WRITE].contains(&flags);
        ensure!(is_valid, InvalidInput, "{flags:#x} are not the flags for opening a file");
        add_file(&Opening::open(name.path()?, flags, ids::properties(access, Class::FileAccess)?)?)
    }

    fn H5Freopen(file: Id) -> Result<Id> {
        add_file(&ids::file(file)?.opening.again())
    }

    fn H5Fclose(file: Id) -> Result<()> {
        release(file).map(drop)
    }

    fn H5Fflush(object: Id, _scope: i32) -> Result<()> {
        ids::location(object)?.file().flush()
    }

    fn H5Fstart_swmr_write(file: Id) -> Result<()> {
        ids::file(file)?.edit(|writer, _| Writer::start_swmr(writer))
    }

    fn H5Fis_hdf5(name: Text) -> Result<bool> {
        is_hdf5(&name)
    }

    fn H5Fis_accessible(name: Text, access: Id) -> Result<bool> {
        match &ids::properties(access, Class::FileAccess)?.access.image {
            Some(image) => h5::File::is_hdf5(image.clone()),
            None => is_hdf5(&name),
        }
    }

    fn H5Fdelete(name: Text, _access: Id) -> Result<()> {
        ensure!(is_hdf5(&name)?, InvalidInput, "{:?} is not an HDF5 file", name.path()?);
        Ok(std::fs::remove_file(name.path()?)?)
    }

    fn H5Fget_obj_count(file: Id, flags: u32) -> Result<isize> {
        Ok(open_ids(file, flags)?.len() as isize)
    }

    fn H5Fget_obj_ids(file: Id, flags: u32, room: usize, list: Out<Id>) -> Result<isize> {
        let mut open = open_ids(file, flags)?;
        open.truncate(room);
        list.set_all(open.iter().copied());
        Ok(open.len() as isize)
    }

    /// A file that an external link leads to is closed with its last object, so there is never any to release.
    fn H5Fclear_elink_file_cache(file: Id) -> Result<()> {
        ids::file(file).map(drop)
    }
);
