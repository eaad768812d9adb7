//! Copies to HDF5. The library makes them, and this shows what it reports.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Error, Result, anyhow, ensure};
use arrayio::h5::{self, CopyBuilder, CopyEvent, Handle, Writer};
use arrayio::{ErrorKind, ReadArray};

use super::arrays::for_each_array;
use super::blame::{blame, subject};
use super::picks::Picks;
use super::salvage;
use super::storage_flags::StorageFlags;
use crate::context::Context;
use crate::escape::{escaped, tuple};
use crate::input::{Item, Node};
use crate::limits;
use crate::output::is_same_file;
use crate::part::View;

/// What a subcommand asks of its copies.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub flags: &'a StorageFlags,
    /// The bytes of elements that a copy may hold, if they were given.
    pub memory: Option<u64>,
    /// Whether the subcommand has `--exclude`, which an error can then advise.
    pub can_exclude: bool,
    /// Whether the copies get the paths of their originals.
    pub keeps_paths: bool,
    pub replacement: Option<Replacement<'a>>,
}

/// An existing file that the copy of another one replaces.
#[derive(Clone, Copy)]
pub struct Replacement<'a> {
    pub input: &'a Path,
    pub output: &'a Path,
}

impl Request<'_> {
    /// Names the object that a convention's writer has refused, or failed at.
    pub fn blame(&self, error: Error, path: &[u8]) -> Error {
        if self.can_exclude { blame(error, path) } else { error.context(format!("{} cannot be copied", subject(path))) }
    }
}

impl Replacement<'_> {
    /// For a copy that leaves links out, and so does not report them.
    pub fn check_links(self, picks: &Picks<'_>) -> Result<()> {
        picks.nodes().try_for_each(|node| match &node.item {
            Item::ExternalLink { file, .. } => self.check(&node.path, file),
            _ => Ok(()),
        })
    }

    /// Refuses a link or mapping at `path` whose `file` is the output. It would be left leading to the copy, and its
    /// data might be nowhere.
    fn check(self, path: &[u8], file: &[u8]) -> Result<()> {
        let found = h5::OtherFiles::Anywhere.locate(Some(self.input), file);
        let is_output = found.is_ok_and(|found| found.is_some_and(|found| is_same_file(found, self.output)));
        ensure!(!is_output, "{}: {} has its data there; give OUT another name", self.output.display(), escaped(path));
        Ok(())
    }
}

pub struct ToHdf5<'a> {
    pub context: &'a Context,
    pub request: Request<'a>,
    /// The object that is being copied.
    path: Option<Vec<u8>>,
    /// Whether a dataset that the flags concerned has as many axes as `--chunks`.
    has_rank_of_chunks: bool,
    has_used_flags: bool,
    first_refusal: Option<arrayio::Error>,
    /// A note on the whole file comes with each of its arrays, and is shown once.
    shown_notes: HashSet<Vec<u8>>,
}

impl<'a> ToHdf5<'a> {
    pub fn new(context: &'a Context, request: Request<'a>) -> Self {
        Self {
            context,
            request,
            path: None,
            has_rank_of_chunks: false,
            has_used_flags: false,
            first_refusal: None,
            shown_notes: HashSet::new(),
        }
    }

    /// Runs a copy with the progress bar and notes. An error names the object at which it arose.
    pub fn run(&mut self, copy: CopyBuilder<'_>) -> Result<Handle> {
        match (self.create(copy), self.path.take()) {
            (Err(error), Some(path)) if self.request.can_exclude => Err(blame(error.into(), &path)),
            (copied, _) => Ok(copied?),
        }
    }

    /// Like [`run`](Self::run), for a convention's writer, which passes the error on.
    pub fn create(&mut self, mut copy: CopyBuilder<'_>) -> arrayio::Result<Handle> {
        if let Some(bytes) = self.request.memory {
            copy = copy.memory(bytes);
        }
        copy.on_event(|event| self.show(event).map_err(cancellation)).create()
    }

    /// Makes a dataset of each array that is picked.
    pub fn copy_arrays(
        &mut self,
        picks: &Picks<'_>,
        writer: &mut Writer,
        name: impl Fn(&Node) -> Vec<u8>,
    ) -> Result<()> {
        for_each_array(self.context, picks, |node, view| self.copy_array(node, view, writer, &name(node)))
    }

    /// Makes the dataset `name` of an array of any format, or of a part of it.
    fn copy_array(&mut self, node: &Node, view: &View, writer: &mut Writer, name: &[u8]) -> Result<()> {
        if view.dtype().contains(|dtype| dtype.fields().iter().any(|field| field.title().is_some())) {
            self.context.note(&format!("{}: the titles of its members are left out", escaped(&node.path)));
        }
        let slice = view.to_slice()?;
        let member = view.member().map(|member| slice.field(member)).transpose()?;
        let copy = match &member {
            Some(member) => writer.copy_array(name, member),
            None => writer.copy_array(name, &slice),
        };
        self.run(self.request.flags.apply_to_array(copy, &node.path)).map(drop)
    }

    fn show(&mut self, event: CopyEvent<'_>) -> Result<()> {
        match event {
            CopyEvent::At(path) => path.clone_into(self.path.get_or_insert_default()),
            CopyEvent::OtherFile { path, file, .. } => {
                self.path = None;
                if let Some(replacement) = self.request.replacement {
                    replacement.check(path, file)?;
                }
            }
            CopyEvent::Storage { shape, refusal, .. } => {
                self.count_rank(shape.len());
                self.has_used_flags |= refusal.is_none();
                self.first_refusal = self.first_refusal.take().or(refusal.cloned());
            }
            CopyEvent::Elements { path, bytes, .. } => return self.context.progress.start(path, bytes),
            CopyEvent::Progress(bytes) => return self.context.progress.advance(bytes),
            CopyEvent::Note(note) if self.shown_notes.insert(note.as_bytes().into()) => {
                self.context.note(&limits::with_flags(escaped(note.as_bytes())))
            }
            CopyEvent::Loss(loss) => salvage::report_loss(self.context, loss.as_bytes())?,
            _ => {}
        }
        self.context.progress.advance(0)
    }

    pub fn count_rank(&mut self, rank: usize) {
        self.has_rank_of_chunks |= rank == self.request.flags.chunks.len();
    }

    /// Fails if the flags for storage suited nothing in the whole file, which is a mistake.
    pub fn finish(self) -> Result<()> {
        let chunks = &self.request.flags.chunks;
        if !chunks.is_empty() && !self.has_rank_of_chunks {
            self.context.note(&format!("no dataset has as many axes as --chunks {}", tuple(chunks)));
        }
        match self.first_refusal {
            Some(error) if !self.has_used_flags => Err(anyhow!("the flags for storage suit no dataset: {error}")),
            _ => Ok(()),
        }
    }
}

/// Carries an error of the command through the library.
pub fn cancellation(error: Error) -> arrayio::Error {
    arrayio::Error::new(ErrorKind::Io, error)
}
