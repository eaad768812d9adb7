//! Facts about links, objects and attributes, and the memory of them for a file that is being written.
//!
//! The writer tells them only through a view, which stages all pending changes. PyTables asks for the same ones again
//! after each small change, so they are kept for as long as they stay true.

use std::collections::HashMap;
use std::ffi::CString;
use std::hash::Hash;
use std::time::{SystemTime, UNIX_EPOCH};

use arrayio::h5::{self, Handle, Link, Object};
use arrayio::{ReadArray, Result};

use crate::failure::error;

/// Programs use few objects at a time.
const MAX_ENTRIES: usize = 512;

/// The values of `H5O_type_t`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeKind {
    Group = 0,
    Dataset = 1,
    Datatype = 2,
}

impl NodeKind {
    pub fn of(object: &Object) -> Self {
        match object {
            Object::Group(_) => Self::Group,
            Object::Dataset(_) => Self::Dataset,
            _ => Self::Datatype,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Status {
    pub address: u64,
    pub link_count: u32,
    /// When it was accessed, modified, changed and made, in seconds since 1970. The writer never changes these.
    pub times: [i64; 4],
}

impl Status {
    pub fn new(object: &Object) -> Result<Self> {
        let times = object.times()?;
        let seconds = |time: Option<SystemTime>| Some(time?.duration_since(UNIX_EPOCH).ok()?.as_secs() as i64);
        let times = [times.accessed(), times.modified(), times.changed(), times.created()];
        let times = times.map(|time| seconds(time).unwrap_or(0));
        Ok(Self { address: object.id().address(), link_count: object.link_count()?, times })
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

pub fn c_name(name: &[u8]) -> Result<CString> {
    CString::new(name).map_err(|_| error!(Corrupt, "a name holds a NUL"))
}

/// A map that starts afresh when it is full.
pub struct Memo<K, V>(pub HashMap<K, V>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(HashMap::new())
    }
}

impl<K: Hash + Eq, V> Memo<K, V> {
    pub fn insert(&mut self, key: K, value: V) {
        if self.0.len() == MAX_ENTRIES {
            self.0.clear();
        }
        self.0.insert(key, value);
    }
}

/// All of it holds until a link is removed or moved, or an object gets another.
#[derive(Default)]
pub struct Known {
    /// What a path leads to from an object.
    pub targets: Memo<(Handle, Vec<u8>), (Handle, NodeKind)>,
    pub links: Memo<(Handle, Vec<u8>), ListedLink>,
    pub statuses: Memo<Handle, Status>,
    /// The attributes of objects that do not track their order. Whoever adds or removes one keeps this up.
    pub attributes: Memo<Handle, Vec<ListedAttribute>>,
}
