//! An `.npy` file that can be read at any position.

use std::borrow::Cow;
use std::path::Path;

use array_core::internal::{Backend, Context, Input, Plan, StoredOrder, Target};
use array_core::{Array, DType, Element, FileSource, Limits, MemorySource, ReadArray, Result, Source};

use crate::Header;
use crate::header::MAGIC;

/// Reads a whole `.npy` file, in C order.
///
/// ```
/// use npy_core::Array;
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("points.npy");
/// npy_core::save(&path, vec![[0.0f32, 0.5, 1.0]; 4])?;
/// let numbers: Array<f32> = npy_core::load(&path)?;
/// let points: Vec<[f32; 3]> = npy_core::load(&path)?.into();
/// assert_eq!((numbers.shape(), points.len()), (&[4, 3][..], 4));
/// # Ok::<(), npy_core::Error>(())
/// ```
///
/// # Errors
/// Those of [`File::open`] and of [`ReadArray::read`].
pub fn load<T: Element>(path: impl AsRef<Path>) -> Result<Array<T>> {
    File::open(path)?.read()
}

/// An open `.npy` file. Opening reads the header only; the elements are read through [`ReadArray`].
///
/// ```
/// use npy_core::{File, MemorySource, ReadArray, WriteOptions, sel};
///
/// let mut bytes = Vec::new();
/// WriteOptions::new().write(&mut bytes, [10u8, 20, 30])?;
///
/// let file = File::options().open_source(MemorySource::new(bytes), "upload")?;
/// assert_eq!((file.shape(), file.header().data_offset()), (&[3][..], 128));
/// assert_eq!(file.read_slice::<i32>(sel![1..])?[..], [20, 30]);
/// # Ok::<(), npy_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct File {
    input: Input<'static>,
    header: Header,
    trailing_bytes: u64,
    has_more_arrays: bool,
    name: String,
    limits: Limits,
}

impl File {
    /// Opens a file.
    ///
    /// ```
    /// use npy_core::{File, ReadArray, sel};
    ///
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("grid.npy");
    /// # npy_core::save(&path, [[1, 2], [3, 4]])?;
    /// let last_row = File::open(&path)?.read_slice::<i32>(sel![-1])?;
    /// assert_eq!(last_row[..], [3, 4]);
    /// # Ok::<(), npy_core::Error>(())
    /// ```
    ///
    /// # Errors
    /// If it cannot be opened, is no `.npy` file, is shorter than its shape needs, or holds Python objects or an unknown
    /// dtype.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::options().open(path)
    }

    /// The default options, to change and to open a file or any [`Source`] with.
    pub fn options() -> OpenOptions {
        OpenOptions::default()
    }

    /// What the file says about its array.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// How many bytes follow the array. NumPy ignores them, as reads do here. They can be further arrays, which a
    /// [`Reader`](crate::Reader) gives, or rows that a writer did not get to count in the header.
    pub fn trailing_bytes(&self) -> u64 {
        self.trailing_bytes
    }

    /// Whether another array follows, as after a second `np.save` to the same stream.
    pub fn has_more_arrays(&self) -> bool {
        self.has_more_arrays
    }

    /// Takes an array in Fortran order as it is stored: as its transpose, with the shape reversed, which is read
    /// without rearranging. An array in C order stays as it is.
    ///
    /// ```
    /// use npy_core::{File, ReadArray, WriteOptions};
    ///
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("grid.npy");
    /// WriteOptions::new().fortran_order(true).save(&path, [[1, 2, 3], [4, 5, 6]])?;
    /// assert_eq!(File::open(&path)?.in_stored_order().read::<i32>()?[..], [1, 4, 2, 5, 3, 6]);
    /// # Ok::<(), npy_core::Error>(())
    /// ```
    #[must_use]
    pub fn in_stored_order(mut self) -> Self {
        self.header.use_stored_order();
        self
    }
}

impl Backend for File {
    fn stored_shape(&self) -> &[u64] {
        self.header.shape()
    }

    fn stored_dtype(&self) -> &DType {
        self.header.dtype()
    }

    fn fill(&self, plan: &Plan, target: &mut Target<'_>) -> Result<()> {
        self.header.fill(plan, target, &self.input)
    }

    fn stored_order(&self) -> Option<StoredOrder> {
        Some(StoredOrder { is_fortran: !self.header.is_c_contiguous(), is_stream: false })
    }

    fn read_limits(&self) -> &Limits {
        &self.limits
    }

    fn error_place(&self) -> String {
        self.name.clone()
    }
}

impl ReadArray for File {}

/// How to open a [`File`]; from [`File::options`].
///
/// ```
/// use npy_core::{ErrorKind, File, Limit, Limits, ReadArray};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("upload.npy");
/// # npy_core::save(&path, [0u8; 2000])?;
/// let upload = File::options().limits(Limits::default().with(Limit::ReadBytes, 1000)).open(&path)?;
/// assert_eq!(upload.read::<u8>().unwrap_err().kind(), ErrorKind::Limit);
/// # Ok::<(), npy_core::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct OpenOptions {
    limits: Limits,
}

impl OpenOptions {
    /// Bounds what the file may ask of the reader.
    #[must_use]
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits }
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
    /// # Errors
    /// As [`File::open`].
    pub fn open_source(&self, source: impl Source + 'static, name: impl Into<String>) -> Result<File> {
        let name = name.into();
        let input = Input::new(source).context(|| &name)?;
        let (header, start) = Header::read_at_start(&input, &self.limits).context(|| &name)?;
        let trailing_bytes = input.len() - header.data_end();
        let has_more_arrays = trailing_bytes >= MAGIC.len() as u64
            && *input.read(header.data_end(), MAGIC.len() as u64).context(|| &name)? == *MAGIC;
        let input = match start {
            // A small file came whole with its header, and is not read a second time.
            Cow::Owned(bytes) if header.data_end() <= bytes.len() as u64 => Input::new(MemorySource::new(bytes))?,
            _ => input,
        };
        Ok(File { input, header, trailing_bytes, has_more_arrays, name, limits: self.limits })
    }
}
