//! The new contents of blocks on which the last flush relies. They reach their addresses only through the journal.

use std::collections::BTreeMap;
use std::io;
use std::ops::Range;

use array_core::Result;
use array_core::internal::ensure;
use h5_format::Address;
use h5_format::cache_image::BlockKind;

use super::buffer::Buffered;
use super::copies::hull;
use super::{Extent, Medium, OnDisk};

/// No two blocks overlap.
pub struct Overlay {
    blocks: BTreeMap<Address, Block>,
    /// The contents of the blocks, one after another: in memory at first, and in a temporary file once they are many.
    store: Buffered,
    store_len: u64,
}

#[derive(Clone)]
pub struct Block {
    /// `None` for elements beyond a dataset's shape, which can be written in place as soon as a commit has begun.
    pub kind: Option<BlockKind>,
    pub size: u64,
    /// The addresses at which it differs from the file.
    pub changed: Range<u64>,
    offset_in_store: u64,
}

impl Default for Overlay {
    fn default() -> Self {
        Self { blocks: BTreeMap::new(), store: Buffered::in_memory(), store_len: 0 }
    }
}

impl Overlay {
    pub fn blocks(&self) -> impl ExactSizeIterator<Item = (Address, &Block)> {
        self.blocks.iter().map(|(&address, block)| (address, block))
    }

    pub fn read<'a>(&self, block: &Block, buffer: &'a mut Vec<u8>) -> io::Result<&'a [u8]> {
        buffer.resize(block.size as usize, 0);
        self.store.read(block.offset_in_store, buffer).map(|()| &buffer[..])
    }

    /// The blocks that start within `extent`.
    pub fn within(&self, extent: Extent) -> impl Iterator<Item = Extent> {
        let blocks = self.blocks.range(extent.address..extent.address.plus(extent.size));
        blocks.map(|(&address, block)| Extent::new(address, block.size))
    }

    /// `changed` are the addresses at which `bytes` differ from what was there.
    pub fn insert(
        &mut self,
        kind: Option<BlockKind>,
        address: Address,
        bytes: &[u8],
        changed: Range<u64>,
    ) -> Result<()> {
        let size = bytes.len() as u64;
        let old = self.blocks.remove(&address);
        let last = self.blocks.range(..address.plus(size)).next_back();
        let is_clear = last.is_none_or(|(start, other)| start.plus(other.size) <= address);
        ensure!(is_clear, Corrupt, "two structures overlap at address {address}");
        let offset_in_store = match &old {
            Some(old) if size <= old.size => old.offset_in_store,
            _ => self.store_len,
        };
        let changed = old.map_or(changed.clone(), |old| hull(&old.changed, &changed));
        let changed = changed.start..changed.end.min(address.0 + size);
        self.store_len = self.store_len.max(offset_in_store + size);
        self.blocks.insert(address, Block { kind, size, changed, offset_in_store });
        // What a full temporary folder refuses stays in memory.
        _ = self.store.write(offset_in_store, bytes);
        Ok(())
    }

    pub fn bytes_in_memory(&mut self) -> u64 {
        self.store.medium.as_vec().map_or(0, |_| self.store_len)
    }

    /// Moves the contents to a temporary file.
    pub fn spill(&mut self) -> io::Result<()> {
        self.store.drain()?;
        let mut spilled = Buffered::new(Medium::Disk(OnDisk::Temporary(tempfile::tempfile()?)), 0);
        self.store.medium.as_vec().map_or(Ok(()), |bytes| spilled.write(0, bytes))?;
        self.store = spilled;
        Ok(())
    }

    /// Forgets the blocks that start within `extent`.
    pub fn remove(&mut self, Extent { address, size }: Extent) {
        while let Some((&start, _)) = self.blocks.range(address..address.plus(size)).next() {
            self.blocks.remove(&start);
        }
    }

    /// Corrects `buffer`, which was read from `address`.
    pub fn patch(&self, address: Address, buffer: &mut [u8]) -> io::Result<()> {
        let end = address.plus(buffer.len() as u64);
        let before_end = self.blocks.range(..end).rev();
        for (start, block) in before_end.take_while(|(start, block)| start.plus(block.size) > address) {
            let from = start.0.max(address.0);
            let to = start.plus(block.size).min(end).0;
            let common = &mut buffer[(from - address.0) as usize..(to - address.0) as usize];
            self.store.read(block.offset_in_store + (from - start.0), common)?;
        }
        Ok(())
    }
}
