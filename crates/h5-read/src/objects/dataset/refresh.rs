//! The same dataset in a newer snapshot of its file.

use std::sync::Arc;

use array_core::internal::parallel::lock;
use array_core::internal::{Context, ensure};
use array_core::{ReadArray, Result};

use super::Dataset;
use crate::objects::{Container, IsSure, Node};

impl Dataset {
    /// Opens the dataset again, with the shape that its writer has flushed by now. This handle keeps its old shape.
    ///
    /// It follows libhdf5's SWMR writer and ours. Where nothing has changed, only the dataset's header is read, so it can
    /// be called often. A virtual dataset asks its sources anew.
    ///
    /// ```
    /// use h5_read::{File, ReadArray, sel};
    ///
    /// # let folder = tempfile::tempdir()?;
    /// # std::env::set_current_dir(&folder)?;
    /// # let mut out = h5_write::Writer::options().format(h5_write::Format::V1_10).create("run.h5")?;
    /// # out.dataset("log").unlimited(0).write([0.5])?;
    /// # out.start_swmr()?;
    /// let log = File::options().swmr(true).open("run.h5")?.dataset("log")?;
    /// let seen = log.shape()[0];
    /// // The writer appends 1.5, and flushes.
    /// # out.append("log", 1.5)?;
    /// # out.flush()?;
    /// assert_eq!(log.refresh()?.read_slice::<f64>(sel![seen..])?[..], [1.5]);
    /// # Ok::<(), h5_read::Error>(())
    /// ```
    ///
    /// # Reading beside a writer
    ///
    /// Only the shape waits for a refresh. Look-ups, listings and elements come from the file as it is at the time of
    /// the call, and a read that a flush overtakes is repeated, up to 100 times.
    ///
    /// | what happens | result |
    /// | --- | --- |
    /// | one call spans several flushes | each element is that of one of them |
    /// | the object is removed or renamed | [`NotFound`](crate::ErrorKind::NotFound) |
    /// | the dataset shrinks | [`OutOfBounds`](crate::ErrorKind::OutOfBounds), until it is refreshed |
    /// | a contiguous dataset is opened while a flush overwrites it | the handle may describe it as chunked, and reads the right values |
    /// | the writer is killed | what it had flushed stays readable |
    /// | another file takes the name | handles stay with the old file |
    ///
    /// On Linux, arrayio's writer tells readers of each commit through a lock, and waits up to 5 ms for one that it has
    /// overtaken twice. Other writers cannot tell: libhdf5, ours on other systems or on a shared file system without
    /// locks, and any behind a [`Source`](crate::Source) that is no file. A read then counts once a second look
    /// confirms it, which is no proof for elements that are being overwritten. The same goes for names, attributes and
    /// variable-length values that take longer to read than the writer leaves between commits.
    ///
    /// In a file that had no writer when a read began, a change shows in the file's length and time of modification.
    /// NFS caches both, so a writer on another machine is not noticed. A result that comes wholly from caches may be up
    /// to 50 µs old.
    ///
    /// # Errors
    /// [`NotFound`](crate::ErrorKind::NotFound) if it has lost the name by which it was opened, and
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput) for a writer's own view. If the file stays inconsistent for half a
    /// second, the [`io_kind`](crate::Error::io_kind) is `WouldBlock`.
    pub fn refresh(&self) -> Result<Self> {
        self.container().follower().and_then(|follower| follower.clone().refresh(self)).context(|| self.place())
    }

    /// Runs `read` on this dataset, or else on the same one in newer snapshots until its result is sure.
    pub(super) fn with_retries<T>(&self, is_sure: IsSure<T>, read: impl Fn(&Self) -> Result<T>) -> Result<T> {
        self.container().with_retries(self.header().address, is_sure, |snapshot| read(&self.in_snapshot(snapshot)?))
    }

    /// The same dataset in another snapshot, where it has at least the elements of this handle.
    pub(crate) fn in_snapshot(&self, snapshot: &Arc<Container>) -> Result<Self> {
        if Arc::ptr_eq(self.container(), snapshot) {
            return Ok(self.clone());
        }
        if let Some(successor) = &*lock(&self.0.successor)
            && Arc::ptr_eq(successor.container(), snapshot)
        {
            return Ok(successor.clone());
        }
        let now = Node::in_snapshot(self, snapshot)?.into_object()?.into_dataset()?;
        let old = self.shape();
        let new = now.shape();
        let can_grow = self.chunk_shape().is_some() || self.is_virtual();
        // While a commit overwrites contiguous elements, the file shows them as chunks.
        let has_like_layout = now.chunk_shape() == self.chunk_shape() || (old == new && now.filters()?.is_empty());
        let is_alike = now.dtype() == self.dtype() && has_like_layout && old.len() == new.len();
        ensure!(is_alike && (can_grow || old == new), NotFound, "it has been replaced since it was opened");
        let has_shrunk = old.iter().zip(new).any(|(old, new)| new < old);
        ensure!(!has_shrunk, OutOfBounds, "it has shrunk from {old:?} to {new:?} since it was opened; refresh it");
        *lock(&self.0.successor) = snapshot.state().is_some_and(|state| !state.is_outdated()).then(|| now.clone());
        Ok(now)
    }
}
