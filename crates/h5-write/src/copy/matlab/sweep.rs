//! Removes the items and objects that no variable uses any more.

use std::collections::HashSet;

use array_core::internal::bail;
use array_core::{DynArray, ReadArray, Reference, Result, sel};
use h5_conventions::matlab::{CANONICAL_EMPTY, CLASS, REFS, SUBSYSTEM, Subsystem};
use h5_read::{Group, Link, Object, ObjectId};

use super::storing::replace;
use super::usage::{Skipped, Usage, subsystem_group};
use crate::{Handle, Unnamed, Writer};

/// What is to be removed and rewritten. It is worked out first, so that a refusal changes nothing.
#[derive(Debug, Default)]
pub struct Sweep {
    paths: Vec<Vec<u8>>,
    pruning: Option<Pruning>,
}

/// The subsystem with fewer objects.
#[derive(Debug)]
struct Pruning {
    catalog_path: Vec<u8>,
    catalog: Vec<u8>,
    list_path: Vec<u8>,
    /// The cells after the catalog.
    cells: Vec<Reference>,
    /// The datasets that hold the numbers of objects, with their new words.
    holders: Vec<(Handle, Vec<u32>)>,
}

impl Sweep {
    /// Plans to remove what `released` has used, unless a variable still does. `skipped` is a name that is about to go.
    ///
    /// `workspace` is a view of `writer`, and holds the variables.
    pub fn plan(writer: &mut Writer, workspace: &Group, released: Usage, skipped: Skipped<'_>) -> Result<Self> {
        if !released.has_items {
            return Ok(Self::default());
        }
        Self::keeping(writer, workspace, released, &Usage::of_variables(workspace, skipped)?)
    }

    pub(super) fn keeping(writer: &mut Writer, workspace: &Group, released: Usage, kept: &Usage) -> Result<Self> {
        let mut sweep = Self::default();
        let mut unused = released.stored;
        if released.has_objects
            && let Some(group) = subsystem_group(workspace)?
        {
            unused.extend(Usage::of(workspace, [Object::Group(group.clone())])?.stored);
            match &kept.subsystem {
                _ if !kept.has_objects => sweep.paths.push(group.path_bytes().into()),
                Some(subsystem) if kept.objects.len() == subsystem.catalog.count() => {}
                Some(subsystem) => sweep.pruning = Some(Pruning::new(writer, subsystem, kept)?),
                None => bail!(
                    Unsupported,
                    "it holds an object whose contents would stay in {SUBSYSTEM}, where they cannot be told from others'"
                ),
            }
        }
        unused.retain(|id| !kept.stored.contains(id));
        sweep.paths.extend(paths_of_items(workspace, &unused)?);
        Ok(sweep)
    }

    /// Makes the changes.
    pub fn run(self, writer: &mut Writer) -> Result<()> {
        self.pruning.map_or(Ok(()), |pruning| pruning.run(writer))?;
        self.paths.iter().try_for_each(|path| writer.remove(path))
    }
}

fn paths_of_items(workspace: &Group, items: &HashSet<ObjectId>) -> Result<Vec<Vec<u8>>> {
    let name = &REFS[1..];
    if items.is_empty() || !workspace.contains(name)? {
        return Ok(Vec::new());
    }
    let mut paths = Vec::new();
    for entry in workspace.get(name)?.into_group()?.entries()? {
        if matches!(entry.link(), Link::Hard(id) if items.contains(id)) && !is_canonical_empty(&entry.open()?) {
            paths.push(entry.path_bytes().into());
        }
    }
    Ok(paths)
}

/// MATLAB makes this item with `#refs#`, and uses it for the cells that it adds later.
fn is_canonical_empty(item: &Object) -> bool {
    item.attr(CLASS).and_then(|class| class.read_scalar::<String>()).is_ok_and(|class| class == CANONICAL_EMPTY)
}

impl Pruning {
    fn new(writer: &mut Writer, subsystem: &Subsystem, kept: &Usage) -> Result<Self> {
        let pruned = subsystem.catalog.pruned(&kept.objects);
        let mut holders = Vec::new();
        for (dataset, old) in &kept.holders {
            let mut new = old.clone();
            new.numbers.iter_mut().for_each(|number| *number = pruned.numbers.get(number).copied().unwrap_or(0));
            if new.numbers != old.numbers {
                holders.push((writer.handle(dataset)?, new.encode()));
            }
        }
        Ok(Self {
            catalog_path: subsystem.cell(0)?.path_bytes().into(),
            catalog: pruned.bytes,
            list_path: subsystem.list.path_bytes().into(),
            cells: pruned.cells[1..].iter().map(|&cell| subsystem.cells[cell].clone()).collect(),
            holders,
        })
    }

    fn run(mut self, writer: &mut Writer) -> Result<()> {
        self.holders.iter().try_for_each(|(holder, words)| writer.write_slice(holder, sel![], words))?;
        let catalog = replace_by_column(writer, &self.catalog_path, DynArray::new(self.catalog)?)?;
        self.cells.insert(0, writer.reference(&catalog)?);
        replace_by_column(writer, &self.list_path, DynArray::new(self.cells)?).map(drop)
    }
}

fn replace_by_column(writer: &mut Writer, path: &[u8], values: DynArray) -> Result<Handle> {
    let length = values.shape()[0];
    let new = writer.dataset(Unnamed).write(values.reshape([1, length])?)?;
    replace(writer, path, &new, |_| true).map(|()| new)
}
