//! The links and the attributes of an object, in the orders that libhdf5 offers.
//!
//! Programs ask for them one index at a time, so a node keeps its latest listing until the file changes.

use std::ffi::CString;
use std::sync::{Arc, Mutex};

use arrayio::h5::{self, Link};
use arrayio::{ReadArray, Result};

use super::Node;
use crate::failure::{ensure, error, lock};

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

#[derive(Clone)]
pub struct ListedLink {
    pub name: CString,
    pub link: Link,
    pub creation_order: Option<u64>,
}

#[derive(Clone)]
pub struct ListedAttribute {
    pub name: CString,
    pub creation_order: Option<u32>,
    pub size: u64,
}

impl ListedAttribute {
    pub fn new(attribute: &h5::Attribute) -> Result<Self> {
        let size = attribute.shape().iter().fold(attribute.dtype().size() as u64, |size, &n| size.saturating_mul(n));
        Ok(Self { name: c_name(attribute.name_bytes())?, creation_order: attribute.creation_order(), size })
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
        self.listing(&self.listings.links, order, |object| {
            let group = object.clone().into_group()?;
            let is_tracked = group.tracks_link_order();
            ensure!(is_tracked || !order.by_creation, NotFound, "the group does not track the order of creation");
            let listed = |entry: h5::Entry| {
                let creation_order = is_tracked.then(|| entry.creation_order());
                Ok(ListedLink { name: c_name(entry.name_bytes())?, link: entry.link().clone(), creation_order })
            };
            if order.by_creation { group.entries_by_creation() } else { group.entries() }?.map(listed).collect()
        })
    }

    /// One link. Only a listing has its place in the order of creation.
    pub fn listed_link(&self, name: &[u8]) -> Result<ListedLink> {
        let (link, is_tracked) = self.view(|object| {
            let group = object.clone().into_group()?;
            Ok((group.link(name)?, group.tracks_link_order()))
        })?;
        let links = if is_tracked { self.links(Order::BY_NAME)? } else { Arc::default() };
        let found = links.binary_search_by(|listed| listed.name.as_bytes().cmp(name)).ok();
        Ok(ListedLink {
            name: c_name(name)?,
            link,
            creation_order: found.and_then(|index| links[index].creation_order),
        })
    }

    pub(super) fn chunks(&self) -> Result<Arc<[h5::Chunk]>> {
        self.listing(&self.listings.chunks, Order::BY_NAME, |object| object.clone().into_dataset()?.chunks())
    }

    pub fn attributes(&self, order: Order) -> Result<Arc<[ListedAttribute]>> {
        self.listing(&self.listings.attributes, order, |object| {
            let attributes = match order.by_creation {
                true if object.tracks_attr_order() => object.attrs_by_creation(),
                true => object.attrs_as_stored(),
                false => object.attrs(),
            };
            attributes?.iter().map(ListedAttribute::new).collect()
        })
    }

    fn listing<T>(
        &self,
        latest: &Latest<T>,
        order: Order,
        ascending: impl FnOnce(&h5::Object) -> Result<Vec<T>>,
    ) -> Result<Arc<[T]>> {
        let revision = self.file().revision();
        if let Some((_, _, items)) = lock(latest).as_ref().filter(|known| (known.0, known.1) == (revision, order)) {
            return Ok(items.clone());
        }
        let mut items = self.view(ascending)?;
        if order.is_descending {
            items.reverse();
        }
        Ok(lock(latest).insert((revision, order, items.into())).2.clone())
    }
}

pub fn nth<T: Clone>(items: &[T], index: u64) -> Result<T> {
    items.get(index as usize).cloned().ok_or_else(|| error!(OutOfBounds, "there is no item at index {index}"))
}

pub fn c_name(name: &[u8]) -> Result<CString> {
    CString::new(name).map_err(|_| error!(Corrupt, "a name holds a NUL"))
}
