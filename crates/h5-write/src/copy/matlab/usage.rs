//! Finds what MATLAB's values consist of: their members, the items of their cells, and the properties of their objects.

use std::collections::{BTreeSet, HashSet};

use array_core::{DynArray, ReadArray, Result};
use h5_conventions::matlab::{self, Instances, OBJECT_DECODE, SUBSYSTEM, Subsystem};
use h5_read::{Dataset, Group, Link, Object, ObjectId};

use crate::copy::references::{has_references, target_of};

/// All that some values use.
#[derive(Debug, Default)]
pub struct Usage {
    /// The HDF5 objects that are reached.
    pub(super) stored: HashSet<ObjectId>,
    /// Whether any of those is an item of another, or an object of MATLAB's.
    pub(super) has_items: bool,
    pub(super) has_objects: bool,
    /// It is read when the first object is met. If its objects cannot be told apart, it is `None` and all of it is used.
    pub(super) subsystem: Option<Subsystem>,
    /// The numbers of the objects in the subsystem.
    pub(super) objects: BTreeSet<u32>,
    /// The datasets that hold those numbers.
    pub(super) holders: Vec<(Dataset, Instances)>,
}

/// A name in a group, which a search does not follow.
pub type Skipped<'a> = Option<(ObjectId, &'a [u8])>;

impl Usage {
    /// What `values` use. `workspace` is the group of the variables.
    pub fn of(workspace: &Group, values: impl IntoIterator<Item = Object>) -> Result<Self> {
        Self::search(workspace, values, None)
    }

    /// Like [`of`](Self::of), for items of cells.
    pub fn of_items(workspace: &Group, items: impl IntoIterator<Item = Object>) -> Result<Self> {
        Ok(Self { has_items: true, ..Self::of(workspace, items)? })
    }

    /// What all variables use.
    pub(super) fn of_variables(workspace: &Group, skipped: Skipped<'_>) -> Result<Self> {
        Self::search(workspace, [Object::Group(workspace.clone())], skipped)
    }

    fn search(workspace: &Group, values: impl IntoIterator<Item = Object>, skipped: Skipped<'_>) -> Result<Self> {
        let open = values.into_iter().map(|value| (value, Area::Variables)).collect();
        let mut search = UsageSearch { usage: Self::default(), workspace, skipped, open };
        while let Some((value, area)) = search.open.pop() {
            if search.usage.stored.insert(value.id()) {
                search.visit(&value, area)?;
            }
        }
        Ok(search.usage)
    }
}

/// Within the subsystem, no attribute marks the datasets that stand for objects.
#[derive(Clone, Copy, PartialEq)]
enum Area {
    Variables,
    Subsystem,
}

struct UsageSearch<'a> {
    usage: Usage,
    workspace: &'a Group,
    skipped: Skipped<'a>,
    open: Vec<(Object, Area)>,
}

impl UsageSearch<'_> {
    fn visit(&mut self, value: &Object, area: Area) -> Result<()> {
        for attribute in value.attrs()?.iter().filter(|attribute| has_references(attribute.dtype())) {
            self.follow(attribute.read_dyn()?, area)?;
        }
        let is_object = value.has_attr(OBJECT_DECODE)?;
        if is_object && !std::mem::replace(&mut self.usage.has_objects, true) {
            self.enter_subsystem()?;
        }
        match value {
            Object::Group(group) => self.add_members(group, area),
            Object::Dataset(dataset) if has_references(dataset.dtype()) => self.follow(dataset.read_dyn()?, area),
            Object::Dataset(dataset) if is_object || area == Area::Subsystem => self.add_objects(dataset),
            _ => Ok(()),
        }
    }

    fn add_members(&mut self, group: &Group, area: Area) -> Result<()> {
        for entry in group.entries()? {
            let is_hidden = group.id() == self.workspace.id() && matlab::is_hidden_group(entry.name_bytes());
            let is_skipped = self.skipped == Some((group.id(), entry.name_bytes()));
            if matches!(entry.link(), Link::Hard(_)) && !is_hidden && !is_skipped {
                self.open.push((entry.open()?, area));
            }
        }
        Ok(())
    }

    fn follow(&mut self, mut values: DynArray, area: Area) -> Result<()> {
        let file = self.workspace.file();
        for reference in &*values.references_mut() {
            if reference.referent().is_some_and(|referent| referent.file.is_none()) {
                self.usage.has_items = true;
                self.open.extend(target_of(&file, reference)?.map(|target| (target, area)));
            }
        }
        Ok(())
    }

    fn enter_subsystem(&mut self) -> Result<()> {
        self.usage.has_items = true;
        let Some(group) = subsystem_group(self.workspace)? else { return Ok(()) };
        // Java's objects and those of other type systems lie beside `MCOS`.
        let is_alone = group.entries()?.count() == 1;
        match Subsystem::of(self.workspace) {
            Ok(subsystem) if is_alone && subsystem.catalog.can_be_pruned() => {
                for cell in subsystem.catalog.common_cells() {
                    self.open.push((subsystem.cell(cell)?, Area::Subsystem));
                }
                self.usage.subsystem = Some(subsystem);
            }
            _ => self.open.push((Object::Group(group), Area::Subsystem)),
        }
        Ok(())
    }

    fn add_objects(&mut self, holder: &Dataset) -> Result<()> {
        let Some(subsystem) = &self.usage.subsystem else { return Ok(()) };
        let Some(instances) = Instances::in_dataset(holder)? else { return Ok(()) };
        let mut numbers = instances.numbers.clone();
        while let Some(number) = numbers.pop() {
            if (1..=subsystem.catalog.count()).contains(&(number as usize)) && self.usage.objects.insert(number) {
                numbers.extend(subsystem.catalog.dynamic_properties(number));
                for cell in subsystem.catalog.cells_of(number) {
                    self.open.push((subsystem.cell(cell)?, Area::Subsystem));
                }
            }
        }
        self.usage.holders.push((holder.clone(), instances));
        Ok(())
    }
}

pub(super) fn subsystem_group(workspace: &Group) -> Result<Option<Group>> {
    let name = &SUBSYSTEM[1..];
    workspace.contains(name)?.then(|| workspace.get(name)?.into_group()).transpose()
}
