//! Groups, datasets and committed datatypes, and what they have in common.

use std::fmt;
use std::ops::Deref;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};

use array_core::internal::{Context, error};
use array_core::{Error, Result};
use foldhash::HashMap;
use h5_format::Address;
use h5_format::message::MessageType;

use crate::objects::{Container, Dataset, Datatype, Descent, Group, Name};
use crate::store::{Place, Store};
use crate::structure::Header;

/// Tells the objects of one file apart, whatever names they have. Ids from different files are not comparable.
///
/// ```
/// # let mut out = h5_write::Writer::in_memory();
/// # out.dataset("runs/7").write([1])?;
/// # out.soft_link("latest", "/runs/7")?;
/// # let file = h5_read::File::options().open_source(h5_read::MemorySource::new(out.into_bytes()?), "run.h5")?;
/// assert_eq!(file.get("latest")?.id(), file.get("runs/7")?.id());
/// # Ok::<(), h5_read::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ObjectId(pub(crate) Address);

impl ObjectId {
    /// The address of the object's header, as `h5ls -v` prints it.
    pub fn address(self) -> u64 {
        self.0.0
    }
}

/// Anything that a link or a reference leads to. It dereferences to its [`Node`].
///
/// ```
/// use h5_read::{Object, ReadArray};
///
/// # std::env::set_current_dir("../../fixtures/hdf5")?;
/// let file = h5_read::File::open("climate.h5")?;
/// match file.get("stations")? {
///     Object::Group(group) => println!("{} members", group.entries()?.len()),
///     Object::Dataset(dataset) => println!("shape {:?}", dataset.shape()),
///     other => println!("{} is something else", other.path()),
/// }
/// # Ok::<(), h5_read::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Object {
    /// A map from names to objects.
    Group(Group),
    /// An array.
    Dataset(Dataset),
    /// A committed datatype.
    Datatype(Datatype),
}

impl Object {
    /// The group that this is.
    ///
    /// # Errors
    /// If it is something else.
    pub fn into_group(self) -> Result<Group> {
        if let Self::Group(group) = self { Ok(group) } else { Err(self.is_not("group")) }
    }

    /// The dataset that this is.
    ///
    /// # Errors
    /// If it is something else.
    pub fn into_dataset(self) -> Result<Dataset> {
        if let Self::Dataset(dataset) = self { Ok(dataset) } else { Err(self.is_not("dataset")) }
    }

    /// The committed datatype that this is.
    ///
    /// # Errors
    /// If it is something else.
    pub fn into_datatype(self) -> Result<Datatype> {
        if let Self::Datatype(datatype) = self { Ok(datatype) } else { Err(self.is_not("datatype")) }
    }

    fn is_not(&self, wanted: &str) -> Error {
        let found = match self {
            Self::Group(_) => "group",
            Self::Dataset(_) => "dataset",
            Self::Datatype(_) => "datatype",
        };
        error!(TypeMismatch, "{}: it is a {found}, not a {wanted}", self.place())
    }
}

impl Deref for Object {
    type Target = Node;

    fn deref(&self) -> &Node {
        match self {
            Self::Group(group) => group,
            Self::Dataset(dataset) => dataset,
            Self::Datatype(datatype) => datatype,
        }
    }
}

/// What every [`Object`] has: a file, a path, an identity and attributes.
///
/// ```
/// fn has_units(node: &h5_read::Node) -> h5_read::Result<bool> {
///     node.has_attr("units")
/// }
///
/// # std::env::set_current_dir("../../fixtures/hdf5")?;
/// let file = h5_read::File::open("climate.h5")?;
/// let temperature = file.dataset("surface/temperature")?;
/// assert!(has_units(&temperature)? && !has_units(&file)?);
/// # Ok::<(), h5_read::Error>(())
/// ```
#[derive(Clone)]
pub struct Node(Arc<Inner>);

struct Inner {
    container: Arc<Container>,
    header: Header,
    /// The path is searched for on demand if the object was opened by its address.
    path: OnceLock<Name>,
    notes: OnceLock<Box<Notes>>,
}

/// What is worked out once for an object, so that a loop of calls on it is not quadratic.
#[derive(Default)]
pub(super) struct Notes {
    pub link_count: OnceLock<u64>,
    pub attr_count: OnceLock<u64>,
    /// Whether an attribute has been looked up. One look-up is quicker without an index.
    pub was_searched: AtomicBool,
    /// Which of the header's frames has the attribute of each name. `None` if any name is damaged or repeats.
    pub attr_frames: OnceLock<Option<HashMap<Box<[u8]>, usize>>>,
}

impl Node {
    pub(crate) fn root(container: Arc<Container>) -> Self {
        let header = container.root().clone();
        Self::new(container, header, Some(Name::new(b"/".into())))
    }

    /// Reads the header in this very snapshot, whether or not a writer has overtaken it.
    pub(super) fn read(container: &Arc<Container>, address: Address, path: Option<Name>) -> Result<Self> {
        Ok(Self::new(container.clone(), container.header(address)?, path))
    }

    pub(crate) fn renamed(&self, path: Option<Name>) -> Self {
        Self::new(self.container().clone(), self.header().clone(), path)
    }

    pub(super) fn new(container: Arc<Container>, header: Header, path: Option<Name>) -> Self {
        let path = path.map_or_else(OnceLock::new, OnceLock::from);
        Self(Arc::new(Inner { container, header, path, notes: OnceLock::new() }))
    }

    /// The path by which it was opened, with U+FFFD for bytes that are not UTF-8.
    ///
    /// An object that was reached by a reference has the first path that a [walk](Group::walk) finds, or an empty one
    /// if it has no name. The first such call on a file walks all of it.
    pub fn path(&self) -> &str {
        self.full_name().text()
    }

    /// The exact bytes of [`path`](Self::path).
    pub fn path_bytes(&self) -> &[u8] {
        self.full_name().bytes()
    }

    /// Its identity within its file.
    pub fn id(&self) -> ObjectId {
        ObjectId(self.header().address)
    }

    /// The number of hard links to it. For a committed datatype, the datasets and attributes that use it count too.
    ///
    /// # Errors
    /// If the message that holds it is damaged.
    pub fn link_count(&self) -> Result<u32> {
        self.header().link_count(self.store().sizes()).context(|| self.place())
    }

    /// Whether its file was opened with [`salvage`](crate::OpenOptions::salvage).
    #[doc(hidden)]
    pub fn is_salvaged(&self) -> bool {
        self.container().salvage().is_some()
    }

    fn full_name(&self) -> &Name {
        self.0.path.get_or_init(|| self.container().first_paths().path_of(self.header().address))
    }

    /// Its path, unless finding that would take a walk.
    pub(crate) fn known_path(&self) -> Option<&Name> {
        self.0.path.get()
    }

    pub(crate) fn container(&self) -> &Arc<Container> {
        &self.0.container
    }

    pub(crate) fn store(&self) -> &Store {
        self.0.container.store()
    }

    pub(crate) fn header(&self) -> &Header {
        &self.0.header
    }

    pub(super) fn notes(&self) -> &Notes {
        self.0.notes.get_or_init(Box::default)
    }

    /// See [`Container::while_current`].
    #[inline]
    pub(crate) fn while_current<T>(&self, read: impl FnOnce() -> Result<T>) -> Result<T> {
        self.container().while_current(self.header().address, read)
    }

    /// Names the file and the object in an error.
    pub(crate) fn place(&self) -> String {
        match self.known_path().map(Name::text) {
            None | Some("") => self.container().place_of(Place("object", self.header().address)),
            Some(path) => self.container().place_of(path),
        }
    }

    pub(crate) fn is_group(&self) -> bool {
        self.header().is_group()
    }

    pub(crate) fn into_object(self) -> Result<Object> {
        self.into_object_within(&Descent::default())
    }

    pub(crate) fn into_object_within(self, descent: &Descent) -> Result<Object> {
        let header = self.header();
        // A dataset whose dataspace is lost must not pass for a datatype.
        let is_damaged_dataset =
            header.damage.is_some() && (header.has(MessageType::LAYOUT) || header.has(MessageType::FILL_VALUE));
        if header.is_group() {
            Ok(Object::Group(Group(self)))
        } else if header.is_dataset() {
            Dataset::open(&self, descent).map(Object::Dataset).context(|| self.place())
        } else if header.is_datatype() && !is_damaged_dataset {
            Ok(Object::Datatype(Datatype::open(self)))
        } else {
            let unknown = || error!(Corrupt, "it is no group, dataset or datatype");
            Err(header.damage.clone().unwrap_or_else(unknown)).context(|| self.place())
        }
    }
}

impl fmt::Debug for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.place().fmt(f)
    }
}
