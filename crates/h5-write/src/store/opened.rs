//! The datasets that were last opened in one state of the file. Opening a virtual one parses all its mappings, which a
//! loop of small reads must not do each time.

use std::collections::VecDeque;
use std::sync::Mutex;

use array_core::Result;
use array_core::internal::parallel::lock;
use h5_format::Address;
use h5_read::editing::Snapshot;
use h5_read::{Layout, Object};

const MAX_KEPT: usize = 8;

/// A reader for one state of the file, with the datasets that it has opened, the latest first.
pub struct Opener {
    pub snapshot: Snapshot,
    kept: Mutex<VecDeque<Opened>>,
}

struct Opened {
    path: Option<Vec<u8>>,
    dataset: Object,
}

impl Opener {
    pub fn new(snapshot: Snapshot) -> Self {
        Self { snapshot, kept: Mutex::default() }
    }

    /// As [`Snapshot::object`].
    pub fn object(&self, address: Address, path: Option<Vec<u8>>) -> Result<Object> {
        let is_wanted = |opened: &&Opened| opened.dataset.id().address() == address.0 && opened.path == path;
        if let Some(opened) = lock(&self.kept).iter().find(is_wanted) {
            return Ok(opened.dataset.clone());
        }
        let object = self.snapshot.object(address, path.clone())?;
        // A virtual dataset that can grow takes its shape from its sources when it is opened.
        if let Object::Dataset(dataset) = &object
            && !(matches!(dataset.layout(), Ok(Layout::Virtual)) && dataset.max_shape().contains(&None))
        {
            let mut kept = lock(&self.kept);
            kept.truncate(MAX_KEPT - 1);
            kept.push_front(Opened { path, dataset: object.clone() });
        }
        Ok(object)
    }
}
