//! Several files as one, joined along a dimension.
//!
//! Each file is described once, in a [`Survey`]. The surveys alone decide the files' [`order`] and each variable's
//! [`Layout`], so no file has to stay open. Reads and [`Joined::write`] open them again as they need them.

mod coding;
mod digest;
mod files;
mod layout;
mod options;
mod order;
mod parts;
mod rebasing;
mod recoding;
mod storage;
mod survey;
mod transfer;
mod variable;
mod write;

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use array_core::Result;
use array_core::internal::error;
use h5_read::Attribute;

use self::files::Files;
pub use self::layout::{Layout, Role, check_dimension};
pub use self::options::JoinOptions;
pub use self::survey::{Share, Survey};
pub use self::variable::{JoinedVariable, Stretch};
use crate::{Dimension, File, names};

/// Files that are joined along a dimension, as by `ncrcat` or xarray's `open_mfdataset`. It opens the files in
/// parallel, keeps about 16 of them open, and reads values on demand.
///
/// - The files are sorted by the dimension's coordinate, and must not overlap in it. If there is no coordinate, or it
///   is not monotonic, they stay in the order given.
/// - Times and their bounds are converted to the first file's epoch. Where that would round a value, the unit becomes
///   finer or the type wider.
/// - If the files pack or mask a variable differently, or store it in different number types, it is unpacked to floats
///   with NaN or to wider integers. Packing it again would round it twice.
/// - A variable without the dimension must have the same values in all files. The exception is a scalar, which gets the
///   dimension if it differs.
/// - A variable that some file lacks is an error, and so are different shapes, units, calendars or flags.
///   [`JoinOptions::exclude`] leaves such a variable out.
/// - Groups and attributes are those of the first file. An `actual_range` that differs is dropped.
///
/// ```no_run
/// use h5_netcdf::{Joined, ReadArray, Writer, sel};
///
/// let winter = Joined::open(["january.nc", "february.nc"], "time")?;
/// let turn_of_the_month = winter.variable("t")?.decoded()?.read_slice::<f64>(sel![30..32])?;
/// let mut out = Writer::create("winter.nc")?;
/// winter.write(&mut out, |_| Ok(()))?;
/// out.finish()?;
/// # Ok::<(), h5_netcdf::Error>(())
/// ```
#[derive(Clone)]
pub struct Joined {
    files: Arc<Files>,
    first: File,
    dimensions: Vec<Dimension>,
    variables: Vec<JoinedVariable>,
}

impl Joined {
    /// Joins the files at `paths` along the dimensions that have this name, in any group.
    ///
    /// # Errors
    /// If a file cannot be read, or the files do not fit together. The error names the files and the variable.
    pub fn open(paths: impl IntoIterator<Item = impl AsRef<Path>>, dimension: &str) -> Result<Self> {
        Self::options().open(paths, dimension)
    }

    /// Like [`open`](Self::open), for files that are open as HDF5: with options, from memory or from URLs.
    ///
    /// # Errors
    /// As for [`open`](Self::open).
    pub fn new(files: impl IntoIterator<Item = h5_read::File>, dimension: &str) -> Result<Self> {
        Self::options().open_with(files, dimension, |file| Ok(file.clone()))
    }

    /// The choices for joining.
    pub fn options() -> JoinOptions {
        JoinOptions::default()
    }

    /// The file that comes first in the joined order. Its groups and their attributes stand for those of all.
    pub fn first_file(&self) -> &File {
        &self.first
    }

    /// The attributes of the first file.
    ///
    /// # Errors
    /// If they cannot be listed.
    pub fn attrs(&self) -> Result<Vec<Attribute>> {
        self.first.attrs()
    }

    /// The dimensions of all groups. The joined one is unlimited.
    pub fn dimensions(&self) -> &[Dimension] {
        &self.dimensions
    }

    /// The variables of all groups.
    pub fn variables(&self) -> &[JoinedVariable] {
        &self.variables
    }

    /// The variable at `path`, which starts at the root.
    ///
    /// # Errors
    /// If there is none.
    pub fn variable(&self, path: &str) -> Result<&JoinedVariable> {
        let absolute = names::absolute(path);
        let found = self.variables.iter().find(|variable| variable.path() == absolute);
        found.ok_or_else(|| error!(NotFound, "the joined files have no variable {path:?}"))
    }
}

impl fmt::Debug for Joined {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Joined").field("variables", &self.variables).finish_non_exhaustive()
    }
}
