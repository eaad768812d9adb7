//! The three ways in which a group keeps its links, behind one look-up and one listing.

use std::cell::Cell;

use array_core::Result;
use array_core::internal::{Context, error};
use h5_format::Decoder;
use h5_format::btree2::Kind;
use h5_format::btree2::record::LinkName;
use h5_format::message::{self, LinkInfo, MessageType};

use super::link::NamedLink;
use super::symbol_table::SymbolTable;
use crate::objects::Container;
use crate::structure::{Damage, Dense, Header};

pub(crate) struct Links<'a> {
    file: &'a Container,
    storage: LinkStorage<'a>,
    /// The bytes taken from a dense group's heap.
    loaded: Cell<u64>,
}

enum LinkStorage<'a> {
    Table(SymbolTable),
    Compact(&'a Header),
    Dense(Dense),
}

impl<'a> Links<'a> {
    pub fn of(file: &'a Container, header: &'a Header) -> Result<Self> {
        let store = file.store();
        let storage = match header.decode(store, MessageType::LINK_INFO, LinkInfo::decode)? {
            Some(LinkInfo { dense: Some(dense), .. }) => {
                LinkStorage::Dense(Dense::open(store, dense, Kind::LINK_NAME)?)
            }
            Some(_) => LinkStorage::Compact(header),
            None => LinkStorage::Table(open_symbol_table(file, header)?.1),
        };
        Ok(Self { file, storage, loaded: Cell::new(0) })
    }

    /// The links of a group, without those that are damaged if that is tolerated.
    pub fn intact(file: &'a Container, header: &'a Header, damage: &Damage) -> Result<Vec<NamedLink>> {
        Ok(damage.skip(Self::of(file, header).and_then(|links| links.list_intact(damage)))?.unwrap_or_default())
    }

    pub fn find(&self, name: &[u8]) -> Result<Option<NamedLink>> {
        match &self.storage {
            LinkStorage::Table(table) => table.find(self.file, name),
            LinkStorage::Compact(header) => {
                let mut links = self.compact(header);
                let found = links.find(|link| link.as_ref().map_or(true, |link| link.name == name));
                Ok(found.transpose()?.map(NamedLink::from))
            }
            LinkStorage::Dense(dense) => {
                let hash_of = |record: &mut Decoder| Ok(LinkName::decode(record)?.hash);
                dense.find(self.file.store(), name, hash_of, |record| self.load(dense, record), |link| &link.name)
            }
        }
    }

    pub fn count(&self) -> Result<u64> {
        match &self.storage {
            LinkStorage::Table(table) => table.count(self.file.store()),
            LinkStorage::Compact(header) => Ok(header.all(MessageType::LINK).count() as u64),
            LinkStorage::Dense(dense) => dense.count(self.file.store()),
        }
    }

    /// All links, in the byte order of their names.
    pub fn list(&self) -> Result<Vec<NamedLink>> {
        self.list_intact(&Damage::refused())
    }

    fn list_intact(&self, damage: &Damage) -> Result<Vec<NamedLink>> {
        let mut links = Vec::new();
        let mut weight = 0;
        let mut keep = |link: NamedLink| {
            weight += link.weight();
            links.push(link);
            self.file.store().check_listing(weight)
        };
        match &self.storage {
            LinkStorage::Table(table) => table.for_each(self.file, damage, keep)?,
            LinkStorage::Compact(header) => {
                self.compact(header).try_for_each(|link| damage.pass(link.and_then(|link| keep(link.into()))))?
            }
            LinkStorage::Dense(dense) => {
                dense.names.for_each_intact(self.file.store(), damage, &mut |record| keep(self.load(dense, record)?))?
            }
        }
        links.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        if let Some(pair) = links.windows(2).find(|pair| pair[0].name == pair[1].name) {
            damage.pass(Err(error!(Corrupt, "two links are named \"{}\"", pair[0].name.escape_ascii())))?;
            links.dedup_by(|a, b| a.name == b.name);
        }
        Ok(links)
    }

    fn compact(&self, header: &'a Header) -> impl Iterator<Item = Result<message::Link<'a>>> {
        header.all(MessageType::LINK).map(|frame| {
            let link = message::Link::decode(&mut Decoder::new(header.content(frame), self.file.store().sizes()));
            link.context(|| header.place_of(MessageType::LINK))
        })
    }

    fn load(&self, dense: &Dense, record: &mut Decoder) -> Result<NamedLink> {
        dense.heap.with_object(self.file.store(), LinkName::decode(record)?.heap_id, |bytes| {
            let link = message::Link::decode(&mut Decoder::new(bytes, self.file.store().sizes()))?;
            // A heap object can be far larger than the link in it, and be loaded again for each record.
            self.loaded.set(self.loaded.get() + bytes.len() as u64);
            self.file.store().check_listing(self.loaded.get())?;
            Ok(link.into())
        })
    }
}

pub(crate) fn symbol_table_of(file: &Container, header: &Header) -> Result<message::SymbolTable> {
    open_symbol_table(file, header).map(|(message, _)| message)
}

/// Some old writers left the root's message wrong, and libhdf5 then trusts the copy in the superblock.
fn open_symbol_table(file: &Container, header: &Header) -> Result<(message::SymbolTable, SymbolTable)> {
    let table = header.decode(file.store(), MessageType::SYMBOL_TABLE, message::SymbolTable::decode)?;
    let table = table.ok_or_else(|| error!(TypeMismatch, "it is not a group"))?;
    let open = |table| SymbolTable::open(file.store(), table).map(|opened| (table, opened));
    open(table).or_else(|error| {
        let copy =
            file.superblock().root_table.filter(|copy| header.address == file.superblock().root && *copy != table);
        open(copy.ok_or(error)?)
    })
}
