//! Bounds on what a file may ask of the reader.

use crate::model::{Result, ensure};

/// One bound of [`Limits`].
///
/// ```
/// use array_core::{Limit, Limits};
///
/// assert_eq!(Limits::default().get(Limit::TypeDepth), 64);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Limit {
    /// Bytes in an `.npy` header, an HDF5 object header, the mappings of a virtual dataset, or a block of a heap or an
    /// index that is decompressed or edited. It also bounds all links or attributes of one object, if they add up to more
    /// than the file's size. Default: 256 MiB.
    HeaderBytes,
    /// Levels of records, arrays and sequences within one element type. Default: 64.
    TypeDepth,
    /// Levels of an index tree or a heap. Default: 64.
    TreeDepth,
    /// Soft and external links followed for one path. Their paths may have 64 names for each allowed link. Default: 64.
    LinkHops,
    /// Virtual datasets within virtual datasets. One call may open 4,096 nested sources for each allowed level. Default: 16.
    VirtualDepth,
    /// Bytes in one decoded chunk. Each thread can hold a few chunks. Default: 4 GiB.
    ChunkBytes,
    /// Bytes of the elements of one read, each counted as at least one. The strings and sequences that they point to may
    /// take as much again. A call that has to look at all values, as for netCDF's times, counts as one read. Default: 256 GiB.
    ReadBytes,
    /// Bytes of variable-length data that one read may take beyond the size of its file, which only elements that
    /// point to the same data can do. Strings and references of up to 64 bytes do not count. Default: 256 MiB.
    RepeatedBytes,
}

/// Bounds that turn a hostile file into a quick error. The defaults lie above anything real.
///
/// Types, trees and virtual datasets are followed by recursion, so depths in the thousands need a larger stack.
///
/// ```
/// use array_core::{Limit, Limits};
///
/// let uploads = Limits::default().with(Limit::ReadBytes, 1 << 30);
/// assert_eq!(uploads.get(Limit::ReadBytes), 1 << 30);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits([u64; 8]);

impl Default for Limits {
    fn default() -> Self {
        Self::DEFAULT
    }
}

impl Limits {
    pub(crate) const DEFAULT: Self = Self([0; 8])
        .with(Limit::HeaderBytes, 256 << 20)
        .with(Limit::TypeDepth, 64)
        .with(Limit::TreeDepth, 64)
        .with(Limit::LinkHops, 64)
        .with(Limit::VirtualDepth, 16)
        .with(Limit::ChunkBytes, 4 << 30)
        .with(Limit::ReadBytes, 256 << 30)
        .with(Limit::RepeatedBytes, 256 << 20);

    /// Changes one bound.
    #[must_use]
    pub const fn with(mut self, limit: Limit, value: u64) -> Self {
        self.0[limit as usize] = value;
        self
    }

    /// The value of one bound.
    pub const fn get(&self, limit: Limit) -> u64 {
        self.0[limit as usize]
    }

    #[doc(hidden)]
    #[inline]
    pub fn check(&self, limit: Limit, needed: u64) -> Result<()> {
        let allowed = self.get(limit);
        ensure!(
            needed <= allowed,
            Limit,
            "{needed} is over the {limit:?} limit of {allowed}; raise it with Limits::with(Limit::{limit:?}, ..)"
        );
        Ok(())
    }
}
