//! How a call names an object: by path, by handle, or by a path below a handle.

use std::fmt;
use std::sync::Arc;

use h5_read::Node;
use smallvec::SmallVec;

use crate::object::ObjectId;

/// A group, dataset or committed datatype of the [`Writer`](crate::Writer) that made it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Handle {
    pub(crate) writer: u64,
    pub(crate) object: ObjectId,
    /// The path by which the object was first known. All of its handles share it.
    pub(crate) label: Arc<[u8]>,
}

impl fmt::Debug for Handle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Handle({:?})", String::from_utf8_lossy(&self.label))
    }
}

/// In place of a path, makes an object that no group lists. [`hard_link`](crate::Writer::hard_link) can name it later.
#[derive(Clone, Copy, Debug)]
pub struct Unnamed;

/// Where an object is, or is to be made.
///
/// | argument | meaning |
/// | --- | --- |
/// | `"climate/field"`, or the same as bytes | a path from the root, which is `"/"`; soft links are followed, external ones are not |
/// | `&handle` | that object |
/// | `(&handle, "field")` | a path from that group |
/// | `&object` from a [view](crate::Writer::view) | that object |
/// | [`Unnamed`] | nowhere, for a new object |
pub trait Location {
    /// The location in the one form that all kinds share.
    fn place(&self) -> Place<'_>;
}

/// What a [`Location`] stands for. It is displayed as a path from the root, as far as that is known.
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

impl fmt::Display for Place<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut path = Vec::new();
        crate::paths::spell(*self, &mut path);
        f.write_str(&String::from_utf8_lossy(&path))
    }
}

/// A place that a builder keeps. `None` is nowhere.
#[derive(Debug)]
pub struct OwnedPlace(Option<(Option<Handle>, SmallVec<[u8; 48]>)>);

impl Place<'_> {
    pub(crate) fn to_owned(self) -> OwnedPlace {
        match self {
            Self::Path { base, path } => OwnedPlace(Some((base.cloned(), SmallVec::from_slice(path)))),
            // Builders make new objects, which need a name.
            Self::Viewed(_) => OwnedPlace(Some((None, SmallVec::new()))),
            Self::Nowhere => OwnedPlace(None),
        }
    }
}

impl OwnedPlace {
    pub fn borrowed(&self) -> Place<'_> {
        self.0.as_ref().map_or(Place::Nowhere, |(base, path)| Place::Path { base: base.as_ref(), path })
    }
}

macro_rules! paths {
    ($([$($generics:tt)*] $path:ty),*) => {$(
        impl<$($generics)*> Location for $path {
            fn place(&self) -> Place<'_> {
                Place::Path { base: None, path: self.as_ref() }
            }
        }
    )*};
}
paths!([] str, [] String, [] [u8], [] Vec<u8>, [const N: usize] [u8; N]);

impl Location for Handle {
    fn place(&self) -> Place<'_> {
        Place::Path { base: Some(self), path: &[] }
    }
}

impl<P: AsRef<[u8]>> Location for (&Handle, P) {
    fn place(&self) -> Place<'_> {
        Place::Path { base: Some(self.0), path: self.1.as_ref() }
    }
}

macro_rules! viewed {
    ($($object:ty),*) => {$(
        impl Location for $object {
            fn place(&self) -> Place<'_> {
                Place::Viewed(self)
            }
        }
    )*};
}
viewed!(Node, h5_read::Object, h5_read::Group, h5_read::Dataset, h5_read::Datatype);

impl Location for Unnamed {
    fn place(&self) -> Place<'_> {
        Place::Nowhere
    }
}

impl<L: Location + ?Sized> Location for &L {
    fn place(&self) -> Place<'_> {
        L::place(self)
    }
}
