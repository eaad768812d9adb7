//! HDF5's references as values. They live here so that the reader and the writer share one type.

use std::sync::Arc;

use super::home::Home;

/// What a stored reference type can point to.
///
/// ```
/// use array_core::{DType, Reference, ReferenceKind};
///
/// assert_eq!(DType::of::<Reference>(), DType::reference(ReferenceKind::Object));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ReferenceKind {
    /// An object of the same file: h5py's `ref_dtype`.
    Object,
    /// A selection within a dataset of the same file: h5py's `regionref_dtype`.
    Region,
    /// An object, region or attribute, in any file: the references of HDF5 1.12.
    Any,
}

impl ReferenceKind {
    pub(crate) const fn standard_size(self) -> usize {
        match self {
            Self::Object => 8,
            Self::Region => 12,
            Self::Any => 18,
        }
    }
}

/// A pointer to an object of an HDF5 file, to a region of a dataset, or to an attribute. The default is null.
///
/// The file that it was read from follows it, and a writer makes new ones. Any other file refuses it. It is written as an
/// object reference unless the dataset is given `DType::reference(ReferenceKind::Region)`.
///
/// ```
/// use array_core::{DynArray, ReadArray, Reference};
///
/// let targets = DynArray::new([Reference::default()])?.read::<Reference>()?;
/// assert!(targets[0].is_null());
/// # Ok::<(), array_core::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Reference(Option<Arc<Referent>>);

/// What a reference that is not null points to.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Referent {
    /// The address of the object's header.
    pub address: u64,
    /// The name of the file, if it is another one.
    pub file: Option<Vec<u8>>,
    /// A region's selection, serialized as HDF5 does.
    pub region: Option<Vec<u8>>,
    /// An attribute's name.
    pub attribute: Option<Vec<u8>>,
    /// The file that it was read from, or made for.
    pub home: Home,
}

impl Reference {
    /// Whether it points nowhere.
    pub fn is_null(&self) -> bool {
        self.0.is_none()
    }

    /// Whether it points to a region of a dataset.
    pub fn is_region(&self) -> bool {
        self.referent().is_some_and(|referent| referent.region.is_some())
    }

    /// The name of the attribute, if it points to one.
    pub fn attribute_name(&self) -> Option<&[u8]> {
        self.referent()?.attribute.as_deref()
    }

    /// A reference to the object whose header lies at `address`, which is how C keeps one. It fits any file.
    pub fn from_address(address: u64) -> Self {
        Self::to(Referent { address, ..Referent::default() })
    }

    /// The address of the header of the object that it points to.
    pub fn address(&self) -> Option<u64> {
        self.referent().map(|referent| referent.address)
    }

    /// The name of the file that it points into, if that is another than its own.
    pub fn file_name(&self) -> Option<&[u8]> {
        self.referent()?.file.as_deref()
    }

    #[doc(hidden)]
    pub fn to(referent: Referent) -> Self {
        Self(Some(Arc::new(referent)))
    }

    /// The same reference, as one of that file.
    #[doc(hidden)]
    #[must_use]
    pub fn at_home_in(mut self, home: &Home) -> Self {
        if let Some(referent) = &mut self.0 {
            Arc::make_mut(referent).home = home.clone();
        }
        self
    }

    #[doc(hidden)]
    pub fn referent(&self) -> Option<&Referent> {
        self.0.as_deref()
    }
}
