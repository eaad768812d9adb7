//! A member's contents on their way into the archive: local header, data and data descriptor (APPNOTE 4.3.6).

use std::io::{self, Write};

use array_core::Result;
use array_core::internal::ensure;
use crc32fast::Hasher;
use npy_core::internal::Output;
use rawzip::extra_fields::ExtraFieldId;
use rawzip::path::{EntryPath, ZipFilePath};
use rawzip::{CompressionMethod, DataDescriptorOutput, ZipEntryWriter};

use super::Writer;
use super::deflater::Deflater;
use crate::{Backend, zip_error};

/// Stored members are aligned as the data within an `.npy` file is.
const ALIGNMENT: u16 = 64;

/// A local header without its name, and the id and length of one extra field.
const FIXED_HEADER_BYTES: u64 = 30 + 4;

#[derive(Debug)]
pub(super) struct MemberSink<'w, 'a> {
    entry: ZipEntryWriter<'w, Output<'a>>,
    deflater: Option<Deflater<'w>>,
    /// The checksum of a stored member. The deflater computes that of a deflated one, on all cores.
    sum: Hasher,
    size: u64,
    is_open: &'w mut bool,
}

impl<'w, 'a> MemberSink<'w, 'a> {
    pub(super) fn start(writer: &'w mut Writer<'a>, file_name: String, level: Option<u32>) -> Result<Self> {
        writer.check_between_members()?;
        let path = entry_path(&file_name)?;
        let deflater =
            level.map(|level| Deflater::new(level, Backend::codec(writer.backend), &mut writer.buffer)).transpose()?;
        ensure!(writer.file_names.insert(file_name.clone()), InvalidInput, "the archive already has this name");
        writer.has_open_member = true;
        let padding = alignment_field(writer.zip.stream_offset() + FIXED_HEADER_BYTES + file_name.len() as u64);
        let entry = writer.zip.new_file(path).unix_permissions(0o100_644);
        let entry = match deflater {
            Some(_) => entry.compression_method(CompressionMethod::DEFLATE),
            None => entry
                .extra_field(ExtraFieldId::DATA_STREAM_ALIGNMENT, &padding, rawzip::Header::LOCAL)
                .map_err(zip_error)?,
        };
        let (entry, _) = entry.start().map_err(zip_error)?;
        Ok(Self { entry, deflater, sum: Hasher::new(), size: 0, is_open: &mut writer.has_open_member })
    }

    pub(super) fn finish(mut self) -> Result<()> {
        let crc = match self.deflater {
            Some(deflater) => deflater.finish(&mut self.entry)?,
            None => self.sum.finalize(),
        };
        self.entry.finish(DataDescriptorOutput::new(crc, self.size)).map_err(zip_error)?;
        *self.is_open = false;
        Ok(())
    }
}

impl Write for MemberSink<'_, '_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match &mut self.deflater {
            Some(deflater) => deflater.write(bytes, &mut self.entry)?,
            None => {
                self.entry.write_all(bytes)?;
                self.sum.update(bytes);
            }
        }
        self.size += bytes.len() as u64;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.entry.flush()
    }
}

/// rawzip marks a name as UTF-8 only after tidying it as a path, and a name must never change.
fn entry_path(name: &str) -> Result<EntryPath<'_>> {
    ensure!(!name.contains('\0'), InvalidInput, "a name cannot hold a NUL");
    ensure!(name.len() <= u16::MAX.into(), InvalidInput, "a name cannot take {} bytes", name.len());
    if name.is_ascii() {
        return Ok(EntryPath::verbatim(name.as_bytes()));
    }
    let tidy = ZipFilePath::from_str(name);
    ensure!(
        tidy.as_str() == name,
        Unsupported,
        "a name that is not ASCII cannot hold `:` or `\\`, and must be a plain relative path, without `.` or `..`"
    );
    Ok(tidy.into())
}

/// The contents of an extra field at `offset` after which data is aligned: the alignment, then zeros (APPNOTE 4.6.11).
fn alignment_field(offset: u64) -> Vec<u8> {
    let mut field = ALIGNMENT.to_le_bytes().to_vec();
    field.resize(((offset + 2).next_multiple_of(ALIGNMENT.into()) - offset) as usize, 0);
    field
}
