//! The public calls: a set is made from one file, or from the sets or parts of several.

use std::fmt;
use std::io::{self, Write};

use array_core::Result;
use array_core::internal::{Context, bail, ensure};

use crate::contents::{Contents, check_path};
use crate::indexing::Indexing;
use crate::notes::Note;
use crate::{concat, hdf5, json, numpy};

/// An open file of any format. A reference to one converts to this.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Input<'a> {
    /// Its array is called `data`.
    Npy(&'a npy_core::File),
    /// Only members that are not compressed can be read in place.
    Npz(&'a npz::File),
    /// Its axes are named as netCDF names them.
    Hdf5(&'a h5_read::File),
}

impl Input<'_> {
    fn index(self, location: &str, joined_along: Option<&str>) -> Result<Contents> {
        let indexing = Indexing { location: location.into(), joined_along };
        match self {
            Self::Npy(file) => numpy::index_npy(file, &indexing),
            Self::Npz(file) => numpy::index_npz(file, &indexing),
            Self::Hdf5(file) => hdf5::index(file, &indexing),
        }
    }
}

impl<'a> From<&'a npy_core::File> for Input<'a> {
    fn from(file: &'a npy_core::File) -> Self {
        Self::Npy(file)
    }
}

impl<'a> From<&'a npz::File> for Input<'a> {
    fn from(file: &'a npz::File) -> Self {
        Self::Npz(file)
    }
}

impl<'a> From<&'a h5_read::File> for Input<'a> {
    fn from(file: &'a h5_read::File) -> Self {
        Self::Hdf5(file)
    }
}

/// A kerchunk reference set (version 1, with Zarr version 2 metadata): groups and arrays in Zarr's terms, with the
/// place of each chunk in its file.
///
/// # Types and filters
///
/// - Integers, IEEE floats, complex numbers, bools, dates, fixed strings and opaque bytes keep their type. Zarr shows
///   any bytes that follow a string's terminator.
/// - An enum becomes its integer. A flat record becomes a structured type, with members `_padding_N` for its gaps.
/// - Deflate, shuffle, Fletcher-32, Zstandard, bzip2, and Blosc without Snappy become codecs of numcodecs.
/// - Unfiltered data over 64 MiB is cut into equal chunks, if the length of its slowest axis has a suitable factor.
/// - Some arrays cannot be read in place: variable-length strings; compact, virtual and external datasets; deflated
///   members of an `.npz` archive; and datasets with other filters, with chunks that skip a filter, or with edge chunks
///   that are stored short. Up to 1 MiB or 65,536 variable-length strings, they are copied into the set. Larger ones
///   are left out.
/// - Other types, links, named types and null dataspaces are left out.
///
/// # Dimensions and attributes
///
/// - Dimension scales, netCDF dimensions and labels give `_ARRAY_DIMENSIONS`. Of several scales the last counts, as in
///   netCDF. Other axes are called `phony_dim_N`, and so is one whose name has another length in its group.
/// - A variable that is shorter than its unlimited dimension is padded with its fill value, as in netCDF.
/// - Attributes become JSON. A list of one element becomes that element, and text that is not UTF-8 is read as Latin-1.
///
/// # Fill values
///
/// xarray masks Zarr's `fill_value`. So that is the dataset's fill value only if `_FillValue` agrees or chunks are
/// missing, and otherwise it is null.
///
/// If chunks are missing and the fill value differs from `_FillValue`, those chunks are put into the set, up to 4 MiB
/// for each array. Beyond that, a fill value of zero gives a null `fill_value`. Any other is then masked too, and
/// `_FillValue` is repeated as `missing_value`.
pub struct ReferenceSet(Contents);

impl ReferenceSet {
    /// The set of one file. `location` is the absolute path or the URL at which Zarr will find it.
    ///
    /// Small arrays that Zarr cannot read in place are copied into the set. What Zarr cannot express, and what is
    /// damaged, is left out, and [`notes`](Self::notes) tells of it.
    ///
    /// # Errors
    /// If reading fails, or the file is in several parts.
    pub fn new<'a>(file: impl Into<Input<'a>>, location: &str) -> Result<Self> {
        Ok(Self(file.into().index(location, None)?.finished()))
    }

    /// One set in which each of `sets` is a group with the given name.
    ///
    /// # Errors
    /// If a name comes twice, or Zarr does not allow it.
    pub fn from_groups(sets: impl IntoIterator<Item = (impl AsRef<str>, Self)>) -> Result<Self> {
        let mut all = Contents::default().finished();
        for (name, set) in sets {
            let name = name.as_ref();
            check_path(name.as_bytes()).context(|| name)?;
            ensure!(!name.contains('/'), InvalidInput, "the name {name} has a slash");
            let is_new = !all.groups.contains_key(name);
            ensure!(is_new, InvalidInput, "two files would be the group {name}; `ReferenceSet::concat` joins files");
            all.mount(name, set.0);
        }
        Ok(Self(all))
    }

    /// Joins files in the order given. An array that has their dimension is joined, and any other must be the same in
    /// all files. A scalar that differs is left out, with a [note](Self::notes).
    ///
    /// - Times with different epochs are converted to the first file's and copied into the set, up to 1 MiB for each
    ///   file. Other values stay where they are, so the files must pack and mask them alike.
    /// - Zarr's chunks all have one shape, so each file but the last must end on a chunk boundary. Unfiltered data is
    ///   cut to fit along its slowest axis, and coordinates and other small arrays are copied into the set.
    ///
    /// # Errors
    /// If there are no parts, or they were made for different dimensions. Also if the files do not fit together: an
    /// array is missing from one, or differs in its type, shape, chunks or attributes such as `units`.
    pub fn concat(parts: impl IntoIterator<Item = Part>) -> Result<Self> {
        let parts: Vec<_> = parts.into_iter().collect();
        let Some(dimension) = parts.first().map(|part| part.dimension.clone()) else {
            bail!(InvalidInput, "there are no files to join");
        };
        let agree = parts.iter().all(|part| part.dimension == dimension);
        ensure!(agree, InvalidInput, "the parts were made for different dimensions");
        let (sets, names): (Vec<_>, Vec<_>) = parts.into_iter().map(|part| (part.contents, part.name)).unzip();
        Ok(Self(concat::concat(sets, &names, &dimension)?.finished()))
    }

    /// What the set lacks or shows differently, in the order of the paths.
    pub fn notes(&self) -> impl Iterator<Item = &Note> {
        self.0.notes.iter()
    }

    /// Writes the JSON that fsspec's `reference://` reads. It makes many small writes, so give it a buffer.
    ///
    /// # Errors
    /// Those of `out`.
    pub fn write_json(&self, mut out: impl Write) -> io::Result<()> {
        json::write(&self.0, &mut out)
    }
}

impl fmt::Debug for ReferenceSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ReferenceSet").field(&self.0.arrays.keys()).finish()
    }
}

/// One of the files for [`ReferenceSet::concat`]. It does not keep the file open, and parts can be made in parallel.
pub struct Part {
    contents: Contents,
    dimension: String,
    name: String,
}

impl Part {
    /// Indexes a file as [`ReferenceSet::new`] does, to be joined with others along `dimension`. It also reads the small
    /// arrays, and those without that dimension, whose values have to be the same in all files.
    ///
    /// # Errors
    /// As for [`ReferenceSet::new`].
    pub fn new<'a>(file: impl Into<Input<'a>>, location: &str, dimension: &str) -> Result<Self> {
        let contents = file.into().index(location, Some(dimension))?;
        Ok(Self { contents, dimension: dimension.into(), name: location.into() })
    }

    /// What errors and notes call the file, instead of its location.
    #[must_use]
    pub fn named(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }
}

impl fmt::Debug for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Part").field(&self.name).finish()
    }
}
