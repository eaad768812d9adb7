//! Gets what is intact out of a truncated or damaged file; see [`OpenOptions::salvage`](crate::OpenOptions::salvage).
//!
//! Listings skip what is damaged. A dataset is read once in full before it gives any element, so that what it says it
//! has lost is exactly what its reads replace.

mod chunks;
mod contiguous;
mod dataset;
mod loss;
mod runs;

use std::any::Any;
use std::sync::{Arc, Mutex};

use array_core::internal::parallel::lock;
use array_core::internal::{Resolve, Target};
use array_core::{Error, Reference, ReferenceKind, Result};
use foldhash::HashMap;
use h5_format::message::{LinkInfo, MessageType, SymbolTable};
use h5_format::superblock::Superblock;
use h5_format::{Address, Encoder};
pub use loss::Loss;

use self::dataset::Findings;
use crate::objects::{Container, Dataset, Descent, Links, NamedLink, Node, Pointers, Salvage, Stored};
use crate::store::Store;
use crate::structure::{Damage, Header, is_damage};

/// What has been learnt of a file that is being salvaged.
pub(crate) struct Salvager {
    /// The copies of groups' symbol table messages that their parents hold. An attribute pushes the original out into a
    /// continuation, which can lie at the end of the file.
    tables: Mutex<HashMap<Address, SymbolTable>>,
    /// They are kept by the dataset's address, since a virtual dataset opens its sources anew for each read.
    findings: Mutex<HashMap<Address, Arc<Findings>>>,
}

impl Salvager {
    pub fn new(superblock: &Superblock) -> Self {
        let tables = superblock.root_table.into_iter().map(|table| (superblock.root, table)).collect();
        Self { tables: Mutex::new(tables), findings: Mutex::default() }
    }

    fn of(node: &Node) -> Option<&Self> {
        (node.container().salvage()? as &dyn Any).downcast_ref()
    }

    /// A group that has lost the message which leads to its links keeps the links that are in its header, or else gets
    /// the copy that its parent holds.
    fn restore_way_to_links(&self, store: &Store, header: &mut Header) {
        let mut message = Vec::new();
        let e = &mut Encoder::new(&mut message, store.sizes());
        if header.has(MessageType::LINK) || header.has(MessageType::GROUP_INFO) {
            LinkInfo { next_order: None, order_indexed: false, dense: None }.encode(e);
            header.push(MessageType::LINK_INFO, &message);
        } else if let Some(table) = lock(&self.tables).get(&header.address) {
            table.encode(e);
            header.push(MessageType::SYMBOL_TABLE, &message);
        }
    }
}

impl Salvage for Salvager {
    fn header(&self, store: &Store, address: Address) -> Result<Header> {
        let mut header = Header::read_intact(store, address, Damage::tolerated_if(true))?;
        if header.damage.is_some() && !header.is_group() {
            self.restore_way_to_links(store, &mut header);
        }
        Ok(header)
    }

    fn note_table(&self, group: Address, table: SymbolTable) {
        lock(&self.tables).insert(group, table);
    }

    /// If the descent finds nothing, this searches the listing, which gets past damage.
    fn find_link(&self, file: &Container, group: &Header, name: &[u8]) -> Result<Option<NamedLink>> {
        if let Ok(Some(found)) = Links::of(file, group).and_then(|links| links.find(name)) {
            return Ok(Some(found));
        }
        let damage = file.damage();
        match Links::intact(file, group, &damage)?.into_iter().find(|link| *link.name == *name) {
            Some(found) => Ok(Some(found)),
            None => damage.cause().or(group.damage.clone()).map_or(Ok(None), Err),
        }
    }

    fn storage(&self, dataset: &Dataset) -> Result<Stored> {
        dataset::intact_storage(self, dataset)
    }

    fn fill_bytes(&self, dataset: &Dataset) -> Result<Vec<u8>> {
        dataset::intact_fill(dataset).map(|(bytes, _)| bytes)
    }

    fn resolve(&self, target: &mut Target, pointers: Pointers) -> Result<()> {
        target.resolve(&mut NullIfLost(pointers))
    }

    fn first_loss(&self, dataset: &Dataset, descent: &Descent) -> Result<Option<Error>> {
        dataset::first_loss(dataset, descent)
    }
}

/// Takes a pointer to something that is lost for a null one.
struct NullIfLost<'a>(Pointers<'a>);

impl Resolve for NullIfLost<'_> {
    fn sequence(&mut self, pointer: &[u8], item_size: usize, out: &mut Vec<u8>) -> Result<bool> {
        self.0.sequence(pointer, item_size, out).or_else(|error| if is_damage(&error) { Ok(false) } else { Err(error) })
    }

    fn reference(&mut self, pointer: &[u8], kind: ReferenceKind) -> Result<Reference> {
        self.0
            .reference(pointer, kind)
            .or_else(|error| if is_damage(&error) { Ok(Reference::default()) } else { Err(error) })
    }
}
