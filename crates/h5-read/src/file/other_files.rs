//! Which files a file may lead to, through external links, external storage, virtual sources and references.

use std::io;
use std::path::{Component, Path, PathBuf, Prefix};

use array_core::internal::Context;
use array_core::{Error, Result};

use crate::objects::IfMoved;

/// Which other files may be opened because a file names them. Whatever is chosen, they must be regular files.
///
/// A relative name starts at the folder of the file that holds it. If nothing is there, it starts at the working
/// directory, and then, if that file is a symbolic link, at the folder of its target. What is found must be allowed. A
/// refusal is an [`ErrorKind::Io`](crate::ErrorKind) whose [`io_kind`](Error::io_kind) is `PermissionDenied`.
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
    /// The real path of the HDF5 file that the one at `holder` calls `name`, or `None` if it is allowed but missing. It is
    /// for programs that follow an [external link](crate::Link::External) themselves, as they must to write behind it.
    ///
    /// # Errors
    /// If this rule does not allow that file.
    pub fn locate(&self, holder: Option<&Path>, name: impl AsRef<[u8]>) -> Result<Option<PathBuf>> {
        let holder = holder.map(std::path::absolute).transpose()?;
        let rule = self.clone().anchored(holder.as_deref().and_then(Path::parent));
        rule.resolve(holder.as_deref(), name.as_ref(), IfMoved::LookBeside)
    }

    /// Fixes [`Self::InOwnFolder`] to the folder of the first file, so that the files it leads to share the bound.
    pub(crate) fn anchored(self, folder: Option<&Path>) -> Self {
        match (self, folder) {
            (Self::InOwnFolder, Some(folder)) => Self::InFolder(folder.into()),
            (other, _) => other,
        }
    }

    /// The real path behind a `name` that the file at `holder` holds, or `None` if it is allowed but missing.
    pub(crate) fn resolve(&self, holder: Option<&Path>, name: &[u8], if_moved: IfMoved) -> Result<Option<PathBuf>> {
        let name = path_of(name);
        let located = self.search(holder, &name, if_moved).context(|| name.display())?;
        Ok(if let Located::Present(path) = located { Some(path) } else { None })
    }

    /// The real path behind a `name` that the file at `holder` holds, or the path at which to make it if it is missing.
    pub(crate) fn resolve_for_writing(&self, holder: Option<&Path>, name: &[u8]) -> Result<PathBuf> {
        let name = path_of(name);
        let (Located::Present(path) | Located::Missing(path)) =
            self.search(holder, &name, IfMoved::GiveUp).context(|| name.display())?;
        Ok(path)
    }

    fn search(&self, holder: Option<&Path>, name: &Path, if_moved: IfMoved) -> Result<Located> {
        let folder = holder.and_then(Path::parent);
        let (bound, folder) = match self {
            Self::Never | Self::InOwnFolder => return Err(refusal("this file may not open others")),
            Self::InFolder(bound) => (Some(bound.canonicalize()?), folder.unwrap_or(bound)),
            Self::Anywhere => (None, folder.unwrap_or(Path::new("."))),
        };
        // Merely looking at such a path would make Windows contact the server, and offer it the user's credentials.
        let is_elsewhere = bound.as_deref().is_some_and(|bound| leaves_the_machine(name, bound));
        let mut located = if is_elsewhere { Located::Missing(name.into()) } else { locate(&folder.join(name))? };
        if matches!(located, Located::Missing(_))
            && (name.is_relative() || if_moved == IfMoved::LookBeside)
            && let Some(found) = look_around(holder, folder, name)
        {
            located = Located::Present(found);
        }
        let (Located::Present(path) | Located::Missing(path)) = &located;
        if bound.is_some_and(|bound| !path.starts_with(bound)) {
            return Err(refusal("it is outside the folder from which other files may be opened"));
        }
        match located {
            // Opening a FIFO would block, and opening a device can have effects.
            Located::Present(path) if !path.metadata()?.is_file() => Err(denied("it is not a regular file".into())),
            allowed => Ok(allowed),
        }
    }
}

/// Whether `name` is a device, or lies on another server than `bound`. Only Windows has such prefixes.
fn leaves_the_machine(name: &Path, bound: &Path) -> bool {
    fn prefix_of(path: &Path) -> Option<Prefix<'_>> {
        if let Some(Component::Prefix(prefix)) = path.components().next() { Some(prefix.kind()) } else { None }
    }
    match (prefix_of(name), prefix_of(bound)) {
        (None | Some(Prefix::Disk(_) | Prefix::VerbatimDisk(_)), _) => false,
        (Some(Prefix::UNC(server, _) | Prefix::VerbatimUNC(server, _)), Some(Prefix::VerbatimUNC(own, _))) => {
            !server.eq_ignore_ascii_case(own)
        }
        _ => true,
    }
}

/// Searches where libhdf5 does, since a virtual source that only libhdf5 found would read as fill values.
fn look_around(holder: Option<&Path>, folder: &Path, name: &Path) -> Option<PathBuf> {
    let name = if name.has_root() { Path::new(name.file_name()?) } else { name };
    let real_holder = holder.and_then(|holder| holder.canonicalize().ok());
    let folders = [Some(folder), holder.map(|_| Path::new(".")), real_holder.as_deref().and_then(Path::parent)];
    folders.into_iter().flatten().find_map(|folder| folder.join(name).canonicalize().ok())
}

/// A path without symbolic links and `..`.
enum Located {
    Present(PathBuf),
    /// Where it would be.
    Missing(PathBuf),
}

fn locate(path: &Path) -> io::Result<Located> {
    use io::ErrorKind::{NotADirectory, NotFound};

    for ancestor in path.ancestors() {
        let mut real = match ancestor.canonicalize() {
            Ok(real) if ancestor == path => return Ok(Located::Present(real)),
            Ok(real) => real,
            Err(error) if matches!(error.kind(), NotFound | NotADirectory) => continue,
            Err(error) => return Err(error),
        };
        for component in path.components().skip(ancestor.components().count()) {
            if component == Component::ParentDir { _ = real.pop() } else { real.push(component) }
        }
        return Ok(Located::Missing(real));
    }
    Ok(Located::Missing(path.into()))
}

fn refusal(reason: &str) -> Error {
    denied(format!("{reason}; allow it with OpenOptions::other_files"))
}

fn denied(message: String) -> Error {
    io::Error::new(io::ErrorKind::PermissionDenied, message).into()
}

#[cfg(unix)]
fn path_of(name: &[u8]) -> PathBuf {
    <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(name).into()
}

#[cfg(not(unix))]
fn path_of(name: &[u8]) -> PathBuf {
    String::from_utf8_lossy(name).into_owned().into()
}
