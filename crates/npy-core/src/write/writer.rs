//! Writing an array of a known shape block by block.

use std::io::Write;
use std::path::Path;

use array_core::internal::{Context, element_count, ensure};
use array_core::{DType, Result, ToArray, ToShape};

use super::Output;
use super::dtype::to_numpy;
use super::elements::Elements;
use crate::Header;

/// Writes an array whose shape is known but which need not fit in memory, in blocks that follow each other in C order.
///
/// ```
/// use npy_core::{DType, Writer};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("grid.npy");
/// let mut writer = Writer::create(&path, &DType::of::<i32>(), [3, 2])?;
/// writer.write([0, 1, 2, 3])?;
/// writer.write([4, 5])?;
/// writer.finish()?;
/// assert_eq!(npy_core::load::<i32>(&path)?[[2, 0]], 4);
/// # Ok::<(), npy_core::Error>(())
/// ```
#[derive(Debug)]
#[must_use = "the array is complete only after `finish`"]
pub struct Writer<'a> {
    encoder: BlockEncoder,
    output: Output<'a>,
}

impl<'a> Writer<'a> {
    /// Starts a file, which appears at [`finish`](Self::finish). Dropped before that, the writer leaves nothing.
    ///
    /// # Errors
    /// Those of [`OutputFile::create`](crate::OutputFile::create), and if NumPy cannot hold the type. Strings need a
    /// width, which [`dtype_for`](crate::dtype_for) can measure.
    pub fn create(path: impl AsRef<Path>, dtype: &DType, shape: impl ToShape) -> Result<Self> {
        Self::start(Output::create(path.as_ref())?, dtype, shape)
    }

    /// Like [`create`](Self::create), and never replaces a file: neither one that exists, nor one that appears meanwhile.
    ///
    /// # Errors
    /// As `create`. If the name is taken, [`io_kind`](crate::Error::io_kind) is `AlreadyExists`, here or at `finish`.
    pub fn create_new(path: impl AsRef<Path>, dtype: &DType, shape: impl ToShape) -> Result<Self> {
        Self::start(Output::create_new(path.as_ref())?, dtype, shape)
    }

    /// Starts an array in any sink.
    ///
    /// # Errors
    /// As [`create`](Self::create).
    pub fn new(sink: impl Write + Send + 'a, dtype: &DType, shape: impl ToShape) -> Result<Self> {
        Self::start(Output::new(sink), dtype, shape)
    }

    fn start(mut output: Output<'a>, dtype: &DType, shape: impl ToShape) -> Result<Self> {
        let (encoder, header) = BlockEncoder::new(dtype, shape).context(|| output.name())?;
        output.write_all(&header)?;
        Ok(Self { encoder, output })
    }

    /// Writes the next elements. The shape of `block` does not matter.
    ///
    /// # Errors
    /// If they are more than are left, a value does not fit the type, or writing fails.
    pub fn write(&mut self, block: impl ToArray) -> Result<()> {
        self.encoder.write(&block, &mut self.output).context(|| self.output.name())
    }

    /// Completes the array.
    ///
    /// # Errors
    /// If elements are missing, or writing fails or has failed.
    pub fn finish(self) -> Result<()> {
        self.encoder.check_complete().context(|| self.output.name())?;
        self.output.finish()
    }
}

/// Converts blocks to the stored type, and counts them.
#[derive(Debug)]
#[doc(hidden)]
pub struct BlockEncoder {
    dtype: DType,
    left: u64,
}

impl BlockEncoder {
    /// Returns the encoder, and the header that goes before the blocks.
    pub fn new(dtype: &DType, shape: impl ToShape) -> Result<(Self, Vec<u8>)> {
        let (base, inner) = dtype.split_axes();
        let dtype = to_numpy(base)?;
        let mut shape = shape.to_shape()?;
        shape.extend(inner);
        let (header, bytes) = Header::encode(dtype.clone(), shape, false)?;
        Ok((Self { dtype, left: element_count(header.shape())? }, bytes))
    }

    pub fn write(&mut self, block: &dyn ToArray, sink: &mut dyn Write) -> Result<()> {
        let elements = Elements::new(block.to_raw()?, &self.dtype)?;
        let count = element_count(&elements.shape)?;
        ensure!(count <= self.left, InvalidInput, "a block has {count} elements, but only {} are left", self.left);
        elements.emit(false, |bytes| Ok(sink.write_all(bytes)?))?;
        self.left -= count;
        Ok(())
    }

    pub fn check_complete(&self) -> Result<()> {
        ensure!(self.left == 0, InvalidInput, "the last {} elements of the array were not written", self.left);
        Ok(())
    }
}
