//! The ways in which a call names an object.

use std::fmt;
use std::sync::Arc;

use h5_read::{Node, path};

/// A position in the table of objects. It stays valid until the next staging, or as long as a [`Handle`] has it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SlotId(pub(super) usize);

impl SlotId {
    pub const ROOT: Self = Self(0);
}

/// A group, dataset or committed datatype of the writer that made it.
///
/// ```
/// let mut out = h5_write::Writer::in_memory();
/// let draft = out.dataset("draft").write([1, 2, 3])?;
/// out.rename("draft", "final")?;
/// out.set_attr(&draft, "units", "m")?;
/// assert!(out.has_attr("final", "units")?);
/// # Ok::<(), h5_write::Error>(())
/// ```
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Handle {
    pub(super) writer: u64,
    pub(super) object: SlotId,
    /// The path by which the object was first known. All of its handles share it.
    pub(super) label: Arc<[u8]>,
}

impl fmt::Debug for Handle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Handle({:?})", String::from_utf8_lossy(&self.label))
    }
}

/// What a [`Location`](crate::Location) stands for. It is displayed as a path from the root, as far as that is known.
///
/// ```
/// use h5_write::Location;
///
/// assert_eq!("/runs/7".place().to_string(), "/runs/7");
/// ```
#[derive(Clone, Copy, Debug)]
pub enum Place<'a> {
    /// A path, which is empty for `base` itself.
    Path {
        /// Where a relative path starts, if not at the root.
        base: Option<&'a Handle>,
        /// Names, separated by `/`.
        path: &'a [u8],
    },
    /// An object from a view.
    Viewed(&'a Node),
    /// No group lists the object.
    Nowhere,
}

impl Place<'_> {
    /// Appends its path. That of an object without a name is empty, and those below such an object are relative.
    pub(super) fn spell(self, out: &mut Vec<u8>) {
        match self {
            Self::Path { base, path } => {
                out.extend_from_slice(base.map_or(b"/", |base| &base.label));
                path::push(out, path);
            }
            Self::Viewed(node) => out.extend_from_slice(h5_read::editing::known_path_of(node)),
            Self::Nowhere => {}
        }
    }
}

impl fmt::Display for Place<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut path = Vec::new();
        self.spell(&mut path);
        f.write_str(&String::from_utf8_lossy(&path))
    }
}
