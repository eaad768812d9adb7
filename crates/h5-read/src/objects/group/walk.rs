//! Visits a tree of groups without recursion, and each group once.

use std::sync::Arc;
use std::{fmt, vec};

use array_core::Result;
use array_core::internal::Context;
use foldhash::{HashMap, HashSet};
use h5_format::Address;

use super::link::NamedLink;
use super::{Entry, Group, Link};
use crate::objects::{Container, Name};
use crate::store::Budget;

/// The entries below a group; see [`Group::walk`].
///
/// ```
/// # std::env::set_current_dir("../../fixtures/hdf5")?;
/// let file = h5_read::File::open("climate.h5")?;
/// assert_eq!((file.walk().max_depth(1).count(), file.walk().count()), (3, 7));
/// # Ok::<(), h5_read::Error>(())
/// ```
pub struct Walk {
    container: Arc<Container>,
    /// The group whose links come next.
    to_enter: Option<Result<Group>>,
    levels: Vec<Level>,
    /// The path of the innermost group. Those of the others are its prefixes, so deep trees take little memory.
    path: Vec<u8>,
    seen: HashSet<Address>,
    /// Bounds the walk, since groups that share one table of links would multiply it.
    budget: Budget,
    max_depth: usize,
    /// The bytes of all names and targets so far.
    listed: u64,
}

struct Level {
    group: Address,
    path_len: usize,
    links: vec::IntoIter<NamedLink>,
}

impl Walk {
    pub(super) fn new(start: &Group) -> Self {
        // The file can have grown since the group was opened.
        let container = start.container().newest();
        Self {
            budget: container.store().budget(),
            container,
            to_enter: Some(Ok(start.clone())),
            levels: Vec::new(),
            path: Vec::new(),
            seen: [start.header().address].into_iter().collect(),
            max_depth: usize::MAX,
            listed: 0,
        }
    }

    /// Lists only this many levels: 1 is the links of the group itself.
    #[must_use]
    pub fn max_depth(self, levels: usize) -> Self {
        Self { max_depth: levels, ..self }
    }

    fn enter(&mut self, group: &Group) -> Result<()> {
        if self.levels.len() >= self.max_depth {
            return Ok(());
        }
        let links = group.links()?;
        if let Err(error) = self.charge(group, &links) {
            self.levels.clear();
            return Err(error).context(|| group.place());
        }
        group.path_bytes().clone_into(&mut self.path);
        self.levels.push(Level { group: group.header().address, path_len: self.path.len(), links: links.into_iter() });
        Ok(())
    }

    fn charge(&mut self, group: &Group, links: &[NamedLink]) -> Result<()> {
        /// No link takes fewer bytes of a file.
        const LINK_SIZE: u64 = 8;
        /// Names in a compressed heap can add up to more than their file.
        const ALWAYS_PLAUSIBLE_PATH: usize = 64 << 10;

        let store = group.store();
        let path_len = group.path_bytes().len();
        // Each entry has a copy of the path.
        store.budget().spend(path_len.saturating_sub(ALWAYS_PLAUSIBLE_PATH) as u64)?;
        self.budget.spend(links.len() as u64 * LINK_SIZE)?;
        self.listed += links.iter().map(NamedLink::weight).sum::<u64>();
        store.check_listing(self.listed)
    }

    fn next_entry(&mut self) -> Option<Entry> {
        loop {
            let level = self.levels.last_mut()?;
            if let Some(link) = level.links.next() {
                return Some(Entry::new(self.container.clone(), level.group, &self.path[..level.path_len], link));
            }
            self.levels.pop();
        }
    }
}

impl Iterator for Walk {
    type Item = Result<Entry>;

    fn next(&mut self) -> Option<Result<Entry>> {
        if let Some(Err(error)) = self.to_enter.take().map(|group| self.enter(&group?)) {
            return Some(Err(error));
        }
        let mut entry = self.next_entry()?;
        if let Link::Hard(id) = entry.link() {
            entry.is_repeat = !self.seen.insert(id.0);
            if !entry.is_repeat {
                let node = entry.node().context(|| entry.place());
                entry.opened = node.as_ref().ok().cloned();
                // What cannot be opened may be a group, whose links the walk then lacks.
                self.to_enter = node.map(|node| node.is_group().then(|| Group(node))).transpose();
            }
        }
        Some(Ok(entry))
    }
}

impl fmt::Debug for Walk {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Walk").field("at", &String::from_utf8_lossy(&self.path)).finish_non_exhaustive()
    }
}

/// For each object, the group and the name under which a walk from the root meets it first.
pub(crate) struct FirstPaths {
    root: Address,
    links: HashMap<Address, (Address, Box<[u8]>)>,
}

impl FirstPaths {
    /// What is damaged is left out.
    pub fn new(root: &Group) -> Self {
        let first_link = |entry: Entry| match entry.link() {
            Link::Hard(id) if !entry.is_repeat => Some((id.0, (entry.parent, entry.name_bytes().into()))),
            _ => None,
        };
        Self { root: root.header().address, links: root.walk().flatten().filter_map(first_link).collect() }
    }

    pub fn contains(&self, address: Address) -> bool {
        address == self.root || self.links.contains_key(&address)
    }

    pub fn path_of(&self, mut address: Address) -> Name {
        let mut names: Vec<&[u8]> = Vec::new();
        while address != self.root {
            let Some((parent, name)) = self.links.get(&address) else { return Name::default() };
            names.push(name);
            address = *parent;
        }
        names.reverse();
        Name::join(b"/", &names.join(&b'/'))
    }
}
