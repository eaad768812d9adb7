//! How a call names an object: by path, by handle, or by a path below a handle.

use h5_read::Node;
use smallvec::SmallVec;

use crate::engine::{Handle, Place};

/// In place of a path, makes an object that no group lists. [`hard_link`](crate::Writer::hard_link) can name it later.
///
/// A group or dataset that gets neither a name nor a reference is freed with its last handle.
///
/// ```
/// let mut out = h5_write::Writer::in_memory();
/// let result = out.dataset(h5_write::Unnamed).write([1, 2, 3])?;
/// out.hard_link("result", &result)?;
/// # Ok::<(), h5_write::Error>(())
/// ```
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
///
/// ```
/// let mut out = h5_write::Writer::in_memory();
/// let runs = out.group("runs").create()?;
/// let first = out.dataset((&runs, "first")).write([1, 2, 3])?;
/// assert_eq!(out.shape(&first)?, out.shape("runs/first")?);
/// # Ok::<(), h5_write::Error>(())
/// ```
pub trait Location {
    /// The location in the one form that all kinds share.
    fn place(&self) -> Place<'_>;
}

/// A place that a builder keeps. `None` is nowhere.
#[derive(Debug)]
pub struct OwnedPlace(Option<(Option<Handle>, SmallVec<[u8; 48]>)>);

impl OwnedPlace {
    pub fn new(at: impl Location) -> Self {
        match at.place() {
            Place::Path { base, path } => Self(Some((base.cloned(), SmallVec::from_slice(path)))),
            // Builders make new objects, which need a name.
            Place::Viewed(_) => Self(Some((None, SmallVec::new()))),
            Place::Nowhere => Self(None),
        }
    }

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
