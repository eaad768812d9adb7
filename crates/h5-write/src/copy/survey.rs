//! Decides which objects and links a copy has, before anything is written.

use std::collections::{HashMap, HashSet};

use array_core::{ErrorKind, ReadArray, Result, Slice};
use h5_read::{Dataset, Entries, Entry, Group, Link, Node, Object};
use indexmap::IndexMap;

use super::by_object::{ByObject, is_same_file};
use super::elements::Taken;
use super::event::{CopyEvent, Reporter};
use super::sharing::Shared;
use super::subset::Subset;
use super::{losses, paths};

/// netCDF puts this before the name of a variable that is called like a dimension, but is not its coordinate.
const NETCDF_NAME_CLASH: &[u8] = b"_nc4_non_coord_";

/// The caller's choice of what to copy. Paths are tidy, and start at the source.
#[derive(Debug, Default)]
pub struct Scope {
    /// `None` is everything.
    pub picks: Option<Vec<Vec<u8>>>,
    pub excluded: HashSet<Vec<u8>>,
    pub subset: Option<Subset>,
    /// What the options for storage apply to. `None` is everything.
    pub stored_anew: Option<Vec<Vec<u8>>>,
    /// Whether a lossy filter also applies to what it would spare. `None` leaves that to the kind of the source.
    pub rounds_all: Option<bool>,
    pub keeps_virtual: bool,
    pub loses_nothing: bool,
    pub is_shallow: bool,
    pub omits_attributes: bool,
    pub expands_soft_links: bool,
    pub expands_external_links: bool,
    pub expands_references: bool,
}

/// The position of an item in its survey.
pub type ItemId = usize;

pub const SOURCE: ItemId = 0;

/// An object that is copied.
pub struct Item {
    pub object: Object,
    pub extent: Extent,
    pub members: IndexMap<Vec<u8>, Member>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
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

pub struct Survey {
    pub scope: Scope,
    pub items: Vec<Item>,
    /// Items that were referred to and lie outside the source, with the tidy paths that they are to get.
    pub outsiders: Vec<(Vec<u8>, ItemId)>,
    /// What is referred to, and is in the destination already.
    pub shared: ByObject<Shared>,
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
    /// The objects at the scope's paths of that name.
    stored_anew: Option<Vec<Object>>,
}

impl Survey {
    pub fn new(source: Object, mut scope: Scope, is_within_file: bool, reporter: &mut Reporter<'_>) -> Result<Self> {
        let mut stored_anew = None;
        if let Object::Group(group) = &source {
            scope.complete(group)?;
            let find = |path: &Vec<u8>| if path.is_empty() { Ok(source.clone()) } else { group.get(path) };
            stored_anew = scope.stored_anew.as_ref().map(|paths| paths.iter().map(find).collect()).transpose()?;
        }
        let mut picks = scope.picks.clone().unwrap_or_else(|| vec![Vec::new()]);
        // A group comes before what is below it, which it then holds already.
        picks.sort();
        let mut survey = Self {
            scope,
            items: Vec::new(),
            outsiders: Vec::new(),
            shared: ByObject::default(),
            is_within_file,
            linkable: ByObject::default(),
            parents: ByObject::default(),
            first_referent: 0,
            unordered: HashSet::new(),
            source_path: paths::tidy(source.path_bytes()),
            stored_anew,
        };
        survey.push(source.clone(), Extent::Parent);
        let mut added = HashSet::new();
        for path in &picks {
            if survey.excludes(path) || paths::with_ancestors(path).any(|above| added.contains(above)) {
                continue;
            }
            match &source {
                Object::Group(group) if !path.is_empty() => survey.add_at(path, group.get(path)?, reporter)?,
                _ => survey.fill(SOURCE, reporter)?,
            }
            added.insert(&path[..]);
        }
        survey.first_referent = survey.items.len();
        Ok(survey)
    }

    pub fn source(&self) -> &Object {
        &self.items[SOURCE].object
    }

    /// Whether anything in the source's file may be left out.
    pub fn is_partial(&self) -> bool {
        let is_root = self.source().id() == self.source().file().id();
        !is_root
            || self.items[SOURCE].extent != Extent::Whole
            || self.scope.is_shallow
            || !self.scope.excluded.is_empty()
    }

    pub fn item_of(&self, object: &Node) -> Option<&Item> {
        self.linkable.get(object).or_else(|| self.parents.get(object)).map(|&id| &self.items[id])
    }

    pub fn taken_of<'a>(&self, dataset: &'a Dataset) -> Result<Taken<'a>> {
        let selection = self.scope.subset.as_ref().map_or(Ok(None), |subset| subset.selection_of(dataset))?;
        Ok(Taken { dataset, part: selection.map(|part| Slice::new(dataset.clone(), part)).transpose()? })
    }

    pub fn is_cut(&self, object: &Object) -> bool {
        matches!((object, &self.scope.subset), (Object::Dataset(dataset), Some(subset)) if subset.concerns(dataset))
    }

    /// The shape of a dataset after its dimensions are cut.
    pub fn shape_of(&self, dataset: &Dataset) -> Vec<u64> {
        self.scope.subset.as_ref().map_or_else(|| dataset.shape().into(), |subset| subset.shape_of(dataset))
    }

    /// Whether the options for storage apply to a dataset.
    pub fn is_stored_anew(&self, dataset: &Dataset) -> bool {
        let is_above = |named: &Object| {
            paths::below(&paths::tidy(dataset.path_bytes()), &paths::tidy(named.path_bytes())).is_some()
        };
        self.stored_anew.as_ref().is_none_or(|named| named.iter().any(is_above)) || self.is_named_for_storage(dataset)
    }

    fn is_named_for_storage(&self, dataset: &Dataset) -> bool {
        self.stored_anew.iter().flatten().any(|named| named.id() == dataset.id() && is_same_file(named, dataset))
    }

    /// Whether the caller means a lossy filter for this very dataset, whatever it holds.
    pub fn is_meant_to_round(&self, dataset: &Dataset) -> bool {
        let is_source = self.source().id() == dataset.id() && is_same_file(self.source(), dataset);
        self.scope.rounds_all.unwrap_or(is_source) || self.is_named_for_storage(dataset)
    }

    /// The items that need nothing more if something refers to them.
    pub fn linkable(&self) -> &ByObject<ItemId> {
        &self.linkable
    }

    /// The path from the source to an object that lies below it.
    fn path_within(&self, object: &Node) -> Option<Vec<u8>> {
        let path = is_same_file(object, self.source()).then(|| paths::tidy(object.path_bytes()))?;
        paths::below(&path, &self.source_path).map(Vec::from)
    }

    fn excludes(&self, path: &[u8]) -> bool {
        paths::with_ancestors(path).any(|above| self.scope.excluded.contains(above))
    }

    pub fn is_excluded(&self, object: &Node) -> bool {
        !self.scope.excluded.is_empty() && self.path_within(object).is_some_and(|path| self.excludes(&path))
    }

    /// Whether the object is excluded by its own name, from a group that is otherwise copied whole.
    pub fn is_singled_out(&self, object: &Node) -> bool {
        let Some(path) = self.path_within(object).filter(|path| self.scope.excluded.contains(path)) else {
            return false;
        };
        let group = paths::names(paths::split_last(&path).0).try_fold(SOURCE, |group, name| self.member(group, name));
        group.is_some_and(|group| self.items[group].extent == Extent::Whole)
    }

    fn member(&self, group: ItemId, name: &[u8]) -> Option<ItemId> {
        if let Member::Item(id) = self.items[group].members.get(name)? { Some(*id) } else { None }
    }

    /// Whether an object would become an outsider if something referred to it.
    pub fn is_new_outsider(&self, object: &Node) -> bool {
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
                let path = paths::tidy(object.path_bytes());
                let holds_source =
                    is_same_file(&object, self.source()) && paths::below(&self.source_path, &path).is_some();
                if holds_source || path.is_empty() {
                    return Ok(());
                }
                let id = self.push(object, Extent::Whole);
                self.outsiders.push((home, id));
                self.fill(id, reporter)
            }
        }
    }

    /// Adds a netCDF dimension, although its dataset is excluded.
    pub fn add_bare_dimension(&mut self, scale: Object) -> Result<()> {
        if let (None, Some(path)) = (self.linkable.get(&scale), self.path_within(&scale)) {
            let id = self.push(scale, Extent::BareDimension);
            self.link_at(&path, id)?;
        }
        Ok(())
    }

    fn push(&mut self, object: Object, extent: Extent) -> ItemId {
        let known = if extent == Extent::Parent { &mut self.parents } else { &mut self.linkable };
        known.add(&object, self.items.len());
        self.items.push(Item { object, extent, members: IndexMap::new() });
        self.items.len() - 1
    }

    fn add_at(&mut self, path: &[u8], object: Object, reporter: &mut Reporter<'_>) -> Result<()> {
        if let Some(&id) = self.linkable.get(&object) {
            return self.link_at(path, id);
        }
        let id = self.push(object, Extent::Whole);
        self.link_at(path, id)?;
        self.fill(id, reporter)
    }

    /// Names an item, and adds the groups above it that are missing.
    fn link_at(&mut self, path: &[u8], id: ItemId) -> Result<()> {
        let (above, name) = paths::split_last(path);
        let mut group = SOURCE;
        for name in paths::names(above) {
            group = match self.member(group, name) {
                Some(member) => member,
                None => {
                    let object = self.items[group].object.clone().into_group()?.get(name)?;
                    let parent = self.push(object, Extent::Parent);
                    self.insert(group, name, parent);
                    parent
                }
            };
        }
        self.insert(group, name, id);
        Ok(())
    }

    fn insert(&mut self, group: ItemId, name: &[u8], id: ItemId) {
        self.items[group].members.insert(name.into(), Member::Item(id));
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
                Some(member) => Some(member).filter(|&member| self.items[member].extent == Extent::Parent),
                None => self.add_entry(group, &entry, reporter)?,
            };
            if let Some(member) = unlisted.filter(|_| !self.scope.is_shallow) {
                open_groups.extend(self.open(member)?);
            }
        }
        Ok(())
    }

    /// Marks an item as whole, and lists it if it is a group.
    fn open(&mut self, id: ItemId) -> Result<Option<(ItemId, Entries)>> {
        let item = &mut self.items[id];
        if std::mem::replace(&mut item.extent, Extent::Whole) == Extent::Parent {
            self.linkable.add(&item.object, id);
        }
        let Object::Group(group) = &item.object else { return Ok(None) };
        Ok(Some((id, group.entries_by_creation()?)))
    }

    fn is_entry_excluded(&self, entry: &Entry) -> bool {
        let path = entry.path_bytes();
        let path = paths::below(path.strip_prefix(b"/").unwrap_or(path), &self.source_path);
        !self.scope.excluded.is_empty() && path.is_some_and(|path| self.scope.excluded.contains(path))
    }

    /// Returns the entry's item if that is new.
    fn add_entry(&mut self, group: ItemId, entry: &Entry, reporter: &mut Reporter<'_>) -> Result<Option<ItemId>> {
        let object = match entry.link() {
            Link::Hard(_) => match losses::open(&self.items[group].object, entry, reporter)? {
                None => return Ok(None),
                object => object,
            },
            Link::Soft(_) if self.scope.expands_soft_links => follow(entry)?,
            Link::External { .. } if self.scope.expands_external_links => follow(entry)?,
            Link::Soft(_) | Link::External { .. } => None,
            _ => return reporter.lack(entry.path_bytes(), " is left out: user-defined link").map(|()| None),
        };
        let (member, new) = match object.map(|object| (self.linkable.get(&object).copied(), object)) {
            None => (Member::Link(entry.link().clone()), None),
            Some((Some(known), _)) => (Member::Item(known), None),
            Some((None, object)) => {
                let id = self.push(object, Extent::Whole);
                (Member::Item(id), Some(id))
            }
        };
        self.items[group].members.insert(entry.name_bytes().into(), member);
        Ok(new)
    }

    /// netCDF lists variables in the order of their creation, and has to meet a type before its users.
    pub fn restore_creation_order(&mut self) -> Result<()> {
        for id in self.unordered.drain() {
            let Item { object: Object::Group(group), members, .. } = &mut self.items[id] else { continue };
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

impl Scope {
    /// Checks that what is excluded exists, and lets a netCDF variable be named as netCDF names it.
    fn complete(&mut self, source: &Group) -> Result<()> {
        self.excluded.iter().filter(|path| !path.is_empty()).try_for_each(|path| source.link(path).map(drop))?;
        let variable_behind = |path: &Vec<u8>| {
            let (group, name) = paths::split_last(path);
            let variable = paths::tidy(&[group, b"/", NETCDF_NAME_CLASH, name].concat());
            (!name.is_empty() && source.link(&variable).is_ok()).then_some(variable)
        };
        let variables: Vec<_> = self.excluded.iter().filter_map(variable_behind).collect();
        self.excluded.extend(variables);
        for paths in self.picks.iter_mut().chain(&mut self.stored_anew) {
            let variables: Vec<_> = paths.iter().filter_map(variable_behind).collect();
            paths.extend(variables);
        }
        Ok(())
    }
}
