//! Object headers of versions 1 and 2, with their continuation blocks (section IV.A.1).
//!
//! A header is a first block, which starts with a [`Prefix`], and the blocks that continuation messages point to.

use std::ops::Range;

use array_core::Result;
use array_core::internal::{ensure, error};

use crate::message::{MessageFlags, MessageType};
use crate::{Decoder, Encoder, Sizes, checksum};

const SIGNATURE: &[u8; 4] = b"OHDR";
const CONTINUATION_SIGNATURE: &[u8; 4] = b"OCHK";
const V1_PREFIX_SIZE: usize = 16;

const SIZE_WIDTH: u8 = 0x03;
const ORDER_TRACKED: u8 = 0x04;
const ORDER_INDEXED: u8 = 0x08;
const HAS_PHASE_CHANGE: u8 = 0x10;
const HAS_TIMES: u8 = 0x20;

/// What decides how the blocks and messages of one header are framed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HeaderFormat {
    V1,
    V2 { attribute_order_tracked: bool, attribute_order_indexed: bool },
}

/// The start of a header's first block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Prefix {
    pub format: HeaderFormat,
    /// Version 2 says 1 here, and more in a reference count message.
    pub link_count: u32,
    /// The size of the prefix itself.
    pub size: usize,
    /// The size of the first block, with prefix and checksum.
    pub block_size: u64,
    /// Only version 2 can have them here. Version 1 has a message for the time of the last change.
    pub times: Option<Timestamps>,
    /// Only version 2 can state them, and does where they are not libhdf5's defaults.
    pub attribute_thresholds: Option<AttributeThresholds>,
}

/// An object's times, in seconds since 1970 began in UTC.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Timestamps {
    pub access: u32,
    pub modification: u32,
    pub change: u32,
    pub birth: u32,
}

/// When attributes move between the header and dense storage.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AttributeThresholds {
    /// More attributes than this are stored densely.
    pub max_compact: u16,
    /// Fewer than this many move back into the header.
    pub min_dense: u16,
}

/// A message whose content is not decoded yet.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MessageFrame {
    pub kind: MessageType,
    pub flags: MessageFlags,
    /// Zero unless the header tracks the creation order of attributes.
    pub creation_order: u16,
    /// Where the content lies in its block.
    pub content: Range<usize>,
}

impl Prefix {
    /// Enough for any prefix.
    pub const MAX_SIZE: usize = 34;

    pub fn decode(bytes: &[u8]) -> Result<Self> {
        let d = &mut Decoder::new(bytes, Sizes::STANDARD);
        if bytes.starts_with(SIGNATURE) {
            return Self::decode_v2(d);
        }
        ensure!(d.u8()? == 1, Corrupt, "there is neither a signature nor the version number 1");
        d.skip(3)?;
        let link_count = d.u32()?;
        let block_size = u64::from(d.u32()?) + V1_PREFIX_SIZE as u64;
        Ok(Self {
            format: HeaderFormat::V1,
            link_count,
            size: V1_PREFIX_SIZE,
            block_size,
            times: None,
            attribute_thresholds: None,
        })
    }

    fn decode_v2(d: &mut Decoder) -> Result<Self> {
        d.signature(SIGNATURE)?;
        d.version(2..=2)?;
        let flags = d.flags(SIZE_WIDTH | ORDER_TRACKED | ORDER_INDEXED | HAS_PHASE_CHANGE | HAS_TIMES)?;
        let times = match flags & HAS_TIMES {
            0 => None,
            _ => Some(Timestamps { access: d.u32()?, modification: d.u32()?, change: d.u32()?, birth: d.u32()? }),
        };
        let attribute_thresholds = match flags & HAS_PHASE_CHANGE {
            0 => None,
            _ => Some(AttributeThresholds { max_compact: d.u16()?, min_dense: d.u16()? }),
        };
        let messages_size = d.uint(1 << (flags & SIZE_WIDTH))?;
        let format = HeaderFormat::V2 {
            attribute_order_tracked: flags & ORDER_TRACKED != 0,
            attribute_order_indexed: flags & ORDER_INDEXED != 0,
        };
        let size = d.position();
        let block_size = messages_size.saturating_add(size as u64 + 4);
        Ok(Self { format, link_count: 1, size, block_size, times, attribute_thresholds })
    }

    /// The prefix of a header that has no block yet.
    pub fn new(format: HeaderFormat) -> Self {
        Self { format, link_count: 1, size: 0, block_size: 0, times: None, attribute_thresholds: None }
    }

    /// The size of the first block that [`Self::encode_block`] makes of so many bytes of messages.
    pub fn block_size_for(&self, room: u64) -> u64 {
        if self.format == HeaderFormat::V1 {
            return room + V1_PREFIX_SIZE as u64;
        }
        let optional = self.times.map_or(0, |_| 4 * 4) + self.attribute_thresholds.map_or(0, |_| 2 * 2);
        room + (SIGNATURE.len() + 2 + optional + crate::bytes_to_hold(room).next_power_of_two() + checksum::SIZE) as u64
    }

    /// Appends a first block around encoded `messages`; the sizes in `self` play no part. Only version 1 stores the
    /// link count and `message_count`, which includes null and continuation messages, in all blocks.
    pub fn encode_block(&self, e: &mut Encoder, messages: &[u8], message_count: u16) {
        let e = &mut e.nested();
        let HeaderFormat::V2 { attribute_order_tracked, attribute_order_indexed } = self.format else {
            e.u8(1).u8(0).u16(message_count).u32(self.link_count).u32(messages.len() as u32).zeros(4).bytes(messages);
            return;
        };
        let width = crate::bytes_to_hold(messages.len() as u64).next_power_of_two();
        let flags = width.ilog2() as u8
            | (u8::from(attribute_order_tracked) * ORDER_TRACKED)
            | (u8::from(attribute_order_indexed) * ORDER_INDEXED)
            | (u8::from(self.attribute_thresholds.is_some()) * HAS_PHASE_CHANGE)
            | (u8::from(self.times.is_some()) * HAS_TIMES);
        e.bytes(SIGNATURE).u8(2).u8(flags);
        if let Some(times) = self.times {
            e.u32(times.access).u32(times.modification).u32(times.change).u32(times.birth);
        }
        if let Some(thresholds) = self.attribute_thresholds {
            e.u16(thresholds.max_compact).u16(thresholds.min_dense);
        }
        e.uint(messages.len() as u64, width).bytes(messages).checksum();
    }

    /// Checks the first block and hands its messages to `visit`.
    pub fn decode_messages(&self, block: &[u8], visit: impl FnMut(MessageFrame) -> Result<()>) -> Result<()> {
        self.format.decode_block(block, self.size, visit)
    }
}

impl HeaderFormat {
    /// The largest content that a message can have in either version.
    pub const MAX_MESSAGE_SIZE: usize = 0xfff8;

    pub fn tracks_attribute_order(self) -> bool {
        matches!(self, Self::V2 { attribute_order_tracked: true, .. })
    }

    /// The bytes in front of each message's content.
    pub fn frame_size(self) -> usize {
        match self {
            Self::V1 => 8,
            Self::V2 { .. } => 4 + 2 * usize::from(self.tracks_attribute_order()),
        }
    }

    /// Checks a continuation block and hands its messages to `visit`.
    pub fn decode_continuation(self, block: &[u8], visit: impl FnMut(MessageFrame) -> Result<()>) -> Result<()> {
        if self == Self::V1 {
            return self.decode_block(block, 0, visit);
        }
        Decoder::new(block, Sizes::STANDARD).signature(CONTINUATION_SIGNATURE)?;
        self.decode_block(block, CONTINUATION_SIGNATURE.len(), visit)
    }

    fn decode_block(self, block: &[u8], start: usize, mut visit: impl FnMut(MessageFrame) -> Result<()>) -> Result<()> {
        let body = if self == Self::V1 { block } else { checksum::strip(block)? };
        let d = &mut Decoder::new(body, Sizes::STANDARD);
        d.skip(start)?;
        // What is too short for a frame is a gap.
        while d.rest().len() >= self.frame_size() {
            let frame = d.bytes(self.frame_size())?;
            let word = |at: usize| u16::from_le_bytes([frame[at], frame[at + 1]]);
            let (kind, size, flags) = match self {
                Self::V1 => (word(0), word(2), frame[4]),
                Self::V2 { .. } => (frame[0].into(), word(1), frame[3]),
            };
            let creation_order = if self.tracks_attribute_order() { word(4) } else { 0 };
            let content = d.position()..d.position() + usize::from(size);
            d.skip(size.into())?;
            visit(MessageFrame { kind: MessageType(kind), flags: MessageFlags(flags), creation_order, content })?;
        }
        Ok(())
    }

    /// Appends one message, whose content `content` writes. Content over [`Self::MAX_MESSAGE_SIZE`] is an error,
    /// after which the buffer holds part of the message.
    pub fn encode_message(
        self,
        e: &mut Encoder,
        kind: MessageType,
        flags: MessageFlags,
        creation_order: u16,
        content: impl FnOnce(&mut Encoder),
    ) -> Result<()> {
        let e = &mut e.nested();
        let kind_width = if self == Self::V1 { 2 } else { 1 };
        e.uint(kind.0.into(), kind_width).u16(0).u8(flags.0);
        if self.tracks_attribute_order() {
            e.u16(creation_order);
        }
        e.zeros(self.frame_size() - e.position());
        content(&mut e.nested());
        if self == Self::V1 {
            e.align(8);
        }
        let size = e.position() - self.frame_size();
        let stored = u16::try_from(size)
            .map_err(|_| error!(InvalidInput, "a {kind} of {size} bytes does not fit an object header"))?;
        e.written()[kind_width..][..2].copy_from_slice(&stored.to_le_bytes());
        Ok(())
    }

    /// The bytes of a continuation block that are not messages.
    pub fn continuation_overhead(self) -> usize {
        if self == Self::V1 { 0 } else { CONTINUATION_SIGNATURE.len() + checksum::SIZE }
    }

    /// Appends a continuation block around encoded `messages`.
    pub fn encode_continuation(self, e: &mut Encoder, messages: &[u8]) {
        if self == Self::V1 {
            e.bytes(messages);
        } else {
            e.nested().bytes(CONTINUATION_SIGNATURE).bytes(messages).checksum();
        }
    }
}
