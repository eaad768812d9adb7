//! The encoded messages of a header, on their way into its blocks (section IV.A.1).

use array_core::Result;
use array_core::internal::ensure;
use h5_format::message::{MessageFlags, MessageType};
use h5_format::object_header::{HeaderFormat, Prefix};
use h5_format::{Decoder, Encoder, Sizes};
use h5_read::editing::Header;

use super::Extent;

pub struct Messages {
    format: HeaderFormat,
    sizes: Sizes,
    bytes: Vec<u8>,
    /// Where each message ends.
    ends: Vec<usize>,
}

/// The first block of a stored header, and its continuations.
pub fn blocks_of(header: &Header) -> impl Iterator<Item = Extent> {
    let continuations = header.continuations.iter().map(|block| Extent::new(block.address, block.size));
    std::iter::once(Extent::new(header.address, header.prefix.block_size)).chain(continuations)
}

/// The first message of a kind that is never shared, if the header has one.
pub fn first_message<T>(
    header: &Header,
    kind: MessageType,
    sizes: Sizes,
    decode: impl FnOnce(&mut Decoder) -> Result<T>,
) -> Result<Option<T>> {
    header.first(kind).map(|frame| decode(&mut Decoder::new(header.content(frame), sizes))).transpose()
}

impl Messages {
    pub fn new(format: HeaderFormat, sizes: Sizes) -> Self {
        Self { format, sizes, bytes: Vec::new(), ends: Vec::new() }
    }

    /// Starts anew in the same buffers.
    pub fn reset(&mut self, format: HeaderFormat) {
        self.format = format;
        self.bytes.clear();
        self.ends.clear();
    }

    pub fn format(&self) -> HeaderFormat {
        self.format
    }

    pub fn len(&self) -> u64 {
        self.bytes.len() as u64
    }

    pub fn count(&self) -> usize {
        self.ends.len()
    }

    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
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
        let e = &mut Encoder::new(&mut self.bytes, self.sizes);
        self.format.encode_message(e, kind, flags, creation_order, content)?;
        self.ends.push(self.bytes.len());
        Ok(())
    }

    /// Refuses a header with an unknown message that forbids writers to go on without understanding it.
    pub fn check_may_change(header: &Header) -> Result<()> {
        header.frames.iter().filter(|frame| !frame.kind.is_known()).try_for_each(|frame| {
            let forbids = frame.flags.contains(MessageFlags::FAIL_IF_UNKNOWN_AND_WRITING);
            ensure!(!forbids, Unsupported, "a {} is unknown, and its flags forbid changing its object", frame.kind);
            Ok(())
        })
    }

    /// Takes over the messages of a stored header as they are, but for the kinds that are replaced.
    pub fn keep(&mut self, header: &Header, is_replaced: impl Fn(MessageType) -> bool) -> Result<()> {
        header.frames.iter().filter(|frame| !is_replaced(frame.kind)).try_for_each(|frame| {
            let wants_mark = !frame.kind.is_known() && frame.flags.contains(MessageFlags::MARK_IF_UNKNOWN);
            let flags = if wants_mark { frame.flags | MessageFlags::WAS_UNKNOWN } else { frame.flags };
            let has_room_for_type = self.format == HeaderFormat::V1 || frame.kind.0 <= u8::MAX.into();
            ensure!(has_room_for_type, Unsupported, "a {} cannot move to a newer header", frame.kind);
            self.push_in_order(frame.kind, flags, frame.creation_order, |e| _ = e.bytes(header.content(frame)))
        })
    }

    pub fn append(&mut self, other: &Self) {
        self.ends.extend(other.ends.iter().map(|end| self.bytes.len() + end));
        self.bytes.extend_from_slice(&other.bytes);
    }

    /// Takes off as many of the first messages as fit `room`.
    pub fn take_leading(&mut self, room: u64) -> Self {
        let ends: Vec<_> = self.ends.drain(..self.ends.partition_point(|&end| end as u64 <= room)).collect();
        let len = ends.last().copied().unwrap_or(0);
        self.ends.iter_mut().for_each(|end| *end -= len);
        Self { bytes: self.bytes.drain(..len).collect(), ends, ..*self }
    }

    /// Fills `room` with null messages, or with a gap if too little is left for one. libhdf5 refuses a block with both,
    /// so a null message at the start grows by the gap instead.
    pub fn pad_to(&mut self, room: u64) -> Result<()> {
        const MOST: usize = HeaderFormat::MAX_MESSAGE_SIZE;
        while let Some(content) = (room as usize).checked_sub(self.bytes.len() + self.format.frame_size()) {
            let content = if content > MOST { MOST.next_power_of_two() / 2 } else { content };
            self.push(MessageType::NULL, MessageFlags::NONE, |e| _ = e.zeros(content))?;
        }
        let gap = (room as usize).saturating_sub(self.bytes.len());
        let frame_size = self.format.frame_size();
        // In version 2, a message starts with its type in one byte and its size in two.
        if let (HeaderFormat::V2 { .. }, [0, low, high, ..]) = (self.format, &mut self.bytes[..]) {
            let size = u16::from_le_bytes([*low, *high]);
            [*low, *high] = (size + gap as u16).to_le_bytes();
            let end = frame_size + usize::from(size);
            self.bytes.splice(end..end, std::iter::repeat_n(0, gap));
            self.ends.iter_mut().for_each(|end| *end += gap);
        }
        self.bytes.resize(self.bytes.len().max(room as usize), 0);
        Ok(())
    }

    /// `elsewhere` counts the messages in the header's continuation.
    pub fn encode_first_block(&self, prefix: &Prefix, elsewhere: usize, e: &mut Encoder<'_>) {
        prefix.encode_block(e, &self.bytes, (self.count() + elsewhere) as u16);
    }

    pub fn encode_continuation(&self, e: &mut Encoder<'_>) {
        self.format.encode_continuation(e, &self.bytes);
    }
}
