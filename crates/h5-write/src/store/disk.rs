//! Reads and writes at addresses, and keeps what is written from harming the last flush.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use array_core::internal::{Context, error, zeroed_bytes};
use array_core::{Error, Result};
use h5_format::cache_image::BlockKind;
use h5_format::superblock::Superblock;
use h5_format::{Address, Decoder, Encoder, Sizes};
use h5_read::editing::{Indexes, Readers, Snapshot};

use super::contents::{Contents, Layers};
use super::space::Space;
use super::window::{Moment, Window};
use super::{Budget, Content, Extent, encoded};

/// Counts flushes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Epoch(u64);

#[derive(Clone, Copy)]
enum Phase {
    Editing,
    /// Readers may follow the file. What they may still be reading is never used again.
    Followed,
    /// The last commit is under way, after which nothing needs room to change.
    Finishing {
        is_followed: bool,
    },
}

pub struct Disk {
    pub(super) space: Space,
    /// As the next flush will write it, but for its end. The B-tree sizes are right in every version.
    pub(super) superblock: Superblock,
    pub(super) contents: Arc<Contents>,
    readers: Readers,
    budget: Budget,
    phase: Phase,
    epoch: Epoch,
    /// Whether the changes since the last flush are more than readers that follow the file could take.
    needs_journal: bool,
    /// The length of the storage at the last flush, unless there was none or another is under way.
    flushed_len: Option<u64>,
    /// The files of external storage that were written since the last flush.
    other_files: BTreeSet<PathBuf>,
    snapshot: OnceLock<Snapshot>,
    indexes: OnceLock<Indexes>,
    scratch: Vec<u8>,
    /// A forked child has a copy of the writer, which must leave the file alone.
    process: u32,
}

impl Disk {
    /// `end` is the address from which on nothing is in use.
    pub(super) fn new(contents: Contents, superblock: Superblock, end: u64, readers: Readers, budget: Budget) -> Self {
        let start = encoded(superblock.sizes, |e| superblock.encode(e)).len() as u64;
        Self {
            space: Space::new(start, end.max(start), superblock.base, superblock.sizes),
            superblock,
            contents: Arc::new(contents),
            readers,
            budget,
            phase: Phase::Editing,
            epoch: Epoch::default(),
            needs_journal: false,
            flushed_len: None,
            other_files: BTreeSet::new(),
            snapshot: OnceLock::new(),
            indexes: OnceLock::new(),
            scratch: Vec::new(),
            process: process_id(),
        }
    }

    pub fn space(&self) -> &Space {
        &self.space
    }

    pub fn superblock(&self) -> &Superblock {
        &self.superblock
    }

    pub fn readers(&self) -> &Readers {
        &self.readers
    }

    pub fn budget(&self) -> &Budget {
        &self.budget
    }

    pub fn budget_mut(&mut self) -> &mut Budget {
        &mut self.budget
    }

    pub fn sizes(&self) -> Sizes {
        self.superblock.sizes
    }

    pub fn epoch(&self) -> Epoch {
        self.epoch
    }

    /// Follows a flush.
    pub(super) fn start_epoch(&mut self) {
        self.epoch.0 += 1;
        self.needs_journal = false;
        self.flushed_len = Some(self.contents.layers().output.stored_len());
        // The superblock's extension may have moved.
        self.refresh_readers();
    }

    /// Comes before a new superblock is written. From then on the file may rely on its new length.
    pub(super) fn forget_flushed_len(&mut self) {
        self.flushed_len = None;
    }

    pub fn is_followed(&self) -> bool {
        matches!(self.phase, Phase::Followed | Phase::Finishing { is_followed: true })
    }

    pub fn is_finishing(&self) -> bool {
        matches!(self.phase, Phase::Finishing { .. })
    }

    pub fn admit_followers(&mut self) -> Result<()> {
        self.phase = Phase::Followed;
        self.contents.output(|output| output.medium.admit_readers())
    }

    pub fn begin_finishing(&mut self) {
        self.phase = Phase::Finishing { is_followed: self.is_followed() };
    }

    /// Notes a change that readers which follow the file could not take block by block.
    pub fn require_journal(&mut self) {
        self.needs_journal = true;
    }

    pub(super) fn may_commit_in_place(&self) -> bool {
        self.is_followed() && !self.needs_journal
    }

    /// Notes a file of external storage that the next flush has to sync.
    pub fn note_other_file(&mut self, path: PathBuf) {
        self.other_files.insert(path);
    }

    pub(super) fn take_other_files(&mut self) -> BTreeSet<PathBuf> {
        std::mem::take(&mut self.other_files)
    }

    pub fn set_root(&mut self, root: Address) {
        self.superblock.root = root;
    }

    /// Follows the release of a group's symbol table, since an old superblock has a copy of that of the root.
    pub fn forget_table_of(&mut self, group: Address) {
        if group == self.superblock.root {
            self.superblock.root_table = None;
        }
    }

    /// Whether anything has been staged, so that there is a file to read.
    pub fn has_root(&self) -> bool {
        self.superblock.root != Address(0)
    }

    /// The error that ended all writing, if there was one.
    pub fn check(&self) -> Result<()> {
        self.contents.check()
    }

    pub fn fail(&self, error: &Error) {
        self.contents.fail(error);
    }

    pub fn is_in_memory(&self) -> bool {
        self.contents.layers().output.medium.as_vec().is_some()
    }

    pub fn take_bytes(&mut self) -> Vec<u8> {
        self.contents.layers().output.medium.as_vec().map(std::mem::take).unwrap_or_default()
    }

    /// The reader for look-ups in what has been staged.
    pub fn snapshot(&self) -> Result<&Snapshot> {
        match self.snapshot.get() {
            Some(snapshot) => Ok(snapshot),
            None => self.open_reader(None).map(|snapshot| self.snapshot.get_or_init(|| snapshot)),
        }
    }

    /// The reader for chunk indexes, which can be stored before there is a root.
    pub fn indexes(&self) -> Result<&Indexes> {
        match self.indexes.get() {
            Some(indexes) => Ok(indexes),
            None => self
                .readers
                .open_indexes(self.window(None), &self.superblock)
                .map(|new| self.indexes.get_or_init(|| new)),
        }
    }

    pub(super) fn open_reader(&self, moment: Option<Moment>) -> Result<Snapshot> {
        let window = self.window(moment);
        let superblock = Superblock { end_of_file: window.len, ..self.superblock.clone() };
        self.readers.open_view(window, superblock)
    }

    fn window(&self, moment: Option<Moment>) -> Window {
        Window { contents: self.contents.clone(), len: self.superblock.base + self.space.end(), moment }
    }

    /// Drops what readers have cached, since metadata has been rewritten.
    pub fn refresh_readers(&mut self) {
        self.snapshot.take();
        self.indexes.take();
        self.contents.next_generation();
    }

    pub fn read_into(&self, address: Address, bytes: &mut [u8]) -> Result<()> {
        self.space.check(Extent::new(address, bytes.len() as u64))?;
        self.contents.read(self.superblock.base + address.0, bytes)
    }

    pub fn read(&self, extent: Extent) -> Result<Vec<u8>> {
        self.space.check(extent)?;
        let mut bytes = zeroed_bytes(extent.size)?;
        self.read_into(extent.address, &mut bytes).map(|()| bytes)
    }

    /// Decodes a structure, and names it in any error.
    pub fn decode<T>(&self, name: &str, extent: Extent, decode: impl FnOnce(&mut Decoder) -> Result<T>) -> Result<T> {
        let decoded = self.read(extent).and_then(|bytes| decode(&mut Decoder::new(&bytes, self.sizes())));
        decoded.context(|| format!("{name} at address {}", extent.address))
    }

    /// Writes straight to the file. That is for new space, and for elements that need not survive a crash.
    pub fn write(&mut self, address: Address, bytes: &[u8]) -> Result<()> {
        self.space.check(Extent::new(address, bytes.len() as u64))?;
        self.contents.output(|output| output.write(self.superblock.base + address.0, bytes))
    }

    pub fn allocate(&mut self, size: u64) -> Result<Extent> {
        self.space.allocate(size, Content::Metadata).map(|address| Extent { address, size })
    }

    /// Space for elements or a global heap collection.
    pub fn allocate_raw(&mut self, size: u64) -> Result<Address> {
        self.space.allocate(size, Content::RawData)
    }

    /// Space for elements, which reads as zeros.
    pub fn allocate_zeroed(&mut self, size: u64) -> Result<Address> {
        const ZEROS: &[u8] = &[0; 64 << 10];
        let never_written = self.space.end();
        let address = self.allocate_raw(size)?;
        for offset in (0..if address.0 < never_written { size } else { 0 }).step_by(ZEROS.len()) {
            self.write(address.plus(offset), &ZEROS[..(size - offset).min(ZEROS.len() as u64) as usize])?;
        }
        Ok(address)
    }

    /// Writes `bytes` to new space.
    pub fn store(&mut self, bytes: &[u8], content: Content) -> Result<Extent> {
        let size = bytes.len() as u64;
        let address = self.space.allocate(size, content)?;
        self.write(address, bytes).map(|()| Extent { address, size })
    }

    /// Writes a structure to new space.
    pub fn put_new(&mut self, encode: impl FnOnce(&mut Encoder<'_>)) -> Result<Extent> {
        self.with_encoded(encode, |disk, bytes| disk.store(bytes, Content::Metadata))
    }

    /// Gives a block new contents, which may leave its end unused. `block` is all that libhdf5 caches as one.
    pub fn put(&mut self, kind: BlockKind, block: Extent, encode: impl FnOnce(&mut Encoder<'_>)) -> Result<()> {
        self.with_encoded(encode, |disk, bytes| disk.put_bytes(kind, block, bytes))
    }

    pub fn put_bytes(&mut self, kind: BlockKind, block: Extent, bytes: &[u8]) -> Result<()> {
        let overflow = || error!(Corrupt, "the block at address {} is too small for what it holds", block.address);
        if self.space.is_fresh(block.address) {
            return if bytes.len() as u64 <= block.size { self.write(block.address, bytes) } else { Err(overflow()) };
        }
        let mut whole = self.read(block)?;
        let used = whole.get_mut(..bytes.len()).ok_or_else(overflow)?;
        if used == bytes {
            return Ok(());
        }
        used.copy_from_slice(bytes);
        let Layers { overlay, output } = &mut *self.contents.layers();
        overlay.insert(kind, block.address, &whole)?;
        let is_large = overlay.bytes_in_memory() > self.budget.overlay();
        if is_large && output.medium.as_vec().is_none() && cfg!(not(target_family = "wasm")) {
            overlay.spill().map_err(Error::from).context(|| "keeping unflushed changes in a temporary file")?;
        }
        Ok(())
    }

    fn with_encoded<T>(
        &mut self,
        encode: impl FnOnce(&mut Encoder<'_>),
        take: impl FnOnce(&mut Self, &[u8]) -> T,
    ) -> T {
        let mut bytes = std::mem::take(&mut self.scratch);
        bytes.clear();
        encode(&mut Encoder::new(&mut bytes, self.sizes()));
        let result = take(self, &bytes);
        self.scratch = bytes;
        result
    }

    /// Gives up a block of metadata.
    pub fn release(&mut self, block: Extent) -> Result<()> {
        self.release_as(block, Content::Metadata)
    }

    pub fn release_as(&mut self, block: Extent, content: Content) -> Result<()> {
        self.contents.layers().overlay.remove(block);
        if self.is_followed() && !self.space.is_fresh(block.address) {
            Ok(())
        } else {
            self.space.release(block, content)
        }
    }
}

/// Views can outlive the writer, but must not keep its file open and locked.
impl Drop for Disk {
    fn drop(&mut self) {
        self.fail(&error!(InvalidInput, "the writer of this view has ended"));
        let mut output = self.contents.take_output();
        if let Some(len) = self.flushed_len.filter(|&len| len < output.stored_len() && self.process == process_id()) {
            // Nothing points to what was added since, and it may be what has filled the disk. If it stays, it is harmless.
            _ = output.medium.storage_mut().set_len(len);
        }
    }
}

/// In WebAssembly there is one process, and asking for its id panics.
fn process_id() -> u32 {
    if cfg!(target_family = "wasm") { 0 } else { std::process::id() }
}
