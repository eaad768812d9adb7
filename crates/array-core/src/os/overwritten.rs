//! Tells our readers that this process has copied other contents into their file, which they would misread.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::sync::Mutex;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;

use super::identity::{Identity, identity};
use crate::engine::parallel::lock;

/// Counts the copies.
static COUNT: AtomicU64 = AtomicU64::new(0);
/// The number of the last copy into each file.
static LAST: Mutex<BTreeMap<Identity, u64>> = Mutex::new(BTreeMap::new());

/// Records a copy into `file`. It has to come before the first byte changes.
pub(super) fn announce(file: &File) -> io::Result<()> {
    if let Some(identity) = identity(&file.metadata()?) {
        lock(&LAST).insert(identity, COUNT.fetch_add(1, SeqCst) + 1);
    }
    Ok(())
}

/// The number of copies that are known not to concern a reader.
#[derive(Debug)]
pub(super) struct Watch(AtomicU64);

impl Watch {
    pub fn from_now() -> Self {
        Self(COUNT.load(SeqCst).into())
    }

    /// Fails if `file` has been overwritten. It has to come after each read.
    #[inline]
    pub fn check(&self, file: &File) -> io::Result<()> {
        let count = COUNT.load(SeqCst);
        let known = self.0.load(SeqCst);
        if count != known {
            if identity(&file.metadata()?).is_some_and(|identity| lock(&LAST).get(&identity) > Some(&known)) {
                return Err(io::Error::other("the file has been replaced since it was opened; open it again"));
            }
            self.0.store(count, SeqCst);
        }
        Ok(())
    }
}
