//! Stores an object's messages under an address that never changes (section IV.A.1).
//!
//! A header that may change again has a *home*: a first block within one sector, which one write replaces atomically.
//! The home holds the messages if they fit, and otherwise points to a continuation block, which is new each time.

use array_core::Result;
use h5_format::message::{Continuation, MessageFlags, MessageType, ReferenceCount};
use h5_format::object_header::HeaderFormat;
use h5_format::{Address, Encoder};

use crate::file::{Disk, Extent, SECTOR, SIZES, Step, encoded};

/// Room for a link count and a continuation message, in either version.
const MIN_HOME_SIZE: u64 = 48;

/// The encoded messages of one header.
#[derive(Clone, PartialEq, Eq)]
pub struct Messages {
    format: HeaderFormat,
    bytes: Vec<u8>,
    /// With those of a continuation block.
    count: u16,
}

impl Messages {
    pub fn new(format: HeaderFormat) -> Self {
        Self { format, bytes: Vec::new(), count: 0 }
    }

    /// Starts anew in the same buffer.
    pub fn reset(&mut self, format: HeaderFormat) {
        self.bytes.clear();
        (self.format, self.count) = (format, 0);
    }

    pub fn format(&self) -> HeaderFormat {
        self.format
    }

    pub fn push(
        &mut self,
        kind: MessageType,
        flags: MessageFlags,
        content: impl FnOnce(&mut Encoder<'_>),
    ) -> Result<()> {
        self.push_in_order(kind, flags, 0, content)
    }

    pub fn push_in_order(
        &mut self,
        kind: MessageType,
        flags: MessageFlags,
        creation_order: u16,
        content: impl FnOnce(&mut Encoder<'_>),
    ) -> Result<()> {
        self.count += 1;
        self.format.encode_message(&mut Encoder::new(&mut self.bytes, SIZES), kind, flags, creation_order, content)
    }

    fn push_link_count(&mut self, links: u32) -> Result<()> {
        if links <= 1 || self.format == HeaderFormat::V1 {
            return Ok(());
        }
        self.push(MessageType::REFERENCE_COUNT, MessageFlags::NEVER_SHARE, |e| ReferenceCount(links).encode(e))
    }

    fn encode_first_block(&self, links: u32, e: &mut Encoder<'_>) {
        self.format.encode_first_block(e, &self.bytes, self.count, links.max(1));
    }

    /// The bytes of a first block that are not messages, at most.
    fn overhead(&self) -> u64 {
        if self.format == HeaderFormat::V1 { 16 } else { 12 }
    }

    /// The size of a home for these messages and any link count.
    fn home_size(&self) -> u64 {
        let link_count = if self.format == HeaderFormat::V1 { 0 } else { self.format.frame_size() + 5 };
        self.overhead() + (self.bytes.len() + link_count) as u64
    }

    /// A first block that fills `home`.
    fn into_home(mut self, home: Extent, links: u32) -> Result<Vec<u8>> {
        self.push_link_count(links)?;
        let rest = (home.size - self.overhead()) as usize - self.bytes.len();
        match rest.checked_sub(self.format.frame_size()) {
            Some(padding) => self.push(MessageType::NULL, MessageFlags::NONE, |e| _ = e.zeros(padding))?,
            None => self.bytes.resize(self.bytes.len() + rest, 0),
        }
        Ok(encoded(|e| self.encode_first_block(links, e)))
    }
}

#[derive(Default)]
pub struct Header {
    /// Hard links to the object, and uses of it as a committed datatype.
    pub links: u32,
    home: Option<Box<Home>>,
}

struct Home {
    extent: Extent,
    continuation: Option<Extent>,
    /// The messages and the link count that the last flush put here.
    flushed: Option<(Messages, u32)>,
}

impl Home {
    fn new(size: u64, disk: &mut Disk) -> Result<Box<Self>> {
        let size = if size > SECTOR { MIN_HOME_SIZE } else { size.max(MIN_HOME_SIZE) };
        Ok(Box::new(Self { extent: disk.space.allocate_in_sector(size)?, continuation: None, flushed: None }))
    }

    /// The messages for the home itself.
    fn fit(&mut self, messages: &Messages, disk: &mut Disk) -> Result<Messages> {
        self.continuation.take().into_iter().for_each(|old| disk.space.retire(old));
        if messages.home_size() <= self.extent.size {
            return Ok(messages.clone());
        }
        let block = disk.put_new(|e| messages.format.encode_continuation(e, &messages.bytes))?;
        self.continuation = Some(block);
        let mut pointer = Messages { count: messages.count, ..Messages::new(messages.format) };
        let continuation = Continuation { address: block.address, size: block.size };
        pointer.push(MessageType::CONTINUATION, MessageFlags::NONE, |e| continuation.encode(e)).map(|()| pointer)
    }
}

impl Header {
    /// Fixes the address before the messages are known.
    pub fn reserve(&mut self, disk: &mut Disk) -> Result<Address> {
        self.home(0, disk).map(|home| home.extent.address)
    }

    fn home(&mut self, size: u64, disk: &mut Disk) -> Result<&mut Home> {
        let home = self.home.take().map_or_else(|| Home::new(size, disk), Ok)?;
        Ok(self.home.insert(home))
    }

    pub fn commit(&mut self, messages: &mut Messages, disk: &mut Disk) -> Result<Address> {
        let links = self.links;
        if self.home.is_none() && disk.is_finishing {
            messages.push_link_count(links)?;
            return Ok(disk.put_new(|e| messages.encode_first_block(links, e))?.address);
        }
        let home = self.home(messages.home_size(), disk)?;
        let (extent, own) = (home.extent, home.fit(messages, disk)?);
        let image = own.clone().into_home(extent, links)?;
        match home.flushed.replace((own.clone(), links)) {
            None => disk.write(extent.address, &image)?,
            Some((old, old_links)) => {
                let has_changed = old != own;
                // With too low a count, libhdf5 would walk a cycle for ever, or free an object that still has a name.
                if links > old_links {
                    disk.patch(Step::Prepare, extent.address, old.into_home(extent, links)?);
                }
                if has_changed {
                    disk.patch(Step::Switch, extent.address, image);
                }
            }
        }
        Ok(extent.address)
    }
}
