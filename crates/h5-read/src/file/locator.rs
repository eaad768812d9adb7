//! Finds the files that a file names where libhdf5 does, and holds them to the rule for other files.

use std::collections::HashSet;
use std::io;
use std::path::{Component, Path, PathBuf, Prefix};
use std::sync::Mutex;

use array_core::internal::Context;
use array_core::internal::parallel::lock;
use array_core::{Error, Result};

use super::prefixes::prefixes;
use crate::objects::Role;

/// Where files may lie, beside the folders that libhdf5's variables name.
pub(super) enum Bound {
    /// No file may be opened, whatever else would allow it.
    Closed,
    /// The first file has no folder of its own.
    NoFolder,
    Folder(PathBuf),
    Anywhere,
}

pub(super) struct Locator {
    bound: Bound,
    /// The absolute path of the file that was opened first, or the one that it stands for.
    first_file: Option<PathBuf>,
    /// The names that the program itself has put into the first file.
    allowed_names: Mutex<HashSet<Vec<u8>>>,
}

impl Locator {
    pub fn new(bound: Bound, first_file: Option<PathBuf>) -> Self {
        Self { bound, first_file, allowed_names: Mutex::default() }
    }

    /// Lets the first file lead to the one that it calls `name`, wherever that is.
    pub fn allow(&self, name: &[u8]) {
        lock(&self.allowed_names).insert(name.into());
    }

    /// The real path behind a `name` that the file at `holder` holds, or `None` if it is allowed but missing.
    pub fn resolve(&self, holder: Option<&Path>, name: &[u8], role: Role) -> Result<Option<PathBuf>> {
        Ok(if let Located::Present(path) = self.find(holder, name, role)? { Some(path) } else { None })
    }

    /// The real path of a file of external storage, or the path at which to make it if it is missing.
    pub fn resolve_for_writing(&self, holder: Option<&Path>, name: &[u8]) -> Result<PathBuf> {
        self.find(holder, name, Role::RawData).map(Located::into_path)
    }

    fn find(&self, holder: Option<&Path>, name: &[u8], role: Role) -> Result<Located> {
        let holder = holder.or(self.first_file.as_deref());
        let is_allowed = holder == self.first_file.as_deref() && lock(&self.allowed_names).contains(name);
        let name = path_of(name);
        self.find_within_bounds(holder, &name, role, is_allowed).context(|| name.display())
    }

    fn find_within_bounds(&self, holder: Option<&Path>, name: &Path, role: Role, is_allowed: bool) -> Result<Located> {
        let own_folder = holder.and_then(Path::parent);
        let prefixes = prefixes(role, own_folder);
        let mut bounds: Vec<PathBuf> = prefixes.iter().filter_map(|prefix| prefix.canonicalize().ok()).collect();
        let mut folder = own_folder;
        match &self.bound {
            Bound::NoFolder if is_allowed || !bounds.is_empty() => {}
            Bound::Closed | Bound::NoFolder => return Err(refusal("this file may not open others")),
            Bound::Folder(bound) => {
                let real = bound.canonicalize().context(|| {
                    format!("the folder for other files, {}, from an option or ARRAYIO_OTHER_FILES", bound.display())
                });
                bounds.push(real?);
                folder = folder.or(Some(bound));
            }
            Bound::Anywhere => {}
        }
        let is_unbounded = is_allowed || matches!(self.bound, Bound::Anywhere);
        // Merely looking at such a path would make Windows contact the server, and offer it the user's credentials.
        let is_elsewhere = !is_unbounded && bounds.iter().all(|bound| leaves_the_machine(name, bound));
        let folder = folder.unwrap_or(Path::new("."));
        let located = Search { holder, folder, prefixes: &prefixes, role }.run(name, is_elsewhere)?;
        let (Located::Present(path) | Located::Missing(path)) = &located;
        if !is_unbounded && !bounds.iter().any(|bound| path.starts_with(bound)) {
            return Err(refusal("it is outside the folder from which other files may be opened"));
        }
        match located {
            // Opening a FIFO would block, and opening a device can have effects.
            Located::Present(path) if !path.metadata()?.is_file() => Err(denied("it is not a regular file".into())),
            allowed => Ok(allowed),
        }
    }
}

/// Searches where libhdf5 does, since a virtual source that only libhdf5 found would read as fill values.
struct Search<'a> {
    holder: Option<&'a Path>,
    /// Where a relative name starts.
    folder: &'a Path,
    prefixes: &'a [PathBuf],
    role: Role,
}

impl Search<'_> {
    /// A file that is nowhere counts as missing from the first place in which it was looked for.
    fn run(&self, name: &Path, is_elsewhere: bool) -> io::Result<Located> {
        let start = self.prefixes.first().map_or(self.folder, PathBuf::as_path);
        let first = if is_elsewhere { Located::Missing(name.into()) } else { locate(&start.join(name))? };
        // Raw data is looked for neither by its last component nor outside a prefix.
        let has_one_place = self.role == Role::RawData && (name.is_absolute() || !self.prefixes.is_empty());
        if has_one_place || matches!(first, Located::Present(_)) {
            return Ok(first);
        }
        Ok(self.look_around(name).map_or(first, Located::Present))
    }

    fn look_around(&self, name: &Path) -> Option<PathBuf> {
        let name = if name.has_root() { Path::new(name.file_name()?) } else { name };
        let real_holder = self.holder.and_then(|holder| holder.canonicalize().ok());
        let near =
            [Some(self.folder), self.holder.map(|_| Path::new(".")), real_holder.as_deref().and_then(Path::parent)];
        let mut folders = self.prefixes.iter().map(PathBuf::as_path).chain(near.into_iter().flatten());
        folders.find_map(|folder| folder.join(name).canonicalize().ok())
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

/// A path without symbolic links and `..`.
enum Located {
    Present(PathBuf),
    /// Where it would be.
    Missing(PathBuf),
}

impl Located {
    fn into_path(self) -> PathBuf {
        let (Self::Present(path) | Self::Missing(path)) = self;
        path
    }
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
