//! The groups of an open file, as a look-up passes through them.

use array_core::internal::bail;
use array_core::{Limits, Result};

use super::Link;
use super::resolve::{Groups, Lookup, Member, Step};
use super::storage::Links;
use crate::objects::{Name, Node, if_found};

pub(crate) struct StoredGroups<'a> {
    limits: &'a Limits,
    /// Whether no step is retried, because the look-up is part of a read that is retried as a whole.
    keeps_its_snapshot: bool,
}

impl Node {
    pub(crate) fn lookup(&self) -> Lookup<StoredGroups<'_>> {
        Lookup::new(StoredGroups { limits: self.store().limits(), keeps_its_snapshot: false })
    }

    pub(crate) fn find(&self, path: &[u8]) -> Result<Self> {
        self.lookup().object(self, path)
    }

    pub(crate) fn find_in_own_snapshot(&self, path: &[u8]) -> Result<Self> {
        Lookup::new(StoredGroups { limits: self.store().limits(), keeps_its_snapshot: true }).object(self, path)
    }
}

fn path_in(group: &Node, name: &[u8]) -> Option<Name> {
    group.known_path().map(|path| Name::join(path.bytes(), name))
}

impl Groups for StoredGroups<'_> {
    type Object = Node;
    type Link = Link;

    fn limits(&self) -> &Limits {
        self.limits
    }

    fn root_of(&self, object: &Node) -> Node {
        Node::root(object.container().clone())
    }

    fn member(&self, group: &Node, name: &[u8]) -> Result<Member<Link>> {
        if !group.is_group() {
            return Ok(Member::NoGroup);
        }
        let find = |group: &Node| match group.container().salvage() {
            Some(salvage) => salvage.find_link(group.container(), group.header(), name),
            None => Links::of(group.container(), group.header())?.find(name),
        };
        let found = if self.keeps_its_snapshot { find(group) } else { group.with_retries(&if_found, find) }?;
        Ok(found.map_or(Member::Missing, |found| Member::Link(found.link)))
    }

    fn step<'l>(&self, group: &Node, name: &[u8], link: &'l Link) -> Result<Step<'l, Node>> {
        let container = group.container();
        match link {
            Link::Hard(id) if self.keeps_its_snapshot => {
                Node::read(container, id.0, path_in(group, name)).map(Step::Hard)
            }
            Link::Hard(id) => Node::open(container, id.0, path_in(group, name)).map(Step::Hard),
            Link::Soft(path) => Ok(Step::Soft(path)),
            Link::External { file, path } => Ok(Step::External { file, path }),
            Link::UserDefined { kind, .. } => {
                bail!(Unsupported, "a user-defined link of class {kind} cannot be followed")
            }
        }
    }

    fn open_file(&self, group: &Node, _: &[u8], file: &[u8]) -> Result<Node> {
        group.container().open_other(file).map(Node::root)
    }

    /// An object keeps the path by which it was asked for, unless it is in another file.
    fn arrive(&mut self, group: &Node, name: &[u8], object: Node, is_soft: bool) -> Node {
        let is_renamed = is_soft && object.container().is_same_file(group.container());
        if is_renamed { object.renamed(path_in(group, name)) } else { object }
    }

    fn place(&self, group: &Node, name: Option<&[u8]>) -> String {
        let Some(name) = name else { return group.place() };
        path_in(group, name).map(|path| group.container().place_of(path.text())).unwrap_or_default()
    }
}
