//! Opens a file, and with the same settings and caches the files that it leads to.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use array_core::internal::{Home, has_our_writer};
use array_core::{FileSource, Locking, Result, Source};

use super::locator::Locator;
use crate::modes::follow::Follower;
use crate::objects::{Container, Opening, OtherFileAccess, Role};
use crate::store::Resources;

/// The options that choose how a file is read.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Settings {
    pub salvage: bool,
    pub swmr: bool,
    pub fills_missing: bool,
    /// `None` holds no lock, but respects that of libhdf5's writer.
    pub locking: Option<Locking>,
}

impl Settings {
    /// The environment can turn locks off, but makes no reader hold one unasked.
    pub fn lock_to_hold(self) -> Locking {
        match self.locking {
            None | Some(Locking::Off) => Locking::Off,
            Some(wanted) => Locking::for_hdf5(wanted),
        }
    }

    /// Whether no lock keeps libhdf5's writer out, so that it has to be looked for.
    pub fn looks_for_writer(self) -> bool {
        self.locking.is_none() && Locking::for_hdf5(Locking::BestEffort) != Locking::Off
    }
}

pub(super) struct Session {
    pub settings: Settings,
    pub locator: Locator,
    pub resources: Arc<Resources>,
}

impl Session {
    pub fn opening(self: &Arc<Self>, name: String, path: Option<PathBuf>, home: Home) -> Opening {
        let Settings { fills_missing, swmr: expects_writer, .. } = self.settings;
        let resources = self.resources.clone();
        Opening { name, path, home, resources, other_files: self.clone(), fills_missing, expects_writer }
    }

    /// `path` is absolute.
    pub fn follow(
        self: &Arc<Self>,
        source: Arc<dyn Source>,
        name: String,
        path: Option<PathBuf>,
    ) -> Result<Arc<Container>> {
        let looks_for_writer = path.is_some() && self.settings.looks_for_writer();
        Follower::open(source, self.opening(name, path, Home::new(false)), self.settings.salvage, looks_for_writer)
    }
}

impl OtherFileAccess for Session {
    fn locate(&self, holder: Option<&Path>, name: &[u8], role: Role) -> Result<Option<PathBuf>> {
        self.locator.resolve(holder, name, role)
    }

    /// One of our writers, often in this very process, is no obstacle.
    fn open(self: Arc<Self>, path: PathBuf) -> Result<Arc<Container>> {
        let source = FileSource::open_locked(&path, self.settings.lock_to_hold()).or_else(|error| {
            let unlocked = FileSource::open(&path).ok();
            unlocked.filter(|source| source.as_file().is_some_and(has_our_writer)).ok_or(error)
        })?;
        self.follow(Arc::new(source), path.display().to_string(), Some(path))
    }
}
