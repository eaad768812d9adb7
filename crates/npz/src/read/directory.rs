//! The zip central directory (APPNOTE 4.3.12), and the way from one of its entries to the stored bytes.

use std::collections::{HashMap, hash_map};
use std::io::{self, Read};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use array_core::Result;
use array_core::internal::{Input, ensure, reserve};
use rawzip::{CompressionMethod, ReaderAt, ZipArchive, ZipArchiveEntryWayfinder, ZipFileHeaderRecord, ZipLocator};

use super::names;
use crate::{SUFFIX, zip_error};

/// Holds an entry with the longest name, extra field and comment.
const BUFFER_BYTES: u64 = 256 << 10;

/// How a member is stored.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # std::env::set_current_dir(&folder)?;
/// # let mut out = npz::Writer::create("run.npz")?;
/// # out.array("grid").deflate(6).write(npz::Array::from_shape_vec([2, 3], vec![1, 2, 3, 4, 5, 6])?)?;
/// # out.array("labels").write([7, 8])?;
/// # out.finish()?;
/// let member = npz::File::open("run.npz")?.member("grid")?;
/// assert_eq!(member.compression(), npz::Compression::Deflated);
/// # Ok::<(), npz::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Compression {
    /// As it is, by `np.savez`.
    Stored,
    /// Deflated, by `np.savez_compressed`.
    Deflated,
    /// With the zip method of this number, which NumPy does not write and which cannot be read.
    Other(u16),
}

#[derive(Debug)]
pub(super) struct Entry {
    pub(super) file_name: String,
    pub(super) compression: Compression,
    pub(super) is_encrypted: bool,
    pub(super) crc: u32,
    pub(super) location: ZipArchiveEntryWayfinder,
    pub(super) coverage: Coverage,
    /// Whether the name without the suffix would find another member.
    needs_suffix: bool,
    start: u64,
    /// Where the next member, or the directory, starts.
    bound: u64,
}

/// What all handles of a member together have read and checked of it.
#[derive(Debug, Default)]
pub(super) struct Coverage {
    bytes_read: AtomicU64,
    is_verified: AtomicBool,
}

impl Coverage {
    /// Returns the new total.
    pub(super) fn add(&self, bytes: u64) -> u64 {
        self.bytes_read.fetch_add(bytes, Relaxed).saturating_add(bytes)
    }

    pub(super) fn is_verified(&self) -> bool {
        self.is_verified.load(Relaxed)
    }

    pub(super) fn set_verified(&self) {
        self.is_verified.store(true, Relaxed);
    }
}

impl Entry {
    fn new(record: &ZipFileHeaderRecord<'_>) -> Self {
        Self {
            file_name: names::decode(record.file_path().as_bytes(), record.flags().is_utf8()),
            compression: match record.compression_method() {
                CompressionMethod::STORE => Compression::Stored,
                CompressionMethod::DEFLATE => Compression::Deflated,
                other => Compression::Other(other.as_u16()),
            },
            is_encrypted: record.flags().is_encrypted(),
            crc: record.crc32(),
            location: record.wayfinder(),
            coverage: Coverage::default(),
            needs_suffix: false,
            start: record.local_header_offset(),
            bound: 0,
        }
    }

    pub(super) fn name(&self) -> &str {
        if self.needs_suffix { &self.file_name } else { self.file_name.strip_suffix(SUFFIX).unwrap_or(&self.file_name) }
    }
}

#[derive(Debug)]
pub(super) struct Directory {
    zip: ZipArchive<ZipInput>,
    /// The members in the archive's order, without folders.
    pub(super) entries: Vec<Entry>,
    by_file_name: HashMap<String, usize>,
    start: u64,
}

impl Directory {
    pub(super) fn read(input: Input<'static>) -> Result<Self> {
        let len = input.len();
        let mut buffer = vec![0; input.len().clamp(1024, BUFFER_BYTES) as usize];
        let located = ZipLocator::new().locate_in_reader(ZipInput(input), &mut buffer, len);
        let zip = located.map_err(|(_, error)| zip_error(error))?;
        let mut records = zip.entries(&mut buffer);
        let mut entries = Vec::new();
        while let Some(record) = records.next_entry().map_err(zip_error)? {
            reserve(&mut entries, 1)?;
            entries.push(Entry::new(&record));
        }
        // Writers without zip64 let the count wrap or saturate.
        let found = entries.len();
        let stated = zip.entries_hint();
        let agrees = found as u16 == stated as u16 || (stated == 0xffff && found > 0xffff);
        ensure!(agrees, Corrupt, "the zip directory should list {stated} members, but lists {found}");
        set_bounds(&mut entries, zip.directory_offset());
        let start = entries.iter().map(|entry| entry.start).fold(zip.directory_offset(), u64::min);
        entries.retain(|entry| !entry.file_name.ends_with('/') || entry.location.uncompressed_size_hint() > 0);
        let (entries, by_file_name) = resolve_names(entries);
        Ok(Self { zip, entries, by_file_name, start })
    }

    pub(super) fn comment(&self) -> io::Result<Vec<u8>> {
        let mut comment = Vec::new();
        self.zip.comment().read_to_end(&mut comment).map(|_| comment)
    }

    /// Where the first member starts, or the directory if there is none.
    pub(super) fn start(&self) -> u64 {
        self.start
    }

    pub(super) fn find(&self, name: &str) -> Option<usize> {
        let exact = self.by_file_name.get(name).copied();
        let with_suffix = || self.by_file_name.get(&format!("{name}{SUFFIX}")).copied();
        exact.filter(|&index| self.entries[index].name() == name).or_else(with_suffix).or(exact)
    }

    /// Reads the entry's local header, to find what follows it.
    pub(super) fn stored_bytes(&self, entry: &Entry) -> Result<Input<'static>> {
        let local = self.zip.get_entry(entry.location).map_err(zip_error)?;
        let (start, end) = local.compressed_data_range();
        // Members that share bytes let a small archive hold any amount.
        ensure!(end <= entry.bound, Corrupt, "its data ends at offset {end}, within what starts at {}", entry.bound);
        let mut buffer = vec![0; (start - entry.start) as usize];
        let header = local.local_header(&mut buffer).map_err(zip_error)?;
        let name = names::decode(header.file_path().as_bytes(), header.flags().is_utf8());
        ensure!(name == entry.file_name, Corrupt, "its header at offset {} names it {name:?}", entry.start);
        self.zip.get_ref().0.window(start, end - start)
    }
}

/// Appending to a zip archive is how a member gets replaced, so a later entry takes the place of an earlier one.
fn resolve_names(listed: Vec<Entry>) -> (Vec<Entry>, HashMap<String, usize>) {
    let mut entries = Vec::with_capacity(listed.len());
    let mut by_file_name = HashMap::with_capacity(listed.len());
    for entry in listed {
        match by_file_name.entry(entry.file_name.clone()) {
            hash_map::Entry::Occupied(earlier) => entries[*earlier.get()] = entry,
            hash_map::Entry::Vacant(free) => {
                free.insert(entries.len());
                entries.push(entry);
            }
        }
    }
    // Of `a` and `a.npy`, NumPy calls the first `a` and the second `a.npy`. Shorter names are settled first.
    let mut by_length: Vec<_> = (0..entries.len()).collect();
    by_length.sort_by_key(|&index| entries[index].file_name.len());
    for index in by_length {
        let rival = entries[index].file_name.strip_suffix(SUFFIX).and_then(|short| by_file_name.get(short));
        entries[index].needs_suffix = rival.is_some_and(|&rival| entries[rival].name() == entries[rival].file_name);
    }
    (entries, by_file_name)
}

fn set_bounds(entries: &mut [Entry], directory_offset: u64) {
    let mut by_start: Vec<&mut Entry> = entries.iter_mut().collect();
    by_start.sort_by_key(|entry| entry.start);
    let mut bound = directory_offset;
    for entry in by_start.into_iter().rev() {
        entry.bound = bound;
        bound = bound.min(entry.start);
    }
}

#[derive(Debug)]
struct ZipInput(Input<'static>);

impl ReaderAt for ZipInput {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let count = self.0.len().saturating_sub(offset).min(buffer.len() as u64) as usize;
        self.0.read_exact(offset.min(self.0.len()), &mut buffer[..count])?;
        Ok(count)
    }
}
