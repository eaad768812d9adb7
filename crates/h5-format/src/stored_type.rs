//! The handle that carries a datatype from the reader to the writer.

use std::fmt;
use std::sync::Arc;

use array_core::{DType, Encoding, Kind, Result, StringType};

use crate::Sizes;
use crate::message::datatype::Class;
use crate::message::{Datatype, Generation};

/// An element type exactly as an HDF5 file stores it, with the details that a `DType` leaves out.
///
/// The reader gives one for each dataset, attribute and committed datatype, and the writer takes it to store the same.
#[derive(Clone)]
pub struct StoredType(Arc<(Datatype, Result<DType>)>);

impl StoredType {
    /// What the elements mean.
    ///
    /// # Errors
    /// For the few types whose values cannot be read, such as integers of more than 128 bits.
    pub fn dtype(&self) -> Result<&DType> {
        self.0.1.as_ref().map_err(Clone::clone)
    }

    /// Whether it uses the complex class of HDF5 2.0, which the writer replaces by h5py's compound.
    #[doc(hidden)]
    pub fn has_complex_class(&self) -> bool {
        self.datatype().contains(&|class| matches!(class, Class::Complex(_)))
    }

    /// The type as libhdf5 shows it. Unlike [`dtype`](Self::dtype), it does not take h5py's enum for a bool, nor its
    /// record for a complex number. The bytes of elements are the same.
    ///
    /// # Errors
    /// As for [`dtype`](Self::dtype).
    pub fn literal(&self) -> Result<DType> {
        self.datatype().to_literal_dtype()
    }

    /// The reverse of [`literal`](Self::literal): a type with exactly this layout, for a writer.
    ///
    /// # Errors
    /// If HDF5 has no such type, or it has HDF5's own class of complex numbers, which cannot be written.
    pub fn from_literal(dtype: &DType) -> Result<Self> {
        Datatype::from_literal_dtype(dtype).map(Self::new)
    }

    #[doc(hidden)]
    pub fn new(datatype: Datatype) -> Self {
        let dtype = datatype.to_dtype();
        Self(Arc::new((datatype, dtype)))
    }

    /// The type in which to write elements of `wanted`. They have to be converted to its [`dtype`](Self::dtype),
    /// which has UTF-8 for UTF-32 and pointers of the standard size.
    #[doc(hidden)]
    pub fn from_dtype(wanted: &DType, generation: Generation) -> Result<Self> {
        let dtype = storable(&wanted.with_standard_pointers()?)?;
        let mut datatype = Datatype::from_dtype(&dtype)?;
        datatype.choose_versions(generation);
        Ok(Self(Arc::new((datatype, Ok(dtype)))))
    }

    /// The same type for a file with `sizes` that libhdf5 1.x can read.
    #[doc(hidden)]
    pub fn for_writing(&self, generation: Generation, sizes: Sizes) -> Result<Self> {
        let mut datatype = self.datatype().clone();
        datatype.relocate(sizes)?;
        datatype.choose_versions(generation);
        Ok(if datatype == *self.datatype() { self.clone() } else { Self::new(datatype) })
    }

    #[doc(hidden)]
    pub fn datatype(&self) -> &Datatype {
        &self.0.0
    }
}

/// Replaces the strings that HDF5 lacks. No character takes more bytes in UTF-8 than in UTF-32.
fn storable(dtype: &DType) -> Result<DType> {
    dtype.map_leaves(&mut |leaf| match leaf.kind() {
        Kind::String(text) => {
            let encoding = if text.encoding() == Encoding::Ascii { Encoding::Ascii } else { Encoding::Utf8 };
            DType::new(leaf.size().max(1), Kind::String(StringType::new(encoding, text.padding())))
        }
        Kind::Sequence(base) => storable(base).map(DType::sequence),
        _ => Ok(leaf.clone()),
    })
}

impl PartialEq for StoredType {
    fn eq(&self, other: &Self) -> bool {
        self.datatype() == other.datatype()
    }
}

impl Eq for StoredType {}

impl fmt::Debug for StoredType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.dtype() {
            Ok(dtype) => write!(f, "StoredType({dtype})"),
            Err(error) => write!(f, "StoredType({error})"),
        }
    }
}
