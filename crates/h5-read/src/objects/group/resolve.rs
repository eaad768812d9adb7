//! Follows a path through groups, soft links and external links. Readers and writers both do it here.

#![allow(missing_docs, missing_debug_implementations, reason = "only h5-write sees these")]

use array_core::internal::{Context, bail, error};
use array_core::{Limit, Limits, Result};

use crate::objects::path;

/// The names that the paths of links may hold for each hop that is allowed. One link has room for tens of thousands.
const NAMES_PER_HOP: u64 = 64;

/// The groups that a [`Lookup`] passes through: those of a file, or a writer's drafts of them.
pub trait Groups {
    /// A group, or any other object.
    type Object: Clone;
    /// What a name in a group stands for.
    type Link;

    /// The limits that hold for the look-up.
    fn limits(&self) -> &Limits;

    /// The root of the file that `object` is in.
    fn root_of(&self, object: &Self::Object) -> Self::Object;

    /// Searches one group for one name.
    fn member(&self, group: &Self::Object, name: &[u8]) -> Result<Member<Self::Link>>;

    /// Opens the object of a hard link, or tells where another link leads.
    fn step<'l>(&self, group: &Self::Object, name: &[u8], link: &'l Self::Link) -> Result<Step<'l, Self::Object>>;

    /// The root of the file that an external link names. Without this method such links are refused.
    fn open_file(&self, _group: &Self::Object, name: &[u8], _file: &[u8]) -> Result<Self::Object> {
        bail!(Unsupported, "{:?} leads out of this file; open a writer on the other", String::from_utf8_lossy(name))
    }

    /// Sees each object that a link has led to. `is_soft` tells that it was opened under another path.
    fn arrive(&mut self, _group: &Self::Object, _name: &[u8], object: Self::Object, _is_soft: bool) -> Self::Object {
        object
    }

    /// Names a group, or with a `name` a link in it, in an error. An empty text adds nothing to the error.
    fn place(&self, _group: &Self::Object, _name: Option<&[u8]>) -> String {
        String::new()
    }
}

/// The outcome of searching an object for a name.
pub enum Member<L> {
    /// The group has the name.
    Link(L),
    /// The group lacks the name.
    Missing,
    /// The object is no group.
    NoGroup,
}

/// Where a link leads.
pub enum Step<'a, O> {
    /// Straight to an object.
    Hard(O),
    /// Along a path from the link's group.
    Soft(&'a [u8]),
    /// Along a path from the root of another file.
    External { file: &'a [u8], path: &'a [u8] },
}

/// One resolution of a path. Its links all count towards one limit, which ends cycles and blow-ups alike.
pub struct Lookup<G> {
    groups: G,
    hops: u64,
    /// The names in the paths of the links that were followed.
    names: u64,
}

impl<G: Groups> Lookup<G> {
    pub fn new(groups: G) -> Self {
        Self { groups, hops: 0, names: 0 }
    }

    pub fn groups(&mut self) -> &mut G {
        &mut self.groups
    }

    /// The object that `path` leads to from `start`.
    pub fn object(&mut self, start: &G::Object, path: &[u8]) -> Result<G::Object> {
        match self.parent(start, path)? {
            (group, Some(name)) => self.child(&group, name),
            (object, None) => Ok(object),
        }
    }

    /// Follows all names of `path` but the last, which it returns if there is one.
    pub fn parent<'p>(&mut self, start: &G::Object, path: &'p [u8]) -> Result<(G::Object, Option<&'p [u8]>)> {
        let mut group = if path.starts_with(b"/") { self.groups.root_of(start) } else { start.clone() };
        let mut names = path::names(path);
        let last = names.next_back();
        for name in names {
            group = self.child(&group, name)?;
        }
        Ok((group, last))
    }

    /// The link called `name`. It is `NotFound` if `group` lacks it or is no group.
    pub fn link(&self, group: &G::Object, name: &[u8]) -> Result<G::Link> {
        let shown = || String::from_utf8_lossy(name);
        let link = self.groups.member(group, name).and_then(|member| match member {
            Member::Link(link) => Ok(link),
            Member::Missing => Err(error!(NotFound, "there is no {:?}", shown())),
            Member::NoGroup => Err(error!(NotFound, "it is not a group, so it has no {:?}", shown())),
        });
        link.context(|| self.groups.place(group, None))
    }

    /// The object that a `link` leads to, which is called `name` in `group`.
    pub fn follow(&mut self, group: &G::Object, name: &[u8], link: &G::Link) -> Result<G::Object> {
        let step = self.groups.step(group, name, link)?;
        let is_soft = matches!(step, Step::Soft(_));
        let object = match step {
            Step::Hard(object) => object,
            Step::Soft(path) => {
                self.count_hop(path)?;
                self.object(group, path)?
            }
            Step::External { file, path } => {
                self.count_hop(path)?;
                self.object(&self.groups.open_file(group, name, file)?, path)?
            }
        };
        Ok(self.groups.arrive(group, name, object, is_soft))
    }

    fn child(&mut self, group: &G::Object, name: &[u8]) -> Result<G::Object> {
        let link = self.link(group, name)?;
        // Only the first link is named, or the message for a cycle would repeat it to the limit.
        let is_first = self.hops == 0;
        let object = self.follow(group, name, &link);
        if is_first { object.context(|| self.groups.place(group, Some(name))) } else { object }
    }

    fn count_hop(&mut self, path: &[u8]) -> Result<()> {
        self.hops += 1;
        self.names += path::names(path).count() as u64;
        self.groups.limits().check(Limit::LinkHops, self.hops.max(self.names / NAMES_PER_HOP))
    }
}
