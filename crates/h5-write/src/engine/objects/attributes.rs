//! The pending changes to the attributes of one object, which are in its header or in dense storage.

use std::collections::BTreeSet;

use array_core::internal::{Context, Dims, bail, ensure, to_usize};
use array_core::{DType, Result};
use h5_format::message::{
    Attribute, AttributeInfo, Dataspace, Datatype, GroupInfo, MessageFlags, MessageType, Part, Shared,
};
use h5_format::object_header::{HeaderFormat, Prefix};
use h5_format::{Decoder, StoredType};
use h5_read::editing::Header;
pub use h5_read::editing::StoredAttribute;
use indexmap::IndexMap;

use crate::index::{Dense, DenseKind};
use crate::store::{Disk, Messages, first_message};

/// A version 1 header counts its messages in 16 bits, and libhdf5 may want to add some.
const MAX_IN_V1_HEADER: usize = 60_000;
/// What a pending attribute takes in memory beside its message, up to the end of its staging.
const ATTRIBUTE_WEIGHT: usize = 192;

pub struct Attributes {
    info: AttributeInfo,
    max_compact: usize,
    /// The attributes that dense storage does not have, which includes all that are in the header.
    added: IndexMap<Box<[u8]>, StoredAttribute, foldhash::fast::RandomState>,
    /// The names to take out of the dense storage, before any are added.
    removed: BTreeSet<Box<[u8]>>,
}

impl Attributes {
    pub fn new(prefix: &Prefix) -> Self {
        let next_order = prefix.format.tracks_attribute_order().then_some(0);
        let order_indexed = matches!(prefix.format, HeaderFormat::V2 { attribute_order_indexed: true, .. });
        let max_compact =
            prefix.attribute_thresholds.map_or(GroupInfo::DEFAULT.max_compact, |own| own.max_compact).into();
        let info = AttributeInfo { next_order, order_indexed, dense: None };
        Self { info, max_compact, added: IndexMap::default(), removed: BTreeSet::new() }
    }

    pub fn load(header: &Header, disk: &Disk) -> Result<Self> {
        let mut attributes = Self::new(&header.prefix);
        attributes.info = attribute_info(header, disk)?.unwrap_or(attributes.info);
        if attributes.info.dense.is_some() {
            return Ok(attributes);
        }
        for attribute in disk.snapshot()?.compact_attributes(header)? {
            let message = Attribute::decode(&mut Decoder::new(&attribute.message, disk.sizes()));
            let name: Box<[u8]> = message.context(|| header.place_of(MessageType::ATTRIBUTE))?.name.into();
            if let Some(next) = &mut attributes.info.next_order {
                *next = (*next).max(u64::from(attribute.creation_order) + 1).min(u16::MAX.into());
            }
            ensure!(
                !attributes.added.contains_key(&name),
                Corrupt,
                "two attributes are named \"{}\"",
                name.escape_ascii()
            );
            attributes.added.insert(name, attribute);
        }
        Ok(attributes)
    }

    pub fn find(&self, name: &[u8], disk: &Disk) -> Result<Option<StoredAttribute>> {
        self.added.get(name).cloned().map_or_else(|| self.find_dense(name, disk), |added| Ok(Some(added)))
    }

    pub fn count(&self, disk: &Disk) -> Result<usize> {
        let dense = self.info.dense.map_or(Ok(0), |dense| Dense::count(dense, disk))?;
        Ok(to_usize(dense)?.saturating_sub(self.removed.len()) + self.added.len())
    }

    /// Those that are pending or in the header.
    pub fn at_hand(&self) -> impl Iterator<Item = &StoredAttribute> {
        self.added.values()
    }

    fn find_dense(&self, name: &[u8], disk: &Disk) -> Result<Option<StoredAttribute>> {
        match self.info.dense {
            Some(dense) if !self.removed.contains(name) => disk.snapshot()?.find_attribute(dense, name),
            _ => Ok(None),
        }
    }

    /// Returns the attribute that is replaced, whose place in the creation order the new one takes.
    pub fn set(&mut self, name: &[u8], message: &[u8], disk: &mut Disk) -> Result<Option<StoredAttribute>> {
        if let Some(added) = self.added.get_mut(name) {
            disk.budget_mut().charge(message.len().saturating_sub(added.message.len()));
            let new = StoredAttribute { message: message.into(), creation_order: added.creation_order, shared: None };
            return Ok(Some(std::mem::replace(added, new)));
        }
        let old = self.remove_dense(name, disk)?;
        let creation_order = old.as_ref().map_or_else(|| self.take_order(), |old| Ok(old.creation_order))?;
        self.insert(name, StoredAttribute { message: message.into(), creation_order, shared: None }, disk);
        Ok(old)
    }

    fn take_order(&mut self) -> Result<u32> {
        let Some(next) = &mut self.info.next_order else { return Ok(self.added.len() as u32) };
        ensure!(
            *next < u16::MAX.into(),
            Limit,
            "an object that tracks creation order can be given {next} attributes at most"
        );
        *next += 1;
        Ok(*next as u32 - 1)
    }

    /// `name` is new.
    pub fn insert(&mut self, name: &[u8], attribute: StoredAttribute, disk: &mut Disk) {
        disk.budget_mut().charge(ATTRIBUTE_WEIGHT + attribute.message.len());
        self.added.insert(name.into(), attribute);
    }

    pub fn remove(&mut self, name: &[u8], disk: &mut Disk) -> Result<Option<StoredAttribute>> {
        self.added.swap_remove(name).map_or_else(|| self.remove_dense(name, disk), |added| Ok(Some(added)))
    }

    fn remove_dense(&mut self, name: &[u8], disk: &mut Disk) -> Result<Option<StoredAttribute>> {
        let old = self.find_dense(name, disk)?;
        if old.is_some() {
            disk.budget_mut().charge(ATTRIBUTE_WEIGHT);
            self.removed.insert(name.into());
        }
        Ok(old)
    }

    /// Whether they need dense storage, which a header of version 1 cannot have.
    pub fn need_version_2(&self) -> bool {
        let is_large = |attribute: &StoredAttribute| attribute.message.len() > HeaderFormat::MAX_MESSAGE_SIZE;
        self.info.dense.is_some() || self.added.len() > MAX_IN_V1_HEADER || self.added.values().any(is_large)
    }

    pub fn stage(mut self, out: &mut Messages, disk: &mut Disk) -> Result<()> {
        if out.format() != HeaderFormat::V1 {
            if self.need_version_2() || self.added.len() > self.max_compact {
                let mut dense =
                    Dense::open_or_new(DenseKind::Attributes, self.info.dense, self.info.order_indexed, disk)?;
                dense.remove(self.removed.iter().map(|name| &**name), disk)?;
                dense.insert_attributes(self.added.iter().map(|(name, attribute)| (&**name, attribute)), disk)?;
                self.info.dense = dense.write(disk)?;
                self.added.clear();
            }
            // Some readers see no attributes in a version 2 header that lacks this message.
            if self.info.dense.is_some() || !self.added.is_empty() {
                out.push(MessageType::ATTRIBUTE_INFO, MessageFlags::NEVER_SHARE, |e| self.info.encode(e))?;
            }
        }
        self.added.values().try_for_each(|StoredAttribute { message, creation_order, shared }| {
            let flags = if shared.is_some() { MessageFlags::SHARED } else { MessageFlags::NONE };
            out.push_in_order(MessageType::ATTRIBUTE, flags, *creation_order as u16, |e| match shared {
                Some(id) => Shared::InHeap(*id).encode(e),
                None => _ = e.bytes(message),
            })
        })
    }
}

pub fn attribute_info(header: &Header, disk: &Disk) -> Result<Option<AttributeInfo>> {
    first_message(header, MessageType::ATTRIBUTE_INFO, disk.sizes(), AttributeInfo::decode)
}

/// The elements of an attribute, as they are stored.
pub struct Values<'a> {
    pub dtype: DType,
    pub shape: Dims,
    pub bytes: &'a [u8],
}

impl<'a> Values<'a> {
    pub fn of(attribute: &Attribute<'a>, disk: &Disk) -> Result<Self> {
        let limits = disk.readers().limits();
        let datatype = decode(attribute.datatype, MessageType::DATATYPE, disk, |d| Datatype::decode(d, limits))?;
        let space = decode(attribute.dataspace, MessageType::DATASPACE, disk, Dataspace::decode)?;
        let dtype = StoredType::new(datatype).dtype()?.clone();
        let size = space.byte_size(dtype.size())?.min(attribute.data.len() as u64);
        Ok(Self { dtype, shape: space.shape, bytes: &attribute.data[..size as usize] })
    }
}

/// A new file has nothing to look shared messages up in until it is staged.
fn decode<T>(part: Part, kind: MessageType, disk: &Disk, decode: impl FnOnce(&mut Decoder) -> Result<T>) -> Result<T> {
    match part.is_shared {
        false => decode(&mut Decoder::new(part.bytes, disk.sizes())),
        true if disk.has_root() => disk.snapshot()?.decode(part, kind, decode),
        true => bail!(Unsupported, "its type is not stored yet"),
    }
}
