//! A dataset in a file that a writer is changing; see [`crate::live`].

mod chunks;

use std::sync::Arc;

use array_core::internal::parallel::lock;
use array_core::internal::{Context, Plan, Target, ensure};
use array_core::{ReadArray, Result};

use super::Dataset;
use super::storage::Storage;
use crate::Node;
use crate::container::Container;
use crate::live::{IsSure, Origin, fill_when_repeated};
use crate::pointers::Pointers;

impl Dataset {
    /// The same dataset with the shape that its writer has flushed by now. This handle keeps its own.
    ///
    /// It follows libhdf5's SWMR writer and ours. Where nothing has changed, only the dataset's header is read, so it can
    /// be called often. A virtual dataset asks its sources anew.
    ///
    /// ```no_run
    /// use h5_read::{File, ReadArray, sel};
    ///
    /// let mut log = File::options().swmr(true).open("run.h5")?.dataset("log")?;
    /// loop {
    ///     let seen = log.shape()[0];
    ///     log = log.refresh()?;
    ///     println!("{:?}", &log.read_slice::<f64>(sel![seen..])?[..]);
    ///     std::thread::sleep(std::time::Duration::from_millis(100));
    /// }
    /// # Ok::<(), h5_read::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`NotFound`](crate::ErrorKind::NotFound) if it has lost the name by which it was opened, and
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput) for a writer's own view. If the file stays inconsistent for half a
    /// second, the [`io_kind`](crate::Error::io_kind) is `WouldBlock`.
    pub fn refresh(&self) -> Result<Self> {
        let refresh = || {
            let origin = self.container().origin()?;
            let store = self.store();
            // The caches of a source that is not watched could hold elements that have been overwritten.
            let is_watched = store.state.as_ref().is_some_and(|state| {
                state.check();
                state.is_watched()
            });
            if is_watched && self.0.mappings.is_none() && self.header().is_as_stored(store) {
                return Ok(self.clone());
            }
            origin.forget_views();
            origin.repeat(&Node::is_whole, &mut |view| Node::in_view(self, view))?.into_object()?.into_dataset()
        };
        refresh().context(|| self.place())
    }

    /// Runs `read` on this dataset, or else on the same one in newer views until its result is sure.
    pub(super) fn read_steadily<T>(&self, is_sure: IsSure<T>, read: impl Fn(&Self) -> Result<T>) -> Result<T> {
        self.container().read_steadily(self.header().address, is_sure, |view| read(&self.in_view(view)?))
    }

    /// The same dataset in another view, where it has at least the elements of this handle.
    fn in_view(&self, view: &Arc<Container>) -> Result<Self> {
        let is_in_view = |dataset: &Self| Arc::ptr_eq(dataset.container(), view);
        if let Some(known) = Some(self)
            .filter(|own| is_in_view(own))
            .cloned()
            .or_else(|| lock(&self.0.successor).clone().filter(is_in_view))
        {
            return Ok(known);
        }
        let now = Node::in_view(self, view)?.into_object()?.into_dataset()?;
        let old = self.shape();
        let new = now.shape();
        let can_grow = self.chunk_shape().is_some() || self.0.mappings.is_some();
        let is_alike = now.dtype() == self.dtype() && now.chunk_shape() == self.chunk_shape() && old.len() == new.len();
        ensure!(is_alike && (can_grow || old == new), NotFound, "it has been replaced since it was opened");
        let has_shrunk = old.iter().zip(new).any(|(old, new)| new < old);
        ensure!(!has_shrunk, OutOfBounds, "it has shrunk from {old:?} to {new:?} since it was opened; refresh it");
        *lock(&self.0.successor) = (!view.store.is_growing()).then(|| now.clone());
        Ok(now)
    }

    /// Follows a read that a writer has overtaken.
    pub(super) fn fill_beside_writer(&self, plan: &Plan, target: &mut Target) -> Result<()> {
        let origin = self.container().origin()?;
        target.restart();
        let successor = origin.quiet_view().and_then(|view| self.in_view(&view).ok());
        if let Some(result) = successor.and_then(|successor| successor.try_fill(plan, target)) {
            return result;
        }
        target.restart();
        if !self.dtype().has_pointers() {
            return self.copy_beside_writer(origin, plan, target);
        }
        fill_when_repeated(origin, self, plan, target, |view, target| {
            self.copy_beside_writer(origin, plan, target)?;
            target.resolve(&mut Pointers::new(&view.store))
        })
    }

    /// Leaves pointers as they are stored.
    fn copy_beside_writer(&self, origin: &Arc<Origin>, plan: &Plan, target: &mut Target) -> Result<()> {
        if let Some(shape) = self.chunk_shape() {
            return chunks::copy(self, origin, &target.tiles(plan, shape)?);
        }
        // The elements are sure if the next view still has them in the same place.
        let mut copied_from = None;
        let mut copy = |view: &Arc<Container>| {
            let now = self.in_view(view)?;
            let place =
                if let Storage::Contiguous { address, .. } = now.stored()?.storage { Some(address) } else { None };
            if copied_from.take() == Some(place) {
                return Ok(true);
            }
            now.copy_stored(plan, target)?;
            copied_from = Some(place);
            Ok(false)
        };
        origin.repeat(&|_, &is_sure| is_sure, &mut copy).map(drop)
    }
}
