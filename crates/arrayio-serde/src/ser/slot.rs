//! The place where a value goes, and the calls that a format offers for it.

use array_core::ToArray;

use super::column::{Cells, Column};
use crate::failure::Result;
use crate::form::{Mark, VALUE_NAME, check_depth};
use crate::name::join;

/// A file that is being written. Paths are never the root's, except that of a mark, and parents come first.
pub trait Sink {
    fn group(&mut self, path: &str, is_empty: bool) -> Result<()>;

    /// Writes one element, or `None`. The field of a struct is an attribute where the format has those.
    fn scalar(&mut self, path: &str, value: Option<&dyn ToArray>, is_field: bool) -> Result<()>;

    fn array(&mut self, path: &str, shape: &[u64], values: &dyn ToArray) -> Result<()>;

    fn mark(&mut self, path: &str, mark: Mark) -> Result<()>;
}

/// A free name in a group that exists.
pub struct Slot<'a> {
    sink: &'a mut dyn Sink,
    path: String,
    is_field: bool,
}

impl<'a> Slot<'a> {
    pub fn new(sink: &'a mut dyn Sink, path: String, is_field: bool) -> Self {
        Self { sink, path, is_field }
    }

    /// Makes a group here, and returns its path.
    pub fn group(&mut self, is_empty: bool, mark: Option<Mark>) -> Result<String> {
        if !self.path.is_empty() {
            check_depth(self.path.split('/').count() + 1)?;
            self.sink.group(&self.path, is_empty)?;
        }
        mark.map_or(Ok(()), |mark| self.sink.mark(&self.path, mark))?;
        Ok(self.path.clone())
    }

    /// Makes a group here, and returns the place of its only member.
    pub fn wrap(mut self, name: &str, mark: Option<Mark>) -> Result<Self> {
        let group = self.group(false, mark)?;
        Ok(Self::new(self.sink, join(&group, name), true))
    }

    /// The root can only be a group, so any other value goes inside it.
    fn below_root(self) -> Result<Self> {
        if self.path.is_empty() { self.wrap(VALUE_NAME, Some(Mark::Value)) } else { Ok(self) }
    }

    pub fn array(self, shape: &[u64], values: &dyn ToArray, mark: Option<Mark>) -> Result<()> {
        let Self { sink, path, .. } = self.below_root()?;
        sink.array(&path, shape, values)?;
        mark.map_or(Ok(()), |mark| sink.mark(&path, mark))
    }

    fn scalar(self, value: Option<&dyn ToArray>) -> Result<()> {
        let Self { sink, path, is_field } = self.below_root()?;
        sink.scalar(&path, value, is_field)
    }

    /// Writes a value that has not become a part of an array.
    pub fn store(mut self, value: Column) -> Result<()> {
        if value.has_none() {
            return self.scalar(None);
        }
        match value.cells {
            Cells::Records { members, is_tuple } => {
                let group = self.group(false, is_tuple.then_some(Mark::List))?;
                members
                    .into_iter()
                    .try_for_each(|(name, member)| Slot::new(self.sink, join(&group, &name), !is_tuple).store(member))
            }
            Cells::Rows { .. } => {
                let array = value.into_array(&[])?;
                self.array(array.shape(), &array, None)
            }
            _ => self.scalar(Some(&value.into_array(&[])?)),
        }
    }
}

/// A struct, map or sequence whose member is being serialised.
pub trait Parent {
    /// Becomes a group, if it is none yet, and gives the place of that member.
    fn slot(&mut self) -> Result<Slot<'_>>;

    fn sink(&mut self) -> &mut dyn Sink;
}

/// Where a value goes.
pub enum Target<'a> {
    Slot(Slot<'a>),
    /// Into a parent that may yet take it as a part of an array.
    Parent(&'a mut dyn Parent),
}

/// A value that is left for its parent to place, or `None` if it has been written.
pub type Unwritten = Option<Column>;

impl<'a> Target<'a> {
    pub fn into_slot(self) -> Result<Slot<'a>> {
        match self {
            Self::Slot(slot) => Ok(slot),
            Self::Parent(parent) => parent.slot(),
        }
    }

    pub fn slot(&mut self) -> Result<Slot<'_>> {
        match self {
            Self::Slot(slot) => Ok(Slot::new(slot.sink, slot.path.clone(), slot.is_field)),
            Self::Parent(parent) => parent.slot(),
        }
    }

    pub fn sink(&mut self) -> &mut dyn Sink {
        match self {
            Self::Slot(slot) => slot.sink,
            Self::Parent(parent) => parent.sink(),
        }
    }

    #[inline]
    pub fn finish(self, value: Column) -> Result<Unwritten> {
        match self {
            Self::Slot(slot) => slot.store(value).map(|()| None),
            Self::Parent(_) => Ok(Some(value)),
        }
    }
}
