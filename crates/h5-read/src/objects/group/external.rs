//! Follows a path as far as its first external link, for programs that open the other file themselves.

use array_core::{ErrorKind, Limits, Result};

use super::resolve::{Groups, Lookup, Member, Step};
use super::{Group, Link};
use crate::objects::path;

impl Group {
    /// Where `path` goes on if it leaves this file: the first [external link](Link::External) on its way, with the rest
    /// of `path` added to the link's own. It is `None` if the path ends in this file, at an object or at nothing.
    ///
    /// The other file is not opened. To write behind the link, [locate](crate::OtherFiles::locate) that file and edit it.
    ///
    /// # Errors
    /// If a group on the way is damaged, or soft links form a cycle.
    pub fn external_link_on(&self, path: impl AsRef<[u8]>) -> Result<Option<Link>> {
        match Lookup::new(WithinFile(self.lookup().groups())).object(&Position::Here(self.0.clone()), path.as_ref()) {
            Ok(Position::Beyond { file, path }) => Ok(Some(Link::External { file, path })),
            Err(error) if error.kind() != ErrorKind::NotFound => Err(error),
            _ => Ok(None),
        }
    }
}

/// The groups of one file. Beyond an external link, names are only collected.
struct WithinFile<'a, G>(&'a G);

#[derive(Clone)]
enum Position<O> {
    Here(O),
    Beyond { file: Vec<u8>, path: Vec<u8> },
}

impl<G: Groups> Groups for WithinFile<'_, G> {
    type Object = Position<G::Object>;
    /// `None` beyond the file.
    type Link = Option<G::Link>;

    fn limits(&self) -> &Limits {
        self.0.limits()
    }

    fn root_of(&self, place: &Self::Object) -> Self::Object {
        match place {
            Position::Here(object) => Position::Here(self.0.root_of(object)),
            Position::Beyond { file, .. } => Position::Beyond { file: file.clone(), path: b"/".into() },
        }
    }

    fn member(&self, group: &Self::Object, name: &[u8]) -> Result<Member<Self::Link>> {
        let Position::Here(group) = group else { return Ok(Member::Link(None)) };
        let Member::Link(link) = self.0.member(group, name)? else { return Ok(Member::Missing) };
        Ok(Member::Link(Some(link)))
    }

    fn step<'l>(&self, group: &Self::Object, name: &[u8], link: &'l Self::Link) -> Result<Step<'l, Self::Object>> {
        Ok(match (group, link) {
            (Position::Here(group), Some(link)) => match self.0.step(group, name, link)? {
                Step::Hard(object) => Step::Hard(Position::Here(object)),
                Step::Soft(path) => Step::Soft(path),
                Step::External { file, path } => Step::External { file, path },
            },
            (Position::Beyond { file, path }, _) => {
                Step::Hard(Position::Beyond { file: file.clone(), path: path::join(path, name) })
            }
            (Position::Here(_), None) => unreachable!("every member in the file has a link"),
        })
    }

    fn open_file(&self, _: &Self::Object, _: &[u8], file: &[u8]) -> Result<Self::Object> {
        Ok(Position::Beyond { file: file.into(), path: b"/".into() })
    }
}
