//! Groups: maps from names to links.

mod entry;
mod external;
mod link;
mod lookup;
pub(crate) mod resolve;
mod storage;
mod symbol_table;
mod walk;

use std::ops::Deref;

use array_core::internal::Context;
use array_core::{ErrorKind, Result};
pub use entry::{Entries, Entry};
use h5_format::message::{LinkInfo, MessageType};
pub use link::Link;
pub(crate) use link::NamedLink;
pub(crate) use storage::{Links, symbol_table_of};
pub(crate) use walk::FirstPaths;
pub use walk::Walk;

use crate::objects::{Dataset, Node, Object, if_none_vanished};

/// A map from names to objects. It dereferences to its [`Node`].
///
/// A path is text or bytes. It starts here, or at the root if it starts with `/`, and soft and external links in it
/// are followed. A look-up descends the group's index, and lists nothing.
///
/// ```
/// use h5_read::{File, Link};
///
/// # std::env::set_current_dir("../../fixtures/hdf5")?;
/// let coordinates = File::open("climate.h5")?.group("coordinates")?;
/// for entry in coordinates.entries()? {
///     if let Link::Hard(_) = entry.link() {
///         println!("{}: {} attributes", entry.name(), entry.open()?.attrs()?.len());
///     }
/// }
/// # Ok::<(), h5_read::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Group(pub(crate) Node);

impl Group {
    /// The object at `path`.
    ///
    /// # Errors
    /// [`NotFound`](ErrorKind::NotFound) if there is none, as behind a dangling link; [`Limit`](ErrorKind::Limit) for
    /// links that form a cycle; and if an external link names a file that [may not be opened](crate::OtherFiles).
    pub fn get(&self, path: impl AsRef<[u8]>) -> Result<Object> {
        self.find(path.as_ref())?.into_object()
    }

    /// The group at `path`.
    ///
    /// ```
    /// # std::env::set_current_dir("../../fixtures/hdf5")?;
    /// let file = h5_read::File::open("climate.h5")?;
    /// let surface = file.group("surface")?;
    /// assert!(surface.contains("temperature")? && surface.contains("/stations")?);
    /// # Ok::<(), h5_read::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`get`](Self::get), and [`TypeMismatch`](ErrorKind::TypeMismatch) if it is something else.
    pub fn group(&self, path: impl AsRef<[u8]>) -> Result<Group> {
        self.get(path)?.into_group()
    }

    /// The dataset at `path`. None of its data is read yet.
    ///
    /// ```
    /// use h5_read::ReadArray;
    ///
    /// # std::env::set_current_dir("../../fixtures/hdf5")?;
    /// let file = h5_read::File::open("climate.h5")?;
    /// assert_eq!(file.dataset("surface/temperature")?.shape(), [12, 36, 72]);
    /// # Ok::<(), h5_read::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`get`](Self::get), and [`TypeMismatch`](ErrorKind::TypeMismatch) if it is something else.
    pub fn dataset(&self, path: impl AsRef<[u8]>) -> Result<Dataset> {
        self.get(path)?.into_dataset()
    }

    /// The last link of `path`, which is not followed.
    ///
    /// # Errors
    /// As for [`get`](Self::get), on the way to that link.
    pub fn link(&self, path: impl AsRef<[u8]>) -> Result<Link> {
        let mut lookup = self.lookup();
        match lookup.parent(self, path.as_ref())? {
            (group, Some(name)) => lookup.link(&group, name),
            (object, None) => Ok(Link::Hard(object.id())),
        }
    }

    /// Whether there is a link at `path`, even a dangling one, as h5py's `in` tells.
    ///
    /// # Errors
    /// As for [`link`](Self::link), except that nothing is missing.
    pub fn contains(&self, path: impl AsRef<[u8]>) -> Result<bool> {
        match self.link(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
            other => other.map(|_| true),
        }
    }

    /// Its links, in the byte order of their names. None of their objects is read yet.
    ///
    /// ```
    /// # std::env::set_current_dir("../../fixtures/hdf5")?;
    /// let file = h5_read::File::open("climate.h5")?;
    /// assert_eq!(file.group("coordinates")?.entries()?.len(), 3);
    /// # Ok::<(), h5_read::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the group is damaged.
    pub fn entries(&self) -> Result<Entries> {
        Ok(Entries::new(self.clone(), self.links()?))
    }

    /// Its links in the order of their creation where that [is tracked](Self::tracks_link_order), and otherwise in that
    /// of their names.
    ///
    /// # Errors
    /// If the group is damaged.
    pub fn entries_by_creation(&self) -> Result<Entries> {
        let mut links = self.links()?;
        links.sort_by_key(|link| link.creation_order);
        Ok(Entries::new(self.clone(), links))
    }

    /// Whether the file records the order in which its links were made, as netCDF-4 does.
    pub fn tracks_link_order(&self) -> bool {
        let info = self.header().decode(self.store(), MessageType::LINK_INFO, LinkInfo::decode);
        matches!(info, Ok(Some(LinkInfo { next_order: Some(_), .. })))
    }

    /// Every link below this group, depth first, each group's in the byte order of their names.
    ///
    /// Soft and external links are listed but not followed, and a group with several names is entered once, so the walk
    /// ends whatever cycles the file has. An object whose header or links are damaged gives an error after its own
    /// entry, and the walk goes on.
    ///
    /// ```
    /// # std::env::set_current_dir("../../fixtures/hdf5")?;
    /// let file = h5_read::File::open("climate.h5")?;
    /// for entry in file.walk() {
    ///     println!("{}", entry?.path());
    /// }
    /// # Ok::<(), h5_read::Error>(())
    /// ```
    pub fn walk(&self) -> Walk {
        Walk::new(self)
    }

    fn links(&self) -> Result<Vec<NamedLink>> {
        let list = |group: &Node| Links::intact(group.container(), group.header(), &group.container().damage());
        self.with_retries(&|before, now: &Vec<NamedLink>| if_none_vanished(before, now, |link| &link.name), list)
            .context(|| self.place())
    }
}

impl Deref for Group {
    type Target = Node;

    fn deref(&self) -> &Node {
        &self.0
    }
}
