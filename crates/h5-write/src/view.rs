//! Reading what has been written, before it is flushed.

use array_core::Result;
use h5_read::Object;
use h5_read::editing::Snapshot;

use crate::location::Place;
use crate::object::{Found, Staging};
use crate::{Handle, Location, Writer};

impl Writer {
    /// A handle to an object that exists. It follows the object through renames, and keeps it alive after its removal.
    ///
    /// # Errors
    /// If there is no such object in this file.
    pub fn handle(&mut self, object: impl Location) -> Result<Handle> {
        self.attempt(object.place(), |writer| {
            writer.open(object.place()).map(|id| writer.make_handle(id, object.place()))
        })
    }

    /// Whether a path ends in a name that exists, whatever that leads to. Unlike a look through a [view](Self::view),
    /// this costs nothing more when there are pending changes.
    ///
    /// # Errors
    /// If the way there leads through a damaged group or out of the file.
    pub fn contains(&self, path: impl Location) -> Result<bool> {
        self.locate_error(self.has_name(path.place()), path.place())
    }

    /// Checks that a new object or link can get this name, and changes nothing.
    ///
    /// # Errors
    /// If the name is invalid or taken, or what comes before it is no group.
    pub fn check_name(&self, path: impl Location) -> Result<()> {
        self.locate_error(self.vacancy(path.place()).map(drop), path.place())
    }

    /// Whether an object has an attribute of this name.
    ///
    /// # Errors
    /// If there is no such object, or its attributes are damaged.
    pub fn has_attr(&mut self, object: impl Location, name: impl AsRef<[u8]>) -> Result<bool> {
        self.attempt(object.place(), |writer| {
            writer.settle_scales_for(name.as_ref())?;
            Ok(writer.find_attribute(writer.find(object.place())?, name.as_ref())?.is_some())
        })
    }

    /// An object as it is now, with all changes that have not been flushed, for the reader's whole API.
    ///
    /// A view stays valid until its object changes or the writer ends. After that it gives errors, never old values.
    /// It is also a [`Location`]. Chunks that are being filled show as stored without their filters, unless
    /// [`store_chunks`](Self::store_chunks) came before.
    ///
    /// ```
    /// use h5_write::{ReadArray, Writer};
    ///
    /// let mut out = Writer::in_memory();
    /// let log = out.dataset("log").unlimited(0).write([1, 2])?;
    /// out.append(&log, 3)?;
    /// assert_eq!(out.view(&log)?.into_dataset()?.read::<i32>()?.into_vec(), [1, 2, 3]);
    /// # Ok::<(), h5_write::Error>(())
    /// ```
    ///
    /// # Errors
    /// If there is no such object, or writing fails.
    pub fn view(&mut self, object: impl Location) -> Result<Object> {
        let (base, path) = match object.place() {
            Place::Path { base, path } => (base.cloned().unwrap_or_else(|| self.root()), path),
            _ => (self.handle(&object)?, &[][..]),
        };
        let start = self.attempt(base.place(), |writer| writer.view_of(&base))?;
        // The reader follows the path, since it can also leave the file.
        match path {
            [] => Ok(start),
            [b'/', ..] => start.file().get(path),
            _ if crate::paths::names(path).next().is_none() => Ok(start),
            _ => start.into_group()?.get(path),
        }
    }

    fn view_of(&mut self, handle: &Handle) -> Result<Object> {
        let object = self.find(handle.place())?;
        let snapshot = self.latest_view()?;
        let by_path = handle.label.starts_with(b"/").then(|| self.find(handle.label[..].place()));
        let path = by_path.is_some_and(|found| found.is_ok_and(|found| found == object)).then(|| handle.label.to_vec());
        snapshot.object(self.objects.placed_address(Found::Known(handle.object)), path)
    }

    /// The whole file as it is now. Views share one until something changes, and so share what it has cached.
    pub(crate) fn latest_view(&mut self) -> Result<Snapshot> {
        self.stage(Staging::View)?;
        self.objects.history.latest_view(self.serial, &self.file.disk)
    }
}
