//! Reads and writes at addresses, and keeps what is written from harming the last flush.

mod allocation;
mod overwriting;
mod recovery;
mod reservations;

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use array_core::internal::{Context, error, scratch_bytes, zeroed_bytes};
use array_core::{Limit, Result};
use h5_format::cache_image::BlockKind;
use h5_format::superblock::Superblock;
use h5_format::{Address, Decoder, Encoder, Sizes};
use h5_read::Object;
use h5_read::editing::{Indexes, Readers, Snapshot};

use self::reservations::Reservations;
use super::contents::{Contents, Layers};
use super::copies::hull;
use super::hole_list::HoleList;
use super::image::StandIns;
use super::opened::Opener;
use super::space::Space;
use super::window::{Moment, Window};
use super::{Budget, Content, Extent, SpareMemory, encoded, is_zero};

const COPIED_AT_ONCE: u64 = 256 << 10;
const MIN_ANNOUNCED: u64 = 4 << 20;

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
    pub(super) hole_list: HoleList,
    /// Set while the blocks are made that only the next image has.
    pub(super) stand_ins: Option<StandIns>,
    /// The files of external storage that were written since the last flush.
    pub(super) other_files: BTreeSet<PathBuf>,
    /// While readers follow the file: for the elements at each address, the block that held them before.
    spares: BTreeMap<Address, Extent>,
    /// The sizes of the spare blocks that were taken since the last flush.
    spares_in_use: BTreeMap<Address, u64>,
    /// The headers that were made since the last flush, and that references lead to.
    fresh_referents: BTreeSet<Address>,
    /// Those that a rollback has dropped. No other object gets their addresses, so that their references fail.
    revoked_referents: BTreeSet<Address>,
    growth_mark: Option<Extent>,
    reservations: Reservations,
    /// Until the storage has failed, no call needs to look for writes that wait.
    has_storage_failed: bool,
    flushed_superblock: Superblock,
    readers: Readers,
    budget: Budget,
    phase: Phase,
    epoch: Epoch,
    /// Whether the changes since the last flush are more than readers that follow the file could take.
    needs_journal: bool,
    /// The length of the storage at the last flush, unless there was none or another is under way.
    flushed_len: Option<u64>,
    snapshot: OnceLock<Opener>,
    indexes: OnceLock<Indexes>,
    scratch: Vec<u8>,
    spare_memory: Arc<SpareMemory>,
    /// A forked child has a copy of the writer, which must leave the file alone.
    process: u32,
}

impl Disk {
    /// `end` is the address from which on nothing is in use.
    pub(super) fn new(contents: Contents, superblock: Superblock, end: u64, readers: Readers, budget: Budget) -> Self {
        let start = encoded(superblock.sizes, |e| superblock.encode(e)).len() as u64;
        Self {
            space: Space::new(start, end.max(start), superblock.base, superblock.sizes),
            flushed_superblock: superblock.clone(),
            superblock,
            hole_list: HoleList::default(),
            stand_ins: None,
            spares: BTreeMap::new(),
            growth_mark: None,
            reservations: Reservations::default(),
            has_storage_failed: false,
            fresh_referents: BTreeSet::new(),
            revoked_referents: BTreeSet::new(),
            spares_in_use: BTreeMap::new(),
            contents: Arc::new(contents),
            readers,
            spare_memory: Arc::new(SpareMemory::new(budget.chunk_cache() / 2)),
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

    pub fn hole_list(&self) -> &HoleList {
        &self.hole_list
    }

    /// Whether a view has told a program where the elements of a dataset lie.
    pub fn was_located(&self, dataset: Address) -> bool {
        self.contents.was_located(dataset)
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

    pub fn spare_memory(&self) -> &Arc<SpareMemory> {
        &self.spare_memory
    }

    pub fn sizes(&self) -> Sizes {
        self.superblock.sizes
    }

    pub fn epoch(&self) -> Epoch {
        self.epoch
    }

    /// Whether this is a new file that has had no flush.
    pub fn is_unpublished(&self) -> bool {
        self.epoch == Epoch::default()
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

    pub fn is_in_memory(&self) -> bool {
        self.contents.layers().output.medium.as_vec().is_some()
    }

    pub fn take_bytes(&mut self) -> Vec<u8> {
        self.contents.layers().output.medium.as_vec().map(std::mem::take).unwrap_or_default()
    }

    /// The reader for look-ups in what has been staged.
    pub fn snapshot(&self) -> Result<&Snapshot> {
        self.opener().map(|opener| &opener.snapshot)
    }

    /// An object of the [`snapshot`](Self::snapshot).
    pub fn object(&self, address: Address, path: Option<Vec<u8>>) -> Result<Object> {
        self.opener()?.object(address, path)
    }

    fn opener(&self) -> Result<&Opener> {
        match self.snapshot.get() {
            Some(snapshot) => Ok(snapshot),
            None => self.open_reader(None).map(|snapshot| self.snapshot.get_or_init(|| Opener::new(snapshot))),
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
        Ok(self.contents.read_for_writer(self.superblock.base + address.0, bytes)?)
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

    /// Writes to space on which the last flush does not rely. An error of the storage is deferred.
    pub fn write(&mut self, address: Address, bytes: &[u8]) -> Result<()> {
        self.space.check(Extent::new(address, bytes.len() as u64))?;
        let written = self.contents.layers().output.write(self.superblock.base + address.0, bytes);
        if let Err(error) = written {
            self.has_storage_failed = true;
            self.defer(error.into());
        }
        Ok(())
    }

    /// Comes before all of `extent` is written. It may reach beyond the end.
    pub fn announce(&mut self, extent: Extent) -> Result<()> {
        if extent.size < MIN_ANNOUNCED {
            return Ok(());
        }
        self.contents.output(|output| output.prepare_growth(self.superblock.base + extent.range().end))
    }

    pub fn zero(&mut self, extent: Extent) -> Result<()> {
        let start = self.superblock.base + extent.address.0;
        self.contents.output(|output| output.zero(start..start + extent.size))
    }

    /// Copies bytes to space on which the last flush does not rely. Long runs of zeros take no blocks there.
    pub fn copy(&mut self, from: Extent, to: Address) -> Result<()> {
        let mut buffer = Vec::new();
        for part in from.parts(COPIED_AT_ONCE) {
            let bytes = scratch_bytes(&mut buffer, part.size)?;
            self.read_into(part.address, bytes)?;
            let to = to.plus(part.address.0 - from.address.0);
            if is_zero(bytes) { self.zero(Extent::new(to, part.size)) } else { self.write(to, bytes) }?;
            self.report_deferred()?;
        }
        Ok(())
    }

    /// Comes before a block is built in memory at a size that the file dictates.
    pub fn check_block_size(&self, size: u64) -> Result<()> {
        self.readers().limits().check(Limit::HeaderBytes, size)
    }

    /// Writes a structure to new space.
    pub fn put_new(&mut self, encode: impl FnOnce(&mut Encoder<'_>)) -> Result<Extent> {
        self.with_encoded(encode, |disk, bytes| disk.store(bytes, Content::Metadata))
    }

    /// Gives a block new contents, which may leave its end unused. `block` is all that libhdf5 caches as one.
    pub fn put(&mut self, kind: BlockKind, block: Extent, encode: impl FnOnce(&mut Encoder<'_>)) -> Result<()> {
        self.with_encoded(encode, |disk, bytes| disk.put_bytes(kind, block, bytes))
    }

    /// The rest of the block becomes zeros, so that nothing that was removed from it stays.
    pub fn put_bytes(&mut self, kind: BlockKind, block: Extent, bytes: &[u8]) -> Result<()> {
        let unused = block.size.checked_sub(bytes.len() as u64);
        let unused = unused
            .ok_or_else(|| error!(Corrupt, "the block at address {} is too small for what it holds", block.address))?;
        let whole = if unused == 0 { Cow::from(bytes) } else { [bytes, &zeroed_bytes(unused)?].concat().into() };
        if let Some(stand_ins) = &mut self.stand_ins
            && !stand_ins.space.overlaps(&block.range())
        {
            return stand_ins.blocks.insert(Some(kind), block.address, &whole, block.range());
        }
        if self.space.is_fresh(block.address) {
            return self.write(block.address, &whole);
        }
        let Some(changed) = difference(&self.read(block)?, &whole) else { return Ok(()) };
        self.hold(Some(kind), block.address, &whole, changed.start as u64..changed.end as u64)
    }

    /// Writes the `changed` bytes of a flushed chunk, which lie beyond its dataset's flushed shape, with the next commit.
    pub fn append_in_place(&mut self, chunk: Address, bytes: &[u8], changed: Range<usize>) -> Result<()> {
        let whole = Extent::new(chunk, bytes.len() as u64);
        let mut changed = changed.start as u64..changed.end as u64;
        let mut layers = self.contents.layers();
        for held in layers.overlay.within(whole) {
            changed = hull(&changed, &(held.address.0 - chunk.0..held.range().end - chunk.0));
        }
        layers.overlay.remove(whole);
        drop(layers);
        let bytes = &bytes[changed.start as usize..changed.end as usize];
        self.hold(None, chunk.plus(changed.start), bytes, 0..bytes.len() as u64)
    }

    /// Puts a block into the overlay. `changed` counts from its start.
    fn hold(&mut self, kind: Option<BlockKind>, address: Address, bytes: &[u8], changed: Range<u64>) -> Result<()> {
        let Layers { overlay, output, .. } = &mut *self.contents.layers();
        overlay.insert(kind, address, bytes, address.0 + changed.start..address.0 + changed.end)?;
        let is_large = overlay.bytes_in_memory() > self.budget.overlay();
        if is_large && output.medium.as_vec().is_none() && cfg!(not(target_family = "wasm")) {
            // Without a temporary file, the blocks stay in memory.
            _ = overlay.spill();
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
}

/// From the first byte in which two blocks of one length differ to the last. Most of a block stays the same, and whole
/// parts are compared much faster than bytes.
fn difference(old: &[u8], new: &[u8]) -> Option<Range<usize>> {
    const PART: usize = 128;
    let parts = || old.chunks(PART).zip(new.chunks(PART));
    let start = parts().position(|(a, b)| a != b)? * PART;
    let end = old.len().min((parts().rposition(|(a, b)| a != b)? + 1) * PART);
    let differs = |&at: &usize| old[at] != new[at];
    Some((start..end).find(differs)?..(start..end).rfind(differs)? + 1)
}

/// In WebAssembly there is one process, and asking for its id panics.
fn process_id() -> u32 {
    if cfg!(target_family = "wasm") { 0 } else { std::process::id() }
}
