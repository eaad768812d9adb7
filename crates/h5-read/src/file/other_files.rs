//! Which files a file may lead to, through external links, external storage, virtual sources and references.

use std::path::{Path, PathBuf};

use array_core::Result;

use super::locator::{Bound, Locator};
use crate::objects::Role;

/// Which other files may be opened because a file names them. Whatever is chosen, they must be regular files.
///
/// A relative name starts at the folder of the file that holds it. If nothing is there, it starts at the working
/// directory, and then, if that file is a symbolic link, at the folder of its target. What is found must be allowed. A
/// refusal is an [`ErrorKind::Io`](crate::ErrorKind) whose [`io_kind`](crate::Error::io_kind) is `PermissionDenied`.
///
/// As in libhdf5, the folders in `HDF5_EXT_PREFIX` come first for links, and those in `HDF5_VDS_PREFIX` for virtual
/// sources. `HDF5_EXTFILE_PREFIX` is the one folder for external storage. In these two, a leading `${ORIGIN}` stands
/// for the file's folder. What lies in or below any of them is allowed too, except with [`Never`](Self::Never).
///
/// If an HDF5 file is named by an absolute path that does not exist, the last component of the path is searched for
/// like a relative name.
///
/// ```
/// use h5_read::{File, OtherFiles};
///
/// # std::env::set_current_dir("../../fixtures/hdf5")?;
/// let file = File::options().other_files(OtherFiles::InFolder("..".into())).open("climate.h5")?;
/// # Ok::<(), h5_read::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum OtherFiles {
    /// No other file.
    Never,
    /// Those in or below the folder of the file that you open, after symbolic links are resolved. A file that is
    /// opened from a `Source` has no folder, so it leads nowhere.
    #[default]
    InOwnFolder,
    /// Those in or below this folder. It also stands for the folder of a file that is opened from a `Source`.
    InFolder(PathBuf),
    /// Any, for files that you trust.
    Anywhere,
}

impl OtherFiles {
    /// The rule for a file that is opened without one. The variable `ARRAYIO_OTHER_FILES` can be `never`, `own-folder`,
    /// `anywhere` or the path of a folder.
    pub fn from_environment() -> Self {
        let setting = std::env::var_os("ARRAYIO_OTHER_FILES").unwrap_or_default();
        match setting.to_str() {
            Some("" | "own-folder") => Self::InOwnFolder,
            Some("never") => Self::Never,
            Some("anywhere") => Self::Anywhere,
            _ => Self::InFolder(std::path::absolute(&setting).unwrap_or_else(|_| setting.into())),
        }
    }

    /// The real path of the HDF5 file that the one at `holder` calls `name`, or `None` if it is allowed but missing. It is
    /// for programs that follow an [external link](crate::Link::External) themselves, as they must to write behind it.
    ///
    /// # Errors
    /// If this rule does not allow that file.
    pub fn locate(&self, holder: Option<&Path>, name: impl AsRef<[u8]>) -> Result<Option<PathBuf>> {
        let holder = holder.map(std::path::absolute).transpose()?;
        self.locator(holder).resolve(None, name.as_ref(), Role::Linked)
    }

    /// The bound is fixed by the first file, whose path is absolute, so that the files it leads to share it.
    pub(super) fn locator(&self, first_file: Option<PathBuf>) -> Locator {
        let bound = match (self, first_file.as_deref().and_then(Path::parent)) {
            (Self::Never, _) => Bound::Closed,
            (Self::InOwnFolder, None) => Bound::NoFolder,
            (Self::InOwnFolder, Some(folder)) => Bound::Folder(folder.into()),
            (Self::InFolder(folder), _) => Bound::Folder(folder.clone()),
            (Self::Anywhere, _) => Bound::Anywhere,
        };
        Locator::new(bound, first_file)
    }
}
