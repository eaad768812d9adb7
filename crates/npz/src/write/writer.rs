//! An archive that is being written.

use std::collections::HashSet;
use std::io::{self, Write};
use std::path::Path;

use array_core::Result;
use array_core::internal::{Context, ensure};
use npy_core::internal::Output;
use rawzip::ZipArchiveWriter;

use super::ArrayBuilder;
use super::sink::MemberSink;
use crate::{Backend, Member, place, zip_error};

/// Writes an `.npz` archive, front to back. The same arrays give the same bytes, with any number of threads.
///
/// An array that is refused leaves the archive as it was. After a write that fails part way, it cannot be finished.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # std::env::set_current_dir(&folder)?;
/// let mut archive = npz::Writer::create("run.npz")?;
/// archive.array("losses").write([0.9f32, 0.4])?;
/// archive.array("names").deflate(6).write(["Oslo", "Bergen"])?;
/// archive.finish()?;
/// # Ok::<(), npz::Error>(())
/// ```
#[derive(Debug)]
#[must_use = "the archive is complete only after `finish`"]
pub struct Writer<'a> {
    pub(super) zip: ZipArchiveWriter<Output<'a>>,
    pub(super) name: String,
    pub(super) file_names: HashSet<String>,
    pub(super) has_open_member: bool,
    pub(super) backend: Option<Backend>,
    /// The deflater's buffer, which is kept from member to member since fresh pages are costly.
    pub(super) buffer: Vec<u8>,
}

impl<'a> Writer<'a> {
    /// Starts a file, which appears at [`finish`](Self::finish). Dropped before that, the writer leaves nothing.
    ///
    /// # Errors
    /// If the file cannot be made, or the one that it would [replace](crate::OutputFile::create) is protected or has a
    /// writer. `finish` looks at that one again.
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        Output::create(path.as_ref()).map(Self::start)
    }

    /// Like [`create`](Self::create), but never replaces a file.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("run.npz");
    /// npz::Writer::create_new(&path)?.finish()?;
    /// assert!(npz::Writer::create_new(&path).is_err());
    /// # Ok::<(), npz::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the file cannot be made, or the name is taken. `finish` fails if it has been taken since.
    pub fn create_new(path: impl AsRef<Path>) -> Result<Self> {
        Output::create_new(path.as_ref()).map(Self::start)
    }

    /// Starts an archive in any sink. It never seeks.
    ///
    /// ```
    /// let mut bytes = Vec::new();
    /// let mut archive = npz::Writer::new(&mut bytes);
    /// archive.array("x").write([1, 2, 3])?;
    /// archive.finish()?;
    /// assert!(bytes.starts_with(b"PK"));
    /// # Ok::<(), npz::Error>(())
    /// ```
    pub fn new(sink: impl Write + Send + 'a) -> Self {
        Self::start(Output::new(sink))
    }

    fn start(output: Output<'a>) -> Self {
        let name = output.name().to_owned();
        Self {
            zip: ZipArchiveWriter::new(output),
            name,
            file_names: HashSet::new(),
            has_open_member: false,
            backend: None,
            buffer: Vec::new(),
        }
    }

    /// Deflates on another back end than the default.
    pub fn prefer(self, backend: Backend) -> Self {
        Self { backend: Some(backend), ..self }
    }

    /// Begins the array of this name; the member's name gets `.npy` added.
    ///
    /// A name with non-ASCII characters cannot also have `:`, `\`, or a part between slashes that is empty, `.` or
    /// `..`.
    pub fn array(&mut self, name: &str) -> ArrayBuilder<'_, 'a> {
        ArrayBuilder::new(self, name)
    }

    /// Adds a member of another archive as it is, whether or not it is an array. `level` deflates it.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// # std::env::set_current_dir(&folder)?;
    /// # let mut out = npz::Writer::create("run.npz")?;
    /// # out.array("grid").deflate(6).write(npz::Array::from_shape_vec([2, 3], vec![1, 2, 3, 4, 5, 6])?)?;
    /// # out.array("labels").write([7, 8])?;
    /// # out.finish()?;
    /// let mut smaller = npz::Writer::create("smaller.npz")?;
    /// for member in npz::File::open("run.npz")?.members() {
    ///     smaller.copy_member(&member, Some(9))?;
    /// }
    /// smaller.finish()?;
    /// # Ok::<(), npz::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the name is taken, the member cannot be read, or writing fails.
    pub fn copy_member(&mut self, member: &Member, level: Option<u32>) -> Result<()> {
        let mut contents = member.reader()?;
        let place = place(&self.name, member.file_name());
        let mut sink = MemberSink::start(self, member.file_name().into(), level).context(|| &place)?;
        io::copy(&mut contents, &mut sink)?;
        sink.finish().context(|| place)
    }

    /// Gives the archive a comment, which NumPy ignores. One of 64 KiB or more fails [`finish`](Self::finish).
    pub fn set_comment(&mut self, comment: impl Into<Vec<u8>>) {
        self.zip.set_comment(comment);
    }

    /// Writes the directory, and gives a file its name.
    ///
    /// # Errors
    /// If writing fails, or an array was left unfinished.
    pub fn finish(self) -> Result<()> {
        self.check_between_members().context(|| &self.name)?;
        self.zip.finish().map_err(zip_error)?.finish()
    }

    pub(super) fn check_between_members(&self) -> Result<()> {
        ensure!(!self.has_open_member, InvalidInput, "an earlier array failed or was not finished");
        Ok(())
    }
}
