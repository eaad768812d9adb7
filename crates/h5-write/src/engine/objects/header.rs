//! Stores an object's messages under an address that never changes (section IV.A.1).
//!
//! The first block keeps its place and its size. What it has no room for goes to one continuation block.

use std::time::SystemTime;

use array_core::Result;
use array_core::internal::ensure;
use h5_format::cache_image::BlockKind;
use h5_format::message::{Continuation, MessageFlags, MessageType, ModificationTime, ReferenceCount};
use h5_format::object_header::{HeaderFormat, Prefix, Timestamps};
use h5_format::{Address, checksum};
use h5_read::editing::Header as StoredHeader;

use super::Tracking;
use crate::store::Format;
use crate::store::{Disk, Extent, Messages, blocks_of, encoded};

/// A first block that is reserved before its messages are known has room for a continuation message and a link count.
const RESERVED_SIZE: u64 = 48;
const RESERVED_ROOM_V1: u64 = 32;
const RESERVED_ROOM_V2: u64 = 36;
const LINK_COUNT_SIZE: u64 = 5;
/// Version 1 keeps every message at a multiple of this.
const V1_ALIGNMENT: u64 = 8;

enum FirstBlock {
    Unplaced,
    Reserved(Address),
    Stored(Box<StoredHeader>),
}

pub struct Header {
    /// Hard links to the object, and uses of it as a committed datatype.
    pub links: u32,
    pub prefix: Prefix,
    first: FirstBlock,
    /// Whether it is written anew even if its messages have not changed.
    needs_rewrite: bool,
}

impl Header {
    pub fn new(format: Format, tracking: Tracking) -> Self {
        let tracked = tracking.attribute_order;
        let format = match format {
            Format::Classic if !tracked => HeaderFormat::V1,
            _ => HeaderFormat::V2 { attribute_order_tracked: tracked, attribute_order_indexed: tracked },
        };
        let times = tracking.times.then(|| {
            // Zero is "unknown". WebAssembly has no clock, and asking for it panics.
            let elapsed = cfg!(not(target_family = "wasm")).then(|| SystemTime::UNIX_EPOCH.elapsed().ok()).flatten();
            let now = elapsed.map_or(0, |time| time.as_secs() as u32);
            Timestamps { access: now, modification: now, change: now, birth: now }
        });
        Self {
            links: 0,
            prefix: Prefix { times, ..Prefix::new(format) },
            first: FirstBlock::Unplaced,
            needs_rewrite: false,
        }
    }

    pub fn load(stored: StoredHeader, is_nameless: bool, disk: &Disk) -> Result<Self> {
        Messages::check_may_change(&stored)?;
        let has_room = room_in(stored.prefix.block_size, &stored.prefix) >= pointer_size(stored.prefix.format, disk);
        ensure!(has_room, Unsupported, "the header at address {} is too small ever to grow", stored.address);
        let links = if is_nameless { 0 } else { stored.link_count(disk.sizes())? };
        Ok(Self { links, prefix: stored.prefix, first: FirstBlock::Stored(Box::new(stored)), needs_rewrite: false })
    }

    pub fn stored(&self) -> Option<&StoredHeader> {
        if let FirstBlock::Stored(stored) = &self.first { Some(stored) } else { None }
    }

    /// A first block of version 2 that has its place can only replace the times that it has.
    pub fn set_times(&mut self, times: Timestamps) -> bool {
        let has_room = self.prefix.times.is_some() || matches!(self.first, FirstBlock::Unplaced);
        if has_room {
            self.prefix.times = Some(times);
        }
        has_room
    }

    pub fn require_rewrite(&mut self) {
        self.needs_rewrite = true;
    }

    pub fn require_version_2(&mut self) {
        if self.prefix.format == HeaderFormat::V1 {
            self.prefix.format = HeaderFormat::V2 { attribute_order_tracked: false, attribute_order_indexed: false };
        }
    }

    /// Fixes the address of a new header before its messages are known.
    pub fn reserve(&mut self, disk: &mut Disk) -> Result<Address> {
        let size = RESERVED_SIZE + self.prefix.times.map_or(0, |_| size_of::<Timestamps>() as u64);
        let address = disk.allocate(size)?.address;
        self.first = FirstBlock::Reserved(address);
        Ok(address)
    }

    /// Puts new contents into the messages of a stored header, if they fit and nothing else has changed. Such blocks
    /// can be written one by one while others read them.
    pub fn patch(&self, replacements: &[(MessageType, Vec<u8>)], disk: &mut Disk) -> Result<Option<Address>> {
        let Some(stored) = self.stored() else { return Ok(None) };
        let keeps_prefix = stored.prefix.format == self.prefix.format && stored.prefix.times == self.prefix.times;
        if self.needs_rewrite || !keeps_prefix || stored.link_count(disk.sizes())? != self.links.max(1) {
            return Ok(None);
        }
        let mut patches = Vec::new();
        for (kind, content) in replacements {
            match stored.first(*kind) {
                Some(frame) if !frame.flags.concern_sharing() && content.len() <= frame.content.len() => {
                    patches.push((frame.content.clone(), content));
                }
                _ => return Ok(None),
            }
        }
        // The header's bytes are those of its blocks, one after another.
        let mut start = 0;
        for block in blocks_of(stored) {
            let range = start..start + block.size as usize;
            let mut own = patches.iter().filter(|(place, _)| range.contains(&place.start)).peekable();
            if own.peek().is_some() {
                let mut bytes = stored.bytes(range.clone()).to_vec();
                for (place, content) in own {
                    let place = &mut bytes[place.start - start..place.end - start];
                    place.fill(0);
                    place[..content.len()].copy_from_slice(content);
                }
                if self.prefix.format != HeaderFormat::V1 {
                    let covered = &bytes[..bytes.len() - checksum::SIZE];
                    bytes = encoded(disk.sizes(), |e| _ = e.bytes(covered).checksum());
                }
                disk.put_bytes(
                    if start == 0 { BlockKind::ObjectHeader } else { BlockKind::Continuation },
                    block,
                    &bytes,
                )?;
            }
            start = range.end;
        }
        Ok(Some(stored.address))
    }

    pub fn stage(mut self, messages: &mut Messages, disk: &mut Disk) -> Result<Address> {
        self.prefix.link_count = self.links.max(1);
        if let (HeaderFormat::V1, Some(times)) = (self.prefix.format, self.prefix.times) {
            messages.push(MessageType::MODIFICATION_TIME, MessageFlags::NONE, |e| {
                ModificationTime(times.change).encode(e)
            })?;
        }
        match &self.first {
            FirstBlock::Unplaced => {
                self.push_link_count(messages)?;
                // With short addresses, the one message of a classic group leaves no room to point to further ones.
                messages.pad_to(messages.len().max(pointer_size(self.prefix.format, disk)))?;
                Ok(disk.put_new(|e| messages.encode_first_block(&self.prefix, 0, e))?.address)
            }
            FirstBlock::Reserved(address) => self.fill_reserved(*address, messages, disk).map(|()| *address),
            FirstBlock::Stored(stored) => self.replace(stored, messages, disk).map(|()| stored.address),
        }
    }

    fn push_link_count(&self, messages: &mut Messages) -> Result<()> {
        if self.links <= 1 || self.prefix.format == HeaderFormat::V1 {
            return Ok(());
        }
        messages.push(MessageType::REFERENCE_COUNT, MessageFlags::NEVER_SHARE, |e| ReferenceCount(self.links).encode(e))
    }

    fn fill_reserved(&self, address: Address, messages: &Messages, disk: &mut Disk) -> Result<()> {
        let format = self.prefix.format;
        let (room, link_count_size) = match format {
            HeaderFormat::V1 => (RESERVED_ROOM_V1, 0),
            HeaderFormat::V2 { .. } => (RESERVED_ROOM_V2, format.frame_size() as u64 + LINK_COUNT_SIZE),
        };
        let mut first = Messages::new(format, disk.sizes());
        let mut elsewhere = 0;
        if messages.len() + link_count_size <= room {
            first.append(messages);
        } else {
            point_to(disk.put_new(|e| messages.encode_continuation(e))?, &mut first)?;
            elsewhere = messages.count();
        }
        self.push_link_count(&mut first)?;
        first.pad_to(room)?;
        disk.write(address, &encoded(disk.sizes(), |e| first.encode_first_block(&self.prefix, elsewhere, e)))
    }

    fn replace(&self, stored: &StoredHeader, messages: &mut Messages, disk: &mut Disk) -> Result<()> {
        self.push_link_count(messages)?;
        let format = self.prefix.format;
        let room = room_in(stored.prefix.block_size, &self.prefix);
        let overflows = messages.len() > room;
        let mut first = messages.take_leading(if overflows { room - pointer_size(format, disk) } else { room });
        let mut old: Vec<_> = blocks_of(stored).skip(1).collect();
        let needed = messages.len() + format.continuation_overhead() as u64;
        let is_apt = |block: &Extent| {
            let is_aligned = format != HeaderFormat::V1 || block.size.is_multiple_of(V1_ALIGNMENT);
            overflows && is_aligned && (needed..=needed.saturating_mul(4).max(256)).contains(&block.size)
        };
        let reused = old.iter().position(is_apt).map(|position| old.swap_remove(position));
        old.into_iter().try_for_each(|block| disk.release(block))?;
        if overflows {
            // A header that has changed once is likely to grow again.
            let spare = if disk.is_finishing() { 0 } else { (needed / 2).next_multiple_of(V1_ALIGNMENT) };
            let block = reused.map_or_else(|| disk.allocate(needed + spare), Ok)?;
            messages.pad_to(block.size - format.continuation_overhead() as u64)?;
            disk.put(BlockKind::Continuation, block, |e| messages.encode_continuation(e))?;
            point_to(block, &mut first)?;
        }
        first.pad_to(room)?;
        let fits = format != HeaderFormat::V1 || first.count() + messages.count() <= u16::MAX.into();
        ensure!(fits, Limit, "a header of version 1 cannot count so many messages");
        let bytes = encoded(disk.sizes(), |e| first.encode_first_block(&self.prefix, messages.count(), e));
        disk.put_bytes(BlockKind::ObjectHeader, Extent::new(stored.address, bytes.len() as u64), &bytes)
    }
}

/// The bytes that a first block of `size` has for messages.
fn room_in(size: u64, prefix: &Prefix) -> u64 {
    let room = (0..=size).rev().find(|&room| prefix.block_size_for(room) <= size).unwrap_or(0);
    if prefix.format == HeaderFormat::V1 { room - room % V1_ALIGNMENT } else { room }
}

/// The bytes of a continuation message.
fn pointer_size(format: HeaderFormat, disk: &Disk) -> u64 {
    let size = (format.frame_size() + disk.sizes().addresses(1) + disk.sizes().lengths(1)) as u64;
    if format == HeaderFormat::V1 { size.next_multiple_of(V1_ALIGNMENT) } else { size }
}

fn point_to(Extent { address, size }: Extent, first: &mut Messages) -> Result<()> {
    first.push(MessageType::CONTINUATION, MessageFlags::NONE, |e| Continuation { address, size }.encode(e))
}
