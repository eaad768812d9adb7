//! Contiguous data that lies in pieces of other files (section IV.A.2.h).

use std::io;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use array_core::internal::parallel::lock;
use array_core::internal::{Context, Input, ensure, error};
use array_core::{Error, FileSource, Result, Source};
use h5_format::message::{ExternalFiles, MessageType};

use crate::objects::{Container, Dataset, FILL_ADVICE, Name, Node, Role, missing_file};
use crate::structure::LocalHeap;

/// A stretch of another file that holds raw bytes of a dataset; see [`Dataset::external_files`].
///
/// ```
/// # let mut out = h5_write::Writer::in_memory();
/// # out.dataset("frames").shape([100]).external("frames.bin", 512, 100).create::<u8>()?;
/// # let file = h5_read::File::options().open_source(h5_read::MemorySource::new(out.into_bytes()?), "run.h5")?;
/// let stretches = file.dataset("frames")?.external_files()?;
/// assert_eq!((stretches[0].name(), stretches[0].offset()), ("frames.bin", 512));
/// # Ok::<(), h5_read::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct ExternalFile {
    name: Name,
    offset: u64,
    size: Option<u64>,
}

impl ExternalFile {
    /// The file as the dataset names it, with U+FFFD for bytes that are not UTF-8.
    pub fn name(&self) -> &str {
        self.name.text()
    }

    /// The exact bytes of [`name`](Self::name).
    pub fn name_bytes(&self) -> &[u8] {
        self.name.bytes()
    }

    /// Where the stretch starts in that file.
    pub fn offset(&self) -> u64 {
        self.offset
    }

    /// The bytes that are reserved there, which can be more than the dataset needs. `None` is without bound.
    pub fn size(&self) -> Option<u64> {
        self.size
    }
}

impl Dataset {
    /// The stretches of other files that hold its bytes, one after another. There are none unless its layout is
    /// [`External`](crate::Layout::External). The files are not opened.
    ///
    /// # Errors
    /// If the list is damaged.
    pub fn external_files(&self) -> Result<Vec<ExternalFile>> {
        Ok(self.while_current(|| listed_files(self)).context(|| self.place())?.unwrap_or_default())
    }
}

/// `None` if the dataset has no list of external files.
fn listed_files(dataset: &Node) -> Result<Option<Vec<ExternalFile>>> {
    let store = dataset.store();
    let Some(list) = dataset.header().decode(store, MessageType::EXTERNAL_FILES, ExternalFiles::decode)? else {
        return Ok(None);
    };
    let heap = LocalHeap::open(store, list.heap)?;
    let mut files = Vec::new();
    let mut name_bytes = 0;
    for file in list.files {
        let name = heap.string(store, file.name_offset)?;
        name_bytes += name.len() as u64;
        store.check_listing(name_bytes)?;
        files.push(ExternalFile { name: Name::new(name), offset: file.offset, size: file.size });
    }
    Ok(Some(files))
}

pub(crate) struct External {
    pieces: Vec<Piece>,
    size: u64,
}

struct Piece {
    name: Name,
    /// Where it starts in the other file.
    offset: u64,
    /// Which of the dataset's bytes it holds. It is never empty.
    range: Range<u64>,
}

impl External {
    /// `None` if the dataset has no external files. `size` gives the bytes of its elements.
    pub fn open(dataset: &Node, size: impl Fn() -> Result<u64>) -> Result<Option<Self>> {
        let Some(files) = listed_files(dataset)? else { return Ok(None) };
        let mut pieces = Vec::new();
        let mut start = 0_u64;
        let size = size()?;
        for file in files {
            let end = start.saturating_add(file.size.unwrap_or(u64::MAX)).min(size);
            if start < end {
                pieces.push(Piece { name: file.name, offset: file.offset, range: start..end });
            }
            start = end;
        }
        ensure!(start == size, Corrupt, "its external files hold {start} of its {size} bytes");
        Ok(Some(Self { pieces, size }))
    }

    pub fn input<'a>(&'a self, container: &'a Container) -> Result<Input<'a>> {
        Input::new(PieceSource { external: self, container, last: Mutex::default() })
    }

    /// How far each file reaches.
    pub fn coverage(&self, container: &Container) -> Result<Vec<Coverage>> {
        let of_piece = |piece: &Piece| {
            let len = piece.open(container)?.len()?;
            let end = piece.range.end.min(piece.range.start.saturating_add(len.saturating_sub(piece.offset)));
            let missing = (end < piece.range.end).then(|| (end..piece.range.end, piece.cut_short(len)));
            Ok(Coverage { present: piece.range.start..end, missing })
        };
        self.pieces.iter().map(of_piece).collect()
    }
}

/// The dataset's bytes that one file is to hold.
pub(crate) struct Coverage {
    pub present: Range<u64>,
    pub missing: Option<(Range<u64>, Error)>,
}

impl Piece {
    fn cut_short(&self, len: u64) -> Error {
        let needed = self.offset.saturating_add(self.range.end - self.range.start);
        let name = self.name.text();
        error!(NotFound, "the external file {name:?} has only {len} of {needed} bytes; {FILL_ADVICE}")
    }

    fn open(&self, container: &Container) -> Result<FileSource> {
        let path = container.opening().locate(self.name.bytes(), Role::RawData);
        let file = path.and_then(|path| FileSource::open(path.ok_or_else(|| missing_file(self.name.bytes()))?));
        file.context(|| "external storage")
    }
}

/// The pieces one after another. Only the last file that was used stays open, since there can be thousands.
struct PieceSource<'a> {
    external: &'a External,
    container: &'a Container,
    last: Mutex<Option<(usize, Arc<FileSource>)>>,
}

impl Source for PieceSource<'_> {
    fn len(&self) -> io::Result<u64> {
        Ok(self.external.size)
    }

    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let index = self.external.pieces.partition_point(|piece| piece.range.end <= offset);
        let Some(piece) = self.external.pieces.get(index) else { return Ok(0) };
        let known = lock(&self.last).clone().filter(|(last, _)| *last == index);
        let file = match known {
            Some((_, file)) => file,
            None => lock(&self.last).insert((index, piece.open(self.container)?.into())).1.clone(),
        };
        let count = (piece.range.end - offset).min(buffer.len() as u64) as usize;
        let position = piece.offset.saturating_add(offset - piece.range.start);
        if position < file.len()? {
            return file.read_at(&mut buffer[..count], position);
        }
        if !self.container.fills_missing() {
            return Err(piece.cut_short(file.len()?).into());
        }
        // libhdf5 extends these files only as far as it writes, and reads zeros beyond.
        buffer[..count].fill(0);
        Ok(count)
    }
}
