//! Makes a dataset of the copy: stored as the flags ask where they suit it, and otherwise as the original is.

use anyhow::{Result, anyhow};
use arrayio::ErrorKind;
use arrayio::h5::{self, DatasetBuilder};

use super::plan::{Created, Plan};
use super::storage_flags::StorageFlags;
use crate::context::Context;
use crate::part::View;
use crate::text::{escaped, tuple};

pub struct Datasets<'a> {
    context: &'a Context,
    flags: &'a StorageFlags,
    has_used_flags: bool,
    has_used_chunks: bool,
    first_refusal: Option<anyhow::Error>,
}

impl<'a> Datasets<'a> {
    pub fn new(context: &'a Context, flags: &'a StorageFlags) -> Self {
        Self { context, flags, has_used_flags: false, has_used_chunks: false, first_refusal: None }
    }

    /// `own` is how the original is stored, and `describe` gives a builder all else.
    pub fn create(
        &mut self,
        writer: &mut h5::Writer,
        path: &[u8],
        view: &View,
        own: Plan,
        describe: impl Fn(&mut h5::Writer) -> DatasetBuilder<'_>,
    ) -> Result<Created> {
        if let Some(asked) = self.asked_of(view, &own) {
            match self.flags.check_type(view.dtype()).and_then(|()| asked.create(describe(writer), view)) {
                Err(error) if matches!(error.kind(), ErrorKind::InvalidInput | ErrorKind::Unsupported) => {
                    let created = own.create(describe(writer), view)?;
                    self.context.note(&format!("{} is stored as it was: {error}", escaped(path)));
                    self.first_refusal.get_or_insert(error.into());
                    return Ok(created);
                }
                created => {
                    self.has_used_flags = true;
                    if asked.loses_again(&own) {
                        self.context.note(&format!("{} is encoded anew, and may lose more", escaped(path)));
                    }
                    return Ok(created?);
                }
            }
        }
        Ok(own.create(describe(writer), view)?)
    }

    /// `None` if the flags ask nothing of this dataset.
    fn asked_of(&mut self, view: &View, own: &Plan) -> Option<Plan> {
        if !own.can_have_chunks() {
            return None;
        }
        if self.flags.contiguous {
            return Some(Plan::contiguous(view.shape()));
        }
        let chunks = Some(&self.flags.chunks[..]).filter(|chunks| chunks.len() == view.shape().len());
        self.has_used_chunks |= chunks.is_some();
        // Filters would see only the pointers of variable-length data, and libhdf5 refuses some for it.
        let codecs = self.flags.codecs().filter(|codecs| codecs.is_empty() || !view.dtype().has_pointers());
        (chunks.is_some() || codecs.is_some()).then(|| own.changed(chunks, codecs, view))
    }

    /// Flags that suit nothing in the whole file are a mistake.
    pub fn finish(self) -> Result<()> {
        if !self.flags.chunks.is_empty() && !self.has_used_chunks {
            self.context.note(&format!("no dataset has as many axes as --chunks {}", tuple(&self.flags.chunks)));
        }
        match self.first_refusal {
            Some(error) if !self.has_used_flags => Err(anyhow!("the flags for storage suit no dataset: {error}")),
            _ => Ok(()),
        }
    }
}
