//! Metadata that is only in a saved image of libhdf5's cache, laid over what the file holds at its addresses.

use array_core::Result;
use array_core::internal::ensure;
use h5_format::{Address, Sizes, cache_image};

/// Blocks of metadata with their addresses, which ascend. The blocks do not overlap.
#[derive(Default)]
pub(crate) struct Image(Vec<(u64, Vec<u8>)>);

impl Image {
    pub fn decode(block: &[u8], sizes: Sizes) -> Result<Self> {
        let mut entries = cache_image::decode(block, sizes)?;
        entries.sort_unstable_by_key(|(address, _)| *address);
        let are_apart = entries.windows(2).all(|pair| pair[0].0.plus(pair[0].1.len() as u64) <= pair[1].0);
        ensure!(are_apart, Corrupt, "its entries overlap");
        Ok(Self(entries.into_iter().map(|(address, bytes)| (address.0, bytes.to_vec())).collect()))
    }

    /// Corrects `buffer`, which was read from `address`.
    pub fn patch(&self, Address(address): Address, buffer: &mut [u8]) {
        let end = address + buffer.len() as u64;
        let first = self.0.partition_point(|(start, bytes)| start.saturating_add(bytes.len() as u64) <= address);
        for (start, bytes) in self.0[first..].iter().take_while(|(start, _)| *start < end) {
            let from = &bytes[address.saturating_sub(*start) as usize..];
            let to = &mut buffer[start.saturating_sub(address) as usize..];
            let common = from.len().min(to.len());
            to[..common].copy_from_slice(&from[..common]);
        }
    }
}
