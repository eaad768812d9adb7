//! Where a dataset's elements are, and the read from each kind of place (section IV.A.2.i).

use array_core::internal::{Context, Input, Plan, Target, ensure};
use array_core::{ReadArray, Result};
use h5_format::message::{FillTime, FillValue, Layout, MessageType};
use h5_format::{Address, Decoder};

use super::chunked::Chunked;
use super::external::External;
use super::{Dataset, layout_of};
use crate::objects::{Descent, Mode, Pointers, elements};
use crate::store::{LARGEST_STEP, Place, Store};

pub(crate) struct Stored {
    pub storage: Storage,
    /// One element, or nothing for zeros.
    pub fill: Vec<u8>,
}

pub(crate) enum Storage {
    Unwritten,
    Compact(Vec<u8>),
    Contiguous { address: Address, offset: u64, size: u64 },
    Partial(Box<dyn PartialStorage>),
    External(External),
    Chunked(Box<Chunked>),
    Virtual,
}

/// Contiguous storage of which stretches are gone.
pub(crate) trait PartialStorage: Send + Sync {
    /// The bytes that are left.
    fn size(&self) -> u64;

    /// All elements, with `fill` in the holes.
    fn input<'a>(&'a self, store: &'a Store, fill: &'a [u8]) -> Result<Input<'a>>;
}

impl Stored {
    pub fn open(dataset: &Dataset) -> Result<Self> {
        if let Some(salvage) = dataset.container().salvage() {
            return salvage.storage(dataset);
        }
        let storage = Storage::open(dataset)?;
        let can_have_gaps = matches!(storage, Storage::Unwritten | Storage::Chunked(_) | Storage::Virtual);
        Ok(Self { storage, fill: if can_have_gaps { fill_bytes(dataset)? } else { Vec::new() } })
    }
}

impl Storage {
    pub fn open(dataset: &Dataset) -> Result<Self> {
        let size = || dataset.space().byte_size(dataset.dtype().size());
        Ok(match layout_of(dataset)? {
            Layout::Compact(bytes) => {
                Storage::Compact(elements::exact(bytes, dataset.shape(), dataset.dtype())?.into())
            }
            Layout::Contiguous { address, size: stated } => match (External::open(dataset, size)?, address) {
                (Some(external), _) => Storage::External(external),
                (None, Some(address)) if size()? > 0 => contiguous(dataset, address, size()?, stated)?,
                (None, _) => Storage::Unwritten,
            },
            Layout::Chunked(chunking) => Storage::Chunked(Chunked::open(dataset, &chunking)?.into()),
            Layout::Virtual { .. } => Storage::Virtual,
        })
    }
}

/// Fails if the layout states fewer bytes than the elements need. Old layouts state none.
pub(crate) fn check_stated_size(needed: u64, stated: Option<u64>) -> Result<()> {
    let stated = stated.unwrap_or(needed);
    ensure!(needed <= stated, Corrupt, "its shape and type need {needed} bytes, but {stated} are stored");
    Ok(())
}

fn contiguous(dataset: &Dataset, address: Address, size: u64, stated: Option<u64>) -> Result<Storage> {
    check_stated_size(size, stated)?;
    let offset = dataset.store().offset_of(address, size).context(|| Place("data", address))?;
    Ok(Storage::Contiguous { address, offset, size })
}

/// The element that stands for what was never written, or nothing for zeros.
pub(crate) fn fill_bytes(dataset: &Dataset) -> Result<Vec<u8>> {
    stated_fill(dataset).map(|(bytes, is_in_effect)| if is_in_effect { bytes } else { Vec::new() })
}

/// The fill value in the header, and whether it is in effect.
pub(crate) fn stated_fill(dataset: &Dataset) -> Result<(Vec<u8>, bool)> {
    // libhdf5 leaves the caller's buffer alone if the value is never to be written, and h5py's holds zeros.
    let in_effect =
        |fill: FillValue| (fill.value.to_vec(), !matches!(fill.fill_time, FillTime::Never) || dataset.is_virtual());
    let container = dataset.container();
    let header = dataset.header();
    let new = |d: &mut Decoder| FillValue::decode(d).map(in_effect);
    let old = |d: &mut Decoder| FillValue::decode_old(d).map(in_effect);
    match container.decode_message(header, MessageType::FILL_VALUE, new)? {
        Some(fill) => Ok(fill),
        None => Ok(container.decode_message(header, MessageType::OLD_FILL_VALUE, old)?.unwrap_or_default()),
    }
}

impl Dataset {
    /// `descent` is that of the virtual dataset which this one is a source of.
    pub(crate) fn fill_within(&self, plan: &Plan, target: &mut Target, descent: Option<&Descent>) -> Result<()> {
        // A virtual dataset can be empty for want of its sources.
        if plan.is_empty() && !(plan.is_whole() && self.is_virtual()) {
            return Ok(());
        }
        if !self.is_virtual() {
            return self
                .try_fill(plan, target)
                .unwrap_or_else(|| self.container().follower()?.clone().refill(self, plan, target));
        }
        // Mappings never change, and the sources see to their own writers.
        self.while_current(|| {
            self.copy_stored(plan, target)?;
            target.resolve_background(&mut Pointers::new(self.container()))?;
            self.mappings()?.overlay(self, plan, target, descent.unwrap_or(&Descent::default()))
        })
    }

    /// Reads this snapshot of a dataset that is not virtual. `None` if a writer has overtaken it.
    #[inline]
    pub(crate) fn try_fill(&self, plan: &Plan, target: &mut Target) -> Option<Result<()>> {
        self.container().attempt(self.header().address, || {
            self.copy_stored(plan, target)?;
            let mut pointers = Pointers::new(self.container());
            match self.container().salvage() {
                Some(salvage) => salvage.resolve(target, pointers),
                None => target.resolve(&mut pointers),
            }
        })
    }

    /// Copies the selected elements from storage, and leaves their pointers as they are.
    pub(crate) fn copy_stored(&self, plan: &Plan, target: &mut Target) -> Result<()> {
        let store = self.store();
        let Stored { storage, fill } = self.stored()?;
        match *storage {
            Storage::Unwritten | Storage::Virtual => target.fill(fill),
            Storage::Compact(ref bytes) => elements::copy(bytes, plan, target),
            Storage::Contiguous { address, size, .. } if store.is_small(size) => {
                store.with_bytes(address, size, |bytes| elements::copy(bytes, plan, target))
            }
            Storage::Contiguous { offset, .. } => target.read_contiguous(plan, self.input_for(plan), offset),
            Storage::Partial(ref partial) => target.read_contiguous(plan, &partial.input(store, fill)?, 0),
            Storage::External(ref external) => target.read_contiguous(plan, &external.input(self.container())?, 0),
            Storage::Chunked(ref chunked) => {
                if self.may_read_ahead() && chunked.fill_from_ahead(store, fill, plan, target)? {
                    return Ok(());
                }
                chunked.fill(store, self.input_for(plan), fill, plan, target)
            }
        }
    }

    /// Whether what was read from it, after an earlier call had said so too, is what a new read would give. A caller
    /// that reads ahead asks before each use. Like a read from the caches, it looks at the file only now and then.
    #[doc(hidden)]
    pub fn is_unchanged(&self) -> bool {
        !self.is_virtual() && self.may_read_ahead() && self.container().state().is_some_and(|state| state.holds())
    }

    /// A salvage reads no more than it needs, since the bytes beside those may be the ones that fail. The reader for a
    /// writer's own look-ups outlasts changes.
    #[inline]
    fn may_read_ahead(&self) -> bool {
        let file = self.container();
        file.salvage().is_none()
            && !matches!(file.mode(), Mode::View(watch) if watch.origin().is_none())
            && file.store().may_read_ahead()
    }

    #[inline]
    fn input_for(&self, plan: &Plan) -> &Input<'static> {
        let is_step = plan.len().saturating_mul(self.dtype().size() as u64) <= LARGEST_STEP && self.may_read_ahead();
        if is_step { self.store().input_for_steps() } else { self.store().input() }
    }
}
