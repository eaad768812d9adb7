//! What a name in a group stands for.

use h5_format::message::{self, LinkTarget};
use smallvec::SmallVec;

use crate::objects::ObjectId;

/// What a name in a group stands for. Paths and file names are bytes, since HDF5's need not be UTF-8.
///
/// ```
/// use h5_read::Link;
///
/// # let mut out = h5_write::Writer::in_memory();
/// # out.soft_link("latest", "/runs/7")?;
/// # let file = h5_read::File::options().open_source(h5_read::MemorySource::new(out.into_bytes()?), "run.h5")?;
/// assert_eq!(file.link("latest")?, Link::Soft(b"/runs/7".into()));
/// # Ok::<(), h5_read::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Link {
    /// An object of the same file, which may have other names too.
    Hard(ObjectId),
    /// A path in the same file, which need not exist.
    Soft(Vec<u8>),
    /// A path in another file, neither of which need exist.
    External {
        /// The file's name, as it was given.
        file: Vec<u8>,
        /// The path from that file's root.
        path: Vec<u8>,
    },
    /// A link that only the program which wrote it can follow.
    UserDefined {
        /// The number of its class, from 65 to 255.
        kind: u8,
        /// What that program stored.
        data: Vec<u8>,
    },
}

/// A link with its name.
#[derive(Clone)]
pub(crate) struct NamedLink {
    pub name: SmallVec<[u8; 24]>,
    pub link: Link,
    /// Its place in the order of creation, or zero where that is not tracked.
    pub creation_order: u64,
}

impl From<message::Link<'_>> for NamedLink {
    fn from(message: message::Link) -> Self {
        let link = match message.target {
            LinkTarget::Hard(address) => Link::Hard(ObjectId(address)),
            LinkTarget::Soft(path) => Link::Soft(path.into()),
            LinkTarget::External { file, path } => Link::External { file: file.into(), path: path.into() },
            LinkTarget::UserDefined { kind, data } => Link::UserDefined { kind, data: data.into() },
        };
        Self { name: SmallVec::from_slice(message.name), link, creation_order: message.creation_order.unwrap_or(0) }
    }
}

impl NamedLink {
    /// The bytes of its name and target.
    pub fn weight(&self) -> u64 {
        let target = match &self.link {
            Link::Hard(_) => 0,
            Link::Soft(data) | Link::UserDefined { data, .. } => data.len(),
            Link::External { file, path } => file.len() + path.len(),
        };
        (self.name.len() + target) as u64
    }
}
