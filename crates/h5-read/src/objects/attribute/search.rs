//! Finds and lists the attributes of an object.

use std::sync::atomic::Ordering::Relaxed;

use array_core::Result;
use array_core::internal::{Context, error};
use foldhash::HashMap;
use h5_format::Decoder;
use h5_format::btree2::Kind;
use h5_format::btree2::record::{AttributeName, AttributeOrder};
use h5_format::message::{self, AttributeInfo, MessageFlags, MessageType, Shared};
use h5_format::object_header::MessageFrame;

use super::{Attribute, Data};
use crate::objects::{Container, Node, if_found, if_none_vanished};
use crate::structure::{Damage, Dense, FractalHeap};

const KIND: MessageType = MessageType::ATTRIBUTE;
/// A listing fails after this many messages that its heap cannot supply, since each attempt can read a large block.
const MAX_LOST: usize = 2048;
/// In a header with more messages, attributes are looked up by an index.
const MOST_FRAMES_TO_SCAN: usize = 32;

impl Node {
    /// The attribute with this name.
    ///
    /// ```
    /// use h5_read::ReadArray;
    ///
    /// # std::env::set_current_dir("../../fixtures/hdf5")?;
    /// let file = h5_read::File::open("climate.h5")?;
    /// let units: String = file.dataset("surface/temperature")?.attr("units")?.read_scalar()?;
    /// assert_eq!(units, "K");
    /// # Ok::<(), h5_read::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`NotFound`](crate::ErrorKind::NotFound) if there is none. Another error if it is damaged, or if it is not found
    /// and a damaged attribute could be the one.
    pub fn attr(&self, name: impl AsRef<[u8]>) -> Result<Attribute> {
        let name = name.as_ref();
        let missing = || error!(NotFound, "there is no attribute {:?}", String::from_utf8_lossy(name));
        self.find_attr(name)?.ok_or_else(missing).context(|| self.place())
    }

    /// Whether it has an attribute with this name.
    ///
    /// # Errors
    /// If that attribute is damaged, or if it is not found and a damaged attribute could be the one.
    pub fn has_attr(&self, name: impl AsRef<[u8]>) -> Result<bool> {
        Ok(self.find_attr(name.as_ref())?.is_some())
    }

    /// Its attributes, in the byte order of their names.
    ///
    /// An attribute that is damaged, or whose type cannot be read, is listed with an opaque type, and only its reads and
    /// its [`verify`](Attribute::verify) fail. Where the damage has reached the shape it is a scalar, and where it has
    /// reached the name that is empty.
    ///
    /// ```
    /// use h5_read::ReadArray;
    ///
    /// # std::env::set_current_dir("../../fixtures/hdf5")?;
    /// let file = h5_read::File::open("climate.h5")?;
    /// for attribute in file.attrs()? {
    ///     println!("{} = {:?}", attribute.name(), attribute.read_dyn()?.values());
    /// }
    /// # Ok::<(), h5_read::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the index of the attributes is damaged, or reading fails.
    pub fn attrs(&self) -> Result<Vec<Attribute>> {
        let list = |owner: &Self| {
            let mut attributes = owner.list_attrs(&owner.container().damage())?;
            attributes.sort_by(|a, b| a.name_bytes().cmp(b.name_bytes()));
            Ok(attributes)
        };
        let is_sure = |before: Option<&Vec<_>>, now: &Vec<_>| if_none_vanished(before, now, Attribute::name_bytes);
        self.with_retries(&is_sure, list).context(|| self.place())
    }

    /// Its attributes in the order of their creation where that [is tracked](Self::tracks_attr_order), and otherwise
    /// in that of their names.
    ///
    /// # Errors
    /// As for [`attrs`](Self::attrs).
    pub fn attrs_by_creation(&self) -> Result<Vec<Attribute>> {
        let mut attributes = self.attrs()?;
        if self.tracks_attr_order() {
            attributes.sort_by_key(|attribute| attribute.creation_order);
        }
        Ok(attributes)
    }

    /// Its attributes in the order in which the file stores them. libhdf5 takes that for the order of their creation
    /// where that is not [tracked](Self::tracks_attr_order).
    ///
    /// # Errors
    /// As for [`attrs`](Self::attrs).
    pub fn attrs_as_stored(&self) -> Result<Vec<Attribute>> {
        self.while_current(|| self.list_attrs(&self.container().damage())).context(|| self.place())
    }

    /// Whether the file records the order in which its attributes were made.
    pub fn tracks_attr_order(&self) -> bool {
        self.header().prefix.format.tracks_attribute_order()
    }

    /// The comment that `H5Oset_comment` gave it. Attributes have long taken the place of these.
    pub fn comment(&self) -> Option<&[u8]> {
        let header = self.header();
        header.first(MessageType::COMMENT).map(|frame| message::until_nul(header.content(frame)))
    }

    pub(crate) fn find_attr(&self, name: &[u8]) -> Result<Option<Attribute>> {
        self.with_retries(&if_found, |owner| owner.find_attr_once(name)).context(|| self.place())
    }

    pub(super) fn find_attr_once(&self, name: &[u8]) -> Result<Option<Attribute>> {
        match self.dense_attrs()? {
            // A listing gives the empty name to attributes whose own is lost, and the index does not know them by it.
            Some(_) if name.is_empty() => {
                let all = self.list_attrs(&Damage::refused())?;
                let nameless = all.into_iter().find(|attribute| attribute.name_bytes().is_empty());
                nameless.map(|attribute| attribute.element.check_readable().map(|()| attribute)).transpose()
            }
            Some(dense) => {
                let hash_of = |record: &mut Decoder| Ok(AttributeName::decode(record)?.hash);
                dense.find(self.store(), name, hash_of, |record| self.dense_attr(&dense, record), Attribute::name_bytes)
            }
            None => self.find_compact_attr(name),
        }
    }

    /// Searches the header's own attributes. Damage counts only if no sound attribute has the name.
    fn find_compact_attr(&self, name: &[u8]) -> Result<Option<Attribute>> {
        let mut damage = self.header().damage.clone();
        let frames = &self.header().frames[..];
        let candidates = match self.attr_frames() {
            Some(positions) => positions.get(name).map_or(&[][..], |&position| &frames[position..=position]),
            None => frames,
        };
        for frame in candidates.iter().filter(|frame| frame.kind == KIND) {
            match self.compact_attr(frame, Some(name)) {
                Ok(None) => {}
                Ok(found) => return Ok(found),
                Err(error) => damage = damage.or(Some(error)),
            }
        }
        damage.map_or(Ok(None), Err)
    }

    /// The index of a long header's attributes. The oldest format has no dense storage, however many there are.
    fn attr_frames(&self) -> Option<&HashMap<Box<[u8]>, usize>> {
        let header = self.header();
        if header.frames.len() <= MOST_FRAMES_TO_SCAN || !self.notes().was_searched.swap(true, Relaxed) {
            return None;
        }
        let index = || {
            let mut positions = HashMap::with_capacity_and_hasher(header.frames.len(), Default::default());
            let mut weight = 0;
            for (position, frame) in header.frames.iter().enumerate().filter(|(_, frame)| frame.kind == KIND) {
                let name_of = |d: &mut Decoder| Ok(Box::<[u8]>::from(message::Attribute::decode(d)?.name));
                let name = self.container().decode_part(header.part(frame), KIND, name_of).ok()?;
                weight += name.len() as u64;
                if positions.insert(name, position).is_some() || self.store().check_listing(weight).is_err() {
                    return None;
                }
            }
            Some(positions)
        };
        // It is made outside the cell, where no thread then waits for a read of a shared message.
        let known = &self.notes().attr_frames;
        if known.get().is_none() {
            _ = known.set(index());
        }
        known.get()?.as_ref()
    }

    pub(crate) fn count_attrs(&self) -> Result<u64> {
        match self.dense_attrs()? {
            Some(dense) => dense.count(self.store()),
            None => Ok(self.header().all(KIND).count() as u64),
        }
    }

    pub(crate) fn list_attrs(&self, damage: &Damage) -> Result<Vec<Attribute>> {
        let mut attributes = Vec::new();
        let mut weight = 0;
        let mut keep = |attribute: Attribute| {
            weight += attribute.weight;
            attributes.push(attribute);
            self.store().check_listing(weight)
        };
        damage.pass(self.dense_attrs().and_then(|dense| match dense {
            Some(dense) => self.list_dense_attrs(&dense, damage, &mut keep),
            None => self.list_compact_attrs(&mut keep),
        }))?;
        Ok(attributes)
    }

    fn list_compact_attrs(&self, keep: &mut impl FnMut(Attribute) -> Result<()>) -> Result<()> {
        for frame in self.header().all(KIND) {
            match self.compact_attr(frame, None) {
                Ok(attribute) => attribute.map_or(Ok(()), &mut *keep)?,
                Err(cause) => {
                    let name = self.container().decode_part(self.header().part(frame), KIND, legible_name);
                    keep(Attribute::damaged(self, name.unwrap_or_default(), cause, frame.creation_order.into())?)?;
                }
            }
        }
        Ok(())
    }

    fn list_dense_attrs(
        &self,
        dense: &Dense,
        damage: &Damage,
        keep: &mut impl FnMut(Attribute) -> Result<()>,
    ) -> Result<()> {
        let mut lost = 0;
        dense.names.for_each_intact(self.store(), damage, &mut |record| {
            let record = AttributeName::decode(record)?.attribute;
            let cause = match decode_dense(self.container(), &dense.heap, &record, |d| {
                Attribute::copied(self, d, record.order)
            }) {
                Ok(attribute) => return keep(attribute),
                Err(cause) => cause,
            };
            let name = decode_dense(self.container(), &dense.heap, &record, legible_name);
            lost += usize::from(name.is_err());
            if lost > MAX_LOST {
                return Err(cause);
            }
            keep(Attribute::damaged(self, name.unwrap_or_default(), cause, record.order)?)
        })
    }

    fn dense_attrs(&self) -> Result<Option<Dense>> {
        let info = self.header().decode(self.store(), MessageType::ATTRIBUTE_INFO, AttributeInfo::decode)?;
        info.and_then(|info| info.dense).map(|dense| Dense::open(self.store(), dense, Kind::ATTRIBUTE_NAME)).transpose()
    }

    /// `None` if it has another name than the `wanted` one.
    fn compact_attr(&self, frame: &MessageFrame, wanted: Option<&[u8]>) -> Result<Option<Attribute>> {
        let part = self.header().part(frame);
        let attribute = self.container().decode_part(part, KIND, |d| {
            let message = message::Attribute::decode(d)?;
            let data = || match part.is_shared {
                true => Data::Owned(message.data.into()),
                false => Data::InHeader(frame.content.end - message.data.len()..frame.content.end),
            };
            let is_wanted = wanted.is_none_or(|wanted| wanted == message.name);
            is_wanted.then(|| Attribute::new(self, message, data(), frame.creation_order.into())).transpose()
        });
        attribute.context(|| self.header().place_of(KIND))
    }

    fn dense_attr(&self, dense: &Dense, record: &mut Decoder) -> Result<Attribute> {
        let record = AttributeName::decode(record)?.attribute;
        decode_dense(self.container(), &dense.heap, &record, |d| Attribute::copied(self, d, record.order))
    }
}

/// The id of a record's attribute in the file's heap of shared messages, if it is kept there.
pub(crate) fn shared_id(record: &AttributeOrder) -> Option<[u8; 8]> {
    if MessageFlags(record.message_flags).contains(MessageFlags::SHARED) {
        record.heap_id.try_into().ok()
    } else {
        None
    }
}

/// Decodes the message that a record of the index points to, in the object's `heap` or in the file's shared one.
pub(crate) fn decode_dense<T>(
    file: &Container,
    heap: &FractalHeap,
    record: &AttributeOrder,
    decode: impl FnOnce(&mut Decoder) -> Result<T>,
) -> Result<T> {
    let store = file.store();
    match shared_id(record) {
        Some(id) => file.decode_shared(Shared::InHeap(id), KIND, decode),
        None => heap.with_object(store, record.heap_id, |bytes| decode(&mut Decoder::new(bytes, store.sizes()))),
    }
}

/// The name in a message that cannot be decoded, or nothing. It follows eight bytes of sizes and, from version 3 on, the
/// code of a character set. The version may be what is damaged, but no name starts with such a code.
fn legible_name(d: &mut Decoder) -> Result<Vec<u8>> {
    const SIZES: usize = 8;

    let name = match d.rest().get(SIZES..).unwrap_or_default() {
        [0 | 1, name @ ..] | name => message::until_nul(name),
    };
    Ok(if str::from_utf8(name).is_ok() { name.into() } else { Vec::new() })
}
