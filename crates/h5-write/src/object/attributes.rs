//! The attributes of one object, in its header or in dense storage.

use std::collections::BTreeSet;

use array_core::Result;
use array_core::internal::ensure;
use h5_format::message::{AttributeInfo, GroupInfo, MessageFlags, MessageType};
use h5_format::object_header::HeaderFormat;
use indexmap::IndexMap;

use super::header::Messages;
use crate::file::Disk;
use crate::index::{Alternating, Dense, DenseKind};

/// A version 1 header counts its messages in 16 bits, and libhdf5 may want to add some.
const MAX_IN_V1_HEADER: usize = 60_000;

pub struct Attributes {
    /// The encoded message of each, in creation order.
    messages: IndexMap<Box<[u8]>, Box<[u8]>>,
    tracks_order: bool,
    /// Once set it stays, so that a header never goes back to version 1.
    needs_dense: bool,
    dense: Option<Box<Stored>>,
}

struct Stored {
    index: Alternating<Dense>,
    /// The positions that are new or were replaced since the last commit.
    changed: BTreeSet<usize>,
    /// The bytes of messages that the heap holds in vain.
    replaced_bytes: u64,
}

impl Attributes {
    pub fn new(tracks_order: bool) -> Self {
        Self { messages: IndexMap::new(), tracks_order, needs_dense: false, dense: None }
    }

    /// An attribute that is replaced keeps its place in the creation order.
    pub fn set(&mut self, name: &[u8], message: &[u8]) -> Result<()> {
        let is_full = self.tracks_order && self.messages.len() >= u16::MAX.into() && !self.messages.contains_key(name);
        ensure!(!is_full, Limit, "an object that tracks creation order holds at most {} attributes", u16::MAX);
        let (position, old) = self.messages.insert_full(name.into(), message.into());
        self.needs_dense |= message.len() > HeaderFormat::MAX_MESSAGE_SIZE || self.messages.len() > MAX_IN_V1_HEADER;
        if let Some(stored) = &mut self.dense
            && stored.changed.insert(position)
        {
            stored.replaced_bytes += old.map_or(0, |old| old.len() as u64);
        }
        Ok(())
    }

    /// The oldest header format that holds these attributes, or version 2 if `prefers_v2`.
    pub fn header_format(&self, prefers_v2: bool) -> HeaderFormat {
        if prefers_v2 || self.tracks_order || self.needs_dense {
            HeaderFormat::V2 { attribute_order_tracked: self.tracks_order, attribute_order_indexed: self.tracks_order }
        } else {
            HeaderFormat::V1
        }
    }

    pub fn commit(&mut self, out: &mut Messages, disk: &mut Disk) -> Result<()> {
        let mut info = AttributeInfo::default();
        // Some readers see no attributes in a version 2 header that lacks this message.
        if out.format() != HeaderFormat::V1 && !self.messages.is_empty() {
            if self.needs_dense || self.messages.len() > GroupInfo::MAX_COMPACT {
                info.dense = Some(self.update_dense(disk)?.commit(disk)?);
            }
            info.next_order = self.tracks_order.then_some(self.messages.len() as u64);
            info.order_indexed = self.tracks_order;
            out.push(MessageType::ATTRIBUTE_INFO, MessageFlags::NEVER_SHARE, |e| info.encode(e))?;
        }
        if info.dense.is_none() {
            for (order, message) in self.messages.values().enumerate() {
                out.push_in_order(MessageType::ATTRIBUTE, MessageFlags::NONE, order as u16, |e| _ = e.bytes(message))?;
            }
        }
        Ok(())
    }

    fn update_dense(&mut self, disk: &mut Disk) -> Result<&mut Alternating<Dense>> {
        let is_wasteful = |stored: &mut Box<Stored>| 2 * stored.replaced_bytes > stored.index.get().message_bytes();
        self.dense.take_if(is_wasteful).into_iter().for_each(|stored| stored.index.retire(disk));
        let stored = self.dense.get_or_insert_with(|| {
            let index = Alternating::new(Dense::new(DenseKind::Attributes, self.tracks_order));
            Box::new(Stored { index, changed: (0..self.messages.len()).collect(), replaced_bytes: 0 })
        });
        if !stored.changed.is_empty() {
            let (changed, names) = (std::mem::take(&mut stored.changed).into_iter(), self.messages.keys());
            let encode_at = |position: usize, e: &mut h5_format::Encoder<'_>| {
                e.bytes(&self.messages[position]);
                Ok(())
            };
            stored.index.edit().set(changed, |position| &names[position], encode_at, disk)?;
        }
        Ok(&mut stored.index)
    }

    pub fn catch_up(&mut self, disk: &mut Disk) -> Result<()> {
        self.dense.as_mut().map_or(Ok(()), |stored| stored.index.catch_up(disk))
    }
}
