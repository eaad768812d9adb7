//! What a copy tells its caller while it runs.

use std::fmt;

use array_core::internal::{bail, write_escaped};
use array_core::{Error, Result};

/// A step of a copy; see [`CopyBuilder::on_event`](super::CopyBuilder::on_event). Paths are those of the source.
///
/// ```
/// use h5_write::{CopyEvent, Writer};
///
/// # std::env::set_current_dir("../../fixtures/hdf5")?;
/// let file = h5_write::File::open("climate.h5")?;
/// let mut out = Writer::in_memory();
/// let show_progress = |event: CopyEvent<'_>| {
///     if let CopyEvent::At(path) = event {
///         eprintln!("copying {}", path.escape_ascii());
///     }
///     Ok(())
/// };
/// out.copy("/", &file).on_event(show_progress).create()?;
/// # Ok::<(), h5_write::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum CopyEvent<'a> {
    /// Work turns to the object or link with this path, which happens several times for each. An error that follows
    /// arose there.
    At(&'a [u8]),
    /// An external link or a virtual dataset names another file. These all come before anything is written.
    #[non_exhaustive]
    OtherFile {
        /// The path of the link or dataset.
        path: &'a [u8],
        /// The name, as it is stored; see [`OtherFiles::locate`](h5_read::OtherFiles::locate).
        file: &'a [u8],
    },
    /// The link with this path is of a user-defined class, so it is left out. A [`Note`](Self::Note) follows.
    UserDefinedLink(&'a [u8]),
    /// The options for storage have been applied to a dataset, or refused for it.
    #[non_exhaustive]
    Storage {
        /// The dataset's path.
        path: &'a [u8],
        /// Its shape.
        shape: &'a [u64],
        /// Why they do not suit it, so that it is stored as it was.
        refusal: Option<&'a Error>,
    },
    /// The elements of a dataset come next.
    #[non_exhaustive]
    Elements {
        /// The dataset's path.
        path: &'a [u8],
        /// The sum of the [`Progress`](Self::Progress) that follows.
        bytes: u64,
    },
    /// This many more bytes of the elements are copied.
    Progress(u64),
    /// The copy differs from its original, or from what was asked for.
    Note(&'a CopyNote),
    /// Something is lost in a source that was opened with [`salvage`](h5_read::OpenOptions::salvage).
    Loss(&'a CopyNote),
}

/// A sentence that names an object, and what its copy lacks or has changed.
///
/// ```
/// use h5_write::{CopyEvent, Writer};
///
/// # std::env::set_current_dir("../../fixtures/hdf5")?;
/// let file = h5_write::File::open("climate.h5")?;
/// let mut out = Writer::in_memory();
/// let show_notes = |event: CopyEvent<'_>| {
///     if let CopyEvent::Note(note) = event {
///         eprintln!("note: {note}");
///     }
///     Ok(())
/// };
/// out.copy("surface", &file.get("surface")?).on_event(show_notes).create()?;
/// # Ok::<(), h5_write::Error>(())
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct CopyNote(Vec<u8>);

impl CopyNote {
    /// The sentence with the exact bytes of the names in it. `Display` makes those safe for a terminal.
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }
}

impl fmt::Display for CopyNote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_escaped(f, &String::from_utf8_lossy(&self.0))
    }
}

impl fmt::Debug for CopyNote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "CopyNote({self})")
    }
}

type Listener<'a> = dyn FnMut(CopyEvent<'_>) -> Result<()> + 'a;

#[derive(Default)]
pub struct Reporter<'a> {
    pub listener: Option<Box<Listener<'a>>>,
    /// Whether a [`lack`](Self::lack) is an error instead of a note.
    pub refuses_lacks: bool,
}

impl Reporter<'_> {
    pub fn send(&mut self, event: CopyEvent<'_>) -> Result<()> {
        self.listener.as_mut().map_or(Ok(()), |listener| listener(event))
    }

    pub fn loss(&mut self, sentence: Vec<u8>) -> Result<()> {
        self.send(CopyEvent::Loss(&CopyNote(sentence)))
    }

    /// Reports something that the original has and the copy lacks.
    pub fn lack(&mut self, subject: &[u8], rest: &str) -> Result<()> {
        if self.refuses_lacks {
            let note = CopyNote([subject, rest.as_bytes()].concat());
            bail!(Unsupported, "the copy is to lose nothing, but {note}");
        }
        self.note(subject, rest)
    }

    /// Sends the sentence that starts with `subject` and goes on with `rest`.
    pub fn note(&mut self, subject: &[u8], rest: &str) -> Result<()> {
        self.send(CopyEvent::Note(&CopyNote([subject, rest.as_bytes()].concat())))
    }
}
