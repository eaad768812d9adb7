//! Keeps new elements away from those that the last flush shows.

use array_core::Result;
use h5_format::Address;

use super::Disk;
use crate::store::copies::Copy;
use crate::store::{Content, Extent};

/// The spare blocks beyond this number are forgotten.
const MAX_SPARES: usize = 1 << 16;

impl Disk {
    pub fn copies_within(&self, extent: Extent) -> Vec<Copy> {
        self.contents.shared_layers().copies.within(extent).cloned().collect()
    }

    pub fn has_copies_within(&self, extent: Extent) -> bool {
        self.contents.shared_layers().copies.within(extent).next().is_some()
    }

    pub fn copy_containing(&self, address: Address) -> Option<Copy> {
        self.contents.shared_layers().copies.containing(address).cloned()
    }

    /// Whether all of `extent` has copies.
    pub fn is_copied(&self, extent: Extent) -> bool {
        let copies = &self.contents.shared_layers().copies;
        copies.resolve(extent).all(|(part, place)| place != extent.address.plus(part.start as u64))
    }

    /// From now on, the elements at `home` are read from and written to a block of `size` bytes. It starts with their
    /// values, unless they are all about to be replaced.
    pub fn add_copy(&mut self, home: Extent, size: u64, is_replaced: bool) -> Result<()> {
        let place = Extent::new(self.allocate_for(home.address, size)?, size);
        if !is_replaced {
            self.copy(home, place.address).inspect_err(|_| _ = self.release_as(place, Content::RawData))?;
        }
        self.contents.layers().copies.insert(home, place);
        Ok(())
    }

    pub fn drop_copy(&mut self, home: Address) -> Result<()> {
        let copy = self.contents.layers().copies.remove(home);
        copy.map_or(Ok(()), |copy| self.release_unless_followed(copy.place, Content::RawData))
    }

    /// Writes flushed elements to their copies. Those that have none are left as they are.
    pub fn overwrite(&mut self, address: Address, bytes: &[u8]) -> Result<()> {
        let extent = Extent::new(address, bytes.len() as u64);
        self.contents.layers().copies.note_change(extent);
        let parts: Vec<_> = self.contents.shared_layers().copies.resolve(extent).collect();
        let mut copied = parts.into_iter().filter(|(part, place)| *place != address.plus(part.start as u64));
        copied.try_for_each(|(part, place)| self.write(place, &bytes[part]))
    }

    /// A block for the next values of the elements at `address`.
    ///
    /// Readers that follow the file may look at an old block at any later time, so it is only ever used again for the
    /// same elements.
    pub fn allocate_for(&mut self, address: Address, size: u64) -> Result<Address> {
        match self.spares.remove(&address) {
            Some(spare) if spare.size == size => {
                self.spares_in_use.insert(spare.address, size);
                Ok(self.space.hand_out(spare.address.0, size))
            }
            _ => self.allocate_raw(size),
        }
    }

    /// Notes that `block` has held the elements that are now at `address`, if readers follow the file.
    pub fn keep_spare(&mut self, address: Address, block: Extent) {
        if self.is_followed() {
            self.spares.insert(address, block);
            if self.spares.len() > MAX_SPARES {
                self.spares.pop_first();
            }
        }
    }
}
