//! The bytes of the file as the writer has them, which it shares with its readers.

use std::io;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{OnceLock, PoisonError, RwLock, RwLockWriteGuard};

use array_core::{Error, Result};
use h5_format::Address;

use super::buffer::Buffered;
use super::overlay::Overlay;

pub struct Contents {
    layers: RwLock<Layers>,
    /// The size of the user block, from whose end addresses count.
    base: u64,
    /// After a failure nothing is known of the storage, or of the writer's own state, so nothing more is done.
    failure: OnceLock<Error>,
    generation: AtomicU64,
}

pub struct Layers {
    pub output: Buffered,
    pub overlay: Overlay,
}

impl Contents {
    pub fn new(output: Buffered, base: u64) -> Self {
        let layers = RwLock::new(Layers { output, overlay: Overlay::default() });
        Self { layers, base, failure: OnceLock::new(), generation: AtomicU64::new(0) }
    }

    /// Takes the storage over, once it is known where the superblock lies.
    pub fn rebased(&self, base: u64) -> Self {
        Self::new(self.take_output(), base)
    }

    pub fn take_output(&self) -> Buffered {
        std::mem::replace(&mut self.layers().output, Buffered::in_memory())
    }

    /// The error that ended all writing, if there was one.
    pub fn check(&self) -> Result<()> {
        self.failure.get().cloned().map_or(Ok(()), Err)
    }

    pub fn fail(&self, error: &Error) {
        self.failure.get_or_init(|| error.clone());
    }

    /// See [`Watch::generation`](h5_read::editing::Watch::generation).
    pub fn generation(&self) -> u64 {
        self.generation.load(Ordering::SeqCst)
    }

    pub fn next_generation(&self) {
        self.generation.fetch_add(1, Ordering::SeqCst);
    }

    pub fn layers(&self) -> RwLockWriteGuard<'_, Layers> {
        self.layers.write().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn output(&self, action: impl FnOnce(&mut Buffered) -> io::Result<()>) -> Result<()> {
        self.change(|layers| action(&mut layers.output))
    }

    pub fn change(&self, action: impl FnOnce(&mut Layers) -> io::Result<()>) -> Result<()> {
        self.attempt(|| action(&mut self.layers()))
    }

    /// `offset` counts from the first byte of the file.
    pub fn read(&self, offset: u64, bytes: &mut [u8]) -> Result<()> {
        let layers = self.layers.read().unwrap_or_else(PoisonError::into_inner);
        self.attempt(|| layers.output.read(offset, bytes))?;
        let in_user_block = self.base.saturating_sub(offset).min(bytes.len() as u64) as usize;
        self.attempt(|| layers.overlay.patch(Address(offset.saturating_sub(self.base)), &mut bytes[in_user_block..]))
    }

    fn attempt(&self, action: impl FnOnce() -> io::Result<()>) -> Result<()> {
        self.check()?;
        action().map_err(Error::from).inspect_err(|error| self.fail(error))
    }
}
