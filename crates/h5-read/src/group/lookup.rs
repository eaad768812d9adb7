//! Follows a path through groups, soft links and external links.

use array_core::internal::{Context, bail, error};
use array_core::{Limit, Result};

use super::Link;
use super::storage::Links;
use crate::Node;
use crate::live::if_found;
use crate::name::Name;
use crate::object::place_in;

/// The names that the paths of links may hold for each hop that is allowed. One link has room for tens of thousands.
const NAMES_PER_HOP: u64 = 64;

/// One resolution of a path. Its links all count towards one limit, which ends cycles and blow-ups alike.
#[derive(Default)]
pub(crate) struct Lookup {
    hops: u64,
    /// The names that were looked up since the first link.
    names: u64,
    /// Set within a read that is itself repeated if a writer interferes.
    keeps_its_view: bool,
}

impl Lookup {
    pub fn within_one_view() -> Self {
        Self { keeps_its_view: true, ..Self::default() }
    }

    pub fn node(&mut self, start: &Node, path: &[u8]) -> Result<Node> {
        let (parent, last) = self.parent(start, path)?;
        last.map_or(Ok(parent.clone()), |name| self.child(&parent, name))
    }

    pub(super) fn link(&mut self, start: &Node, path: &[u8]) -> Result<Link> {
        let (parent, last) = self.parent(start, path)?;
        last.map_or(Ok(Link::Hard(parent.id())), |name| self.find(&parent, name))
    }

    /// Goes as far as the last name of `path`, if it has any.
    fn parent<'a>(&mut self, start: &Node, path: &'a [u8]) -> Result<(Node, Option<&'a [u8]>)> {
        let mut node = if path.starts_with(b"/") { Node::root(start.container().clone()) } else { start.clone() };
        let mut names = path.split(|&byte| byte == b'/').filter(|name| !matches!(*name, b"" | b"."));
        let last = names.next_back();
        for name in names {
            node = self.child(&node, name)?;
        }
        Ok((node, last))
    }

    fn child(&mut self, parent: &Node, name: &[u8]) -> Result<Node> {
        self.names += u64::from(self.hops > 0);
        self.check_hops(parent)?;
        let link = self.find(parent, name)?;
        let path = || parent.known_path().map(|path| Name::join(path.bytes(), name));
        // Only the first link is named, or the message for a cycle would repeat it to the limit.
        let is_first = self.hops == 0;
        self.follow(parent, &link, path()).context(|| match path().filter(|_| is_first) {
            Some(path) => place_in(parent.container(), path.text()),
            None => String::new(),
        })
    }

    fn check_hops(&self, at: &Node) -> Result<()> {
        at.store().limits().check(Limit::LinkHops, self.hops.max(self.names / NAMES_PER_HOP))
    }

    /// Opens what a `link` in `parent` leads to. An object in the same file gets `path` as its own.
    pub(super) fn follow(&mut self, parent: &Node, link: &Link, path: Option<Name>) -> Result<Node> {
        if !matches!(link, Link::Hard(_)) {
            self.hops += 1;
            self.check_hops(parent)?;
        }
        match link {
            Link::Hard(id) if self.keeps_its_view => Node::read(parent.container().clone(), id.0, path),
            Link::Hard(id) => Node::open(parent.container(), id.0, path),
            Link::Soft(target) => {
                let node = self.node(parent, target)?;
                let is_here = node.container().is_same_file(parent.container());
                Ok(if is_here { node.renamed(path) } else { node })
            }
            Link::External { file, path } => self.node(&Node::root(parent.container().open_other(file)?), path),
            Link::UserDefined { kind, .. } => {
                bail!(Unsupported, "a user-defined link of class {kind} cannot be followed")
            }
        }
    }

    fn find(&self, parent: &Node, name: &[u8]) -> Result<Link> {
        let shown = || String::from_utf8_lossy(name);
        let find = |parent: &Node| Links::find_intact(parent.container(), parent.header(), name);
        let found = match parent.is_group() {
            true if self.keeps_its_view => find(parent),
            true => parent.read_steadily(&if_found, find),
            false => Err(error!(NotFound, "it is not a group, so it has no {:?}", shown())),
        };
        let link = found.and_then(|found| found.ok_or_else(|| error!(NotFound, "there is no {:?}", shown())));
        Ok(link.context(|| parent.place())?.link)
    }
}
