//! The members of a struct, a map or a list. They wait in memory for as long as they could form a record of a table.

use std::borrow::Cow;
use std::collections::HashSet;
use std::mem;

use array_core::internal::serde::{ARRAY_VERSION, Meaning};
use array_core::internal::{Dims, element_count};
use serde::ser::Error;

use super::column::{Cells, Column, Member};
use super::key::Key;
use super::number::NumberType;
use super::slot::{Parent, Sink, Slot, Target, Unwritten};
use super::time;
use crate::failure::{Failure, Result};
use crate::form::{ARRAY_FIELDS, ARRAY_STRUCT, DURATION, Mark, OPTION_MEMBERS, SYSTEM_TIME};
use crate::name::{escape, join};

/// More members than this make no record, since HDF5 has 64 KiB to describe one.
const MAX_RECORD_MEMBERS: usize = 512;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Container {
    Struct,
    /// A struct with the name that ndarray gives its arrays.
    Array,
    /// A struct with the name of `SystemTime` or `Duration`.
    Time(NumberType),
    Map,
    Tuple,
    List,
}

impl Container {
    #[inline]
    pub fn of_struct(name: &str) -> Self {
        match name {
            ARRAY_STRUCT => Self::Array,
            _ if name == SYSTEM_TIME.0 => Self::Time(NumberType::Date),
            _ if name == DURATION.0 => Self::Time(NumberType::Duration),
            _ => Self::Struct,
        }
    }
}

pub struct Members<'a> {
    target: Target<'a>,
    container: Container,
    waiting: Vec<Member>,
    /// The path of the group, once that is made.
    group: Option<String>,
    /// The name of the member that is being serialised.
    current: Cow<'static, str>,
    keys: Option<Box<Keys>>,
}

/// The keys that a map has had.
#[derive(Default)]
struct Keys {
    texts: HashSet<String>,
    has_string: bool,
}

impl<'a> Members<'a> {
    #[inline]
    pub fn new(target: Target<'a>, container: Container) -> Self {
        Self { target, container, waiting: Vec::new(), group: None, current: Cow::Borrowed(""), keys: None }
    }

    pub fn container(&self) -> Container {
        self.container
    }

    pub fn into_target(self) -> Target<'a> {
        self.target
    }

    /// Starts the next member.
    pub fn begin(&mut self, name: Cow<'static, str>) {
        self.current = escape(name);
    }

    /// Starts the next entry of a map.
    pub fn begin_entry(&mut self, key: Key) -> Result<()> {
        let keys = self.keys.get_or_insert_default();
        if !keys.texts.insert(key.text.clone()) {
            return Err(Failure::custom(format_args!("two keys are both named {:?}", key.text)));
        }
        keys.has_string |= !key.is_json;
        self.begin(key.text.into());
        Ok(())
    }

    /// Takes the outcome of serialising the member that was begun.
    pub fn add(&mut self, outcome: Result<Unwritten>) -> Result<()> {
        match outcome.map_err(|failure| failure.in_member(&self.current))? {
            Some(value) if self.can_wait(&value) => {
                self.waiting.push((mem::take(&mut self.current), value));
                Ok(())
            }
            Some(value) => self.slot()?.store(value),
            None => Ok(()),
        }
    }

    fn can_wait(&self, value: &Column) -> bool {
        let position = self.waiting.len();
        self.group.is_none()
            && match self.container {
                Container::Array if ARRAY_FIELDS.get(position) == Some(&&*self.current) => true,
                Container::Array | Container::Struct | Container::Time(_) | Container::Tuple => {
                    value.is_flat() && position < MAX_RECORD_MEMBERS
                }
                Container::Map | Container::List => false,
            }
    }

    pub fn finish(mut self) -> Result<Unwritten> {
        if let Some(shape) = self.array_shape()
            && let Some((_, Column { cells: Cells::Rows { items, .. }, .. })) = self.waiting.pop()
        {
            let array = items.into_array(&shape)?;
            self.target.into_slot()?.array(array.shape(), &array, Some(Mark::Array(shape.len(), Meaning::Plain)))?;
            return Ok(None);
        }
        if let Container::Time(kind) = self.container
            && let Some(time) = time::from_fields(kind, &self.waiting)
        {
            return self.target.finish(Column::number(&time));
        }
        let has_json_keys = self.keys.as_ref().is_some_and(|keys| !keys.has_string);
        if self.is_record() && !has_json_keys {
            return self.target.finish(Column::record(self.waiting, self.container == Container::Tuple));
        }
        let group = self.open(self.waiting.is_empty())?;
        if has_json_keys {
            self.target.sink().mark(&group, Mark::JsonKeys)?;
        }
        Ok(None)
    }

    /// A struct whose record would be taken for an `Option`, a tuple or the element of an array makes none.
    fn is_record(&self) -> bool {
        let names = || self.waiting.iter().map(|(name, _)| name);
        names().next().is_some_and(|first| first != "0" || self.container == Container::Tuple)
            && !names().eq(OPTION_MEMBERS)
            && !self.has_array_fields()
            && self.waiting.iter().all(|(_, member)| member.is_flat())
    }

    fn has_array_fields(&self) -> bool {
        self.container == Container::Array && self.waiting.iter().map(|(name, _)| name).eq(ARRAY_FIELDS)
    }

    /// The shape, if the members are those of an array whose elements have one form.
    fn array_shape(&self) -> Option<Dims> {
        let [(_, version), (_, dim), (_, data)] = &self.waiting[..] else { return None };
        if !self.has_array_fields() {
            return None;
        }
        let (Cells::Numbers(NumberType::U8, version), Cells::Rows { items: extents, .. }, Cells::Rows { width, .. }) =
            (&version.cells, &dim.cells, &data.cells)
        else {
            return None;
        };
        let shape: Dims = match &extents.cells {
            _ if extents.has_none() => return None,
            Cells::Numbers(NumberType::U64, bytes) => {
                bytes.as_chunks().0.iter().copied().map(u64::from_ne_bytes).collect()
            }
            Cells::Unknown => Dims::new(),
            _ => return None,
        };
        (version[..] == [ARRAY_VERSION] && element_count(&shape).ok()? == *width as u64).then_some(shape)
    }

    fn has_fields(&self) -> bool {
        matches!(self.container, Container::Struct | Container::Array | Container::Time(_))
    }

    /// Makes the group, if that has not been done, and returns its path.
    fn open(&mut self, is_empty: bool) -> Result<String> {
        if let Some(group) = &self.group {
            return Ok(group.clone());
        }
        let mark = matches!(self.container, Container::Tuple | Container::List).then_some(Mark::List);
        let group = self.target.slot()?.group(is_empty, mark)?;
        let is_field = self.has_fields();
        for (name, value) in mem::take(&mut self.waiting) {
            Slot::new(self.target.sink(), join(&group, &name), is_field).store(value)?;
        }
        Ok(self.group.insert(group).clone())
    }
}

impl Parent for Members<'_> {
    fn slot(&mut self) -> Result<Slot<'_>> {
        let path = join(&self.open(false)?, &self.current);
        let is_field = self.has_fields();
        Ok(Slot::new(self.target.sink(), path, is_field))
    }

    fn sink(&mut self) -> &mut dyn Sink {
        self.target.sink()
    }
}
