//! One name in a listing or a walk.

use std::sync::Arc;
use std::{fmt, vec};

use array_core::Result;
use array_core::internal::Context;
use h5_format::Address;

use super::Link;
use super::link::NamedLink;
use crate::objects::{Container, Group, Name, Node, Object, path};

/// A name in a group, with its link.
///
/// ```
/// # std::env::set_current_dir("../../fixtures/hdf5")?;
/// let file = h5_read::File::open("climate.h5")?;
/// let entry = file.group("surface")?.entries()?.next().expect("the group has a member");
/// assert_eq!((entry.name(), entry.path()), ("temperature", "/surface/temperature"));
/// let temperature = entry.open()?.into_dataset()?;
/// # Ok::<(), h5_read::Error>(())
/// ```
#[derive(Clone)]
pub struct Entry {
    container: Arc<Container>,
    pub(super) parent: Address,
    path: Name,
    name_len: usize,
    link: Link,
    creation_order: u64,
    /// Its object, if a walk has read the header already.
    pub(super) opened: Option<Node>,
    pub(super) is_repeat: bool,
}

impl Entry {
    pub(super) fn new(container: Arc<Container>, parent: Address, parent_path: &[u8], named: NamedLink) -> Self {
        let path = Name::join(parent_path, &named.name);
        let name_len = named.name.len();
        Self {
            container,
            parent,
            path,
            name_len,
            link: named.link,
            creation_order: named.creation_order,
            opened: None,
            is_repeat: false,
        }
    }

    /// Its place in the order of creation, or zero where the group does not [track](crate::Group::tracks_link_order) that.
    pub fn creation_order(&self) -> u64 {
        self.creation_order
    }

    /// The last part of its path, with U+FFFD for bytes that are not UTF-8.
    pub fn name(&self) -> &str {
        self.path.text_of_last(self.name_len)
    }

    /// The exact bytes of its name.
    pub fn name_bytes(&self) -> &[u8] {
        &self.path_bytes()[self.path_bytes().len() - self.name_len..]
    }

    /// Its path from the root, with U+FFFD for bytes that are not UTF-8.
    pub fn path(&self) -> &str {
        self.path.text()
    }

    /// The exact bytes of its path.
    pub fn path_bytes(&self) -> &[u8] {
        self.path.bytes()
    }

    /// What the name stands for.
    pub fn link(&self) -> &Link {
        &self.link
    }

    /// Whether the walk that gave this entry has met its object before, under another name or as its start.
    pub fn is_repeat(&self) -> bool {
        self.is_repeat
    }

    /// Follows its link.
    ///
    /// # Errors
    /// As for [`Group::get`].
    pub fn open(&self) -> Result<Object> {
        self.node().context(|| self.place())?.into_object()
    }

    pub(super) fn place(&self) -> String {
        self.container.place_of(self.path())
    }

    pub(super) fn node(&self) -> Result<Node> {
        let open = |address, path| Node::open(&self.container, address, Some(path));
        match (&self.opened, &self.link) {
            (Some(node), _) => Ok(node.clone()),
            (None, Link::Hard(id)) => open(id.0, self.path.clone()),
            (None, link) => {
                let (parent, _) = path::split(&self.path_bytes()[..self.path_bytes().len() - self.name_len]);
                let group = open(self.parent, Name::new(parent.into()))?;
                group.lookup().follow(&group, self.name_bytes(), link)
            }
        }
    }
}

impl fmt::Debug for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Entry").field(&self.path()).field(&self.link).finish()
    }
}

/// The entries of one group.
///
/// ```
/// # std::env::set_current_dir("../../fixtures/hdf5")?;
/// let file = h5_read::File::open("climate.h5")?;
/// let names: Vec<String> = file.entries()?.map(|entry| entry.name().into()).collect();
/// assert_eq!(names, ["coordinates", "stations", "surface"]);
/// # Ok::<(), h5_read::Error>(())
/// ```
#[derive(Clone)]
pub struct Entries {
    group: Group,
    links: vec::IntoIter<NamedLink>,
}

impl Entries {
    pub(super) fn new(group: Group, links: Vec<NamedLink>) -> Self {
        Self { group, links: links.into_iter() }
    }
}

impl Iterator for Entries {
    type Item = Entry;

    fn next(&mut self) -> Option<Entry> {
        let group = &self.group;
        let link = self.links.next()?;
        Some(Entry::new(group.container().clone(), group.header().address, group.path_bytes(), link))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.links.size_hint()
    }
}

impl ExactSizeIterator for Entries {}

impl fmt::Debug for Entries {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.clone()).finish()
    }
}
