//! The links and the attributes of an object, in the orders that libhdf5 offers.
//!
//! Programs ask for them one index at a time, so a node keeps its latest listing until the file changes.

use std::sync::{Arc, Mutex};

use arrayio::Result;
use arrayio::h5;

use super::Node;
use super::facts::{ListedAttribute, ListedLink, c_name};
use super::node::Target;
use crate::failure::{ensure, error, lock, shown};

/// An `H5_index_t` with an `H5_iter_order_t`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Order {
    by_creation: bool,
    is_descending: bool,
}

impl Order {
    pub const BY_NAME: Self = Self { by_creation: false, is_descending: false };
    pub const BY_CREATION: Self = Self { by_creation: true, is_descending: false };

    pub fn of_names(self) -> Self {
        Self { by_creation: false, ..self }
    }

    /// The native order is the ascending one.
    pub fn new(index: i32, direction: i32) -> Result<Self> {
        ensure!(matches!((index, direction), (0..=1, 0..=2)), InvalidInput, "there is no such index or order");
        Ok(Self { by_creation: index == 1, is_descending: direction == 1 })
    }
}

/// A listing, with the revision of the file and the order that it was made for.
type Latest<T> = Mutex<Option<(u64, Order, Arc<[T]>)>>;

#[derive(Default)]
pub struct Listings {
    links: Latest<ListedLink>,
    attributes: Latest<ListedAttribute>,
    chunks: Latest<h5::Chunk>,
}

impl Node {
    pub fn links(&self, order: Order) -> Result<Arc<[ListedLink]>> {
        self.listing(&self.listings.links, order, || {
            self.view(|object| {
                let group = object.clone().into_group()?;
                let is_tracked = group.tracks_link_order();
                ensure!(is_tracked || !order.by_creation, NotFound, "the group does not track the order of creation");
                let listed = |entry: h5::Entry| {
                    let creation_order = is_tracked.then(|| entry.creation_order());
                    Ok(ListedLink { name: c_name(entry.name_bytes())?, link: entry.link().clone(), creation_order })
                };
                if order.by_creation { group.entries_by_creation() } else { group.entries() }?.map(listed).collect()
            })
        })
    }

    /// One link. Only a listing has its place in the order of creation, so that is found only if it is asked for.
    pub fn listed_link(&self, name: &[u8], needs_order: bool) -> Result<ListedLink> {
        if let Target::Write(group) = &self.target {
            let key = (group.clone(), name.to_vec());
            let exists = self.file().inspect(|writing| {
                Ok(writing.known.links.0.contains_key(&key) || writing.writer.contains((group, name))?)
            })?;
            ensure!(exists, NotFound, "there is no link {}", shown(name));
        }
        let read = |object: &h5::Object| {
            let group = object.clone().into_group()?;
            let creation_order = group.tracks_link_order().then_some(0);
            Ok((ListedLink { name: c_name(name)?, link: group.link(name)?, creation_order }, true))
        };
        let link = self.recall(|known| &mut known.links, |group| (group, name.to_vec()), read)?;
        if link.creation_order.is_none() || !needs_order {
            return Ok(ListedLink { creation_order: None, ..link });
        }
        let links = self.links(Order::BY_NAME)?;
        let found = links.binary_search_by(|listed| listed.name.as_bytes().cmp(name));
        found.map(|index| links[index].clone()).map_err(|_| error!(NotFound, "there is no link {}", shown(name)))
    }

    pub(super) fn chunks(&self) -> Result<Arc<[h5::Chunk]>> {
        let list = || self.view(|object| object.clone().into_dataset()?.chunks());
        self.listing(&self.listings.chunks, Order::BY_NAME, list)
    }

    pub fn attributes(&self, order: Order) -> Result<Arc<[ListedAttribute]>> {
        let by_creation = |object: &h5::Object| {
            let is_tracked = object.tracks_attr_order();
            let attributes = if is_tracked { object.attrs_by_creation() } else { object.attrs_as_stored() }?;
            Ok((attributes.iter().map(ListedAttribute::new).collect::<Result<_>>()?, !is_tracked))
        };
        self.listing(&self.listings.attributes, order, || {
            let mut attributes = self.recall(|known| &mut known.attributes, |handle| handle, by_creation)?;
            if !order.by_creation {
                attributes.sort_by(|a, b| a.name.cmp(&b.name));
            }
            Ok(attributes)
        })
    }

    fn listing<T>(
        &self,
        latest: &Latest<T>,
        order: Order,
        ascending: impl FnOnce() -> Result<Vec<T>>,
    ) -> Result<Arc<[T]>> {
        let revision = self.file().revision();
        if let Some((_, _, items)) = lock(latest).as_ref().filter(|known| (known.0, known.1) == (revision, order)) {
            return Ok(items.clone());
        }
        let mut items = ascending()?;
        if order.is_descending {
            items.reverse();
        }
        Ok(lock(latest).insert((revision, order, items.into())).2.clone())
    }
}

pub fn nth<T: Clone>(items: &[T], index: u64) -> Result<T> {
    items.get(index as usize).cloned().ok_or_else(|| error!(OutOfBounds, "there is no item at index {index}"))
}
