//! Opens a file for the writer that changes it.

#![allow(missing_docs, missing_debug_implementations, reason = "only h5-write sees these")]

use std::path::{Path, PathBuf};
use std::sync::Arc;

use array_core::internal::{Context, Home, Input, ensure};
use array_core::{Limits, Result, Source};
use h5_filters::Registry;
use h5_format::superblock::Superblock;

use super::options::OpenOptions;
use super::session::Session;
use crate::modes::view::chunks::Indexes;
use crate::modes::view::snapshot::Snapshot;
use crate::objects::{Container, Mode, Opening, Watch};
use crate::store::Store;
use crate::structure::{parts, read_superblock};

/// Makes the readers of one file. They share their caches' bounds.
#[derive(Clone)]
pub struct Readers {
    session: Arc<Session>,
    opening: Arc<Opening>,
}

impl Readers {
    /// `path` is absolute.
    pub fn new(options: &OpenOptions, name: String, path: Option<PathBuf>, home: Home) -> Self {
        let session = options.session_for(path.as_deref());
        Self { opening: Arc::new(session.opening(name, path, home)), session }
    }

    pub fn home(&self) -> &Home {
        &self.opening.home
    }

    /// Ties the references of this opening to its file. The file has to have its name by then.
    pub fn identify_home(&self) -> Result<()> {
        match &self.opening.path {
            Some(path) => self.home().identify(&path.metadata()?),
            None => self.home().identify_by_name(&self.opening.name),
        }
        Ok(())
    }

    /// Opens the file as it is stored. A writer can change neither a file in several parts nor a damaged one.
    pub fn open(&self, source: impl Source + 'static) -> Result<Snapshot> {
        let mut store = Store::new(Input::new(source)?, self.opening.resources.clone());
        let superblock = read_superblock(&mut store)?;
        ensure!(!self.session.settings.salvage, InvalidInput, "a file cannot be salvaged in place; copy it");
        parts::refuse(&store, &superblock)?;
        // The writer names the file in its errors.
        let nameless = self.session.opening(String::new(), self.opening.path.clone(), Home::default());
        Container::open(store, superblock, Arc::new(nameless), Mode::Fixed, None).map(Snapshot)
    }

    /// Opens the file as its writer has it, which the stored superblock does not describe yet.
    pub fn open_view<S: Source + Watch + 'static>(&self, source: S, superblock: Superblock) -> Result<Snapshot> {
        let source = Arc::new(source);
        let store = self.store_of(source.clone(), &superblock)?;
        let container = Container::open(store, superblock, self.opening.clone(), Mode::View(source), None);
        container.map(Snapshot).context(|| &self.opening.name)
    }

    /// Opens the indexes of chunks as the writer has them. The file needs no root for that.
    pub fn open_indexes<S: Source + Watch + 'static>(&self, source: S, superblock: &Superblock) -> Result<Indexes> {
        self.store_of(Arc::new(source), superblock).map(|store| Indexes(Arc::new(store)))
    }

    fn store_of<S: Source + Watch + 'static>(&self, source: Arc<S>, superblock: &Superblock) -> Result<Store> {
        let mut store = Store::of_rewritable(source, self.opening.resources.clone())?;
        store.set_addressing(superblock.base, superblock.sizes);
        Ok(store)
    }

    /// Whether a path without symbolic links is that of the file itself.
    pub fn is_own_file(&self, path: &Path) -> bool {
        self.opening.path.as_ref().is_some_and(|own| own == path || own.canonicalize().is_ok_and(|own| own == path))
    }

    /// Where a file of external storage is or would be, if the options allow it.
    pub fn locate_external(&self, name: &[u8]) -> Result<PathBuf> {
        self.session.locator.resolve_for_writing(self.opening.path.as_deref(), name)
    }

    /// Lets the file lead to the one that it calls `name`, unless the options allow no other file at all.
    pub fn allow_other_file(&self, name: &[u8]) {
        self.session.locator.allow(name);
    }

    pub fn registry(&self) -> &Registry {
        &self.opening.resources.registry
    }

    pub fn limits(&self) -> &Limits {
        &self.opening.resources.limits
    }
}
