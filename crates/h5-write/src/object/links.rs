//! The links of one group: in a symbol table, in its header, or in dense storage.

use array_core::Result;
use array_core::internal::ensure;
use h5_format::message::{DenseStorage, GroupInfo, Link, LinkInfo, LinkTarget, MessageFlags, MessageType};
use h5_format::object_header::HeaderFormat;
use h5_format::{Address, Encoder};
use indexmap::IndexMap;

use super::ObjectId;
use super::header::Messages;
use crate::Format;
use crate::file::{Disk, SIZES};
use crate::index::{Alternating, Dense, DenseKind, SymbolTable};

/// The most that a link message has beside its name and target.
const MESSAGE_OVERHEAD: usize = 32;

pub enum Target {
    Hard(ObjectId),
    Soft(Box<[u8]>),
    /// The file and the path within it.
    External(Box<(Vec<u8>, Vec<u8>)>),
}

impl Target {
    /// The bytes of text that it takes.
    fn len(&self) -> usize {
        match self {
            Self::Hard(_) => 0,
            Self::Soft(path) => path.len(),
            Self::External(to) => to.0.len() + to.1.len() + 3,
        }
    }

    pub fn validate(&self) -> Result<()> {
        let is_text = |text: &[u8]| !text.is_empty() && !text.contains(&0);
        let is_valid = match self {
            Self::Hard(_) => true,
            Self::Soft(path) => is_text(path),
            Self::External(to) => is_text(&to.0) && is_text(&to.1),
        };
        ensure!(is_valid, InvalidInput, "a link's target cannot be empty or hold a NUL");
        ensure!(self.len() <= u16::MAX.into(), InvalidInput, "a link's target cannot take {} bytes", self.len());
        Ok(())
    }
}

enum Stored {
    InHeader,
    Table(Box<Alternating<SymbolTable>>),
    Dense(Box<Alternating<Dense>>),
}

pub struct Links {
    entries: Entries,
    fits_symbol_table: bool,
    has_long_link: bool,
    stored: Stored,
    /// How many of the entries `stored` has.
    stored_count: usize,
}

struct Entries {
    /// In creation order.
    targets: IndexMap<Box<[u8]>, Target>,
    tracks_order: bool,
}

impl Entries {
    /// `addresses` has that of every object that a hard link leads to.
    fn link(&self, position: usize, addresses: &[Address]) -> Link<'_> {
        let target = match &self.targets[position] {
            Target::Hard(object) => LinkTarget::Hard(addresses[*object]),
            Target::Soft(path) => LinkTarget::Soft(path),
            Target::External(to) => LinkTarget::External { file: &to.0, path: &to.1 },
        };
        Link { name: self.name(position), creation_order: self.tracks_order.then_some(position as u64), target }
    }

    fn name(&self, position: usize) -> &[u8] {
        self.targets.get_index(position).map_or(&[], |(name, _)| name)
    }
}

impl Links {
    pub fn new(format: Format, tracks_order: bool) -> Self {
        let entries = Entries { targets: IndexMap::new(), tracks_order };
        let fits_symbol_table = format == Format::Classic && !tracks_order;
        Self { entries, fits_symbol_table, has_long_link: false, stored: Stored::InHeader, stored_count: 0 }
    }

    pub fn get(&self, name: &[u8]) -> Option<&Target> {
        self.entries.targets.get(name)
    }

    pub fn name(&self, position: usize) -> &[u8] {
        self.entries.name(position)
    }

    /// `name` is valid and new. Returns its position.
    pub fn insert(&mut self, name: &[u8], target: Target) -> usize {
        self.fits_symbol_table &= !matches!(target, Target::External(_));
        self.has_long_link |= name.len() + target.len() + MESSAGE_OVERHEAD > HeaderFormat::MAX_MESSAGE_SIZE;
        self.entries.targets.insert_full(name.into(), target).0
    }

    pub fn commit(&mut self, addresses: &[Address], out: &mut Messages, disk: &mut Disk) -> Result<()> {
        self.choose_storage(disk);
        let entries = &self.entries;
        let new = std::mem::replace(&mut self.stored_count, entries.targets.len())..entries.targets.len();
        match &mut self.stored {
            Stored::Table(table) => {
                if !new.is_empty() {
                    table.edit().add(new.map(|position| entries.link(position, addresses)))?;
                }
                let table = table.commit(disk)?;
                out.push(MessageType::SYMBOL_TABLE, MessageFlags::NONE, |e| table.encode(e))
            }
            Stored::Dense(dense) => {
                if !new.is_empty() {
                    let encode_at = |position, e: &mut Encoder<'_>| entries.link(position, addresses).encode(e);
                    dense.edit().set(new, |position| entries.name(position), encode_at, disk)?;
                }
                push_info(entries, Some(dense.commit(disk)?), out)
            }
            Stored::InHeader => {
                push_info(entries, None, out)?;
                (0..new.end).try_for_each(|position| {
                    let mut message = Vec::new();
                    entries.link(position, addresses).encode(&mut Encoder::new(&mut message, SIZES))?;
                    out.push(MessageType::LINK, MessageFlags::NONE, |e| _ = e.bytes(&message))
                })
            }
        }
    }

    fn choose_storage(&mut self, disk: &mut Disk) {
        let needs_dense = self.has_long_link || self.entries.targets.len() > GroupInfo::MAX_COMPACT;
        let new = match (&self.stored, self.fits_symbol_table, needs_dense) {
            (Stored::Table(_), true, _) | (Stored::Dense(_), ..) => return,
            (_, true, _) => Stored::Table(Box::new(Alternating::new(SymbolTable::new()))),
            (_, _, true) => {
                Stored::Dense(Box::new(Alternating::new(Dense::new(DenseKind::Links, self.entries.tracks_order))))
            }
            _ => Stored::InHeader,
        };
        if let Stored::Table(old) = std::mem::replace(&mut self.stored, new) {
            old.retire(disk);
        }
        self.stored_count = 0;
    }

    pub fn catch_up(&mut self, disk: &mut Disk) -> Result<()> {
        match &mut self.stored {
            Stored::InHeader => Ok(()),
            Stored::Table(table) => table.catch_up(disk),
            Stored::Dense(dense) => dense.catch_up(disk),
        }
    }
}

fn push_info(entries: &Entries, dense: Option<DenseStorage>, out: &mut Messages) -> Result<()> {
    let next_order = entries.tracks_order.then_some(entries.targets.len() as u64);
    let info = LinkInfo { next_order, order_indexed: entries.tracks_order, dense };
    out.push(MessageType::LINK_INFO, MessageFlags::NONE, |e| info.encode(e))?;
    out.push(MessageType::GROUP_INFO, MessageFlags::CONSTANT, |e| GroupInfo.encode(e))
}
