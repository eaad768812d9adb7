//! One array on its way into an archive.

use std::io::Write;

use array_core::internal::{Context, ensure};
use array_core::{DType, Result, ToArray, ToShape};
use npy_core::WriteOptions;
use npy_core::internal::BlockEncoder;

use super::Writer;
use super::sink::MemberSink;
use crate::{SUFFIX, place};

/// The settings of one array, from [`Writer::array`]. By default it is stored uncompressed, aligned to 64 bytes.
///
/// ```
/// use npz::{DType, Writer};
///
/// let mut archive = Writer::new(std::io::sink());
/// archive.array("counts").dtype(DType::of::<u8>()).deflate(6).write([1, 2, 3])?;
/// archive.finish()?;
/// # Ok::<(), npz::Error>(())
/// ```
#[derive(Debug)]
#[must_use = "nothing is written without `write` or `stream`"]
pub struct ArrayBuilder<'w, 'a> {
    writer: &'w mut Writer<'a>,
    file_name: String,
    level: Option<u32>,
    options: WriteOptions,
}

impl<'w, 'a> ArrayBuilder<'w, 'a> {
    pub(super) fn new(writer: &'w mut Writer<'a>, name: &str) -> Self {
        Self { writer, file_name: format!("{name}{SUFFIX}"), level: None, options: WriteOptions::new() }
    }

    /// Compresses the array, at a level from 0 to 9. `np.savez_compressed` uses 6.
    ///
    /// All cores work on one standard deflate stream. A member of 4 MiB or more gets a checkpoint at each MiB, from
    /// which arrayio can start to inflate. Other readers ignore checkpoints. Each costs 120 bytes, and the matches that
    /// would cross it.
    pub fn deflate(self, level: u32) -> Self {
        Self { level: Some(level), ..self }
    }

    /// Stores the values in this type. One that would change is an error.
    pub fn dtype(self, dtype: DType) -> Self {
        Self { options: self.options.dtype(dtype), ..self }
    }

    /// Stores the array with its first axis varying fastest. It keeps its shape and its values.
    pub fn fortran_order(self, fortran_order: bool) -> Self {
        Self { options: self.options.fortran_order(fortran_order), ..self }
    }

    /// Writes the array, as [`npy_core::save`] would.
    ///
    /// # Errors
    /// If the name is taken, NumPy cannot hold the type, a value does not fit a stated type, or writing fails.
    pub fn write(self, data: impl ToArray) -> Result<()> {
        let place = place(&self.writer.name, &self.file_name);
        let write = || {
            let array = self.options.prepare(&data)?;
            let mut sink = MemberSink::start(self.writer, self.file_name, self.level)?;
            array.write_to(&mut sink)?;
            sink.finish()
        };
        write().context(|| place)
    }

    /// Starts an array that is given block by block, in C order and in bounded memory. Strings need a width, which
    /// [`dtype_for`](crate::dtype_for) can measure.
    ///
    /// ```
    /// use npz::DType;
    ///
    /// let mut archive = npz::Writer::new(std::io::sink());
    /// let mut counts = archive.array("counts").deflate(6).stream(&DType::of::<u16>(), [100, 3])?;
    /// for row in 0..100u16 {
    ///     counts.write([row; 3])?;
    /// }
    /// counts.finish()?;
    /// archive.finish()?;
    /// # Ok::<(), npz::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`write`](Self::write), and after [`dtype`](Self::dtype) or [`fortran_order`](Self::fortran_order).
    pub fn stream(self, dtype: &DType, shape: impl ToShape) -> Result<ArrayWriter<'w, 'a>> {
        let place = place(&self.writer.name, &self.file_name);
        let start = || {
            ensure!(
                self.options == WriteOptions::new(),
                InvalidInput,
                "`dtype` and `fortran_order` are for `write` only"
            );
            let (encoder, header) = BlockEncoder::new(dtype, shape)?;
            let mut sink = MemberSink::start(self.writer, self.file_name, self.level)?;
            sink.write_all(&header)?;
            Ok((encoder, sink))
        };
        let (encoder, sink) = start().context(|| &place)?;
        Ok(ArrayWriter { encoder, sink, place })
    }
}

/// An array that is written block by block, from [`ArrayBuilder::stream`].
///
/// ```
/// use npz::{DType, Writer};
///
/// let mut archive = Writer::new(std::io::sink());
/// let mut samples = archive.array("samples").stream(&DType::of::<f32>(), [4])?;
/// samples.write([0.5f32, 1.5])?;
/// samples.write([2.5f32, 3.5])?;
/// samples.finish()?;
/// archive.finish()?;
/// # Ok::<(), npz::Error>(())
/// ```
#[derive(Debug)]
#[must_use = "the archive cannot go on before `finish`"]
pub struct ArrayWriter<'w, 'a> {
    encoder: BlockEncoder,
    sink: MemberSink<'w, 'a>,
    place: String,
}

impl ArrayWriter<'_, '_> {
    /// Writes the next elements. The shape of `block` does not matter.
    ///
    /// # Errors
    /// If they are more than are left, a value does not fit the type, or writing fails.
    pub fn write(&mut self, block: impl ToArray) -> Result<()> {
        self.encoder.write(&block, &mut self.sink).context(|| &self.place)
    }

    /// Completes the member.
    ///
    /// # Errors
    /// If elements are missing, or writing fails or has failed.
    pub fn finish(self) -> Result<()> {
        self.encoder.check_complete().and_then(|()| self.sink.finish()).context(|| self.place)
    }
}
