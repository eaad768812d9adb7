//! External storage: elements that lie as raw bytes in stretches of other files (section IV.A.2.h).

use std::fs;
use std::ops::Range;
use std::path::PathBuf;

use array_core::internal::{Context, Plan, ensure, read_exact_at, write_all_at};
use array_core::{Result, check_close};
use h5_format::message::{ExternalFile, ExternalFiles};
use h5_format::object_header::HeaderFormat;

use super::Elements;
use super::linear::{self, Linear};
use crate::engine::File;
use crate::index::local_heap::LocalHeap;
use crate::store::Disk;

/// A stretch of a file. Without a size, it has no end.
#[derive(Debug)]
pub struct Stretch {
    pub name: Vec<u8>,
    pub offset: u64,
    pub size: Option<u64>,
}

pub struct External {
    pub message: ExternalFiles,
    /// The bytes of all elements.
    pub size: u64,
    stretches: Vec<Stretch>,
}

impl External {
    pub fn create(stretches: Vec<Stretch>, size: u64, disk: &mut Disk) -> Result<Self> {
        let most = HeaderFormat::MAX_MESSAGE_SIZE / disk.sizes().lengths(3) - 1;
        ensure!(stretches.len() <= most, InvalidInput, "a header has room for {most} external files");
        for (position, Stretch { name, offset, size }) in stretches.iter().enumerate() {
            ensure!(
                !name.is_empty() && !name.contains(&0),
                InvalidInput,
                "a file's name cannot be empty or hold a NUL"
            );
            ensure!(
                size.is_some() || position + 1 == stretches.len(),
                InvalidInput,
                "only the last external file can be unlimited"
            );
            let end = offset.saturating_add(size.unwrap_or(0));
            ensure!(end <= disk.sizes().max_length() / 2, Limit, "an external file cannot reach to byte {end}");
        }
        let room = room_in(&stretches);
        ensure!(room >= size, InvalidInput, "the external files have room for {room} of {size} bytes");
        let mut heap = LocalHeap::new();
        let list = |Stretch { name, offset, size }: &Stretch| ExternalFile {
            name_offset: heap.insert(name, disk),
            offset: *offset,
            size: *size,
        };
        let files = stretches.iter().map(list).collect();
        Ok(Self { message: ExternalFiles { heap: heap.write(disk)?, files }, size, stretches })
    }

    pub fn stored(message: ExternalFiles, stretches: Vec<Stretch>, size: u64) -> Result<Self> {
        let room = room_in(&stretches);
        ensure!(room >= size, Corrupt, "its external files hold {room} of its {size} bytes");
        Ok(Self { message, size, stretches })
    }

    pub fn write(&self, plan: &Plan, data: &[u8], elements: &Elements, file: &mut File) -> Result<()> {
        ensure!(
            !elements.has_pointers(),
            Unsupported,
            "variable-length values and references cannot be written to external storage"
        );
        let mut joined = Joined { external: self, file, last: None };
        linear::write(plan, data, elements.size, &mut joined)?;
        joined.close_last()
    }
}

fn room_in(stretches: &[Stretch]) -> u64 {
    stretches.iter().map(|stretch| stretch.size.unwrap_or(u64::MAX)).fold(0, u64::saturating_add)
}

/// The stretches one after another. Only the file that was used last stays open.
struct Joined<'a> {
    external: &'a External,
    file: &'a mut File,
    last: Option<(usize, PathBuf, fs::File)>,
}

impl Joined<'_> {
    /// Calls `transfer` for each file that has some of `len` bytes, with the position there and the part that it has.
    fn for_each_part(
        &mut self,
        offset: u64,
        len: usize,
        mut transfer: impl FnMut(&fs::File, u64, Range<usize>) -> std::io::Result<()>,
    ) -> Result<()> {
        let mut start = 0u64;
        for (position, stretch) in self.external.stretches.iter().enumerate() {
            let end = start.saturating_add(stretch.size.unwrap_or(u64::MAX));
            let part = start.max(offset)..end.min(offset + len as u64);
            if !part.is_empty() {
                let used = stretch.offset.saturating_add(end.min(self.external.size) - start);
                let (_, path, file) = self.open(position, used)?;
                let within = (part.start - offset) as usize..(part.end - offset) as usize;
                transfer(file, stretch.offset.saturating_add(part.start - start), within).context(|| path.display())?;
            }
            start = end;
        }
        Ok(())
    }

    fn close_last(&mut self) -> Result<()> {
        self.last.take().map_or(Ok(()), |(_, path, file)| check_close(&file).context(|| path.display()))
    }

    /// The file gets at least the length `used`, since readers take a shorter one for cut off.
    fn open(&mut self, position: usize, used: u64) -> Result<&(usize, PathBuf, fs::File)> {
        if let Some(last) = self.last.take_if(|(last, ..)| *last == position) {
            return Ok(self.last.insert(last));
        }
        self.close_last()?;
        let path = self
            .file
            .disk
            .readers()
            .locate_external(&self.external.stretches[position].name)
            .context(|| "external storage")?;
        ensure!(
            !self.file.disk.readers().is_own_file(&path),
            InvalidInput,
            "its external storage is the HDF5 file itself"
        );
        let opened = fs::File::options().read(true).write(true).create(true).truncate(false).open(&path);
        let opened = opened.context(|| path.display())?;
        if opened.metadata().context(|| path.display())?.len() < used {
            opened.set_len(used).context(|| path.display())?;
        }
        self.file.disk.note_other_file(path.clone());
        Ok(self.last.insert((position, path, opened)))
    }
}

impl Linear for Joined<'_> {
    fn read(&mut self, offset: u64, bytes: &mut [u8]) -> Result<()> {
        self.for_each_part(offset, bytes.len(), |file, position, part| read_exact_at(file, &mut bytes[part], position))
    }

    fn write(&mut self, offset: u64, bytes: &[u8]) -> Result<()> {
        self.for_each_part(offset, bytes.len(), |file, position, part| write_all_at(file, &bytes[part], position))
    }
}
