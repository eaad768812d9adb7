//! Writes at addresses, and the order of writes and syncs that keeps the last flush whole (docs/hdf5-writing.md).

use array_core::{Error, Result};
use h5_format::{Address, Encoder};

use super::buffer::Buffered;
use super::space::Space;
use super::{Extent, SIZES, Storage};

/// Counts flushes. No flush relies on what was allocated in the current epoch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Epoch(u64);

/// When a commit changes, in place, a few bytes that the last flush relies on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// Changes that are harmless alone, and that the switches need: the end of the file, link counts, heap objects.
    Prepare,
    /// Each object changes from its old state to its new one.
    Switch,
}

pub struct Disk {
    pub space: Space,
    /// Set during the commit of `finish`, after which nothing needs room to change.
    pub is_finishing: bool,
    output: Buffered,
    /// The size of the user block, from whose end addresses count.
    base: u64,
    epoch: Epoch,
    patches: Vec<(Step, Address, Vec<u8>)>,
    scratch: Vec<u8>,
}

impl Disk {
    pub fn new(storage: Box<dyn Storage>, base: u64) -> Self {
        let (output, space, epoch) = (Buffered::new(storage), Space::default(), Epoch::default());
        Self { space, is_finishing: false, output, base, epoch, patches: Vec::new(), scratch: Vec::new() }
    }

    pub fn write_user_block(&mut self, bytes: &[u8]) -> Result<()> {
        self.output.write(0, bytes)
    }

    pub fn base(&self) -> u64 {
        self.base
    }

    pub fn epoch(&self) -> Epoch {
        self.epoch
    }

    /// The error that ended all writing, if there was one.
    pub fn check(&self) -> Result<()> {
        self.output.check()
    }

    pub fn fail(&mut self, error: &Error) {
        self.output.fail(error);
    }

    pub fn as_vec(&mut self) -> Option<&mut Vec<u8>> {
        self.output.as_vec()
    }

    pub fn read(&mut self, address: Address, bytes: &mut [u8]) -> Result<()> {
        self.output.read(self.base + address.0, bytes)
    }

    pub fn write(&mut self, address: Address, bytes: &[u8]) -> Result<()> {
        self.output.write(self.base + address.0, bytes)
    }

    /// Writes `bytes` to new space.
    pub fn store(&mut self, bytes: &[u8]) -> Result<Extent> {
        let size = bytes.len() as u64;
        let address = self.space.allocate(size)?;
        self.write(address, bytes).map(|()| Extent { address, size })
    }

    /// Writes a structure at `address`.
    pub fn put(&mut self, address: Address, encode: impl FnOnce(&mut Encoder<'_>)) -> Result<()> {
        self.scratch.clear();
        encode(&mut Encoder::new(&mut self.scratch, SIZES));
        self.output.write(self.base + address.0, &self.scratch)
    }

    /// Writes a structure to new space.
    pub fn put_new(&mut self, encode: impl FnOnce(&mut Encoder<'_>)) -> Result<Extent> {
        let mut bytes = std::mem::take(&mut self.scratch);
        bytes.clear();
        encode(&mut Encoder::new(&mut bytes, SIZES));
        let stored = self.store(&bytes);
        self.scratch = bytes;
        stored
    }

    /// Schedules the only kind of change that flushed metadata may undergo: one write within one sector.
    pub fn patch(&mut self, step: Step, address: Address, bytes: Vec<u8>) {
        debug_assert!(!Extent { address, size: bytes.len() as u64 }.crosses_sectors());
        self.patches.push((step, address, bytes));
    }

    /// Makes what has been written, and then the patches, the file's new state.
    pub fn commit(&mut self, superblock: Vec<u8>) -> Result<()> {
        self.output.settle(self.base + self.space.end())?;
        if self.epoch == Epoch::default() {
            // The file has no name yet, so the order does not matter.
            self.write(Address(0), &superblock)?;
            self.output.publish(!self.is_finishing)?;
        } else {
            self.output.sync()?;
            self.patch(Step::Prepare, Address(0), superblock);
            let patches = std::mem::take(&mut self.patches);
            for step in [Step::Prepare, Step::Switch] {
                for (_, address, bytes) in patches.iter().filter(|patch| patch.0 == step) {
                    self.write(*address, bytes)?;
                }
                self.output.sync()?;
            }
        }
        self.epoch.0 += 1;
        self.space.free_retired();
        Ok(())
    }

    pub fn sync(&mut self) -> Result<()> {
        self.output.sync()
    }
}
