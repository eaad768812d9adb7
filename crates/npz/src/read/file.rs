//! An open archive.

use std::path::Path;
use std::sync::Arc;

use array_core::internal::{Context, Input, error, parallel};
use array_core::{Array, Element, FileSource, Limits, ReadArray, Result, Source};

use super::directory::Directory;
use super::{Member, MemberArray};
use crate::Backend;

/// An open `.npz` archive. Opening reads its directory only. It is cheap to clone, and any number of threads can read
/// from it at once.
///
/// ```
/// use npz::ReadArray;
///
/// # let folder = tempfile::tempdir()?;
/// # std::env::set_current_dir(&folder)?;
/// # let mut out = npz::Writer::create("run.npz")?;
/// # out.array("grid").deflate(6).write(npz::Array::from_shape_vec([2, 3], vec![1, 2, 3, 4, 5, 6])?)?;
/// # out.array("labels").write([7, 8])?;
/// # out.finish()?;
/// let archive = npz::File::open("run.npz")?;
/// assert_eq!(archive.array("labels")?.read::<i32>()?[..], [7, 8]);
/// # Ok::<(), npz::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct File(pub(super) Arc<Archive>);

#[derive(Debug)]
pub(super) struct Archive {
    pub(super) directory: Directory,
    pub(super) name: String,
    pub(super) limits: Limits,
    pub(super) backend: Option<Backend>,
}

impl File {
    /// Opens a file.
    ///
    /// # Errors
    /// If it cannot be opened, is no zip archive, or has a damaged directory.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::options().open(path)
    }

    /// The default options, to change and to open a file or any [`Source`] with.
    pub fn options() -> OpenOptions {
        OpenOptions::default()
    }

    /// All members, arrays or not, in the archive's order. Folders are no members. Of those that share a file name,
    /// only the last counts, as in NumPy.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// # std::env::set_current_dir(&folder)?;
    /// # let mut out = npz::Writer::create("run.npz")?;
    /// # out.array("grid").deflate(6).write(npz::Array::from_shape_vec([2, 3], vec![1, 2, 3, 4, 5, 6])?)?;
    /// # out.array("labels").write([7, 8])?;
    /// # out.finish()?;
    /// let names: Vec<String> = npz::File::open("run.npz")?.members().map(|member| member.name().into()).collect();
    /// assert_eq!(names, ["grid", "labels"]);
    /// # Ok::<(), npz::Error>(())
    /// ```
    pub fn members(&self) -> impl ExactSizeIterator<Item = Member> + use<> {
        let file = self.clone();
        (0..self.0.directory.entries.len()).map(move |index| Member::new(file.clone(), index))
    }

    /// The archive's comment, which NumPy leaves empty.
    ///
    /// # Errors
    /// If reading fails.
    pub fn comment(&self) -> Result<Vec<u8>> {
        self.0.directory.comment().context(|| &self.0.name)
    }

    /// How many bytes precede the archive. It is found from the file's end, so other data can come first.
    pub fn offset(&self) -> u64 {
        self.0.directory.start()
    }

    /// The member of this name, which may have its `.npy` or not.
    ///
    /// # Errors
    /// [`NotFound`](crate::ErrorKind::NotFound) if there is none.
    pub fn member(&self, name: &str) -> Result<Member> {
        let index = self.0.directory.find(name);
        let index = index.ok_or_else(|| error!(NotFound, "no member is named {name:?}")).context(|| &self.0.name)?;
        Ok(Member::new(self.clone(), index))
    }

    /// The array of this name. Only its header is read.
    ///
    /// ```
    /// use npz::ReadArray;
    ///
    /// # let folder = tempfile::tempdir()?;
    /// # std::env::set_current_dir(&folder)?;
    /// # let mut out = npz::Writer::create("run.npz")?;
    /// # out.array("grid").deflate(6).write(npz::Array::from_shape_vec([2, 3], vec![1, 2, 3, 4, 5, 6])?)?;
    /// # out.array("labels").write([7, 8])?;
    /// # out.finish()?;
    /// let grid = npz::File::open("run.npz")?.array("grid")?.read::<f64>()?;
    /// assert_eq!(grid[[1, 2]], 6.0);
    /// # Ok::<(), npz::Error>(())
    /// ```
    ///
    /// # Errors
    /// Those of [`member`](Self::member) and [`Member::array`].
    pub fn array(&self, name: &str) -> Result<MemberArray> {
        self.member(name)?.array()
    }

    /// Reads several arrays whole, on all cores. That is faster than one after another, since a member that NumPy has
    /// deflated can be inflated on only one core.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// # std::env::set_current_dir(&folder)?;
    /// # let mut out = npz::Writer::create("run.npz")?;
    /// # out.array("grid").deflate(6).write(npz::Array::from_shape_vec([2, 3], vec![1, 2, 3, 4, 5, 6])?)?;
    /// # out.array("labels").write([7, 8])?;
    /// # out.finish()?;
    /// let arrays = npz::File::open("run.npz")?.read_arrays::<i32>(["labels", "grid"])?;
    /// assert_eq!((arrays[0].shape(), arrays[1].shape()), (&[2][..], &[2, 3][..]));
    /// # Ok::<(), npz::Error>(())
    /// ```
    ///
    /// # Errors
    /// The first that [`array`](Self::array) or [`ReadArray::read`] gives.
    pub fn read_arrays<T: Element + Send>(
        &self,
        names: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Vec<Array<T>>> {
        let members = names.into_iter().map(|name| self.member(name.as_ref())).collect::<Result<Vec<_>>>()?;
        let mut arrays: Vec<Array<T>> = members.iter().map(|_| Vec::new().into()).collect();
        parallel::for_each(
            members.iter().zip(&mut arrays),
            members.len(),
            || (),
            |(), (member, array)| member.array()?.read().map(|values| *array = values),
        )?;
        Ok(arrays)
    }
}

/// How to open a [`File`]; from [`File::options`].
///
/// ```
/// use npz::{File, Limit, Limits, ReadArray};
///
/// # let folder = tempfile::tempdir()?;
/// # std::env::set_current_dir(&folder)?;
/// # let mut out = npz::Writer::create("run.npz")?;
/// # out.array("grid").deflate(6).write(npz::Array::from_shape_vec([2, 3], vec![1, 2, 3, 4, 5, 6])?)?;
/// # out.array("labels").write([7, 8])?;
/// # out.finish()?;
/// let upload = File::options().limits(Limits::default().with(Limit::ReadBytes, 16)).open("run.npz")?;
/// assert!(upload.array("grid")?.read::<i32>().is_err());
/// # Ok::<(), npz::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct OpenOptions {
    limits: Limits,
    backend: Option<Backend>,
}

impl OpenOptions {
    /// Bounds what each array may ask of the reader.
    #[must_use]
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Inflates on another back end than the default.
    #[must_use]
    pub fn prefer(self, backend: Backend) -> Self {
        Self { backend: Some(backend), ..self }
    }

    /// Opens a file.
    ///
    /// # Errors
    /// As [`File::open`].
    pub fn open(&self, path: impl AsRef<Path>) -> Result<File> {
        self.open_source(FileSource::open(&path)?, path.as_ref().to_string_lossy())
    }

    /// Opens bytes in memory, a mapping, a file with [direct I/O](FileSource::open_direct) or a source of your own.
    /// Errors call it `name`.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// # std::env::set_current_dir(&folder)?;
    /// # let mut out = npz::Writer::create("run.npz")?;
    /// # out.array("grid").deflate(6).write(npz::Array::from_shape_vec([2, 3], vec![1, 2, 3, 4, 5, 6])?)?;
    /// # out.array("labels").write([7, 8])?;
    /// # out.finish()?;
    /// let bytes = std::fs::read("run.npz")?;
    /// let archive = npz::File::options().open_source(npz::MemorySource::new(bytes), "download")?;
    /// assert_eq!(archive.members().len(), 2);
    /// # Ok::<(), npz::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`File::open`].
    pub fn open_source(&self, source: impl Source + 'static, name: impl Into<String>) -> Result<File> {
        let name = name.into();
        let directory = Input::new(source).and_then(Directory::read).context(|| &name)?;
        Ok(File(Arc::new(Archive { directory, name, limits: self.limits, backend: self.backend })))
    }
}
