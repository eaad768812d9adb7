//! An open file of any format.

use array_core::Result;
use array_core::internal::{Backend, Context, error};

use crate::{AnyArray, h5, npy, npz};

/// A file from [`open`](crate::open). Match on it for what only one format has.
///
/// ```
/// # std::env::set_current_dir("../../fixtures/hdf5")?;
/// if let arrayio::File::Hdf5(file) = arrayio::open("climate.h5")? {
///     assert!(file.has_attr("title")?);
/// }
/// # Ok::<(), arrayio::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
#[allow(clippy::large_enum_variant, reason = "there are few open files, and a box would show in every match")]
pub enum File {
    /// One array.
    Npy(npy::File),
    /// An archive of arrays.
    Npz(npz::File),
    /// A tree of groups and datasets.
    Hdf5(h5::File),
}

impl File {
    /// The member or dataset at `path`. The array of an `.npy` file is at `/`, and is also named `data`.
    ///
    /// ```
    /// use arrayio::prelude::*;
    ///
    /// # let folder = tempfile::tempdir()?;
    /// # std::env::set_current_dir(&folder)?;
    /// arrayio::npy::save("rain.npy", [0.5, 12.0])?;
    /// assert_eq!(arrayio::open("rain.npy")?.array("/")?.read::<f64>()?[..], [0.5, 12.0]);
    /// # Ok::<(), arrayio::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`NotFound`](crate::ErrorKind::NotFound) if there is none, and those of the format's own look-up.
    pub fn array(&self, path: impl AsRef<[u8]>) -> Result<AnyArray> {
        let name = String::from_utf8_lossy(path.as_ref());
        let relative = name.strip_prefix('/').unwrap_or(&name);
        match self {
            Self::Npy(file) if matches!(relative, "" | "data") => Ok(file.clone().into()),
            Self::Npy(file) => Err(error!(NotFound, "the one array of an .npy file is \"data\", not {name:?}"))
                .context(|| file.error_place()),
            Self::Npz(file) => file.member(&name).or_else(|_| file.member(relative))?.array().map(AnyArray::from),
            Self::Hdf5(file) => file.dataset(&path).map(AnyArray::from),
        }
    }
}
