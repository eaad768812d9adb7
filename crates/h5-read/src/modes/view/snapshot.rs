//! Reads the structures of a file by address, as they are stored.

use std::sync::Arc;

use array_core::Result;
use array_core::internal::copied;
use h5_format::btree2::Kind;
use h5_format::btree2::record::{AttributeName, AttributeOrder};
use h5_format::message::{self, DenseStorage, MessageType, Part, Shared, SymbolTable};
use h5_format::superblock::Superblock;
use h5_format::{Address, Decoder, StoredType};

use crate::objects::{
    Container, ElementType, Link, Links, Name, Node, Object, decode_dense, shared_id, symbol_table_of,
};
use crate::structure::{Dense, FractalHeap, Header, LocalHeap};

#[derive(Clone)]
pub struct StoredAttribute {
    pub message: Box<[u8]>,
    pub creation_order: u32,
    /// Its id, if the message is in the file's heap of shared messages.
    pub shared: Option<[u8; 8]>,
}

/// One state of a file.
#[derive(Clone)]
pub struct Snapshot(pub(crate) Arc<Container>);

impl Snapshot {
    pub fn superblock(&self) -> &Superblock {
        self.0.superblock()
    }

    /// Where the superblock is, which need not be where it says.
    pub fn base(&self) -> u64 {
        self.0.store().base()
    }

    pub fn extension(&self) -> Option<&Header> {
        self.0.extension()
    }

    pub fn header(&self, address: Address) -> Result<Header> {
        Header::read(self.0.store(), address)
    }

    /// Opens an object. Without a `path`, it searches for one when it is asked.
    pub fn object(&self, address: Address, path: Option<Vec<u8>>) -> Result<Object> {
        Node::open(&self.0, address, path.map(Name::new))?.into_object()
    }

    /// Decodes a message, wherever it is kept.
    pub fn decode<T>(
        &self,
        part: Part,
        kind: MessageType,
        decode: impl FnOnce(&mut Decoder) -> Result<T>,
    ) -> Result<T> {
        self.0.decode_part(part, kind, decode)
    }

    pub fn datatype(&self, part: Part) -> Result<StoredType> {
        ElementType::decode(&self.0, part).stored().cloned()
    }

    /// The structures of an old-style group. For the root, they may be known only to the superblock.
    pub fn symbol_table(&self, group: &Header) -> Result<SymbolTable> {
        symbol_table_of(&self.0, group)
    }

    pub fn find_link(&self, group: &Header, name: &[u8]) -> Result<Option<Link>> {
        Ok(Links::of(&self.0, group)?.find(name)?.map(|found| found.link))
    }

    /// A group's links in the order of their names, each with its place in the creation order.
    pub fn links(&self, group: &Header) -> Result<Vec<(Vec<u8>, Link, u64)>> {
        let links = Links::of(&self.0, group)?.list()?;
        Ok(links.into_iter().map(|found| (found.name.into_vec(), found.link, found.creation_order)).collect())
    }

    pub fn local_string(&self, heap: Address, offset: u64) -> Result<Vec<u8>> {
        LocalHeap::open(self.0.store(), heap)?.string(self.0.store(), offset)
    }

    pub fn heap_object(&self, heap: Address, id: &[u8]) -> Result<Vec<u8>> {
        FractalHeap::open(self.0.store(), heap)?.with_object(self.0.store(), id, copied)
    }

    /// The attribute that a record of an index stands for.
    pub fn attribute(&self, heap: Address, record: &AttributeOrder) -> Result<StoredAttribute> {
        let heap = FractalHeap::open(self.0.store(), heap)?;
        let message = decode_dense(&self.0, &heap, record, |d| copied(d.rest()))?;
        Ok(StoredAttribute { message: message.into(), creation_order: record.order, shared: shared_id(record) })
    }

    /// The attributes in a header itself.
    pub fn compact_attributes(&self, header: &Header) -> Result<Vec<StoredAttribute>> {
        let mut bytes = 0;
        let attributes = header.all(MessageType::ATTRIBUTE).map(|frame| {
            let part = header.part(frame);
            let shared = part.is_shared.then(|| Shared::decode(&mut Decoder::new(part.bytes, self.0.store().sizes())));
            let shared = if let Some(Shared::InHeap(id)) = shared.transpose()? { Some(id) } else { None };
            let message = self.decode(part, MessageType::ATTRIBUTE, |d| copied(d.rest()))?;
            bytes += message.len() as u64;
            self.0.store().check_listing(bytes)?;
            Ok(StoredAttribute { message: message.into(), creation_order: frame.creation_order.into(), shared })
        });
        attributes.collect()
    }

    pub fn find_attribute(&self, storage: DenseStorage, name: &[u8]) -> Result<Option<StoredAttribute>> {
        let store = self.0.store();
        let hash_of = |record: &mut Decoder| Ok(AttributeName::decode(record)?.hash);
        let load = |record: &mut Decoder| {
            let attribute = self.attribute(storage.heap, &AttributeName::decode(record)?.attribute)?;
            let name = message::Attribute::decode(&mut Decoder::new(&attribute.message, store.sizes()))?.name.to_vec();
            Ok((name, attribute))
        };
        let dense = Dense::open(store, storage, Kind::ATTRIBUTE_NAME)?;
        Ok(dense.find(store, name, hash_of, load, |(name, _)| name)?.map(|(_, attribute)| attribute))
    }

    pub fn attributes(&self, storage: DenseStorage) -> Result<Vec<StoredAttribute>> {
        let store = self.0.store();
        let mut attributes = Vec::new();
        let mut bytes = 0;
        Dense::open(store, storage, Kind::ATTRIBUTE_NAME)?.names.for_each(store, &mut |record| {
            let attribute = self.attribute(storage.heap, &AttributeName::decode(record)?.attribute)?;
            bytes += attribute.message.len() as u64;
            attributes.push(attribute);
            store.check_listing(bytes)
        })?;
        Ok(attributes)
    }
}
