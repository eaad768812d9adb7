//! The order of writes and syncs that makes a flush happen wholly or not at all (docs/hdf5-editing.md).
//!
//! The journal is a metadata cache image, which libhdf5 and h5-read lay over the file when they open it.

use std::path::PathBuf;

use array_core::Result;
use array_core::internal::Context;
use h5_format::cache_image::{BlockKind, ImageEncoder};
use h5_format::message::CacheImage;
use h5_format::superblock::Superblock;
use h5_format::{Address, cache_image};

use super::contents::Layers;
use super::extension::Extension;
use super::{Disk, Epoch, Extent, encoded};

pub struct Journal {
    extension: Extension,
    /// Without syncs the order of writes still holds against a kill, but not against a power cut.
    syncs: bool,
    /// The superblock that the file has.
    stored_superblock: Vec<u8>,
}

impl Journal {
    pub(super) fn new(extension: Extension, syncs: bool, disk: &Disk) -> Self {
        Self { extension, syncs, stored_superblock: encoded(disk.sizes(), |e| disk.superblock.encode(e)) }
    }

    /// Puts a file right that was left with a cache image, or with managers that libhdf5 fails on.
    pub(super) fn recover(&mut self, disk: &mut Disk) -> Result<()> {
        if let Some(image) = self.extension.image(disk)? {
            self.replay(image, disk)?;
        }
        self.extension.load_managers(disk)?;
        if self.extension.has_changed() { self.commit(disk) } else { Ok(()) }
    }

    /// Makes all that has been staged the state of the file.
    pub fn commit(&mut self, disk: &mut Disk) -> Result<()> {
        self.sync_other_files(disk)?;
        self.extension.prepare_commit(disk)?;
        if disk.epoch() == Epoch::default() {
            return self.publish(disk);
        }
        if disk.may_commit_in_place() && overlay_can_be_followed(disk) {
            self.commit_in_place(disk)?;
        } else if let Some(image) = store_image(disk)? {
            self.commit_image(image, disk)?;
        } else {
            self.settle(disk)?;
        }
        disk.space.free_retired()?;
        self.conclude(disk)
    }

    fn commit_image(&mut self, image: Extent, disk: &mut Disk) -> Result<()> {
        let message = CacheImage { address: Some(image.address), size: image.size };
        let extension = self.extension.put_with_image(message, disk)?;
        self.settle(disk)?;

        // This write is the commit. A superblock before version 2 cannot have an extension.
        let version = disk.superblock.version.max(2);
        let ordinary = disk.superblock.clone();
        self.write_superblock(Superblock { version, status: 0, extension: Some(extension.address), ..ordinary }, disk)?;

        write_overlay(disk, |_| true)?;
        disk.contents.layers().overlay = Default::default();
        self.sync(disk)?;
        disk.release(image)?;
        disk.release(extension)
    }

    /// A reader that meets an image never looks at the file again. So for those that follow it, each block is written
    /// after all that it points to.
    fn commit_in_place(&mut self, disk: &mut Disk) -> Result<()> {
        self.settle(disk)?;
        self.write_superblock(disk.superblock.clone(), disk)?;
        for rank in 0..=HEADER_RANK {
            write_overlay(disk, |kind| rank_of(kind) == Some(rank))?;
            self.sync(disk)?;
        }
        disk.contents.layers().overlay = Default::default();
        Ok(())
    }

    fn sync_other_files(&self, disk: &mut Disk) -> Result<()> {
        let paths = disk.take_other_files();
        if !self.syncs {
            return Ok(());
        }
        let sync = |path: &PathBuf| std::fs::File::options().write(true).open(path)?.sync_data();
        paths.iter().try_for_each(|path| sync(path).context(|| path.display()))
    }

    /// The blocks of the superblock's extension and of the free-space managers.
    pub fn blocks(&self) -> impl Iterator<Item = Extent> {
        self.extension.blocks()
    }

    pub fn has_shared_messages(&self) -> bool {
        self.extension.has_shared_messages()
    }

    /// Follows the last commit. Only a file that keeps a record of its free space has more to write.
    pub fn close(&mut self, disk: &mut Disk) -> Result<()> {
        if self.extension.save_managers(disk)? {
            self.settle(disk)?;
            self.conclude(disk)?;
        }
        disk.contents.output(|output| output.medium.close())
    }

    /// The first commit of a new file. It has no name yet, so the order does not matter.
    fn publish(&mut self, disk: &mut Disk) -> Result<()> {
        disk.space.free_retired()?;
        if disk.is_finishing() {
            disk.space.trim();
        }
        disk.superblock.end_of_file = disk.superblock.base + disk.space.end();
        self.stored_superblock = encoded(disk.sizes(), |e| disk.superblock.encode(e));
        disk.contents.output(|output| {
            output.set_len(disk.superblock.end_of_file)?;
            output.write(disk.superblock.base, &self.stored_superblock)?;
            output.publish(self.syncs && !disk.is_finishing())
        })?;
        disk.start_epoch();
        // The file may have been moved away already, which only keeps its references from later openings.
        _ = disk.readers().identify_home();
        Ok(())
    }

    /// Makes all that lies in new space durable.
    fn settle(&mut self, disk: &mut Disk) -> Result<()> {
        let end = disk.superblock.base + disk.space.end();
        // The stored superblock may still state a greater length.
        disk.contents.output(|output| output.drain().and_then(|()| output.set_len(end.max(output.stored_len()))))?;
        self.sync(disk)
    }

    /// Writes the ordinary superblock.
    fn conclude(&mut self, disk: &mut Disk) -> Result<()> {
        if disk.is_finishing() {
            disk.space.trim();
        }
        self.write_superblock(disk.superblock.clone(), disk)?;
        disk.contents.output(|output| output.set_len(disk.superblock.base + disk.space.end()))?;
        disk.start_epoch();
        Ok(())
    }

    /// A superblock lies within one sector, so it is replaced whole or not at all.
    fn write_superblock(&mut self, mut superblock: Superblock, disk: &mut Disk) -> Result<()> {
        superblock.end_of_file = superblock.base + disk.space.end();
        let bytes = encoded(disk.sizes(), |e| superblock.encode(e));
        if bytes != self.stored_superblock {
            disk.forget_flushed_len();
            disk.contents.output(|output| output.write(superblock.base, &bytes))?;
            self.stored_superblock = bytes;
        }
        self.sync(disk)
    }

    fn sync(&self, disk: &mut Disk) -> Result<()> {
        disk.contents.output(|output| if self.syncs { output.sync() } else { output.drain() })
    }

    /// Writes the blocks of an image that a crash or libhdf5 has left to their own addresses, and drops the image.
    fn replay(&mut self, image: Extent, disk: &mut Disk) -> Result<()> {
        let bytes = disk.read(image)?;
        let blocks = cache_image::decode(&bytes, disk.sizes()).context(|| "cache image")?;
        let extent_of = |&(address, block): &(Address, &[u8])| Extent::new(address, block.len() as u64);
        blocks.iter().try_for_each(|block| disk.space.check(extent_of(block))).context(|| "cache image")?;
        blocks.into_iter().try_for_each(|(address, block)| disk.write(address, block))?;
        disk.release(image)?;
        self.extension.mark_changed();
        Ok(())
    }
}

const HEADER_RANK: u8 = 4;

/// A block points only to those of a lower rank. `None` for the kinds that readers do not expect to change.
fn rank_of(kind: BlockKind) -> Option<u8> {
    match kind {
        BlockKind::ExtensibleArrayPage | BlockKind::ExtensibleArrayData | BlockKind::FixedArrayPage => Some(0),
        BlockKind::ExtensibleArraySuper | BlockKind::FixedArrayData => Some(1),
        BlockKind::ExtensibleArrayIndex => Some(2),
        BlockKind::ExtensibleArrayHeader | BlockKind::FixedArrayHeader | BlockKind::BTree2Header => Some(3),
        BlockKind::ObjectHeader | BlockKind::Continuation => Some(HEADER_RANK),
        _ => None,
    }
}

/// Writes the overlay to new space, as an image. `None` if no block of the last flush has changed.
fn store_image(disk: &mut Disk) -> Result<Option<Extent>> {
    let contents = disk.contents.clone();
    let (count, bytes) =
        contents.layers().overlay.blocks().fold((0, 0), |(count, bytes), (_, block)| (count + 1, bytes + block.size));
    if count == 0 {
        return Ok(None);
    }
    let mut encoder = ImageEncoder::new(count, bytes, disk.sizes());
    let image = disk.allocate(encoder.size)?;
    let mut offset = disk.superblock.base + image.address.0;
    let mut buffer = Vec::new();
    contents.change(|Layers { output, overlay }| {
        for (address, block) in overlay.blocks() {
            if let Some(part) = encoder.push(block.kind, address, overlay.read(block, &mut buffer)?) {
                output.write(offset, &part)?;
                offset += part.len() as u64;
            }
        }
        output.write(offset, &encoder.finish())
    })?;
    Ok(Some(image))
}

fn overlay_can_be_followed(disk: &Disk) -> bool {
    disk.contents.layers().overlay.blocks().all(|(_, block)| rank_of(block.kind).is_some())
}

/// Writes some of the overlay's blocks to their own addresses.
fn write_overlay(disk: &mut Disk, is_due: impl Fn(BlockKind) -> bool) -> Result<()> {
    let base = disk.superblock.base;
    let mut buffer = Vec::new();
    disk.contents.change(|Layers { output, overlay }| {
        let mut due = overlay.blocks().filter(|(_, block)| is_due(block.kind));
        due.try_for_each(|(address, block)| output.write(base + address.0, overlay.read(block, &mut buffer)?))
    })
}
