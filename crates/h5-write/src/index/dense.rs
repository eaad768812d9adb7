//! Dense storage of links or attributes: their messages in a fractal heap, under B-trees by name and creation order.

use array_core::Result;
use h5_format::Encoder;
use h5_format::btree2::Kind;
use h5_format::btree2::record::{AttributeName, AttributeOrder, LinkName, LinkOrder};
use h5_format::checksum::lookup3;
use h5_format::fractal_heap::{DoublingTable, LINK_ID_SIZE, MESSAGE_ID_SIZE};
use h5_format::message::DenseStorage;

use super::alternating::{Index, Side};
use super::btree2::{BTree2, SMALL_NODE_SIZE};
use super::fractal_heap::FractalHeap;
use crate::file::{Disk, SIZES};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum DenseKind {
    Links,
    Attributes,
}

#[derive(Clone, Copy)]
struct Record {
    hash: u32,
    /// The creation order.
    position: u32,
    heap_id: [u8; MESSAGE_ID_SIZE],
}

pub struct Dense {
    kind: DenseKind,
    heap: FractalHeap,
    by_name: BTree2<Record>,
    by_order: Option<BTree2<Record>>,
}

impl Dense {
    pub fn new(kind: DenseKind, tracks_order: bool) -> Self {
        // The heaps have libhdf5's parameters.
        let (id_size, start_block_size, offset_bits, by_name, by_order) = match kind {
            DenseKind::Links => {
                (LINK_ID_SIZE, 512, 32, (Kind::LINK_NAME, LinkName::SIZE), (Kind::LINK_ORDER, LinkOrder::SIZE))
            }
            DenseKind::Attributes => (
                MESSAGE_ID_SIZE,
                1024,
                40,
                (Kind::ATTRIBUTE_NAME, AttributeName::SIZE),
                (Kind::ATTRIBUTE_ORDER, AttributeOrder::SIZE),
            ),
        };
        let table = DoublingTable { width: 4, start_block_size, max_direct_size: 64 << 10, offset_bits, start_rows: 1 };
        let tree = |(kind, record_size)| BTree2::new(kind, SMALL_NODE_SIZE, record_size);
        let heap = FractalHeap::new(id_size, table);
        Self { kind, heap, by_name: tree(by_name), by_order: tracks_order.then(|| tree(by_order)) }
    }

    /// The bytes of all messages, including those that were replaced.
    pub fn message_bytes(&self) -> u64 {
        self.heap.object_bytes()
    }

    /// Adds or replaces the messages at `positions` in the creation order.
    pub fn set<'a>(
        &mut self,
        positions: impl Iterator<Item = usize>,
        name_at: impl Fn(usize) -> &'a [u8],
        encode_at: impl Fn(usize, &mut Encoder<'_>) -> Result<()>,
        disk: &mut Disk,
    ) -> Result<()> {
        let (mut records, mut bytes) = (Vec::new(), Vec::new());
        for position in positions {
            bytes.clear();
            encode_at(position, &mut Encoder::new(&mut bytes, SIZES))?;
            let id = self.heap.insert(&bytes, disk)?;
            bytes.clear();
            self.heap.encode_id(id, &mut Encoder::new(&mut bytes, SIZES));
            let mut heap_id = [0; MESSAGE_ID_SIZE];
            heap_id[..bytes.len()].copy_from_slice(&bytes);
            records.push(Record { hash: lookup3(name_at(position)), position: position as u32, heap_id });
        }
        if let Some(by_order) = &mut self.by_order {
            by_order.tree.merge(records.clone(), |a, b| a.position.cmp(&b.position));
        }
        let name = |record: &Record| name_at(record.position as usize);
        self.by_name.tree.merge(records, |a, b| a.hash.cmp(&b.hash).then_with(|| name(a).cmp(name(b))));
        Ok(())
    }
}

impl Record {
    fn attribute(&self) -> AttributeOrder<'_> {
        AttributeOrder { heap_id: &self.heap_id, message_flags: 0, order: self.position }
    }

    fn encode_by_name(&self, kind: DenseKind, e: &mut Encoder<'_>) {
        match kind {
            DenseKind::Links => LinkName { hash: self.hash, heap_id: &self.heap_id[..LINK_ID_SIZE] }.encode(e),
            DenseKind::Attributes => AttributeName { attribute: self.attribute(), hash: self.hash }.encode(e),
        }
    }

    fn encode_by_order(&self, kind: DenseKind, e: &mut Encoder<'_>) {
        match kind {
            DenseKind::Links => {
                LinkOrder { order: self.position.into(), heap_id: &self.heap_id[..LINK_ID_SIZE] }.encode(e)
            }
            DenseKind::Attributes => self.attribute().encode(e),
        }
    }
}

impl Index for Dense {
    type Root = DenseStorage;

    fn write(&mut self, side: Side, disk: &mut Disk) -> Result<DenseStorage> {
        let heap = self.heap.write(side, disk)?;
        let name_index = self.by_name.write(side, disk, |record, e| record.encode_by_name(self.kind, e))?;
        let by_order = self.by_order.as_mut();
        let order_index = by_order.map(|tree| tree.write(side, disk, |record, e| record.encode_by_order(self.kind, e)));
        Ok(DenseStorage { heap, name_index, order_index: order_index.transpose()? })
    }

    fn backlog(&self, side: Side) -> usize {
        self.heap.backlog(side) + self.by_name.tree.blocks.backlog(side)
    }

    fn retire(self, disk: &mut Disk) {
        self.heap.retire(disk);
        self.by_order.into_iter().chain([self.by_name]).for_each(|index| index.tree.blocks.retire(disk));
    }
}
