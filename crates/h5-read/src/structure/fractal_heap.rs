//! Finds the objects of a fractal heap by their ids (section III.G).

use std::sync::Arc;

use array_core::internal::{Context, copied, ensure, error};
use array_core::{DType, Limit, Result};
use h5_filters::{ChunkInfo, Pipeline, Scratch};
use h5_format::btree2::record::Huge;
use h5_format::fractal_heap::{Child, DirectBlock, Header, HugeObject, Id, IndirectBlock};
use h5_format::message::FilterPipeline;
use h5_format::{Address, Decoder};

use crate::store::{Place, Store};
use crate::structure::btree2::Tree;
use crate::structure::stored_filters;

pub(crate) struct FractalHeap(Header);

impl FractalHeap {
    pub fn open(store: &Store, address: Address) -> Result<Arc<Self>> {
        let place = Place("fractal heap", address);
        store.cached(place, 0, || {
            let size = store.decode(place, Header::min_size(store.sizes()) as u64, Header::decode_size)?;
            Ok((Self(store.decode(place, size as u64, |d| Header::decode(d, address))?), size))
        })
    }

    /// Lends the object with this id.
    pub fn with_object<T>(&self, store: &Store, id: &[u8], take: impl FnOnce(&[u8]) -> Result<T>) -> Result<T> {
        let result = Id::decode(id, &self.0).and_then(|id| match id {
            Id::Tiny(object) => take(object),
            Id::Managed { offset, len } => take(self.block_at(store, offset)?.object(offset, len)?),
            Id::Huge(object) => take(&self.huge(store, object)?),
            Id::HugeKey(key) => take(&self.huge(store, self.find_huge(store, key)?)?),
        });
        result.context(|| Place("fractal heap", self.0.address))
    }

    fn block_at(&self, store: &Store, offset: u64) -> Result<Arc<DirectBlock>> {
        let header = &self.0;
        let missing = || error!(Corrupt, "no block holds heap offset {offset}");
        let mut child = header.root.ok_or_else(missing)?;
        let mut start = 0;
        let mut size = header.table.start_block_size;
        let mut rows = header.root_rows;
        let mut depth = 0;
        while rows > 0 {
            depth += 1;
            store.limits().check(Limit::TreeDepth, depth)?;
            let place = Place("indirect block", child.address);
            let len = IndirectBlock::size(header, rows) as u64;
            let block = store.decode_cached(place, start, len, |d| IndirectBlock::decode(d, header, start, rows))?;
            let slot = header.table.slot(offset - start);
            child = block.children.get(slot.index).copied().flatten().ok_or_else(missing)?;
            start += slot.offset;
            size = slot.size;
            rows = slot.rows;
        }
        self.direct_block(store, child, start, size)
    }

    fn direct_block(&self, store: &Store, child: Child, start: u64, size: u64) -> Result<Arc<DirectBlock>> {
        store.cached(Place("direct block", child.address), start, || {
            let bytes = match child.filtered {
                Some(stored) => {
                    self.unfilter(store, &store.read(child.address, stored.size)?, stored.filter_mask, size)?
                }
                None => store.read(child.address, size)?,
            };
            Ok((DirectBlock::decode(bytes, &self.0, start)?, size as usize))
        })
    }

    fn find_huge(&self, store: &Store, key: u64) -> Result<HugeObject> {
        let missing = || error!(Corrupt, "there is no huge object {key}");
        let kind = self.0.huge_tree_kind();
        let tree = Tree::open_of_kind(store, self.0.huge_tree.ok_or_else(missing)?, kind)?;
        let (node, index) =
            tree.find(store, |d| Ok(Huge::decode(d, kind)?.key.cmp(&Some(key))))?.ok_or_else(missing)?;
        Ok(Huge::decode(&mut node.record(index), kind)?.object)
    }

    fn huge(&self, store: &Store, object: HugeObject) -> Result<Vec<u8>> {
        let bytes = store.read(object.address, object.stored_size).and_then(|stored| match object.filtered {
            Some(filtered) => self.unfilter(store, &stored, filtered.filter_mask, filtered.size),
            None => Ok(stored),
        });
        bytes.context(|| Place("huge object", object.address))
    }

    /// What is filtered holds messages, so it is bounded like a header.
    fn unfilter(&self, store: &Store, stored: &[u8], mask: u32, size: u64) -> Result<Vec<u8>> {
        store.limits().check(Limit::HeaderBytes, size)?;
        ensure!(size > 0, Corrupt, "a filtered object is empty");
        let filters = stored_filters(FilterPipeline::decode(&mut Decoder::new(&self.0.pipeline, store.sizes()))?);
        let chunk = ChunkInfo::new([size], DType::of::<u8>())?;
        let pipeline = Pipeline::new(filters, chunk, &store.resources().registry)?;
        copied(pipeline.decode(stored, mask, &mut Scratch::default())?)
    }
}
