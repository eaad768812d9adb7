//! Lists the arrays of a file of any format.

use std::borrow::Cow;

use array_core::Result;

use crate::{AnyArray, File, h5, npz};

impl File {
    /// The array of an `.npy` file, the members of an `.npz` archive that are arrays, or the datasets of an HDF5 file.
    ///
    /// Each is opened when its turn comes, and none is read. A dataset comes once, under the first name that a
    /// [walk](h5::Group::walk) finds; soft and external links are not followed. An item is an error if something cannot
    /// be opened, and the others still follow.
    ///
    /// ```
    /// use arrayio::prelude::*;
    ///
    /// # std::env::set_current_dir("../../fixtures/hdf5")?;
    /// for named in arrayio::open("climate.h5")?.arrays() {
    ///     let named = named?;
    ///     println!("{}: {:?} of {}", named.path(), named.array().shape(), named.array().dtype());
    /// }
    /// # Ok::<(), arrayio::Error>(())
    /// ```
    pub fn arrays(&self) -> Box<dyn Iterator<Item = Result<NamedArray>> + Send + Sync> {
        match self {
            Self::Npy(file) => Box::new(std::iter::once(Ok(NamedArray::new(b"data", file.clone())))),
            Self::Npz(file) => Box::new(file.members().filter_map(|member| of_member(&member).transpose())),
            Self::Hdf5(file) => Box::new(file.walk().filter_map(|entry| entry.and_then(of_entry).transpose())),
        }
    }
}

fn of_member(member: &npz::Member) -> Result<Option<NamedArray>> {
    if !member.is_array()? {
        return Ok(None);
    }
    Ok(Some(NamedArray::new(member.name().as_bytes(), member.array()?)))
}

fn of_entry(entry: h5::Entry) -> Result<Option<NamedArray>> {
    if entry.is_repeat() || !matches!(entry.link(), h5::Link::Hard(_)) {
        return Ok(None);
    }
    let h5::Object::Dataset(dataset) = entry.open()? else { return Ok(None) };
    let path = entry.path_bytes();
    Ok(Some(NamedArray::new(path.strip_prefix(b"/").unwrap_or(path), dataset)))
}

/// An array with its path in its file; from [`File::arrays`].
///
/// ```
/// use arrayio::prelude::*;
///
/// # std::env::set_current_dir("../../fixtures/hdf5")?;
/// let file = arrayio::open("climate.h5")?;
/// let first = file.arrays().next().expect("the file has arrays")?;
/// assert_eq!(first.path(), "coordinates/latitude");
/// assert_eq!(first.into_array().shape(), [36]);
/// # Ok::<(), arrayio::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct NamedArray {
    path: Vec<u8>,
    array: AnyArray,
}

impl NamedArray {
    fn new(path: &[u8], array: impl Into<AnyArray>) -> Self {
        Self { path: path.into(), array: array.into() }
    }

    /// Its path from the root, such as `climate/field` or `data`, with U+FFFD for bytes that are not UTF-8.
    pub fn path(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.path)
    }

    /// The exact path, under which [`File::array`] finds it.
    pub fn path_bytes(&self) -> &[u8] {
        &self.path
    }

    /// The array.
    pub fn array(&self) -> &AnyArray {
        &self.array
    }

    /// The array, without its path.
    pub fn into_array(self) -> AnyArray {
        self.array
    }
}
