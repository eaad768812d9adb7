//! The bytes of the file as the writer has them, which it shares with its readers.

use std::io;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use array_core::internal::parallel::lock;
use array_core::{Error, Result};
use foldhash::HashSet;
use h5_format::Address;

use super::Extent;
use super::buffer::Buffered;
use super::copies::Copies;
use super::overlay::Overlay;

pub struct Contents {
    layers: RwLock<Layers>,
    /// The size of the user block, from whose end addresses count.
    base: u64,
    /// After this failure nothing is known of the writer's state, so nothing more is done until a rollback.
    failure: OnceLock<Error>,
    /// An error of the storage that came where the writer could not stop. The next point at which it can reports it.
    deferred: Mutex<Option<Error>>,
    has_deferred: AtomicBool,
    generation: AtomicU64,
    /// The datasets of which a view has told where their elements lie.
    located: Mutex<HashSet<Address>>,
}

/// Reads see the overlay and the copies in place of what the output has.
pub struct Layers {
    pub output: Buffered,
    pub overlay: Overlay,
    pub copies: Copies,
}

impl Contents {
    pub fn new(output: Buffered, base: u64) -> Self {
        Self {
            layers: RwLock::new(Layers { output, overlay: Overlay::default(), copies: Copies::default() }),
            base,
            failure: OnceLock::new(),
            deferred: Mutex::new(None),
            has_deferred: AtomicBool::new(false),
            generation: AtomicU64::new(0),
            located: Mutex::default(),
        }
    }

    /// Takes the output over, without the changes that lie on top of it.
    pub fn succeeded(&self, base: u64) -> Self {
        Self { located: Mutex::new(std::mem::take(&mut lock(&self.located))), ..Self::new(self.take_output(), base) }
    }

    pub fn take_output(&self) -> Buffered {
        std::mem::replace(&mut self.layers().output, Buffered::in_memory())
    }

    /// The error that ended all writing, if there was one.
    pub fn check(&self) -> Result<()> {
        self.failure.get().cloned().map_or(Ok(()), Err)
    }

    #[inline]
    pub fn is_untroubled(&self) -> bool {
        self.failure.get().is_none() && !self.has_deferred.load(Ordering::Relaxed)
    }

    pub fn fail(&self, error: &Error) {
        self.failure.get_or_init(|| error.clone());
    }

    pub fn defer(&self, error: Error) {
        lock(&self.deferred).get_or_insert(error);
        self.has_deferred.store(true, Ordering::Relaxed);
    }

    #[inline]
    pub fn report_deferred(&self) -> Result<()> {
        if !self.has_deferred.load(Ordering::Relaxed) {
            return Ok(());
        }
        self.has_deferred.store(false, Ordering::Relaxed);
        lock(&self.deferred).take().map_or(Ok(()), Err)
    }

    /// See [`Watch::generation`](h5_read::editing::Watch::generation).
    pub fn generation(&self) -> u64 {
        self.generation.load(Ordering::SeqCst)
    }

    pub fn next_generation(&self) {
        self.generation.fetch_add(1, Ordering::SeqCst);
    }

    pub fn note_located(&self, dataset: Address) {
        lock(&self.located).insert(dataset);
    }

    pub fn was_located(&self, dataset: Address) -> bool {
        lock(&self.located).contains(&dataset)
    }

    pub fn layers(&self) -> RwLockWriteGuard<'_, Layers> {
        self.layers.write().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn shared_layers(&self) -> RwLockReadGuard<'_, Layers> {
        self.layers.read().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn output(&self, action: impl FnOnce(&mut Buffered) -> io::Result<()>) -> Result<()> {
        Ok(action(&mut self.layers().output)?)
    }

    /// `offset` counts from the first byte of the file.
    pub fn read(&self, offset: u64, bytes: &mut [u8]) -> io::Result<()> {
        self.check()?;
        let Layers { output, overlay, copies } = &*self.shared_layers();
        let (in_user_block, bytes) =
            bytes.split_at_mut(self.base.saturating_sub(offset).min(bytes.len() as u64) as usize);
        if !in_user_block.is_empty() {
            output.read(offset, in_user_block)?;
        }
        let address = Address(offset.saturating_sub(self.base));
        for (part, place) in copies.resolve(Extent::new(address, bytes.len() as u64)) {
            output.read(self.base + place.0, &mut bytes[part])?;
        }
        overlay.patch(address, bytes)
    }

    /// A read for the writer itself, which may be in the middle of a change. It outlasts one error, such as an interrupt.
    pub fn read_for_writer(&self, offset: u64, bytes: &mut [u8]) -> io::Result<()> {
        let Err(error) = self.read(offset, bytes) else { return Ok(()) };
        if self.read(offset, bytes).is_err() {
            return Err(error);
        }
        self.defer(error.into());
        Ok(())
    }
}
