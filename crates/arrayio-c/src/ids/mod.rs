//! Identifiers: what each stands for, and how many references a program has to it.

pub mod codes;
mod item;
mod predefined;
mod typed;

use std::collections::BTreeMap;
use std::sync::Mutex;

use arrayio::{Error, Result};
pub use item::{ErrorRecord, Item, Label};
pub use typed::*;

use crate::c::{Id, IdKind};
use crate::failure::{error, lock};

/// The numbers below this one are those of predefined identifiers.
const FIRST_NUMBER: usize = 1024;

struct Entry {
    item: Item,
    count: i32,
}

struct Table {
    entries: BTreeMap<Id, Entry>,
    next_number: usize,
}

/// No item is dropped under this lock, since that can finish a file or call the program.
static TABLE: Mutex<Table> = Mutex::new(Table { entries: BTreeMap::new(), next_number: FIRST_NUMBER });

fn invalid(id: Id) -> Error {
    error!(InvalidInput, "{} is not a valid identifier", id.0)
}

fn with_entry<T>(id: Id, call: impl FnOnce(&mut Entry) -> T) -> Result<T> {
    lock(&TABLE).entries.get_mut(&id).map(call).ok_or_else(|| match predefined::get(id) {
        Some(_) => error!(InvalidInput, "what is predefined cannot be changed or closed"),
        None => invalid(id),
    })
}

pub fn add(item: Item) -> Id {
    let mut table = lock(&TABLE);
    let id = Id::new(item.kind(), table.next_number);
    table.next_number += 1;
    table.entries.insert(id, Entry { item, count: 1 });
    id
}

pub fn get(id: Id) -> Result<Item> {
    predefined::get(id).map_or_else(|| with_entry(id, |entry| entry.item.clone()), |item| Ok(item.clone()))
}

/// `change` runs under the table's lock.
fn update<T>(id: Id, change: impl FnOnce(&mut Item) -> Result<T>) -> Result<T> {
    with_entry(id, |entry| change(&mut entry.item))?
}

pub fn replace(id: Id, item: Item) -> Result<()> {
    with_entry(id, |entry| std::mem::replace(&mut entry.item, item)).map(drop)
}

pub fn is_predefined(id: Id) -> bool {
    predefined::get(id).is_some()
}

/// Adds to the count of references, and returns the new one. What is predefined always has one.
pub fn retain(id: Id, more: i32) -> Result<i32> {
    if is_predefined(id) {
        return Ok(1);
    }
    with_entry(id, |entry| {
        entry.count = entry.count.saturating_add(more);
        entry.count
    })
}

/// Drops one reference, and returns how many are left.
pub fn release(id: Id) -> Result<i32> {
    let count = retain(id, -1)?;
    if count == 0 {
        remove(id);
    }
    Ok(count)
}

/// Ends an identifier whatever its count.
pub fn remove(id: Id) -> Option<Item> {
    lock(&TABLE).entries.remove(&id).map(|entry| entry.item)
}

/// The identifiers of a kind that `test` accepts, oldest first. It runs under the table's lock.
pub fn list(kind: IdKind, test: impl Fn(&Item) -> bool) -> Vec<Id> {
    let table = lock(&TABLE);
    let entries = table.entries.range(Id::new(kind, 0)..).take_while(|(id, _)| id.kind() == kind);
    entries.filter(|(_, entry)| test(&entry.item)).map(|(&id, _)| id).collect()
}
