//! The members of an archive as a tree, by the slashes in their names.

use ::npz::{File, Member};
use array_core::internal::serde::SharedArray;
use array_core::{DType, DynArray, ErrorKind, ReadArray};
use indexmap::IndexMap;

use super::MARK_COLUMNS;
use crate::de::{Child, Node};
use crate::failure::{Failure, Result};
use crate::form::{MARK_NAME, MAX_DEPTH, Mark};

/// An array, or all members whose names start alike.
#[derive(Default)]
pub struct Folder {
    member: Option<Member>,
    mark: Option<Mark>,
    children: IndexMap<String, Folder>,
}

impl Folder {
    pub fn of_archive(archive: &File) -> Result<Self> {
        let mut root = Self::default();
        let (tables, members): (Vec<_>, Vec<_>) =
            archive.members().partition(|member| member.name().rsplit('/').next() == Some(MARK_NAME));
        for member in members {
            root.entry(member.name()).member = Some(member.clone());
        }
        for table in tables {
            let table = table.array()?.read_dyn()?;
            let [paths, marks] = MARK_COLUMNS.map(|column| table.field(column)?.read::<String>());
            for (path, mark) in paths?.iter().zip(marks?) {
                root.entry(path).mark = Some(Mark::parse(&mark)?);
            }
        }
        Ok(root)
    }

    pub fn find(&self, path: &str) -> Result<&Self> {
        let found = names(path).try_fold(self, |folder, name| folder.children.get(name));
        found.ok_or_else(|| Failure::new(ErrorKind::NotFound, "no member has this name, or one that starts with it"))
    }

    fn entry(&mut self, path: &str) -> &mut Self {
        names(path).fold(self, |folder, name| folder.children.entry(name.into()).or_default())
    }
}

/// The bound keeps a name of very many slashes from making a tree that overflows the stack.
fn names(path: &str) -> impl Iterator<Item = &str> {
    path.splitn(if path.is_empty() { 0 } else { MAX_DEPTH + 1 }, '/')
}

impl Node for &Folder {
    fn open(self) -> Result<Self> {
        if self.member.is_some() && !self.children.is_empty() {
            return Err(Failure::new(ErrorKind::TypeMismatch, "it is both an array and the start of other names"));
        }
        Ok(self)
    }

    fn array(&self) -> Result<Option<SharedArray>> {
        Ok(match (&self.member, self.mark) {
            (None, _) | (_, Some(Mark::EmptyGroup)) => None,
            (_, Some(Mark::None)) => Some(SharedArray::new(DynArray::null(DType::of::<f64>()))),
            (Some(member), _) => Some(SharedArray::new(member.array()?)),
        })
    }

    fn mark(&self) -> Result<Option<Mark>> {
        Ok(self.mark)
    }

    fn children(&self) -> Result<Vec<Child<Self>>> {
        Ok(self.children.iter().map(|(name, node)| Child { name: name.clone(), node, is_attribute: false }).collect())
    }
}
