//! An object header with all its continuations, read into one buffer (section IV.A.1).

use std::ops::Range;

use array_core::internal::{Context, ensure};
use array_core::{Error, Limit, Result};
use foldhash::HashSet;
use h5_format::message::{Continuation, MessageFlags, MessageType, Part, ReferenceCount};
use h5_format::object_header::{HeaderFormat, MessageFrame, Prefix};
use h5_format::{Address, Decoder};
use smallvec::SmallVec;

use crate::store::{Place, Store};
use crate::structure::Damage;

#[derive(Clone)]
#[allow(missing_docs, missing_debug_implementations, reason = "only h5-write sees it")]
pub struct Header {
    pub address: Address,
    pub prefix: Prefix,
    bytes: Vec<u8>,
    /// All messages but the null ones and the continuations. Their content is a range of `bytes`.
    pub frames: Vec<MessageFrame>,
    pub continuations: Vec<Continuation>,
    /// Why a continuation is left out, where damage is tolerated.
    pub(crate) damage: Option<Error>,
}

type Continuations = SmallVec<[Continuation; 4]>;

#[allow(missing_docs, reason = "only h5-write sees it")]
impl Header {
    pub(crate) fn read(store: &Store, address: Address) -> Result<Self> {
        Self::read_intact(store, address, Damage::refused())
    }

    /// Leaves out the continuations that are damaged, if that is tolerated.
    pub(crate) fn read_intact(store: &Store, address: Address, damage: Damage) -> Result<Self> {
        Self::read_blocks(store, address, damage).context(|| Place("object header", address))
    }

    fn read_blocks(store: &Store, address: Address, damage: Damage) -> Result<Self> {
        let prefix = store.with_up_to(address, Prefix::MAX_SIZE, Prefix::decode)?;
        store.offset_of(address, prefix.block_size)?;
        store.limits().check(Limit::HeaderBytes, prefix.block_size)?;
        let bytes = store.read(address, prefix.block_size)?;
        let mut frames = Vec::with_capacity(12);
        let mut pending = Continuations::new();
        prefix.decode_messages(&bytes, |frame| sort(store, frame, &bytes, 0, &mut frames, &mut pending))?;
        let mut header = Self { address, prefix, bytes, frames, continuations: Vec::new(), damage: None };
        let mut budget = store.budget();
        let mut seen = HashSet::default();
        let mut next = 0;
        while let Some(&Continuation { address, size }) = pending.get(next) {
            // Most headers are short, and a cycle is caught as surely a little later.
            ensure!(next < 4 || seen.insert(address), Corrupt, "its continuations form a cycle at address {address}");
            let frames_before = header.frames.len();
            let pending_before = pending.len();
            let appended = store.offset_of(address, size).and_then(|_| {
                budget.spend(size)?;
                header.append(store, address, size, &mut pending)
            });
            if damage.skip(appended.context(|| Place("continuation", address)))?.is_none() {
                header.frames.truncate(frames_before);
                pending.truncate(pending_before);
            }
            next += 1;
        }
        header.continuations = pending.into_vec();
        header.damage = damage.cause();
        Ok(header)
    }

    /// Adds a message that the file does not have.
    pub(crate) fn push(&mut self, kind: MessageType, message: &[u8]) {
        let content = self.bytes.len()..self.bytes.len() + message.len();
        self.bytes.extend_from_slice(message);
        self.frames.push(MessageFrame { kind, flags: MessageFlags::NONE, creation_order: 0, content });
    }

    fn append(&mut self, store: &Store, address: Address, size: u64, pending: &mut Continuations) -> Result<()> {
        let start = self.bytes.len();
        store.limits().check(Limit::HeaderBytes, size.saturating_add(start as u64))?;
        store.with_bytes(address, size, |block| {
            self.bytes.extend_from_slice(block);
            self.prefix
                .format
                .decode_continuation(block, |frame| sort(store, frame, block, start, &mut self.frames, pending))
        })
    }

    /// Whether the file still has these very bytes. No cache is asked.
    pub(crate) fn is_as_stored(&self, store: &Store) -> bool {
        let continuations = self.continuations.iter().map(|block| (block.address, block.size));
        let mut known = &self.bytes[..];
        [(self.address, self.prefix.block_size)].into_iter().chain(continuations).all(|(address, size)| {
            let stored = store.input().read(store.base().saturating_add(address.0), size).ok();
            stored.is_some_and(|stored| known.split_off(..stored.len()) == Some(&*stored))
        })
    }

    /// The contents of its null messages, which [`frames`](Self::frames) leaves out.
    pub fn null_messages(&self) -> Vec<&[u8]> {
        let mut found = Vec::new();
        let mut rest = &self.bytes[..];
        let sizes = [self.prefix.block_size].into_iter().chain(self.continuations.iter().map(|block| block.size));
        for (position, block) in sizes.map_while(|size| rest.split_off(..size as usize)).enumerate() {
            let keep = |frame: MessageFrame| {
                found.extend((frame.kind == MessageType::NULL).then(|| &block[frame.content]));
                Ok(())
            };
            // The blocks were decoded without an error when they were read.
            _ = match position {
                0 => self.prefix.decode_messages(block, keep),
                _ => self.prefix.format.decode_continuation(block, keep),
            };
        }
        found
    }

    pub fn all(&self, kind: MessageType) -> impl Iterator<Item = &MessageFrame> {
        self.frames.iter().filter(move |frame| frame.kind == kind)
    }

    pub fn first(&self, kind: MessageType) -> Option<&MessageFrame> {
        self.all(kind).next()
    }

    pub fn bytes(&self, range: Range<usize>) -> &[u8] {
        &self.bytes[range]
    }

    pub fn content(&self, frame: &MessageFrame) -> &[u8] {
        self.bytes(frame.content.clone())
    }

    pub fn part(&self, frame: &MessageFrame) -> Part<'_> {
        Part { bytes: self.content(frame), is_shared: frame.flags.contains(MessageFlags::SHARED) }
    }

    /// Decodes the first message of a type that cannot be shared.
    pub(crate) fn decode<'a, T>(
        &'a self,
        store: &Store,
        kind: MessageType,
        decode: impl FnOnce(&mut Decoder<'a>) -> Result<T>,
    ) -> Result<Option<T>> {
        let decode = |frame| decode(&mut Decoder::new(self.content(frame), store.sizes()));
        self.first(kind).map(decode).transpose().context(|| self.place_of(kind))
    }

    pub fn place_of(&self, kind: MessageType) -> String {
        format!("{kind} of the {}", Place("object header", self.address))
    }

    pub fn weight(&self) -> usize {
        self.bytes.len() + size_of_val(&self.frames[..])
    }

    /// Some writers store zero for an object that has a link.
    pub fn link_count(&self, sizes: h5_format::Sizes) -> Result<u32> {
        let frame = self.first(MessageType::REFERENCE_COUNT).filter(|_| self.prefix.format != HeaderFormat::V1);
        let stated = frame.map(|frame| ReferenceCount::decode(&mut Decoder::new(self.content(frame), sizes)));
        let stated = stated.transpose().context(|| MessageType::REFERENCE_COUNT)?;
        Ok(stated.map_or(self.prefix.link_count, |count| count.0).max(1))
    }

    pub fn is_group(&self) -> bool {
        self.has(MessageType::SYMBOL_TABLE) || self.has(MessageType::LINK_INFO)
    }

    pub fn is_dataset(&self) -> bool {
        !self.is_group() && self.has(MessageType::DATATYPE) && self.has(MessageType::DATASPACE)
    }

    pub fn is_datatype(&self) -> bool {
        !self.is_group() && self.has(MessageType::DATATYPE) && !self.has(MessageType::DATASPACE)
    }

    pub(crate) fn has(&self, kind: MessageType) -> bool {
        self.first(kind).is_some()
    }
}

/// Keeps, follows, drops or refuses one message of a `block` that lies at `start` in the header's buffer.
fn sort(
    store: &Store,
    frame: MessageFrame,
    block: &[u8],
    start: usize,
    frames: &mut Vec<MessageFrame>,
    pending: &mut Continuations,
) -> Result<()> {
    match frame.kind {
        MessageType::NULL => {}
        MessageType::CONTINUATION => {
            pending.push(Continuation::decode(&mut Decoder::new(&block[frame.content], store.sizes()))?);
        }
        kind => {
            let is_needed = !kind.is_known() && frame.flags.contains(MessageFlags::FAIL_IF_UNKNOWN);
            ensure!(!is_needed, Unsupported, "a {kind} is unknown, and its flags forbid skipping it");
            frames.push(MessageFrame { content: start + frame.content.start..start + frame.content.end, ..frame });
        }
    }
    Ok(())
}
