//! One type for the arrays of all formats.

use array_core::internal::{Backend, Plan, Target};
use array_core::{DType, Decoded, ReadArray, Result};

use crate::{h5, npy, npz};

/// A stored array of any format. It is read through [`ReadArray`], and made with `From`.
///
/// ```no_run
/// use arrayio::{AnyArray, ReadArray, h5, npy};
///
/// let shards: [AnyArray; 2] = [npy::File::open("a.npy")?.into(), h5::File::open("b.h5")?.dataset("images")?.into()];
/// let rows: u64 = shards.iter().map(|shard| shard.shape()[0]).sum();
/// # Ok::<(), arrayio::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum AnyArray {
    /// An `.npy` file.
    Npy(npy::File),
    /// A member of an `.npz` archive.
    Npz(npz::MemberArray),
    /// An HDF5 dataset.
    Dataset(h5::Dataset),
    /// An HDF5 attribute.
    Attribute(h5::Attribute),
    /// An array as a convention means it.
    Decoded(Decoded),
}

macro_rules! variants {
    ($($variant:ident($array:ty)),*) => {
        $(impl From<$array> for AnyArray {
            fn from(array: $array) -> Self {
                Self::$variant(array)
            }
        })*

        impl AnyArray {
            fn backend(&self) -> &dyn Backend {
                match self {
                    $(Self::$variant(array) => array,)*
                }
            }
        }
    };
}
variants!(Npy(npy::File), Npz(npz::MemberArray), Dataset(h5::Dataset), Attribute(h5::Attribute), Decoded(Decoded));

impl Backend for AnyArray {
    fn stored_shape(&self) -> &[u64] {
        self.backend().stored_shape()
    }

    fn stored_dtype(&self) -> &DType {
        self.backend().stored_dtype()
    }

    fn fill(&self, plan: &Plan, target: &mut Target<'_>) -> Result<()> {
        self.backend().fill(plan, target)
    }

    fn underlying(&self) -> Option<&dyn Backend> {
        Some(self.backend())
    }
}

impl ReadArray for AnyArray {}
