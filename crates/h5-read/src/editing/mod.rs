//! What h5-write needs to read the file that it changes, so that look-ups, walks and limits exist once. Nothing here is
//! stable.

#![allow(missing_docs, missing_debug_implementations, reason = "only h5-write sees these")]

mod chunks;
mod snapshot;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use array_core::internal::{Home, Input};
use array_core::{Limits, Result, Source};
pub use chunks::{Indexes, StoredChunks, decode_chunk};
use h5_format::Address;
use h5_format::superblock::Superblock;
pub use snapshot::{Snapshot, StoredAttribute};

use crate::container::Container;
pub use crate::filters::stored_filters;
pub use crate::group::resolve::{Groups, Lookup, Member, Step};
use crate::options::Session;
use crate::store::Store;
pub use crate::structure::header::Header;
use crate::{Node, OpenOptions, Registry};

/// Tells a reader what a writer has done to the file since the reader was made.
pub trait Watch: Send + Sync {
    /// A number that changes whenever metadata is rewritten, which makes cached pages useless.
    fn generation(&self) -> u64;

    /// Fails if an object is no longer as this reader knows it.
    fn check(&self, object: Address) -> Result<()>;

    /// Which writer the reader belongs to, and when it was made by that writer's clock.
    fn origin(&self) -> (u64, u64);
}

/// The [`Watch::origin`] of an object that a writer's view has led to.
pub fn origin_of(node: &Node) -> Option<(u64, u64)> {
    node.store().watch.as_ref().map(|watch| watch.origin())
}

/// An object's path, or nothing if finding it would take a walk.
pub fn known_path_of(node: &Node) -> &[u8] {
    node.known_path().map_or(&[], |path| path.bytes())
}

/// Whether an object's reader fills in what other files fail to supply.
pub fn fills_missing(node: &Node) -> bool {
    node.store().fills_missing()
}

/// The absolute path of an object's file, if that was opened by one.
pub fn file_path_of(node: &Node) -> Option<&Path> {
    node.container().path.as_deref()
}

/// Makes the readers of one file. They share their caches' bounds.
#[derive(Clone)]
pub struct Readers {
    session: Arc<Session>,
    name: String,
    path: Option<PathBuf>,
    home: Home,
}

impl Readers {
    /// `path` is absolute.
    pub fn new(options: &OpenOptions, name: String, path: Option<PathBuf>, home: Home) -> Self {
        Self { session: options.session_for(path.as_deref()), name, path, home }
    }

    pub fn home(&self) -> &Home {
        &self.home
    }

    /// Call it once the file has its name.
    pub fn identify_home(&self) -> Result<()> {
        match &self.path {
            Some(path) => self.home.identify(&path.metadata()?),
            None => self.home.identify_by_name(&self.name),
        }
        Ok(())
    }

    /// Opens the file as any reader would.
    pub fn open(&self, source: impl Source + 'static) -> Result<Snapshot> {
        // The writer names the file in its errors.
        Container::open_whole(Input::new(source)?, String::new(), self.path.as_deref(), self.session.clone())
            .map(Snapshot)
    }

    /// Opens the file as its writer has it, which the stored superblock does not describe yet.
    pub fn open_live<S: Source + Watch + 'static>(&self, source: S, superblock: Superblock) -> Result<Snapshot> {
        let store = self.live_store(source, &superblock)?;
        Container::with_superblock(store, superblock, self.name.clone(), self.path.as_deref()).map(Snapshot)
    }

    /// Likewise, but needs no root.
    pub fn open_indexes<S: Source + Watch + 'static>(&self, source: S, superblock: &Superblock) -> Result<Indexes> {
        self.live_store(source, superblock).map(|store| Indexes(Arc::new(store)))
    }

    fn live_store<S: Source + Watch + 'static>(&self, source: S, superblock: &Superblock) -> Result<Store> {
        let source = Arc::new(source);
        let mut store = Store::new(Input::new(source.clone())?, self.session.clone());
        (store.base, store.sizes) = (superblock.base, superblock.sizes);
        store.watch = Some(source);
        store.home = self.home.clone();
        Ok(store)
    }

    /// Whether a path without symbolic links is that of the file itself.
    pub fn is_own_file(&self, path: &Path) -> bool {
        self.path.as_ref().is_some_and(|own| own == path || own.canonicalize().is_ok_and(|own| own == path))
    }

    /// Where a file of external storage is or would be, if the options allow it.
    pub fn locate_external(&self, name: &[u8]) -> Result<PathBuf> {
        self.session.options.other_files.resolve_for_writing(self.path.as_deref(), name)
    }

    pub fn registry(&self) -> &Registry {
        &self.session.options.registry
    }

    pub fn limits(&self) -> &Limits {
        &self.session.options.limits
    }
}
