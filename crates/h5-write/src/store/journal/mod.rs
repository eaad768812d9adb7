//! The order of writes and syncs that makes a flush happen wholly or not at all.
//!
//! Structures change in place, under a redo journal. The journal is HDF5's metadata cache image, which libhdf5 1.10.1
//! and later, and our reader, lay over the file when they open it. So a crash needs no repair. A commit has four steps,
//! and each ends with a sync:
//!
//! | step | what is written | why a crash is harmless |
//! | --- | --- | --- |
//! | 1 | new data and blocks; an image with the new contents of old blocks; a superblock extension that names the image | The last flush points to none of it. |
//! | 2 | a superblock that points to that extension | It lies in one sector, and this write is the commit. |
//! | 3 | the image's blocks and any overwritten contiguous elements, to their own addresses | Readers still take them from the image and from the copies. |
//! | 4 | the ordinary superblock | Both superblocks describe the same state. |
//!
//! A crash between steps 2 and 4 leaves the image in the file, until the next writer or a repair completes the commit.
//! Readers that know no images cannot use such a file. A classic superblock has no extension, so it can be left at
//! version 2.
//!
//! A flush that replaces nothing, or only bytes within one sector, needs no image and one to three syncs.
//!
//! # Elements
//!
//! An image cannot hold elements. Chunks therefore move when they change. Contiguous elements keep their address, since
//! programs map them by it. Writes to them go to copies of *stretches*, which are parts of 32 KiB or more, and about
//! 256 KiB in a dataset of 1 GiB. The image's version of the dataset's header shows the stretches as chunks, some of
//! which are the copies. Step 3 writes the copies back.
//!
//! # The end of the file
//!
//! What a transaction adds beyond the stated end starts with a [mark](super::growth_mark): the signature `arrayioG` and
//! its own offset. After a crash, the next writer cuts the file there. Paged files get no mark.
//!
//! # SWMR
//!
//! libhdf5's SWMR reader never refreshes again once it has met an image. So after `start_swmr`, a flush that only grows
//! or writes datasets does without one: it writes the data, then each index from its leaves up, and then the headers.
//! All other flushes use the image. Those include a flush that overwrites several chunks or stretches of one dataset,
//! and one that changes a dataset in a format before 1.10.

mod reserving;

use std::ops::Range;
use std::path::PathBuf;

use array_core::Result;
use array_core::internal::{Context, WriterFile};
use h5_format::Address;
use h5_format::cache_image::BlockKind;
use h5_format::message::CacheImage;
use h5_format::superblock::Superblock;

use self::reserving::Unraised;
use super::buffer::Transfer;
use super::contents::Layers;
use super::extension::Extension;
use super::image::{self, StandIns};
use super::space::SECTOR;
use super::{Content, Disk, Extent, Medium, encoded, hole_list};

const MIN_TRIMMED: u64 = 128 << 10;

pub struct Journal {
    extension: Extension,
    /// The extension of the last flush, if a commit that failed has replaced it.
    flushed_extension: Option<Extension>,
    /// Without syncs the order of writes still holds against a kill, but not against a power cut.
    syncs: bool,
    /// The superblock that the file is sure to have.
    stored_superblock: Vec<u8>,
    /// What is left of a commit that can no longer be taken back. Each step can be repeated after a failure.
    unfinished: Option<Step>,
    unraised: Option<Unraised>,
}

enum Step {
    /// Gives a new file its name.
    Publish,
    /// Writes the changed blocks to their addresses, each after those that it points to.
    WriteInPlace,
    /// Puts an image in force, and then does the same in any order. `blocks` are needed only until then.
    WriteUnderImage { extension: Address, blocks: Vec<Extent> },
    /// Writes the ordinary superblock.
    Conclude,
}

struct NextSuperblock {
    bytes: Vec<u8>,
    has_changed: bool,
}

impl NextSuperblock {
    fn write_if_changed(&self, disk: &Disk) -> Result<()> {
        if self.has_changed {
            disk.contents.output(|output| output.write(disk.superblock.base, &self.bytes))
        } else {
            Ok(())
        }
    }
}

impl Journal {
    pub(super) fn new(extension: Extension, syncs: bool, disk: &Disk) -> Self {
        tell_readers(disk, WriterFile::count_changes);
        let stored_superblock = encoded(disk.sizes(), |e| disk.superblock.encode(e));
        Self { extension, flushed_extension: None, syncs, stored_superblock, unfinished: None, unraised: None }
    }

    /// Puts a file right that was left with a cache image, or with managers that libhdf5 fails on.
    pub(super) fn recover(&mut self, disk: &mut Disk) -> Result<()> {
        if let Some(image) = self.extension.image(disk)? {
            image::replay(image, disk)?;
            self.extension.mark_changed();
        }
        self.extension.load_managers(disk)?;
        if self.extension.has_changed() { self.commit(disk, |_| Ok(())) } else { Ok(()) }
    }

    /// The blocks of the superblock's extension and of the free-space managers.
    pub fn blocks(&self) -> impl Iterator<Item = Extent> {
        self.extension.blocks()
    }

    pub fn has_shared_messages(&self) -> bool {
        self.extension.has_shared_messages()
    }

    /// Whether the file lists its holes in HDF5's own way.
    pub fn keeps_free_space(&self) -> bool {
        self.extension.keeps_free_space()
    }

    /// Makes all that has been staged the state of the file. `describe_copies` stages the headers that lead to the
    /// copies of overwritten elements, and is called if an image needs them.
    pub fn commit(&mut self, disk: &mut Disk, describe_copies: impl FnOnce(&mut Disk) -> Result<()>) -> Result<()> {
        disk.catch_up()?;
        self.sync_other_files(disk)?;
        if self.extension.is_due() {
            self.flushed_extension.get_or_insert_with(|| self.extension.clone());
            self.extension.prepare_commit(disk).inspect_err(|error| disk.fail(error))?;
        }
        let step = if disk.is_unpublished() {
            if disk.is_finishing() {
                disk.space.trim_fresh();
            }
            disk.scrub()?;
            disk.contents.output(|output| output.extend_to(end_of_file(disk)))?;
            Step::Publish
        } else if needs_no_image(disk) {
            self.settle(disk).map(|()| Step::WriteInPlace)?
        } else {
            self.prepare_image(disk, describe_copies)?
        };
        tell_readers(disk, |file| file.wait_for_readers());
        disk.pass_point_of_no_return();
        self.flushed_extension = None;
        self.unfinished = Some(step);
        self.complete(disk)
    }

    /// Whether no commit is under way.
    pub fn is_idle(&self) -> bool {
        self.unfinished.is_none()
    }

    /// Returns to the last flush. The journal is [idle](Self::is_idle).
    pub fn roll_back(&mut self, disk: &mut Disk) {
        if let Some(extension) = self.flushed_extension.take() {
            self.extension = extension;
        }
        // A file whose end stays raised is only longer than it has to be.
        _ = self.lower_end(disk);
        disk.roll_back();
    }

    /// Follows the last commit, and leaves a record of the free space.
    pub fn close(&mut self, disk: &mut Disk) -> Result<()> {
        self.lower_end(disk)?;
        disk.drop_growth_mark()?;
        disk.space.trim_fresh();
        if self.extension.save_managers(disk)? {
            self.settle(disk)?;
            disk.pass_point_of_no_return();
            self.conclude(disk)?;
        }
        if disk.space.allocated_bytes() > 0 || disk.space.released_bytes() > 0 {
            hole_list::withdraw(disk)?;
            disk.scrub()?;
            hole_list::save(disk)?;
        }
        disk.contents.output(|output| output.drain().and_then(|()| output.medium.close()))
    }

    fn sync_other_files(&self, disk: &mut Disk) -> Result<()> {
        let sync = |path: &PathBuf| std::fs::File::options().write(true).open(path)?.sync_data();
        if self.syncs {
            disk.other_files.iter().try_for_each(|path| sync(path).context(|| path.display()))?;
        }
        disk.other_files.clear();
        Ok(())
    }

    fn prepare_image(
        &mut self,
        disk: &mut Disk,
        describe_copies: impl FnOnce(&mut Disk) -> Result<()>,
    ) -> Result<Step> {
        disk.stand_ins = Some(StandIns::default());
        let described = describe_copies(disk);
        let mut stand_ins = disk.stand_ins.take().unwrap_or_default();
        let prepared = described.and_then(|()| {
            let image = image::store(&mut stand_ins, disk)?;
            let message = CacheImage { address: Some(image.address), size: image.size };
            let extension = self.extension.put_with_image(message, disk)?;
            stand_ins.note_block(extension);
            self.settle(disk).map(|()| extension.address)
        });
        match prepared {
            Ok(extension) => Ok(Step::WriteUnderImage { extension, blocks: stand_ins.allocated }),
            Err(error) => {
                stand_ins.allocated.into_iter().try_for_each(|block| disk.release(block))?;
                disk.give_back();
                Err(error)
            }
        }
    }

    /// Makes all that lies in new space durable.
    fn settle(&mut self, disk: &mut Disk) -> Result<()> {
        if disk.space.allocated_bytes() > 0 || disk.space.released_bytes() > 0 {
            hole_list::withdraw(disk)?;
        }
        // After `finish` there is no later call, so it goes on if the storage does.
        if !disk.is_finishing() {
            disk.report_deferred()?;
        }
        self.settle_length(end_of_file(disk), disk)
    }

    /// Makes the storage at least this long, and all that was written to it durable.
    fn settle_length(&self, len: u64, disk: &Disk) -> Result<()> {
        disk.contents.output(|output| output.extend_to(len))?;
        self.sync(disk).inspect_err(|error| {
            // The system may have dropped the pages that it could not write, and a second sync would not tell.
            if matches!(disk.contents.layers().output.medium, Medium::Disk(_)) {
                disk.fail(error);
            }
        })
    }

    /// Does what is left of a commit, if anything is.
    pub fn complete(&mut self, disk: &mut Disk) -> Result<()> {
        while let Some(step) = self.unfinished.take() {
            self.unfinished = self.run(&step, disk).inspect_err(|_| self.unfinished = Some(step))?;
        }
        Ok(())
    }

    /// Returns the next step.
    fn run(&mut self, step: &Step, disk: &mut Disk) -> Result<Option<Step>> {
        match step {
            Step::Publish => return self.publish(disk).map(|()| None),
            Step::Conclude => return self.conclude(disk).map(|()| None),
            Step::WriteInPlace => {
                self.write_in_place(disk)?;
                release_copies(false, disk)?;
            }
            Step::WriteUnderImage { extension, blocks } => {
                write_overlay(disk, |kind| kind.is_none())?;
                self.sync(disk)?;
                // This write is the commit. A superblock before version 2 cannot have an extension.
                let version = disk.superblock.version.max(2);
                let ordinary = disk.superblock.clone();
                self.write_superblock(
                    Superblock { version, status: 0, extension: Some(*extension), ..ordinary },
                    disk,
                )?;
                bring_copies_home(disk)?;
                write_overlay(disk, |kind| kind.is_some())?;
                self.sync(disk)?;
                // A reader that has opened the file meanwhile goes on using what the image points to.
                let is_in_use = disk.is_followed() && disk.contents.layers().copies.all().len() > 0;
                let image_and_extension = &blocks[blocks.len() - 2..];
                for &block in if is_in_use { image_and_extension } else { blocks } {
                    disk.release(block)?;
                }
                release_copies(is_in_use, disk)?;
            }
        }
        disk.contents.layers().overlay = Default::default();
        disk.drop_growth_mark()?;
        disk.space.free_retired()?;
        Ok(Some(Step::Conclude))
    }

    fn write_in_place(&mut self, disk: &Disk) -> Result<()> {
        let write_rank = |rank| {
            if rank == 0 {
                bring_copies_home(disk)?;
            }
            write_overlay(disk, |kind| rank_of(kind).unwrap_or(LAST_RANK) == rank)
        };
        if !self.syncs {
            // Telling readers takes more system calls than the writes do.
            let superblock = self.next_superblock(disk.superblock.clone(), disk);
            replace_visibly(disk, || {
                superblock.write_if_changed(disk)?;
                (0..=LAST_RANK).try_for_each(write_rank)
            })?;
            self.stored_superblock = superblock.bytes;
            return Ok(());
        }
        self.write_superblock(disk.superblock.clone(), disk)?;
        (0..=LAST_RANK).try_for_each(|rank| replace_visibly(disk, || write_rank(rank)).and_then(|()| self.sync(disk)))
    }

    /// The file has no name yet, so the order does not matter.
    fn publish(&mut self, disk: &mut Disk) -> Result<()> {
        disk.superblock.end_of_file = end_of_file(disk);
        self.stored_superblock = encoded(disk.sizes(), |e| disk.superblock.encode(e));
        disk.contents.output(|output| {
            output.write(disk.superblock.base, &self.stored_superblock)?;
            output.publish(self.syncs && !disk.is_finishing())
        })?;
        disk.space.free_retired()?;
        disk.start_epoch();
        // The file may have been moved away already, which only keeps its references from later openings.
        _ = disk.readers().identify_home();
        Ok(())
    }

    fn conclude(&mut self, disk: &mut Disk) -> Result<()> {
        if disk.is_finishing() {
            hole_list::adopt_last(disk);
        }
        // A crash would lose the hole for good. A small one is kept for the next commit.
        if disk.is_finishing() || (disk.space.free_at_end() >= MIN_TRIMMED && !disk.is_followed()) {
            disk.space.trim();
        }
        self.write_superblock(disk.superblock.clone(), disk)?;
        disk.contents.output(|output| output.truncate(end_of_file(disk)))?;
        disk.start_epoch();
        // When the file is finished, elements may yet move into the holes, and `close` zeroes the rest.
        if disk.is_finishing() { Ok(()) } else { disk.scrub() }
    }

    /// A superblock lies within one sector, so it is replaced whole or not at all.
    fn write_superblock(&mut self, superblock: Superblock, disk: &Disk) -> Result<()> {
        let superblock = self.next_superblock(superblock, disk);
        if superblock.has_changed {
            replace_visibly(disk, || superblock.write_if_changed(disk))?;
        }
        self.sync(disk)?;
        self.stored_superblock = superblock.bytes;
        Ok(())
    }

    /// Until the caller has stored the result, no superblock counts as stored.
    fn next_superblock(&mut self, mut superblock: Superblock, disk: &Disk) -> NextSuperblock {
        superblock.end_of_file = end_of_file(disk);
        let bytes = encoded(disk.sizes(), |e| superblock.encode(e));
        NextSuperblock { has_changed: bytes != std::mem::take(&mut self.stored_superblock), bytes }
    }

    fn sync(&self, disk: &Disk) -> Result<()> {
        disk.contents.output(|output| if self.syncs { output.sync() } else { output.drain() })
    }
}

fn tell_readers(disk: &Disk, tell: impl FnOnce(&mut WriterFile)) {
    disk.contents.layers().output.medium.tell_readers(tell);
}

/// Runs writes that change what readers see, and makes our readers repeat the reads that were under way. All other
/// writes go to space that the stored superblock does not lead to, or that its image hides.
fn replace_visibly(disk: &Disk, write: impl FnOnce() -> Result<()>) -> Result<()> {
    tell_readers(disk, |file| file.set_changing(true));
    write()?;
    disk.contents.output(|output| output.drain())?;
    tell_readers(disk, |file| file.set_changing(false));
    Ok(())
}

fn end_of_file(disk: &Disk) -> u64 {
    disk.superblock.base + disk.space.end()
}

/// A commit needs no image if all that it replaces lies in one sector. And a reader that meets an image never looks at
/// the file again, so a commit does without one if readers follow the file and can take its blocks one by one.
fn needs_no_image(disk: &Disk) -> bool {
    let Layers { overlay, copies, .. } = &*disk.contents.shared_layers();
    if disk.may_commit_in_place() && overlay.blocks().all(|(_, block)| rank_of(block.kind).is_some()) {
        return true;
    }
    let sector = |address: u64| (disk.superblock.base + address) / SECTOR;
    let sectors = |changed: &Range<u64>| [sector(changed.start), sector(changed.end.max(1) - 1)];
    let mut changes = overlay.blocks().map(|(_, block)| &block.changed).chain(copies.all().map(|copy| &copy.changed));
    match (changes.next().map(sectors), changes.next()) {
        (None, _) => true,
        (Some([first, last]), None) => first == last && !disk.has_new_root_or_extension(),
        _ => false,
    }
}

const LAST_RANK: u8 = 5;

/// A block points only to those of a lower rank. `None` for the kinds that readers do not expect to change.
fn rank_of(kind: Option<BlockKind>) -> Option<u8> {
    match kind {
        None => Some(0),
        Some(BlockKind::ExtensibleArrayPage | BlockKind::ExtensibleArrayData | BlockKind::FixedArrayPage) => Some(1),
        Some(BlockKind::ExtensibleArraySuper | BlockKind::FixedArrayData) => Some(2),
        Some(BlockKind::ExtensibleArrayIndex) => Some(3),
        Some(BlockKind::ExtensibleArrayHeader | BlockKind::FixedArrayHeader | BlockKind::BTree2Header) => Some(4),
        Some(BlockKind::ObjectHeader | BlockKind::Continuation) => Some(LAST_RANK),
        _ => None,
    }
}

/// Writes what has changed in some of the overlay's blocks to their own addresses.
fn write_overlay(disk: &Disk, is_due: impl Fn(Option<BlockKind>) -> bool) -> Result<()> {
    let mut buffer = Vec::new();
    let Layers { output, overlay, .. } = &mut *disk.contents.layers();
    for (address, block) in overlay.blocks().filter(|(_, block)| is_due(block.kind)) {
        let changed = (block.changed.start - address.0) as usize..(block.changed.end - address.0) as usize;
        output.write(disk.superblock.base + block.changed.start, &overlay.read(block, &mut buffer)?[changed])?;
    }
    Ok(())
}

fn bring_copies_home(disk: &Disk) -> Result<()> {
    let base = disk.superblock.base;
    let mut transfers = Vec::new();
    let Layers { output, copies, .. } = &mut *disk.contents.layers();
    for copy in copies.all().filter(|copy| !copy.changed.is_empty()) {
        for part in Extent::of(copy.changed.clone()).parts(1 << 20) {
            let from = base + copy.place.address.0 + (part.address.0 - copy.home.address.0);
            transfers.push(Transfer { from, to: base + part.address.0, len: part.size });
        }
    }
    output.copy_within(&transfers)
}

/// Copies that readers may know of are kept for the same elements.
fn release_copies(are_known: bool, disk: &mut Disk) -> Result<()> {
    let copies = std::mem::take(&mut disk.contents.layers().copies);
    for copy in copies.all() {
        match are_known {
            true => disk.keep_spare(copy.home.address, copy.place),
            false => disk.release_unless_followed(copy.place, Content::RawData)?,
        }
    }
    Ok(())
}
