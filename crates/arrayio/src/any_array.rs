//! One type for the arrays of all formats.

use array_core::internal::{Backend, Plan, Target};
use array_core::{DType, Decoded, ReadArray, Result};

use crate::{h5, npy, npz};

/// A stored array of any format. It is read through [`ReadArray`], and made with `From`.
///
/// ```
/// use arrayio::{AnyArray, ReadArray, h5, npy};
///
/// # let folder = tempfile::tempdir()?;
/// # std::fs::copy("../../fixtures/hdf5/climate.h5", folder.path().join("climate.h5"))?;
/// # std::env::set_current_dir(&folder)?;
/// # npy::save("more.npy", [1.0, 2.0])?;
/// let latitudes = h5::File::open("climate.h5")?.dataset("coordinates/latitude")?;
/// let shards: [AnyArray; 2] = [latitudes.into(), npy::File::open("more.npy")?.into()];
/// assert_eq!(shards.iter().map(|shard| shard.shape()[0]).sum::<u64>(), 38);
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
