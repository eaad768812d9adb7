//! The new contents of blocks on which the last flush relies. They reach their addresses only through the journal.

use std::collections::BTreeMap;

use array_core::Result;
use array_core::internal::ensure;
use h5_format::Address;
use h5_format::cache_image::BlockKind;

use super::Extent;
use super::buffer::lay_over;

/// No two blocks overlap.
#[derive(Default)]
pub struct Overlay(BTreeMap<Address, (BlockKind, Vec<u8>)>);

impl Overlay {
    pub fn blocks(&self) -> impl ExactSizeIterator<Item = (BlockKind, Address, &[u8])> {
        self.0.iter().map(|(&address, (kind, bytes))| (*kind, address, &bytes[..]))
    }

    pub fn insert(&mut self, kind: BlockKind, address: Address, bytes: Vec<u8>) -> Result<()> {
        self.0.remove(&address);
        let last = self.0.range(..address.plus(bytes.len() as u64)).next_back();
        let is_clear = last.is_none_or(|(start, (_, other))| start.plus(other.len() as u64) <= address);
        ensure!(is_clear, Corrupt, "two structures overlap at address {address}");
        self.0.insert(address, (kind, bytes));
        Ok(())
    }

    /// Forgets the blocks that start within `extent`.
    pub fn remove(&mut self, Extent { address, size }: Extent) {
        while let Some((&start, _)) = self.0.range(address..address.plus(size)).next() {
            self.0.remove(&start);
        }
    }

    /// Corrects `buffer`, which was read from `address`.
    pub fn patch(&self, address: Address, buffer: &mut [u8]) {
        let before_end = self.0.range(..address.plus(buffer.len() as u64)).rev();
        for (start, (_, bytes)) in before_end.take_while(|(start, (_, bytes))| start.plus(bytes.len() as u64) > address)
        {
            lay_over(start.0, bytes, address.0, buffer);
        }
    }
}
