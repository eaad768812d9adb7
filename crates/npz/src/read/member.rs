//! One file within an archive.

use std::fmt;
use std::io::{self, Read};

use array_core::internal::{Context, bail, ensure};
use array_core::{Limits, Result};
use npy_core::internal::MAGIC;

use super::contents::{Contents, Stored};
use super::directory::{Coverage, Entry};
use super::{Compression, File, MemberArray};
use crate::Backend;

/// Deflate spends at least two bits on 258 bytes.
const MAX_DEFLATE_RATIO: u64 = 1032;

/// A member of an archive: usually an array, but any file can be one. Its name is only ever a name, never a path.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # std::env::set_current_dir(&folder)?;
/// # let mut out = npz::Writer::create("run.npz")?;
/// # out.array("grid").deflate(6).write(npz::Array::from_shape_vec([2, 3], vec![1, 2, 3, 4, 5, 6])?)?;
/// # out.array("labels").write([7, 8])?;
/// # out.finish()?;
/// let member = npz::File::open("run.npz")?.member("labels")?;
/// assert_eq!((member.file_name(), member.is_array()?), ("labels.npy", true));
/// member.verify()?;
/// # Ok::<(), npz::Error>(())
/// ```
#[derive(Clone)]
pub struct Member {
    file: File,
    index: usize,
}

impl Member {
    pub(super) fn new(file: File, index: usize) -> Self {
        Self { file, index }
    }

    /// The name as NumPy gives it: without `.npy`, unless another member has that name already.
    pub fn name(&self) -> &str {
        self.entry().name()
    }

    /// The name as the archive has it.
    pub fn file_name(&self) -> &str {
        &self.entry().file_name
    }

    /// How it is stored.
    pub fn compression(&self) -> Compression {
        self.entry().compression
    }

    /// The bytes of its contents, with an array's header.
    pub fn size(&self) -> u64 {
        self.entry().location.uncompressed_size_hint()
    }

    /// The bytes that its contents take in the archive.
    pub fn stored_size(&self) -> u64 {
        self.entry().location.compressed_size_hint()
    }

    /// Whether it is an `.npy` file, told by its first bytes.
    ///
    /// # Errors
    /// As [`reader`](Self::reader).
    pub fn is_array(&self) -> Result<bool> {
        let mut start = Vec::new();
        self.reader()?.take(MAGIC.len() as u64).read_to_end(&mut start).context(|| self.place())?;
        Ok(start == MAGIC)
    }

    /// Opens it as an array. Only the header is read.
    ///
    /// # Errors
    /// As [`reader`](Self::reader), and if it is no `.npy` file, is shorter than its shape needs, or holds Python objects
    /// or an unknown dtype. Other members stay readable.
    pub fn array(&self) -> Result<MemberArray> {
        self.stored().and_then(|stored| MemberArray::open(self.clone(), stored)).context(|| self.place())
    }

    /// Its contents, whatever they are. The read that reaches their end fails if the checksum is wrong.
    ///
    /// # Errors
    /// If the member is encrypted, compressed with something other than deflate, or damaged. It counts as damaged if it
    /// overlaps another member, or claims more than its bytes can inflate to.
    pub fn reader(&self) -> Result<impl Read + Send + use<>> {
        self.stored().map(|stored| Reader(Contents::new(stored), self.clone())).context(|| self.place())
    }

    /// Reads all of it, in bounded memory, and compares the checksum. An array's header is not looked at.
    ///
    /// # Errors
    /// As [`reader`](Self::reader), and if the checksum is wrong.
    pub fn verify(&self) -> Result<()> {
        self.stored().and_then(|stored| Contents::new(stored).finish()).context(|| self.place())
    }

    pub(super) fn place(&self) -> String {
        crate::place(&self.file.0.name, self.file_name())
    }

    pub(super) fn limits(&self) -> &Limits {
        &self.file.0.limits
    }

    pub(super) fn coverage(&self) -> &Coverage {
        &self.entry().coverage
    }

    fn entry(&self) -> &Entry {
        &self.file.0.directory.entries[self.index]
    }

    fn stored(&self) -> Result<Stored> {
        let entry = self.entry();
        let size = self.size();
        let stored_size = self.stored_size();
        ensure!(!entry.is_encrypted, Unsupported, "it is encrypted");
        let is_possible = match entry.compression {
            Compression::Stored => size == stored_size,
            Compression::Deflated => size / MAX_DEFLATE_RATIO <= stored_size,
            Compression::Other(method) => {
                bail!(Unsupported, "compression method {}", rawzip::CompressionMethod::from(method))
            }
        };
        ensure!(is_possible, Corrupt, "{stored_size} stored bytes cannot hold the {size} that the directory claims");
        let input = self.file.0.directory.stored_bytes(entry)?;
        let is_deflated = entry.compression == Compression::Deflated;
        let backend = Backend::codec(self.file.0.backend);
        Ok(Stored { input, is_deflated, backend, size, crc: entry.crc })
    }
}

/// Contents whose errors name their member.
struct Reader(Contents, Member);

impl Read for Reader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        Ok(self.0.read(buffer).context(|| self.1.place())?)
    }
}

impl fmt::Debug for Member {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Member({:?}, {:?}, {} bytes)", self.file_name(), self.compression(), self.size())
    }
}
