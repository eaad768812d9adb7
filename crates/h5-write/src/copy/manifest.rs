//! Decides which objects and links a copy has, before anything is written.

use std::collections::{HashMap, HashSet};
use std::ops::Index;

use array_core::{ErrorKind, Reference, Result};
use h5_read::{Entries, Entry, File, Link, Node, Object, path};
use indexmap::IndexMap;

use super::by_object::{ByObject, is_same_file};
use super::event::{CopyEvent, Reporter};
use super::losses;
use super::reuse::Reused;
use super::scope::Scope;

/// The position of an item in its manifest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Hash)]
pub struct ItemId(pub usize);

pub const SOURCE: ItemId = ItemId(0);

/// An object that is copied.
pub struct Item {
    pub object: Object,
    pub coverage: Coverage,
    pub members: IndexMap<Vec<u8>, Member>,
}

/// How much of an object is copied.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Coverage {
    Whole,
    /// A group that is there only for the sake of something below it.
    Parent,
    /// A netCDF coordinate variable that is excluded, so that only its dimension is copied.
    BareDimension,
}

pub enum Member {
    Item(ItemId),
    /// A soft or external link.
    Link(Link),
}

/// An item that lies outside the source, and is copied because something refers to it.
pub struct OutsideItem {
    pub id: ItemId,
    /// The normal path that it is to get, relative to the root.
    pub path: Vec<u8>,
}

pub struct Manifest {
    pub scope: Scope,
    items: Vec<Item>,
    pub outside_items: Vec<OutsideItem>,
    /// The objects that are referred to and not copied, because the destination has equal ones.
    pub reused: ByObject<Reused>,
    /// The references whose targets are left out on purpose. They become null without a note.
    pub dropped: HashSet<Reference>,
    /// Whether the source is in the destination's file, so that all which is not copied can be used as it is.
    pub is_within_file: bool,
    /// All items but parents. A hard link to a parent gets a whole copy of it.
    linkable: ByObject<ItemId>,
    parents: ByObject<ItemId>,
    /// The items before this one are there because of the picks, and the rest because of references.
    first_referent: ItemId,
    /// The groups that got members other than by being listed.
    unordered: HashSet<ItemId>,
    source_path: Vec<u8>,
}

impl Index<ItemId> for Manifest {
    type Output = Item;

    fn index(&self, id: ItemId) -> &Item {
        &self.items[id.0]
    }
}

impl Manifest {
    pub fn new(source: Object, mut scope: Scope, is_within_file: bool, reporter: &mut Reporter<'_>) -> Result<Self> {
        if let Object::Group(group) = &source {
            scope.complete(group)?;
        }
        let mut picks = scope.picks.clone().unwrap_or_else(|| vec![Vec::new()]);
        // A group comes before what is below it, which it then holds already.
        picks.sort();
        let mut manifest = Self {
            scope,
            items: Vec::new(),
            outside_items: Vec::new(),
            reused: ByObject::default(),
            dropped: HashSet::new(),
            is_within_file,
            linkable: ByObject::default(),
            parents: ByObject::default(),
            first_referent: SOURCE,
            unordered: HashSet::new(),
            source_path: path::relative(source.path_bytes()),
        };
        manifest.push(source.clone(), Coverage::Parent);
        let mut added = HashSet::new();
        for path in &picks {
            if manifest.scope.excludes(path) || path::ancestors(path).any(|above| added.contains(above)) {
                continue;
            }
            match &source {
                Object::Group(group) if !path.is_empty() => manifest.add_at(path, group.get(path)?, reporter)?,
                _ => manifest.fill(SOURCE, reporter)?,
            }
            added.insert(&path[..]);
        }
        manifest.first_referent = ItemId(manifest.items.len());
        Ok(manifest)
    }

    pub fn items(&self) -> &[Item] {
        &self.items
    }

    pub fn source(&self) -> &Object {
        &self[SOURCE].object
    }

    /// Whether anything in the source's file may be left out.
    pub fn is_partial(&self) -> bool {
        let is_root = self.source().id() == self.source().file().id();
        !is_root || self[SOURCE].coverage != Coverage::Whole || self.scope.is_shallow || !self.scope.excluded.is_empty()
    }

    pub fn item_of(&self, object: &Node) -> Option<&Item> {
        self.linkable.get(object).or_else(|| self.parents.get(object)).map(|&id| &self[id])
    }

    /// The item that is the target of a reference within `file`, unless that is only a parent.
    pub fn target(&self, file: &File, reference: &Reference) -> Option<ItemId> {
        self.linkable.get_target(file, reference).copied()
    }

    /// The path from the source to an object that lies below it.
    fn path_within(&self, object: &Node) -> Option<Vec<u8>> {
        let path = is_same_file(object, self.source()).then(|| path::relative(object.path_bytes()))?;
        path::below(&path, &self.source_path).map(Vec::from)
    }

    pub fn is_excluded(&self, object: &Node) -> bool {
        !self.scope.excluded.is_empty() && self.path_within(object).is_some_and(|path| self.scope.excludes(&path))
    }

    /// Whether the object is excluded by its own name, from a group that is otherwise copied whole.
    pub fn is_excluded_by_name(&self, object: &Node) -> bool {
        let Some(path) = self.path_within(object).filter(|path| self.scope.excluded.contains(path)) else {
            return false;
        };
        let group = path::names(path::split(&path).0).try_fold(SOURCE, |group, name| self.member(group, name));
        group.is_some_and(|group| self[group].coverage == Coverage::Whole)
    }

    fn member(&self, group: ItemId, name: &[u8]) -> Option<ItemId> {
        if let Member::Item(id) = self[group].members.get(name)? { Some(*id) } else { None }
    }

    /// Whether an object would become an [`OutsideItem`] if something referred to it.
    pub fn is_new_and_outside(&self, object: &Node) -> bool {
        self.linkable.get(object).is_none() && self.path_within(object).is_none()
    }

    /// Adds an object that something refers to, unless it is excluded. Outside the source, it is to be called `home`.
    pub fn add_referent(&mut self, object: Object, home: Vec<u8>, reporter: &mut Reporter<'_>) -> Result<()> {
        // An object without a name has been deleted, and only its bytes are left.
        if self.linkable.get(&object).is_some() || object.path_bytes().is_empty() || self.is_excluded(&object) {
            return Ok(());
        }
        // A reference to a group above what was asked for would bring all that was not.
        match (self.parents.get(&object).copied(), self.path_within(&object)) {
            (Some(parent), _) if parent < self.first_referent => Ok(()),
            (Some(parent), _) => self.fill(parent, reporter),
            (None, Some(path)) => self.add_at(&path, object, reporter),
            (None, None) => {
                let path = path::relative(object.path_bytes());
                let holds_source =
                    is_same_file(&object, self.source()) && path::below(&self.source_path, &path).is_some();
                if holds_source || path.is_empty() {
                    return Ok(());
                }
                let id = self.push(object, Coverage::Whole);
                self.outside_items.push(OutsideItem { id, path: home });
                self.fill(id, reporter)
            }
        }
    }

    /// Adds a netCDF dimension, although its dataset is excluded.
    pub fn add_bare_dimension(&mut self, scale: Object) -> Result<()> {
        if let (None, Some(path)) = (self.linkable.get(&scale), self.path_within(&scale)) {
            let id = self.push(scale, Coverage::BareDimension);
            self.link_at(&path, id)?;
        }
        Ok(())
    }

    fn push(&mut self, object: Object, coverage: Coverage) -> ItemId {
        let id = ItemId(self.items.len());
        let known = if coverage == Coverage::Parent { &mut self.parents } else { &mut self.linkable };
        known.add(&object, id);
        self.items.push(Item { object, coverage, members: IndexMap::new() });
        id
    }

    fn add_at(&mut self, path: &[u8], object: Object, reporter: &mut Reporter<'_>) -> Result<()> {
        if let Some(&id) = self.linkable.get(&object) {
            return self.link_at(path, id);
        }
        let id = self.push(object, Coverage::Whole);
        self.link_at(path, id)?;
        self.fill(id, reporter)
    }

    /// Names an item, and adds the groups above it that are missing.
    fn link_at(&mut self, path: &[u8], id: ItemId) -> Result<()> {
        let (above, name) = path::split(path);
        let mut group = SOURCE;
        for name in path::names(above) {
            group = match self.member(group, name) {
                Some(member) => member,
                None => {
                    let object = self[group].object.clone().into_group()?.get(name)?;
                    let parent = self.push(object, Coverage::Parent);
                    self.insert(group, name, parent);
                    parent
                }
            };
        }
        self.insert(group, name, id);
        Ok(())
    }

    fn insert(&mut self, group: ItemId, name: &[u8], id: ItemId) {
        self.items[group.0].members.insert(name.into(), Member::Item(id));
        self.unordered.insert(group);
    }

    /// Makes an item whole, with all that is below it. Trees can be too deep for recursion.
    fn fill(&mut self, start: ItemId, reporter: &mut Reporter<'_>) -> Result<()> {
        let mut open_groups = Vec::from_iter(self.open(start)?);
        while let Some((group, entries)) = open_groups.last_mut() {
            let (group, Some(entry)) = (*group, entries.next()) else {
                open_groups.pop();
                continue;
            };
            if self.is_entry_excluded(&entry) {
                continue;
            }
            reporter.send(CopyEvent::At(entry.path_bytes()))?;
            let unlisted = match self.member(group, entry.name_bytes()) {
                Some(member) => Some(member).filter(|&member| self[member].coverage == Coverage::Parent),
                None => self.add_entry(group, &entry, reporter)?,
            };
            if let Some(member) = unlisted
                && !self.scope.is_shallow
            {
                open_groups.extend(self.open(member)?);
            }
        }
        Ok(())
    }

    /// Marks an item as whole, and lists it if it is a group.
    fn open(&mut self, id: ItemId) -> Result<Option<(ItemId, Entries)>> {
        let item = &mut self.items[id.0];
        if std::mem::replace(&mut item.coverage, Coverage::Whole) == Coverage::Parent {
            self.linkable.add(&item.object, id);
        }
        let Object::Group(group) = &item.object else { return Ok(None) };
        Ok(Some((id, group.entries_by_creation()?)))
    }

    fn is_entry_excluded(&self, entry: &Entry) -> bool {
        let path = entry.path_bytes();
        let path = path::below(path.strip_prefix(b"/").unwrap_or(path), &self.source_path);
        !self.scope.excluded.is_empty() && path.is_some_and(|path| self.scope.skips(path))
    }

    /// Adds a link of a group. If that leads to a new item, returns the item.
    fn add_entry(&mut self, group: ItemId, entry: &Entry, reporter: &mut Reporter<'_>) -> Result<Option<ItemId>> {
        let object = match entry.link() {
            Link::Hard(_) => match losses::open(&self[group].object, entry, reporter)? {
                None => return Ok(None),
                object => object,
            },
            Link::Soft(_) if self.scope.expands_soft_links => follow(entry)?,
            Link::External { .. } if self.scope.expands_external_links => follow(entry)?,
            Link::Soft(_) | Link::External { .. } => None,
            _ => {
                reporter.send(CopyEvent::UserDefinedLink(entry.path_bytes()))?;
                reporter.lack(entry.path_bytes(), " is left out: user-defined link")?;
                return Ok(None);
            }
        };
        let mut new = None;
        let member = match object {
            None => Member::Link(entry.link().clone()),
            Some(object) => match self.linkable.get(&object) {
                Some(&known) => Member::Item(known),
                None => Member::Item(*new.insert(self.push(object, Coverage::Whole))),
            },
        };
        self.items[group.0].members.insert(entry.name_bytes().into(), member);
        Ok(new)
    }

    /// netCDF lists variables in the order of their creation, and has to meet a type before its users.
    pub fn restore_creation_order(&mut self) -> Result<()> {
        for id in self.unordered.drain() {
            let Item { object: Object::Group(group), members, .. } = &mut self.items[id.0] else { continue };
            if group.tracks_link_order() && members.len() > 1 {
                let names = group.entries_by_creation()?.map(|entry| entry.name_bytes().to_vec());
                let positions: HashMap<_, _> = names.zip(0u64..).collect();
                members.sort_by_cached_key(|name, _| positions.get(name).copied());
            }
        }
        Ok(())
    }
}

/// `None` for a link that dangles or is part of a cycle.
fn follow(entry: &Entry) -> Result<Option<Object>> {
    match entry.open() {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::Limit) => Ok(None),
        object => object.map(Some),
    }
}
