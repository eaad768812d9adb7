//! Dense storage of links or attributes: their messages in a fractal heap, under B-trees by name and creation order.

use std::cmp::Ordering;

use array_core::Result;
use array_core::internal::ensure;
use h5_format::btree2::Kind;
use h5_format::btree2::record::{AttributeName, AttributeOrder, LinkName, LinkOrder};
use h5_format::checksum::lookup3;
use h5_format::fractal_heap::{DoublingTable, LINK_ID_SIZE, MESSAGE_ID_SIZE};
use h5_format::message::{self, DenseStorage, MessageFlags};
use h5_format::{Address, Decoder, Encoder};
use h5_read::editing::{Snapshot, StoredAttribute};

use super::btree2::{self, BTree2, Record, SMALL_NODE_SIZE};
use super::fractal_heap::{self, FractalHeap};
use super::tree::batch_size;
use crate::store::{BlockList, Disk, encoded};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum DenseKind {
    Links,
    Attributes,
}

/// What the index by name is ordered by: the hash of a name, then the name.
type NameKey<'a> = (u32, &'a [u8]);

pub struct Dense {
    kind: DenseKind,
    heap: FractalHeap,
    by_name: BTree2,
    by_order: Option<BTree2>,
    /// Gives the names of stored messages, which their records lack.
    stored: Option<(Snapshot, Address)>,
}

impl DenseKind {
    /// The type of each index, by name and by order, and the size of its records in a heap with ids of `id_size`.
    fn indexes(self, id_size: usize) -> [(Kind, usize); 2] {
        match self {
            Self::Links => [
                (Kind::LINK_NAME, LinkName::SIZE - LINK_ID_SIZE + id_size),
                (Kind::LINK_ORDER, LinkOrder::SIZE - LINK_ID_SIZE + id_size),
            ],
            Self::Attributes => {
                [(Kind::ATTRIBUTE_NAME, AttributeName::SIZE), (Kind::ATTRIBUTE_ORDER, AttributeOrder::SIZE)]
            }
        }
    }

    fn order_of(self, by_order: &mut Decoder<'_>) -> Result<u64> {
        match self {
            Self::Links => LinkOrder::decode(by_order).map(|record| record.order),
            Self::Attributes => AttributeOrder::decode(by_order).map(|record| record.order.into()),
        }
    }
}

impl Dense {
    pub fn open_or_new(
        kind: DenseKind,
        stored: Option<DenseStorage>,
        indexes_order: bool,
        disk: &Disk,
    ) -> Result<Self> {
        stored.map_or_else(|| Ok(Self::new(kind, indexes_order, disk)), |stored| Self::open(kind, stored, disk))
    }

    /// How many links or attributes are stored there.
    pub fn count(storage: DenseStorage, disk: &Disk) -> Result<u64> {
        btree2::count_records(storage.name_index, disk)
    }

    fn new(kind: DenseKind, indexes_order: bool, disk: &Disk) -> Self {
        // The heaps have libhdf5's parameters, as far as the file's lengths can state them.
        let (id_size, start_block_size, offset_bits) = match kind {
            DenseKind::Links => (LINK_ID_SIZE, 512, 32),
            DenseKind::Attributes => (MESSAGE_ID_SIZE, 1024, 40),
        };
        let max_direct_size = (64 << 10).min(1 << disk.sizes().max_length().ilog2());
        let table = DoublingTable { width: 4, start_block_size, max_direct_size, offset_bits, start_rows: 1 };
        let [by_name, by_order] =
            kind.indexes(id_size).map(|(kind, size)| BTree2::new(kind, SMALL_NODE_SIZE, size, disk.sizes()));
        let heap = FractalHeap::new(id_size, table, disk);
        Self { kind, heap, by_name, by_order: indexes_order.then_some(by_order), stored: None }
    }

    fn open(kind: DenseKind, storage: DenseStorage, disk: &Disk) -> Result<Self> {
        let heap = FractalHeap::open(storage.heap, disk)?;
        let id_size = usize::from(heap.header.id_size);
        ensure!(
            kind == DenseKind::Links || id_size == MESSAGE_ID_SIZE,
            Corrupt,
            "the ids of attributes have {id_size} bytes"
        );
        let [by_name, by_order] = kind.indexes(id_size);
        let open = |address, (kind, size)| BTree2::open_of(address, kind, size, disk);
        Ok(Self {
            kind,
            heap,
            by_name: open(storage.name_index, by_name)?,
            by_order: storage.order_index.map(|address| open(address, by_order)).transpose()?,
            stored: Some((disk.snapshot()?.clone(), storage.heap)),
        })
    }

    /// Has to come before any insertion.
    pub fn remove<'a>(&mut self, names: impl Iterator<Item = &'a [u8]>, disk: &mut Disk) -> Result<()> {
        let changes: Vec<_> = names.map(|name| ((lookup3(name), name), None)).collect();
        let expected = changes.len();
        let mut orders = Vec::new();
        let records = self.merge_by_name(changes, disk)?;
        ensure!(records.len() == expected, Corrupt, "the index of names is out of order");
        for record in records {
            let d = &mut Decoder::new(&record, disk.sizes());
            if let Some(stored) = &self.stored
                && self.by_order.is_some()
            {
                orders.extend(name_and_order(self.kind, stored, &mut d.clone())?.1.map(|order| (order, None)));
            }
            match self.kind {
                DenseKind::Links => self.heap.remove(LinkName::decode(d)?.heap_id, disk)?,
                DenseKind::Attributes => {
                    let AttributeOrder { heap_id, message_flags, .. } = AttributeName::decode(d)?.attribute;
                    if !MessageFlags(message_flags).contains(MessageFlags::SHARED) {
                        self.heap.remove(heap_id, disk)?;
                    }
                }
            }
        }
        self.merge_by_order(orders, disk)
    }

    pub fn insert_links<'a>(&mut self, links: impl Iterator<Item = message::Link<'a>>, disk: &mut Disk) -> Result<()> {
        let mut by_name = Vec::new();
        let mut by_order = Vec::new();
        let mut bytes = Vec::new();
        for link in links {
            bytes.clear();
            link.encode(&mut Encoder::new(&mut bytes, disk.sizes()))?;
            let id = self.heap.insert(&bytes, disk)?;
            bytes.clear();
            id.encode(&self.heap.header, &mut Encoder::new(&mut bytes, disk.sizes()));
            let hash = lookup3(link.name);
            let heap_id = &bytes[..];
            by_name.push(((hash, link.name), Some(self.by_name.record(|e| LinkName { hash, heap_id }.encode(e)))));
            if let (Some(tree), Some(order)) = (&mut self.by_order, link.creation_order) {
                by_order.push((order, Some(tree.record(|e| LinkOrder { order, heap_id }.encode(e)))));
            }
        }
        self.merge_by_order(by_order, disk)?;
        self.merge_by_name(by_name, disk).map(drop)
    }

    pub fn insert_attributes<'a>(
        &mut self,
        attributes: impl Iterator<Item = (&'a [u8], &'a StoredAttribute)>,
        disk: &mut Disk,
    ) -> Result<()> {
        let mut by_name = Vec::new();
        let mut by_order = Vec::new();
        for (name, StoredAttribute { message, creation_order, shared }) in attributes {
            let (heap_id, flags) = match shared {
                Some(id) => (id.to_vec(), MessageFlags::SHARED),
                None => {
                    let id = self.heap.insert(message, disk)?;
                    (encoded(disk.sizes(), |e| id.encode(&self.heap.header, e)), MessageFlags::NONE)
                }
            };
            let hash = lookup3(name);
            let attribute = AttributeOrder { heap_id: &heap_id, message_flags: flags.0, order: *creation_order };
            by_name.push(((hash, name), Some(self.by_name.record(|e| AttributeName { attribute, hash }.encode(e)))));
            if let Some(tree) = &mut self.by_order {
                by_order.push((attribute.order.into(), Some(tree.record(|e| attribute.encode(e)))));
            }
        }
        self.merge_by_order(by_order, disk)?;
        self.merge_by_name(by_name, disk).map(drop)
    }

    fn merge_by_name(
        &mut self,
        mut changes: Vec<(NameKey<'_>, Option<Record>)>,
        disk: &mut Disk,
    ) -> Result<Vec<Record>> {
        changes.sort_unstable_by_key(|(key, _)| *key);
        let compare = |record: &mut Decoder<'_>, &(hash, name): &NameKey<'_>| {
            let own_hash = match self.kind {
                DenseKind::Links => LinkName::decode(&mut record.clone())?.hash,
                DenseKind::Attributes => AttributeName::decode(&mut record.clone())?.hash,
            };
            match (own_hash.cmp(&hash), &self.stored) {
                (Ordering::Equal, Some(stored)) => Ok((*name_and_order(self.kind, stored, record)?.0).cmp(name)),
                (order, _) => Ok(order),
            }
        };
        if self.stored.is_none() {
            return self.by_name.merge(changes, compare, disk);
        }
        let mut rest = changes.into_iter();
        let mut displaced = Vec::new();
        loop {
            // Equal hashes share a batch, since the names of new records cannot be looked up yet.
            let last = rest.as_slice().get(batch_size(disk)).map_or(u32::MAX, |((hash, _), _)| *hash);
            let count = rest.as_slice().partition_point(|((hash, _), _)| *hash <= last);
            displaced.extend(self.by_name.merge(rest.by_ref().take(count).collect(), compare, disk)?);
            if rest.len() == 0 {
                return Ok(displaced);
            }
            self.by_name.unload(disk)?;
        }
    }

    fn merge_by_order(&mut self, mut changes: Vec<(u64, Option<Record>)>, disk: &mut Disk) -> Result<()> {
        let Some(tree) = &mut self.by_order else { return Ok(()) };
        changes.sort_unstable_by_key(|(order, _)| *order);
        tree.merge(changes, |record, order| Ok(self.kind.order_of(record)?.cmp(order)), disk).map(drop)
    }

    /// Storage that has become empty is freed.
    pub fn write(mut self, disk: &mut Disk) -> Result<Option<DenseStorage>> {
        let heap = self.heap.write(disk)?;
        let name_index = self.by_name.write(disk)?;
        let order_index = self.by_order.map(|mut tree| tree.write(disk)).transpose()?;
        let storage = DenseStorage { heap, name_index, order_index };
        if !self.by_name.is_empty() {
            return Ok(Some(storage));
        }
        let mut listed = BlockList::new(disk);
        Self::list_blocks(storage, disk, &mut listed)?;
        listed.release(disk).map(|()| None)
    }

    pub fn list_blocks(storage: DenseStorage, disk: &Disk, listed: &mut BlockList) -> Result<()> {
        let objects = fractal_heap::list_blocks(storage.heap, disk, listed)?;
        let mut names = 0;
        let mut orders = 0;
        btree2::list_blocks(storage.name_index, disk, listed, &mut |_| names += 1)?;
        storage.order_index.map_or(Ok(()), |tree| btree2::list_blocks(tree, disk, listed, &mut |_| orders += 1))?;
        // Shared attributes are in another heap.
        let agrees = objects <= names && (storage.order_index.is_none() || orders == names);
        listed
            .expect(agrees, || format!("the heap at address {} and its indexes differ in their counts", storage.heap));
        Ok(())
    }
}

/// Looks up the message behind a record of the index by name.
fn name_and_order(
    kind: DenseKind,
    (snapshot, heap): &(Snapshot, Address),
    record: &mut Decoder<'_>,
) -> Result<(Vec<u8>, Option<u64>)> {
    if kind == DenseKind::Links {
        let bytes = snapshot.heap_object(*heap, LinkName::decode(record)?.heap_id)?;
        let link = message::Link::decode(&mut Decoder::new(&bytes, record.sizes))?;
        return Ok((link.name.to_vec(), link.creation_order));
    }
    let stored = snapshot.attribute(*heap, &AttributeName::decode(record)?.attribute)?;
    let name = message::Attribute::decode(&mut Decoder::new(&stored.message, record.sizes))?.name.to_vec();
    Ok((name, Some(stored.creation_order.into())))
}
