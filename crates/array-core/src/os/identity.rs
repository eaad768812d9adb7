//! Tells a local file from others, whatever its name.

use std::fs::Metadata;

use crate::model::Home;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Identity {
    device: u64,
    inode: u64,
}

#[cfg(unix)]
pub(super) fn identity(metadata: &Metadata) -> Option<Identity> {
    use std::os::unix::fs::MetadataExt;

    Some(Identity { device: metadata.dev(), inode: metadata.ino() })
}

/// Only Unix gives these numbers.
#[cfg(not(unix))]
pub(super) fn identity(_: &Metadata) -> Option<Identity> {
    None
}

impl Home {
    /// Identifies a local file. Its time of creation counts too, since the inode of a removed file is soon used again.
    pub fn identify(&self, metadata: &Metadata) {
        self.set_file((identity(metadata), metadata.created().ok()));
    }
}
