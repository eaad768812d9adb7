//! Where a writer's bytes go.

use std::fmt;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use array_core::Result;
use array_core::internal::{Context, WriterFile, error};

const BUFFER_BYTES: usize = 64 << 10;

/// A new file or the caller's sink, buffered. Once a write has failed, nothing more succeeds, so that output with a gap
/// is never finished.
#[doc(hidden)]
pub struct Output<'a> {
    sink: Sink<'a>,
    name: String,
    has_failed: bool,
}

enum Sink<'a> {
    File(BufWriter<WriterFile>),
    Other(BufWriter<Box<dyn Write + Send + 'a>>),
}

impl<'a> Output<'a> {
    pub fn create(path: &Path) -> Result<Self> {
        Ok(Self::to_file(WriterFile::create(path)?, path))
    }

    pub fn create_new(path: &Path) -> Result<Self> {
        Ok(Self::to_file(WriterFile::create_new(path)?, path))
    }

    fn to_file(file: WriterFile, path: &Path) -> Self {
        let sink = Sink::File(BufWriter::with_capacity(BUFFER_BYTES, file));
        Self { sink, name: path.display().to_string(), has_failed: false }
    }

    pub fn new(sink: impl Write + Send + 'a) -> Self {
        let sink = Sink::Other(BufWriter::with_capacity(BUFFER_BYTES, Box::new(sink)));
        Self { sink, name: String::new(), has_failed: false }
    }

    /// The path, for errors; empty for a sink.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Flushes, and gives a file its name.
    pub fn finish(mut self) -> Result<()> {
        self.flush()?;
        match &mut self.sink {
            Sink::File(file) => file.get_mut().finish(),
            Sink::Other(_) => Ok(()),
        }
    }

    fn attempt(&mut self, step: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
        let outcome = match &mut self.sink {
            _ if self.has_failed => Err(error!(Io, "an earlier write failed").into()),
            Sink::File(file) => step(file),
            Sink::Other(sink) => step(sink),
        };
        self.has_failed = outcome.is_err();
        Ok(outcome.context(|| &self.name)?)
    }
}

impl Write for Output<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.attempt(|sink| sink.write_all(bytes)).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.attempt(|sink| sink.flush())
    }
}

impl fmt::Debug for Output<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Output({:?})", self.name)
    }
}
