//! Shows what the library's copy reports, and judges whether the flags for storage were of use.

use anyhow::{Error, Result, anyhow};
use arrayio::h5::{CopyBuilder, CopyEvent, Handle, Writer};
use arrayio::{ErrorKind, ReadArray};

use super::blame::blame;
use super::salvage;
use super::storage_flags::StorageFlags;
use crate::context::Context;
use crate::escape::{escaped, tuple};
use crate::limits;
use crate::part::View;

pub struct Report<'a> {
    context: &'a Context,
    /// Whether the subcommand has `--exclude`.
    can_exclude: bool,
    /// The object that is being copied.
    path: Option<Vec<u8>>,
    /// The numbers of axes among the datasets that the flags concerned.
    ranks: Vec<usize>,
    has_used_flags: bool,
    first_refusal: Option<arrayio::Error>,
}

impl<'a> Report<'a> {
    pub fn new(context: &'a Context) -> Self {
        Self { context, can_exclude: true, path: None, ranks: Vec::new(), has_used_flags: false, first_refusal: None }
    }

    pub fn without_exclude(self) -> Self {
        Self { can_exclude: false, ..self }
    }

    /// Runs a copy with the progress bar and notes. An error names the object at which it arose.
    pub fn run(&mut self, copy: CopyBuilder<'_>) -> Result<()> {
        self.create(copy).map(drop)
    }

    pub fn create(&mut self, copy: CopyBuilder<'_>) -> Result<Handle> {
        let copy = self.context.memory.get().into_iter().fold(copy, CopyBuilder::memory);
        let copied = copy.on_event(|event| self.show(event).map_err(cancellation)).create();
        match (copied, self.path.take()) {
            (Err(error), Some(path)) if self.can_exclude => Err(blame(error.into(), &path)),
            (copied, _) => Ok(copied?),
        }
    }

    /// Runs the copy of an array of any format, or of a part of it.
    pub fn run_array(
        &mut self,
        writer: &mut Writer,
        name: &[u8],
        view: &View,
        with_storage: impl FnOnce(CopyBuilder<'_>) -> CopyBuilder<'_>,
    ) -> Result<()> {
        let slice = view.to_slice()?;
        let member = view.member().map(|member| slice.field(member)).transpose()?;
        let copy = match &member {
            Some(member) => writer.copy_array(name, member),
            None => writer.copy_array(name, &slice),
        };
        self.run(with_storage(copy))
    }

    fn show(&mut self, event: CopyEvent<'_>) -> Result<()> {
        match event {
            CopyEvent::At(path) => path.clone_into(self.path.get_or_insert_default()),
            CopyEvent::Storage { shape, refusal, .. } => {
                self.count_rank(shape.len());
                self.has_used_flags |= refusal.is_none();
                self.first_refusal = self.first_refusal.take().or(refusal.cloned());
            }
            CopyEvent::Elements { path, bytes, .. } => return self.context.progress.start(path, bytes),
            CopyEvent::Progress(bytes) => return self.context.progress.advance(bytes),
            CopyEvent::Note(note) => self.context.note(&limits::with_flags(escaped(note.as_bytes()))),
            CopyEvent::Loss(loss) => salvage::report_loss(self.context, loss.as_bytes())?,
            _ => {}
        }
        self.context.progress.advance(0)
    }

    pub fn count_rank(&mut self, rank: usize) {
        if !self.ranks.contains(&rank) {
            self.ranks.push(rank);
        }
    }

    /// Flags that suit nothing in the whole file are a mistake.
    pub fn judge(self, flags: &StorageFlags) -> Result<()> {
        if !flags.chunks.is_empty() && !self.ranks.contains(&flags.chunks.len()) {
            self.context.note(&format!("no dataset has as many axes as --chunks {}", tuple(&flags.chunks)));
        }
        match self.first_refusal {
            Some(error) if !self.has_used_flags => Err(anyhow!("the flags for storage suit no dataset: {error}")),
            _ => Ok(()),
        }
    }
}

pub fn cancellation(error: Error) -> arrayio::Error {
    arrayio::Error::new(ErrorKind::Io, error)
}
