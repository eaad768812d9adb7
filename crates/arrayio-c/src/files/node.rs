//! An open group, dataset or committed datatype.

use std::hash::Hash;
use std::sync::{Arc, Mutex};

use arrayio::h5::{Handle, Link, Object, Writer, path};
use arrayio::{Reference, Result};

use super::facts::{Known, Memo, NodeKind, Status};
use super::file::{File, Mode};
use super::listing::Listings;
use super::opening::{Opening, READ_WRITE};
use crate::failure::{ensure, error, lock};

pub(super) enum Target {
    /// A refresh replaces the object.
    Read(Mutex<Object>),
    Write(Handle),
}

pub struct Node {
    pub(super) target: Target,
    pub kind: NodeKind,
    /// The path by which it was opened, if any.
    path: Option<Vec<u8>>,
    pub(super) listings: Listings,
    /// It comes last, so that the object is let go before the file is finished.
    pub opening: Arc<Opening>,
}

impl Node {
    pub(super) fn new(opening: &Arc<Opening>, target: Target, kind: NodeKind, path: Option<Vec<u8>>) -> Arc<Self> {
        Arc::new(Self { target, kind, path, listings: Listings::default(), opening: opening.clone() })
    }

    pub fn root(opening: &Arc<Opening>) -> Result<Arc<Self>> {
        let target = match &opening.file.mode {
            Mode::Read(file) => Target::Read(Mutex::new(Object::Group(arrayio::h5::Group::clone(file)))),
            Mode::Write(_) => Target::Write(opening.file.inspect(|writing| Ok(writing.writer.root()))?),
        };
        Ok(Self::new(opening, target, NodeKind::Group, Some(b"/".into())))
    }

    pub fn file(&self) -> &File {
        &self.opening.file
    }

    pub fn is_in_file_of(&self, other: &Self) -> bool {
        self.file().number == other.file().number
    }

    /// Runs `read` on the object as it now is. In a file that is being written, that stages the pending changes.
    pub fn view<T>(&self, read: impl FnOnce(&Object) -> Result<T>) -> Result<T> {
        match &self.target {
            Target::Read(object) => {
                let object = lock(object).clone();
                read(&object)
            }
            Target::Write(handle) => self.file().inspect(|writing| read(writing.view(handle)?)),
        }
    }

    /// Asks the writer if there is one, which spares a staging, and otherwise the reader.
    pub fn ask<T>(
        &self,
        writer: impl FnOnce(&mut Writer, &Handle) -> Result<T>,
        reader: impl FnOnce(&Object) -> Result<T>,
    ) -> Result<T> {
        match &self.target {
            Target::Read(_) => self.view(reader),
            Target::Write(handle) => self.file().inspect(|writing| writer(&mut writing.writer, handle)),
        }
    }

    pub fn handle(&self) -> Result<&Handle> {
        match &self.target {
            Target::Write(handle) if self.opening.flags & READ_WRITE != 0 => Ok(handle),
            _ => Err(error!(InvalidInput, "the file was opened only for reading (no write intent on file)")),
        }
    }

    /// The handle of another object, which has to be in the same file.
    pub fn handle_of<'a>(&self, other: &'a Self) -> Result<&'a Handle> {
        self.handle()?;
        match &other.target {
            Target::Write(handle) if self.is_in_file_of(other) => Ok(handle),
            _ => Err(error!(InvalidInput, "the two objects are in different files")),
        }
    }

    pub fn edit<T>(&self, change: impl FnOnce(&mut Writer, &Handle) -> Result<T>) -> Result<T> {
        let handle = self.handle()?;
        self.file().edit(|writer| change(writer, handle))
    }

    /// Like [`edit`](Self::edit), for a change that leaves what is known true, or keeps it up.
    pub fn amend<T>(&self, change: impl FnOnce(&mut Writer, &Handle, &mut Known) -> Result<T>) -> Result<T> {
        let handle = self.handle()?;
        self.file().amend(|writer, known| change(writer, handle, known))
    }

    /// Like [`view`](Self::view), unless the result is known. `read` also tells whether it may be remembered.
    pub(super) fn recall<K: Hash + Eq, V: Clone>(
        &self,
        memo: fn(&mut Known) -> &mut Memo<K, V>,
        key: impl FnOnce(Handle) -> K,
        read: impl FnOnce(&Object) -> Result<(V, bool)>,
    ) -> Result<V> {
        let Target::Write(handle) = &self.target else { return Ok(self.view(read)?.0) };
        let key = key(handle.clone());
        self.file().inspect(|writing| {
            if let Some(value) = memo(&mut writing.known).0.get(&key) {
                return Ok(value.clone());
            }
            let (value, lasts) = read(writing.view(handle)?)?;
            if lasts {
                memo(&mut writing.known).insert(key, value.clone());
            }
            Ok(value)
        })
    }

    pub fn status(&self) -> Result<Status> {
        // Each new user of a committed datatype counts as a link.
        let lasts = self.kind != NodeKind::Datatype;
        self.recall(|known| &mut known.statuses, |handle| handle, |object| Ok((Status::new(object)?, lasts)))
    }

    /// The path from the root of what `path` leads to from here, as far as it is known.
    pub(super) fn path_to(&self, path: &[u8]) -> Option<Vec<u8>> {
        Some(path::join(if path.starts_with(b"/") { b"/" } else { self.path.as_deref()? }, path))
    }

    /// The node for an object that the writer has made in this group, or without a name.
    pub fn child(&self, handle: Handle, kind: NodeKind, name: Option<&[u8]>) -> Arc<Self> {
        Self::new(&self.opening, Target::Write(handle), kind, name.and_then(|name| self.path_to(name)))
    }

    /// Another object of the same file, which `find` gets to by the reader's means.
    pub fn reach(&self, find: impl FnOnce(&Object) -> Result<Object>) -> Result<Arc<Self>> {
        let (kind, target) = match &self.target {
            Target::Read(_) => self.view(find).map(|found| (NodeKind::of(&found), Target::Read(Mutex::new(found)))),
            Target::Write(handle) => self.file().inspect(|writing| {
                let found = find(writing.view(handle)?)?;
                Ok((NodeKind::of(&found), Target::Write(writing.writer.handle(&found)?)))
            }),
        }?;
        Ok(Self::new(&self.opening, target, kind, None))
    }

    pub fn reference(&self) -> Result<Reference> {
        self.ask(|writer, handle| writer.reference(handle), |object| Ok(object.reference()))
    }

    pub fn expect(self: Arc<Self>, kind: NodeKind) -> Result<Arc<Self>> {
        ensure!(self.kind == kind, TypeMismatch, "the object is a {:?}, and not a {kind:?}", self.kind);
        Ok(self)
    }

    /// Its path, which is empty if it has none. A path that no longer leads to it is replaced by one that does.
    pub fn name(&self) -> Result<Vec<u8>> {
        if let Some(path) = &self.path
            && self.ask(|writer, handle| Ok(writer.handle(path).is_ok_and(|found| found == *handle)), |_| Ok(true))?
        {
            return Ok(path.clone());
        }
        self.view(|object| {
            let file = object.file();
            if !self.file().is_writable() || file.id() == object.id() {
                return Ok(if file.id() == object.id() { b"/" } else { object.path_bytes() }.into());
            }
            let found = file.walk().flatten().find(|entry| *entry.link() == Link::Hard(object.id()));
            Ok(found.map(|entry| entry.path_bytes().into()).unwrap_or_default())
        })
    }

    /// Catches up with a writer in another process.
    pub fn refresh(&self) -> Result<()> {
        if let Target::Read(object) = &self.target {
            let fresh = self.view(|object| object.clone().into_dataset()?.refresh())?;
            *lock(object) = Object::Dataset(fresh);
        }
        Ok(())
    }
}
