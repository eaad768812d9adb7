//! An `.npy` file that grows by rows. Data is written first and the header last, so the file always holds a valid array.

use std::path::{Path, PathBuf};

use array_core::internal::{Context, Existing, Input, WriterFile, ensure, error, write_all_at};
use array_core::{DType, FileSource, Limits, Locking, Result, ToArray, ToShape};

use super::dtype::to_numpy;
use super::elements::Elements;
use crate::header::{Header, MAGIC};

/// Writes rows whose count is not known, to a new file or to the end of an existing one.
///
/// Rows count from the next [`flush`](Self::flush) or [`finish`](Self::finish). Until then, and if the process is
/// killed, readers see the array as it was before. A file in Fortran order grows along its last axis, any other along
/// its first. An appender locks its file, so that other writers can neither append to it nor replace it.
///
/// ```
/// use npy_core::{Appender, DType};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("log.npy");
/// let mut log = Appender::create(&path, &DType::of::<f32>(), [2])?;
/// log.append([0.5f32, 1.5])?;
/// log.finish()?;
///
/// let mut log = Appender::open(&path)?;
/// log.append([[2.5f32, 3.5], [4.5, 5.5]])?;
/// log.finish()?;
/// assert_eq!(npy_core::load::<f32>(&path)?.shape(), [3, 2]);
/// # Ok::<(), npy_core::Error>(())
/// ```
#[derive(Debug)]
#[must_use = "rows count only after `flush` or `finish`"]
pub struct Appender {
    file: WriterFile,
    has_name: bool,
    path: PathBuf,
    axis: usize,
    /// The header as it will be after the next flush.
    header: Header,
    header_bytes: Vec<u8>,
    stored_header_bytes: Vec<u8>,
}

impl Appender {
    /// Starts a file without rows, which appears at the first flush. `row_shape` is `()` for an array of one axis.
    ///
    /// # Errors
    /// As [`Writer::create`](crate::Writer::create).
    pub fn create(path: impl AsRef<Path>, dtype: &DType, row_shape: impl ToShape) -> Result<Self> {
        Self::start(path.as_ref(), Existing::Replace, dtype, &row_shape.to_shape()?)
    }

    /// Like [`create`](Self::create), and never replaces a file, such as the log of the last run.
    ///
    /// # Errors
    /// As `create`. If the name is taken, [`io_kind`](crate::Error::io_kind) is `AlreadyExists`, here or at the first
    /// flush.
    pub fn create_new(path: impl AsRef<Path>, dtype: &DType, row_shape: impl ToShape) -> Result<Self> {
        Self::start(path.as_ref(), Existing::Refuse, dtype, &row_shape.to_shape()?)
    }

    fn start(path: &Path, existing: Existing, dtype: &DType, row_shape: &[u64]) -> Result<Self> {
        let (base, inner) = dtype.split_axes();
        let shape = [0].iter().chain(row_shape).chain(&inner).copied().collect();
        let (header, bytes) = Header::encode(to_numpy(base)?, shape, false)?;
        let mut file = WriterFile::start(path, existing, Locking::default())?;
        file.lock()?;
        write_all_at(file.file(), &bytes, 0).context(|| path.display())?;
        Ok(Self { has_name: false, ..Self::with(file, path, header, bytes)? })
    }

    /// Opens an existing file. Bytes after its array, as an interrupted append leaves them, are overwritten.
    ///
    /// # Errors
    /// As [`File::open`](crate::File::open), and if the array is a scalar or a second array follows it. While
    /// another appender has the file, [`io_kind`](crate::Error::io_kind) is `WouldBlock`.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_existing(path.as_ref()).context(|| path.as_ref().display())
    }

    fn open_existing(path: &Path) -> Result<Self> {
        // The lock comes first: until then, another appender can still change the row count.
        let file = WriterFile::edit(path, Locking::default())?;
        let input = Input::new(FileSource::open(path)?)?;
        let (header, start) = Header::read_at_start(&input, &Limits::default())?;
        let after = input.read(header.data_end(), (input.len() - header.data_end()).min(MAGIC.len() as u64))?;
        ensure!(*after != *MAGIC, InvalidInput, "a second array follows the first, and appending would overwrite it");
        let bytes = start[..header.data_offset() as usize].to_vec();
        Self::with(file, path, header, bytes)
    }

    fn with(file: WriterFile, path: &Path, header: Header, bytes: Vec<u8>) -> Result<Self> {
        let axis = header.growth_axis().ok_or_else(|| error!(InvalidInput, "a scalar has no axis to append to"))?;
        Ok(Self {
            file,
            has_name: true,
            path: path.into(),
            axis,
            header,
            header_bytes: bytes.clone(),
            stored_header_bytes: bytes,
        })
    }

    /// The shape with all rows so far.
    pub fn shape(&self) -> &[u64] {
        self.header.shape()
    }

    /// Adds one row, or an array of rows. Each call writes to the file, so batches are faster.
    ///
    /// # Errors
    /// If the rows have another shape, a value does not fit the file's type, or writing fails. Also if the header has
    /// no room for the longer shape, which can happen in files from before NumPy 1.24. None of these rows is then
    /// added, and the appender can go on.
    pub fn append(&mut self, rows: impl ToArray) -> Result<()> {
        self.write_rows(&rows).context(|| self.path.display())
    }

    fn write_rows(&mut self, rows: &dyn ToArray) -> Result<()> {
        let mut rows = Elements::new(rows.to_raw()?, self.header.dtype())?;
        let given = rows.shape.clone();
        let own = self.header.shape();
        if given.len() + 1 == own.len() {
            rows.shape.insert(self.axis, 1);
        }
        let fits = rows.shape.len() == own.len()
            && (0..own.len()).all(|axis| axis == self.axis || rows.shape[axis] == own[axis]);
        ensure!(fits, InvalidInput, "cannot append shape {given:?} to shape {own:?} along axis {}", self.axis);
        let grown = self.header.grown(self.axis, rows.shape[self.axis])?;
        let mut end = self.header.data_end();
        rows.emit(self.header.fortran_order(), |bytes| {
            write_all_at(self.file.file(), bytes, end)?;
            end += bytes.len() as u64;
            Ok(())
        })?;
        (self.header, self.header_bytes) = grown;
        Ok(())
    }

    /// Makes all rows so far part of the array, and waits until they are on disk.
    ///
    /// ```
    /// use npy_core::{Appender, DType};
    ///
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("log.npy");
    /// let mut log = Appender::create(&path, &DType::of::<u32>(), ())?;
    /// log.append([1u32, 2])?;
    /// log.flush()?;
    /// log.append(3u32)?;
    /// assert_eq!(npy_core::load::<u32>(&path)?[..], [1, 2]);
    /// # Ok::<(), npy_core::Error>(())
    /// ```
    ///
    /// # Errors
    /// If writing fails.
    pub fn flush(&mut self) -> Result<()> {
        self.commit().context(|| self.path.display())
    }

    /// Flushes and closes.
    ///
    /// # Errors
    /// If writing fails.
    pub fn finish(mut self) -> Result<()> {
        self.flush()
    }

    fn commit(&mut self) -> Result<()> {
        let old = &self.stored_header_bytes;
        let new = &self.header_bytes;
        let differs = |at: &usize| old[*at] != new[*at];
        if let Some((first, last)) = (0..new.len()).find(differs).zip((0..new.len()).rfind(differs)) {
            self.file.file().set_len(self.header.data_end())?;
            self.file.file().sync_data()?;
            // Only what changes, which is a few bytes however long the header is.
            write_all_at(self.file.file(), &new[first..=last], first as u64)?;
            self.file.file().sync_data()?;
            self.stored_header_bytes.clone_from(new);
        }
        if !self.has_name {
            self.file.publish_durably()?;
            self.has_name = true;
        }
        Ok(())
    }
}
