//! The calls that make, find, move and remove objects and their names.

use std::borrow::Borrow;

use array_core::internal::{Plan, Referent};
use array_core::{Reference, Result, Selection};
use h5_format::{Address, selection};
use h5_read::{Object, path};

use super::{DatasetBuilder, DatatypeBuilder, GroupBuilder, Location, Writer};
use crate::engine::{Found, Handle, ObjectKind, Place, Target, scales};
use crate::store::encoded;

impl Writer {
    /// The root group.
    pub fn root(&self) -> Handle {
        self.engine.objects().root()
    }

    /// Starts a new group. That is needed only for an empty one or to choose its options: parents are made on demand.
    ///
    /// ```
    /// let mut out = h5_write::Writer::in_memory();
    /// out.group("results").create()?;
    /// assert!(out.contains("results")?);
    /// # Ok::<(), h5_write::Error>(())
    /// ```
    pub fn group(&mut self, path: impl Location) -> GroupBuilder<'_> {
        GroupBuilder::new(self, path)
    }

    /// Starts a new dataset. Missing parent groups are made with it.
    ///
    /// ```
    /// let mut out = h5_write::Writer::in_memory();
    /// out.dataset("2024/rain").write([0.5, 12.0])?;
    /// assert!(out.contains("2024")?);
    /// # Ok::<(), h5_write::Error>(())
    /// ```
    pub fn dataset(&mut self, path: impl Location) -> DatasetBuilder<'_> {
        DatasetBuilder::new(self, path)
    }

    /// Starts a committed datatype: a type that is an object of its own, which datasets and attributes can share.
    pub fn datatype(&mut self, path: impl Location) -> DatatypeBuilder<'_> {
        DatatypeBuilder::new(self, path)
    }

    /// Gives `object` one more name. Cycles are allowed.
    ///
    /// ```
    /// let mut out = h5_write::Writer::in_memory();
    /// let run = out.dataset("runs/7").write([1, 2, 3])?;
    /// out.hard_link("best", &run)?;
    /// assert_eq!(out.shape("best")?, [3]);
    /// # Ok::<(), h5_write::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the name is invalid or taken, or there is no such object.
    pub fn hard_link(&mut self, path: impl Location, object: impl Location) -> Result<()> {
        self.attempt(path.place(), |engine| engine.links().hard_link(path.place(), object.place()))
    }

    /// Makes a name that stands for the path `target`, which need not exist.
    ///
    /// ```
    /// let mut out = h5_write::Writer::in_memory();
    /// out.soft_link("latest", "/runs/7")?;
    /// out.dataset("runs/7").write([1, 2, 3])?;
    /// assert_eq!(out.shape("latest")?, [3]);
    /// # Ok::<(), h5_write::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the name is invalid or taken, or the target is empty, holds a NUL or is longer than 64 KiB.
    pub fn soft_link(&mut self, path: impl Location, target: impl AsRef<[u8]>) -> Result<()> {
        self.attempt(path.place(), |engine| {
            engine.links().symbolic_link(path.place(), Target::Soft(target.as_ref().into()))
        })
    }

    /// Makes a name that stands for the path `target` in another file.
    ///
    /// ```
    /// let mut out = h5_write::Writer::in_memory();
    /// out.external_link("monday", "monday.h5", "/run")?;
    /// # Ok::<(), h5_write::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`soft_link`](Self::soft_link).
    pub fn external_link(
        &mut self,
        path: impl Location,
        file: impl AsRef<[u8]>,
        target: impl AsRef<[u8]>,
    ) -> Result<()> {
        let target = Target::external(file.as_ref().into(), target.as_ref().into());
        self.attempt(path.place(), |engine| engine.links().symbolic_link(path.place(), target))
    }

    /// Removes a name, as `del` does in h5py. For a soft or external link, it removes the link and not its target.
    ///
    /// An object is freed when it has lost its last name and its last [`Handle`], and so are the members that have no
    /// other name. The next flush zeroes the space, or punches it out of the file on Linux, and later calls use it
    /// again. References to a freed object dangle, as in libhdf5. For those of dimension scales, use
    /// [`remove_with_scales`](Self::remove_with_scales).
    ///
    /// Given the handle of an [`Unnamed`](crate::Unnamed) object, it frees that object once no other handle has it.
    ///
    /// These are never freed or zeroed:
    ///
    /// - committed datatypes, groups that contain themselves, and damaged objects;
    /// - the selections of region references, and variable-length fill values;
    /// - headers and attribute values in a file with shared messages;
    /// - anything after [`start_swmr`](Self::start_swmr).
    ///
    /// In a classic group whose names take over 256 KiB, a removed name is zeroed, but its space is not used again.
    ///
    /// ```
    /// let mut out = h5_write::Writer::in_memory();
    /// out.dataset("scratch").write([1, 2, 3])?;
    /// out.remove("scratch")?;
    /// assert!(!out.contains("scratch")?);
    /// # Ok::<(), h5_write::Error>(())
    /// ```
    ///
    /// # Errors
    /// If there is no such name.
    pub fn remove(&mut self, path: impl Location) -> Result<()> {
        self.attempt(path.place(), |engine| engine.links().remove(path.place()))
    }

    /// Like [`remove`](Self::remove), but each dataset that loses its last name is taken off the lists of its scales,
    /// which netCDF needs. A scale that is attached to a dataset which stays is refused, or with `force` detached.
    ///
    /// # Errors
    /// If there is no such name, or for such a scale. Nothing has then changed.
    pub fn remove_with_scales(&mut self, path: impl Location, force: bool) -> Result<()> {
        self.attempt(path.place(), |engine| scales::remove_and_detach(engine, path.place(), force))
    }

    /// Moves a name, within its group or to another, and makes any missing parents. Handles and references to the object
    /// stay valid; soft links keep their text.
    ///
    /// ```
    /// let mut out = h5_write::Writer::in_memory();
    /// out.dataset("draft").write([1, 2, 3])?;
    /// out.rename("draft", "2024/final")?;
    /// assert_eq!(out.shape("2024/final")?, [3]);
    /// # Ok::<(), h5_write::Error>(())
    /// ```
    ///
    /// # Errors
    /// If there is no name `old`, `new` is invalid or taken, or a group would move into itself.
    pub fn rename(&mut self, old: impl Location, new: impl Location) -> Result<()> {
        self.attempt(old.place(), |engine| engine.links().rename(old.place(), new.place()))
    }

    /// A handle to an object that exists. It follows the object through renames, and keeps it alive after its removal.
    ///
    /// # Errors
    /// If there is no such object in this file.
    pub fn handle(&mut self, object: impl Location) -> Result<Handle> {
        self.attempt(object.place(), |engine| engine.hold(object.place()))
    }

    /// Whether a path ends in a name that exists, whatever that leads to. Unlike a look through a [view](Self::view),
    /// this costs nothing more when there are pending changes.
    ///
    /// # Errors
    /// If the way there leads through a damaged group or out of the file.
    pub fn contains(&self, path: impl Location) -> Result<bool> {
        self.locate_error(self.engine.paths().has_name(path.place()), path.place())
    }

    /// What an object is. Unlike a look through a [view](Self::view), this costs nothing more when there are pending
    /// changes.
    ///
    /// # Errors
    /// If there is no such object in this file, or its header is damaged.
    pub fn kind(&self, object: impl Location) -> Result<ObjectKind> {
        self.locate_error(self.engine.kind(object.place()), object.place())
    }

    /// How many names a group has. It is listed at most once, so the question can come after each change.
    ///
    /// ```
    /// let mut out = h5_write::Writer::in_memory();
    /// out.dataset("runs/0").write([1, 2, 3])?;
    /// let next = out.member_count("runs")?;
    /// out.dataset(format!("runs/{next}")).write([4, 5])?;
    /// assert_eq!(out.shape("runs/1")?, [2]);
    /// # Ok::<(), h5_write::Error>(())
    /// ```
    ///
    /// # Errors
    /// If there is no such group, or it is damaged.
    pub fn member_count(&mut self, group: impl Location) -> Result<usize> {
        self.attempt(group.place(), |engine| engine.count_members(group.place()))
    }

    /// Checks that a new object or link can get this name, and changes nothing.
    ///
    /// # Errors
    /// If the name is invalid or taken, or what comes before it is no group.
    pub fn check_name(&self, path: impl Location) -> Result<()> {
        self.locate_error(self.engine.paths().vacancy(path.place()).map(drop), path.place())
    }

    /// Opens an object for reading, with all changes so far, flushed or not.
    ///
    /// A view stays valid until its object changes, or the writer is rolled back or ends. After that it gives errors,
    /// never old values. It is also a [`Location`]. Chunks that are being filled show as stored without their filters,
    /// unless [`store_chunks`](Self::store_chunks) came before.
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
        let start = self.attempt(base.place(), |engine| engine.view(&base))?;
        // The reader follows the path, since it can also leave the file.
        match path {
            [] => Ok(start),
            [b'/', ..] => start.file().get(path),
            _ if path::names(path).next().is_none() => Ok(start),
            _ => start.into_group()?.get(path),
        }
    }

    /// See [`Engine::unchanged`](crate::engine::Engine::unchanged).
    pub(crate) fn unchanged(&mut self, object: &Handle) -> Result<Option<Object>> {
        self.attempt(object.place(), |engine| engine.unchanged(object))
    }

    /// Whether an object that was reached from an [unchanged](Self::unchanged) one is so too.
    pub(crate) fn is_unchanged(&self, object: &Object) -> bool {
        self.engine.objects().is_settled(Found::Stored(Address(object.id().address())))
    }

    /// A reference to an object, which can be written like any value.
    ///
    /// ```
    /// let mut out = h5_write::Writer::in_memory();
    /// out.dataset("raw").write([3, 1, 2])?;
    /// out.dataset("sorted").write([1, 2, 3])?;
    /// let source = out.reference("raw")?;
    /// out.set_attr("sorted", "source", source)?;
    /// # Ok::<(), h5_write::Error>(())
    /// ```
    ///
    /// # Errors
    /// If there is no such object.
    pub fn reference(&mut self, object: impl Location) -> Result<Reference> {
        self.retarget(&Reference::default(), object)
    }

    /// A reference to a part of a dataset. Write it with the type `DType::reference(ReferenceKind::Region)`.
    ///
    /// # Errors
    /// If there is no such dataset, or the selection lies outside its present shape.
    pub fn region_reference(&mut self, dataset: impl Location, part: impl Borrow<Selection>) -> Result<Reference> {
        self.attempt(dataset.place(), |engine| {
            let id = engine.open(dataset.place())?;
            let plan = Plan::new(part.borrow(), &engine.outline(Found::Known(id))?.shape)?;
            let selection = selection::Selection::of_plan(&plan)?;
            let region = Some(encoded(engine.disk().sizes(), |e| selection.encode(e)));
            engine.reference(id, Referent { region, ..Referent::default() })
        })
    }

    /// A reference to `object` with the region or attribute name that `reference` has, as a copy between files needs.
    ///
    /// # Errors
    /// If there is no such object.
    pub fn retarget(&mut self, reference: &Reference, object: impl Location) -> Result<Reference> {
        self.attempt(object.place(), |engine| {
            let id = engine.open(object.place())?;
            engine.reference(id, reference.referent().cloned().unwrap_or_default())
        })
    }
}
