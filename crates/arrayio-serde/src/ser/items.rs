//! The items of a sequence or a tuple: one array while they have one form, and otherwise members named by position.

use serde::Serialize;

use super::append::try_append;
use super::column::{Cells, Column};
use super::members::{Container, Members};
use super::slot::{Parent, Sink, Slot, Target, Unwritten};
use super::{json_numbers, number};
use crate::failure::Result;

pub struct Items<'a> {
    /// The items so far, until one has another form.
    stacked: Option<Column>,
    /// The items from then on.
    members: Members<'a>,
    member_count: usize,
    expected_count: usize,
    /// The Rust type of the latest item.
    item_type: &'static str,
}

impl<'a> Items<'a> {
    #[inline]
    pub fn new(target: Target<'a>, container: Container, expected_count: usize) -> Self {
        let members = Members::new(target, container);
        Self { stacked: Some(Column::default()), members, member_count: 0, expected_count, item_type: "" }
    }

    /// Takes `item` if it plainly has the form of all others.
    #[inline(always)]
    pub fn add_alike<T: Serialize + ?Sized>(&mut self, item: &T) -> bool {
        // An item that is tried in vain is serialised twice, which in a tuple of mixed types could drain an iterator.
        let item_type = std::any::type_name::<T>();
        let is_same_type = std::ptr::eq(self.item_type, item_type);
        self.item_type = item_type;
        is_same_type && self.stacked.as_mut().is_some_and(|stacked| try_append(stacked, item))
    }

    /// Takes numbers from the start of `items` while they have the type of all others, and returns the item after them.
    #[inline]
    pub fn add_numbers<I: Iterator<Item: Serialize>>(&mut self, items: &mut I) -> Option<I::Item> {
        let Some(Column { cells: Cells::Numbers(kind, bytes), len, .. }) = &mut self.stacked else {
            return items.next();
        };
        let other = number::collect(items, *kind, bytes);
        *len = bytes.len() / kind.size();
        other
    }

    /// Takes the outcome of serialising the next item.
    pub fn add(&mut self, outcome: Result<Unwritten>) -> Result<()> {
        let Some(stacked) = &mut self.stacked else { return self.add_member(outcome) };
        let mut item = outcome.map_err(|failure| failure.in_item(stacked.len))?;
        // The items of a tuple may have different types.
        if let Some(item) = &mut item
            && self.members.container() == Container::List
            && json_numbers::is_json(self.item_type)
        {
            json_numbers::unify(stacked, item);
        }
        match item {
            Some(item) if stacked.accepts(&item) => {
                stacked.append(item);
                if stacked.len == 1 {
                    stacked.reserve(self.expected_count)?;
                }
                Ok(())
            }
            item => self.unstack().and_then(|()| self.add_member(Ok(item))),
        }
    }

    pub fn finish(self) -> Result<Unwritten> {
        let is_tuple = self.members.container() == Container::Tuple;
        match self.stacked {
            Some(stacked) => self.members.into_target().finish(Column::row(stacked, is_tuple)),
            None => self.members.finish(),
        }
    }

    fn unstack(&mut self) -> Result<()> {
        let Some(stacked) = self.stacked.take() else { return Ok(()) };
        (0..stacked.len).try_for_each(|index| self.add_member(Ok(Some(stacked.slice(index..index + 1)))))
    }

    fn add_member(&mut self, outcome: Result<Unwritten>) -> Result<()> {
        self.members.begin(self.member_count.to_string().into());
        self.member_count += 1;
        self.members.add(outcome)
    }
}

impl Parent for Items<'_> {
    fn slot(&mut self) -> Result<Slot<'_>> {
        self.unstack()?;
        self.members.begin(self.member_count.to_string().into());
        self.members.slot()
    }

    fn sink(&mut self) -> &mut dyn Sink {
        self.members.sink()
    }
}
