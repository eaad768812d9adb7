//! Starts a new file, or takes up an existing one.

use std::sync::Arc;

use array_core::Result;
use array_core::internal::{Context, ensure};
use h5_format::message::{BTreeK, FileSpaceInfo};
use h5_format::superblock::{SIGNATURE, Superblock, possible_offsets};
use h5_format::{Address, Sizes};
use h5_read::editing::Readers;

use super::buffer::Buffered;
use super::contents::Contents;
use super::extension::Extension;
use super::journal::Journal;
use super::window::Window;
use super::{Alignment, Budget, Disk, Format, Medium, growth_mark, hole_list};

/// The choices that hold for a new and for an existing file.
pub struct Setup {
    pub readers: Readers,
    pub budget: Budget,
    pub syncs: bool,
    pub alignment: Option<Alignment>,
    /// The file is kept for metadata up to this address.
    pub metadata_block: u64,
}

pub fn create(
    medium: Medium,
    format: Format,
    user_block: &[u8],
    space: Option<FileSpaceInfo>,
    setup: Setup,
) -> Result<(Disk, Journal)> {
    let Setup { readers, budget, syncs, alignment, metadata_block } = setup;
    let version = format.superblock_version();
    let len = user_block.len() as u64;
    let mut within = possible_offsets().take_while(|&offset| offset < len);
    let misleads = within.any(|offset| user_block[offset as usize..].starts_with(&SIGNATURE));
    ensure!(!misleads, InvalidInput, "the user block would be taken for the start of the HDF5 data");
    let base = possible_offsets().find(|&offset| offset >= len).unwrap_or(len);
    let contents = Contents::new(Buffered::new(medium, 0), base);
    contents.output(|output| output.write(0, user_block))?;
    let superblock = Superblock {
        // Older ones have no extension.
        version: if space.is_some() { version.max(2) } else { version },
        sizes: Sizes::STANDARD,
        // The flags stay clear, so that libhdf5 opens the file after a crash without h5clear.
        status: 0,
        btree_k: BTreeK::DEFAULT,
        base,
        end_of_file: base,
        extension: None,
        driver_info: None,
        root: Address(0),
        root_table: None,
    };
    let mut disk = Disk::new(contents, superblock, 0, readers, budget);
    let extension = space.map(|space| Extension::new(space, &mut disk)).transpose()?.unwrap_or_default();
    let journal = Journal::new(extension, syncs, &disk);
    disk.space.arrange(alignment, metadata_block)?;
    Ok((disk, journal))
}

pub fn edit(medium: Medium, setup: Setup) -> Result<(Disk, Journal)> {
    let Setup { readers, budget, syncs, alignment, metadata_block } = setup;
    readers.identify_home()?;
    let mut len = medium.storage().len()?;
    let contents = Arc::new(Contents::new(Buffered::new(medium, len), 0));
    let stored = readers.open(Window { contents: contents.clone(), len, moment: None })?;
    check_editable(stored.superblock())?;
    // A user block can have been added since the superblock was written.
    let base = stored.base();
    let stated = stored.superblock();
    let end_of_file = stated.end_of_file.saturating_sub(stated.base).saturating_add(base);
    let superblock = Superblock { base, end_of_file, ..stated.clone() };
    let mark = growth_mark::at(end_of_file);
    let mut found = vec![0; mark.len()];
    if len > end_of_file && contents.read(end_of_file, &mut found).map(|()| found == mark)? {
        contents.output(|output| output.truncate(end_of_file))?;
        len = end_of_file;
    }
    // Other bytes that follow the stated end stay, so new space starts after them.
    let mut disk = Disk::new(contents.succeeded(base), superblock, len - base, readers, budget);
    let extension = stored.extension().map(|header| Extension::load(header, &mut disk));
    let extension = extension.transpose().context(|| "superblock extension")?.unwrap_or_default();
    disk.start_epoch();
    let mut journal = Journal::new(extension, syncs, &disk);
    journal.recover(&mut disk)?;
    if !journal.keeps_free_space() {
        hole_list::load(&mut disk)?;
    }
    disk.space.arrange(alignment, metadata_block)?;
    Ok((disk, journal))
}

fn check_editable(superblock: &Superblock) -> Result<()> {
    // A SWMR writer of libhdf5 holds no lock, so the flags are all that tells of it.
    ensure!(
        superblock.version < 3 || superblock.status == 0,
        Unsupported,
        "it is marked as open for writing; if no writer has it, `arrayio repair` clears the mark"
    );
    let Sizes { offset, length } = superblock.sizes;
    ensure!(offset <= 8 && length <= 8, Unsupported, "addresses or lengths of over 8 bytes cannot be written");
    ensure!(superblock.driver_info.is_none(), Unsupported, "it was written by a special file driver");
    Ok(())
}
