//! The superblock's extension, with the free-space managers that it names (sections II.C and III.H).
//!
//! libhdf5 reads the extension before it knows of a cache image. So the extension is never changed in place: each
//! version goes to new space.

use array_core::Result;
use array_core::internal::ensure;
use h5_format::message::{BTreeK, CacheImage, FileSpaceInfo, MessageFlags, MessageType};
use h5_format::object_header::{HeaderFormat, Prefix};
use h5_format::{Address, Encoder};
use h5_read::editing::Header;

use super::manager::Manager;
use super::messages::{Messages, blocks_of, first_message};
use super::space::{HoleKind, SECTOR};
use super::{Content, Disk, Extent, encoded, saved_space};

const FORMAT: HeaderFormat = HeaderFormat::V2 { attribute_order_tracked: false, attribute_order_indexed: false };

#[derive(Clone, Default)]
pub struct Extension {
    /// As it was found. Most of its messages are kept as they are.
    found: Option<Header>,
    blocks: Vec<Extent>,
    /// Set if the file keeps its free space between sessions.
    persistent: Option<FileSpaceInfo>,
    /// Of a new file that has pages, and does not keep its free space.
    paging: Option<FileSpaceInfo>,
    /// The blocks of the managers that the stored extension names.
    managers: Vec<Extent>,
    has_changed: bool,
    has_committed: bool,
}

impl Extension {
    /// For a file of which only the superblock has its place yet.
    pub fn new(info: FileSpaceInfo, disk: &mut Disk) -> Result<Self> {
        if let Some(size) = info.page_size() {
            ensure!((SECTOR..=1 << 30).contains(&size), InvalidInput, "a page has between 512 bytes and 1 GiB");
            ensure!(
                disk.superblock.base.is_multiple_of(size),
                InvalidInput,
                "the user block is no whole number of pages"
            );
            let superblock_end = disk.space.end();
            disk.space.use_pages(size)?;
            disk.space.add_hole(Extent::new(Address(superblock_end), size - superblock_end), Content::Metadata)?;
        }
        let (paging, persistent) = if info.managers.is_empty() { (Some(info), None) } else { (None, Some(info)) };
        Ok(Self { paging, persistent, has_changed: true, ..Self::default() })
    }

    /// Tells `disk` the sizes of B-trees and pages.
    pub fn load(header: &Header, disk: &mut Disk) -> Result<Self> {
        Messages::check_may_change(header)?;
        let mut extension =
            Self { found: Some(header.clone()), blocks: blocks_of(header).collect(), ..Self::default() };
        let btree_k = first_message(header, MessageType::BTREE_K, disk.sizes(), BTreeK::decode)?;
        // A writer that did not know this message has ignored the pages, and may have used the free space.
        let is_outdated = header
            .first(MessageType::FILE_SPACE_INFO)
            .is_some_and(|frame| frame.flags.contains(MessageFlags::WAS_UNKNOWN));
        if !is_outdated
            && let Some(info) =
                first_message(header, MessageType::FILE_SPACE_INFO, disk.sizes(), FileSpaceInfo::decode)?
        {
            info.page_size().map_or(Ok(()), |size| disk.space.use_pages(size))?;
            extension.persistent = Some(info).filter(|info| !info.managers.is_empty());
        }
        disk.superblock.btree_k = btree_k.unwrap_or(BTreeK::DEFAULT);
        Ok(extension)
    }

    /// The cache image that the file was left with.
    pub fn image(&self, disk: &Disk) -> Result<Option<Extent>> {
        let Some(header) = &self.found else { return Ok(None) };
        let image = first_message(header, MessageType::CACHE_IMAGE, disk.sizes(), CacheImage::decode)?;
        Ok(image.and_then(|image| Some(Extent::new(image.address?, image.size))))
    }

    /// Makes the space that the managers list available. Until the first commit they go on listing it, which is true
    /// of the last flush.
    pub fn load_managers(&mut self, disk: &mut Disk) -> Result<()> {
        let Some(info) = &mut self.persistent else { return Ok(()) };
        info.end_at_saving = None;
        for (position, address) in info.managers.iter_mut().enumerate() {
            let Some(address) = address.take() else { continue };
            let manager = Manager::of_file(address, disk)?;
            let kind = match position {
                FileSpaceInfo::METADATA => HoleKind::SmallMetadata,
                FileSpaceInfo::WHOLE_PAGES.. => HoleKind::Large,
                _ => HoleKind::SmallRawData,
            };
            for section in manager.sections(disk)?.into_iter().filter(|section| !section.is_empty()) {
                disk.space.add_listed_hole(Extent::of(section), kind)?;
            }
            self.managers.extend(manager.blocks(disk));
            self.has_changed |= manager.endangers_libhdf5();
        }
        Ok(())
    }

    pub fn blocks(&self) -> impl Iterator<Item = Extent> {
        self.blocks.iter().chain(&self.managers).copied()
    }

    pub fn has_shared_messages(&self) -> bool {
        self.found.as_ref().is_some_and(|header| header.first(MessageType::SHARED_MESSAGE_TABLE).is_some())
    }

    pub fn mark_changed(&mut self) {
        self.has_changed = true;
    }

    /// Whether the next commit writes it anew.
    pub fn is_due(&self) -> bool {
        self.has_changed || (!self.has_committed && self.persistent.is_some())
    }

    pub fn has_changed(&self) -> bool {
        self.has_changed
    }

    pub fn keeps_free_space(&self) -> bool {
        self.persistent.is_some()
    }

    /// The first commit unlinks the managers, since their lists would be wrong after a crash.
    pub fn prepare_commit(&mut self, disk: &mut Disk) -> Result<()> {
        self.release(disk)?;
        let messages = self.messages(disk)?;
        let block = (!messages.is_empty()).then(|| disk.put_new(|e| encode(&messages, e))).transpose()?;
        self.moved_to(block, disk);
        self.has_changed = false;
        self.has_committed = true;
        Ok(())
    }

    fn release(&mut self, disk: &mut Disk) -> Result<()> {
        self.blocks.drain(..).chain(self.managers.drain(..)).try_for_each(|block| disk.release(block))
    }

    fn moved_to(&mut self, block: Option<Extent>, disk: &mut Disk) {
        self.blocks.extend(block);
        disk.superblock.extension = block.map(|block| block.address);
    }

    /// Writes a copy that also names `image`.
    pub fn put_with_image(&self, image: CacheImage, disk: &mut Disk) -> Result<Extent> {
        let mut messages = self.messages(disk)?;
        let btree_k = disk.superblock.btree_k;
        if disk.superblock.version < 2 && btree_k != BTreeK::DEFAULT {
            messages.push(MessageType::BTREE_K, MessageFlags::CONSTANT, |e| btree_k.encode(e))?;
        }
        // The flag makes libhdf5 1.8 refuse the file, which it would otherwise misread.
        messages.push(MessageType::CACHE_IMAGE, MessageFlags::FAIL_IF_UNKNOWN, |e| image.encode(e))?;
        disk.put_new(|e| encode(&messages, e))
    }

    fn messages(&self, disk: &Disk) -> Result<Messages> {
        let mut messages = Messages::new(FORMAT, disk.sizes());
        let is_replaced = |kind| match kind {
            MessageType::FILE_SPACE_INFO => self.persistent.is_some(),
            kind => kind == MessageType::CACHE_IMAGE,
        };
        if let Some(header) = &self.found {
            messages.keep(header, is_replaced)?;
        }
        if let Some(info) = self.persistent.as_ref().or(self.paging.as_ref()) {
            messages.push(MessageType::FILE_SPACE_INFO, MessageFlags::MARK_IF_UNKNOWN, |e| info.encode(e))?;
        }
        Ok(messages)
    }

    /// Writes managers for all free space, and an extension that names them, if the file needs that.
    pub fn save_managers(&mut self, disk: &mut Disk) -> Result<bool> {
        if self.persistent.is_none() || !self.has_committed {
            return Ok(false);
        }
        let retired_blocks = self.blocks().count();
        self.release(disk)?;
        let messages = self.messages(disk)?;
        let block = disk.allocate(encoded(disk.sizes(), |e| encode(&messages, e)).len() as u64)?;
        for (position, address) in saved_space::save(retired_blocks, disk)? {
            self.persistent.iter_mut().for_each(|info| info.managers[position] = Some(address));
        }
        self.persistent.iter_mut().for_each(|info| info.end_at_saving = Some(Address(disk.space.end())));
        let messages = self.messages(disk)?;
        disk.write(block.address, &encoded(disk.sizes(), |e| encode(&messages, e)))?;
        self.moved_to(Some(block), disk);
        Ok(true)
    }
}

fn encode(messages: &Messages, e: &mut Encoder<'_>) {
    messages.encode_first_block(&Prefix::new(FORMAT), 0, e);
}
