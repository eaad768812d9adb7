//! The three generations of HDF5's structures.

use h5_format::message::Generation;

/// Which of HDF5's structures a file uses, and so which versions of libhdf5 can read it.
///
/// ```
/// use h5_write::{Format, Writer};
///
/// let out = Writer::options().format(Format::V1_10).in_memory()?;
/// # Ok::<(), h5_write::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Format {
    /// What h5py writes by default, and every reader knows: superblock 0, version 1 headers, symbol tables and version
    /// 1 B-trees. An object uses a structure of HDF5 1.8 only where it needs one: for creation order, an external link,
    /// an attribute over 64 KiB, a null dataspace, or numbers that use under half their bits.
    Classic,
    /// For HDF5 1.8 (2008) and later: smaller, with checksums on headers, groups and attributes. It has superblock 2,
    /// version 2 headers, and dense storage for groups of over 8 links. Chunks are indexed as in the classic format.
    #[default]
    V1_8,
    /// For HDF5 1.10 (2016) and later, with superblock 3: chunk indexes are smaller and have checksums too. A dataset
    /// gets the index that libhdf5 would pick, except that a grid of over 2³² chunks gets a version 1 B-tree instead of
    /// an array.
    V1_10,
}

impl Format {
    pub(crate) fn generation(self) -> Generation {
        if self == Self::Classic { Generation::Classic } else { Generation::V18 }
    }

    /// The format of a file with this [superblock version](h5_read::File::superblock_version).
    pub fn of_superblock(version: u8) -> Self {
        match version {
            0 | 1 => Self::Classic,
            2 => Self::V1_8,
            _ => Self::V1_10,
        }
    }

    pub(super) fn superblock_version(self) -> u8 {
        match self {
            Self::Classic => 0,
            Self::V1_8 => 2,
            Self::V1_10 => 3,
        }
    }
}
