//! What PyTables and pandas need of a change to one of their files.

use array_core::internal::{Context, bail, ensure};
use array_core::{Decoded, ReadArray, Result};
use h5_conventions::pytables::{self, DIRTY, ROWS};

use crate::h5::{self, path};

pub fn check_attr(object: &h5::Node, name: &str) -> Result<()> {
    let check = || {
        check_is_no_index(object.path_bytes())?;
        ensure!(!pytables::is_bookkeeping(object, name), Unsupported, "PyTables or pandas needs the attribute {name}");
        Ok(())
    };
    check().context(|| object.path()).context(|| object.file().filename().to_owned())
}

/// The values as the dataset stores them, which differs for times.
pub fn stored_values(out: &mut h5::Writer, path: &[u8], member: Option<&str>, values: Decoded) -> Result<Decoded> {
    let dataset = out.view(path)?.into_dataset()?;
    check_is_no_index(dataset.path_bytes()).context(|| out.filename())?;
    dataset.as_pytables_times(member, values)
}

/// Brings the count of a table's rows up to date, and tells PyTables not to trust the indexes of what has changed. It
/// then searches the table itself, until `reindex_dirty` is called.
pub fn note_change(out: &mut h5::Writer, path: &[u8], member: Option<&str>) -> Result<()> {
    let table = out.view(path)?.into_dataset()?;
    let mut indexes = Vec::new();
    if let Some(group) = pytables::indexes_of(&table) {
        let column = path::join(group.path_bytes(), member.unwrap_or_default().as_bytes());
        for entry in group.walk() {
            let entry = entry?;
            if path::below(entry.path_bytes(), &column).is_some() && pytables::is_index(&*entry.open()?) {
                indexes.push(entry.path_bytes().to_vec());
            }
        }
    }
    if let (Ok(stated), Some(&rows)) = (table.attr(ROWS), table.shape().first()) {
        out.set_attr_as(path, ROWS, rows, stated.dtype())?;
    }
    indexes.into_iter().try_for_each(|index| out.set_attr(index, DIRTY, 1i64))
}

pub fn rename(out: &mut h5::Writer, old: &[u8], new: &[u8]) -> Result<()> {
    let file = out.view("/")?.file();
    let old = path::join(b"/", old);
    let new = path::join(b"/", new);
    check_can_go(&file, &old).and_then(|()| check_is_no_index(&new)).context(|| file.filename())?;
    let has_indexes = indexes_at(&file, &old).is_some();
    out.rename(&old, &new)?;
    if has_indexes { out.rename(pytables::index_path(&old), pytables::index_path(&new)) } else { Ok(()) }
}

/// The paths to remove, and those of the indexes of the tables among them.
pub fn with_indexes(file: &h5::File, mut paths: Vec<Vec<u8>>) -> Result<Vec<Vec<u8>>> {
    for at in 0..paths.len() {
        let (group, name) = path::split(&paths[at]);
        // A table works without any of its indexes, and nothing is lacking in a group that goes too.
        let is_all_indexes = name.starts_with(pytables::INDEX_PREFIX) && check_is_no_index(group).is_ok();
        if !is_all_indexes && !paths.iter().any(|other| path::below(group, other).is_some()) {
            check_can_go(file, &paths[at]).context(|| file.filename())?;
        }
        paths.extend(indexes_at(file, &paths[at]).map(|indexes| indexes.path_bytes().to_vec()));
    }
    Ok(paths)
}

fn indexes_at(file: &h5::File, path: &[u8]) -> Option<h5::Group> {
    let is_own_name = matches!(file.link(path), Ok(h5::Link::Hard(_)));
    if is_own_name { pytables::indexes_of(&file.dataset(path).ok()?) } else { None }
}

fn check_can_go(file: &h5::File, path: &[u8]) -> Result<()> {
    check_is_no_index(path)?;
    if let Some(owner) = pytables::pandas_owner(file, path) {
        bail!(Unsupported, "{} is a part of pandas' object {}", String::from_utf8_lossy(path), owner.path());
    }
    Ok(())
}

fn check_is_no_index(path: &[u8]) -> Result<()> {
    let is_index = path.split(|&byte| byte == b'/').any(|name| name.starts_with(pytables::INDEX_PREFIX));
    ensure!(!is_index, Unsupported, "PyTables keeps its indexes in {}", String::from_utf8_lossy(path));
    Ok(())
}
