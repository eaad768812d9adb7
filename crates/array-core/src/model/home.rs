//! Which file a [`Reference`](crate::Reference) belongs to. It is only an address, which in any other file would lead
//! to an unrelated object.

use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

/// One opening of a file. The default is for the references that arrayio makes for its own use, which fit any file.
///
/// All are equal and print alike, so that references compare by what they point to.
#[derive(Clone, Default)]
pub struct Home(Option<Arc<Opening>>);

struct Opening {
    /// Counts the openings in this process.
    number: u64,
    /// Whether this opening made the file, which is then another than any that was there before.
    is_new: bool,
    /// The same for all openings of a file. Bytes in memory have none, and a new file gets it with its name.
    file: OnceLock<u64>,
}

impl Home {
    /// A new opening, whose file is not identified yet.
    pub fn new(is_new: bool) -> Self {
        static OPENINGS: AtomicU64 = AtomicU64::new(0);
        let number = OPENINGS.fetch_add(1, Ordering::Relaxed);
        Self(Some(Arc::new(Opening { number, is_new, file: OnceLock::new() })))
    }

    /// Identifies a file that is not local by its name, unless that is empty.
    pub fn identify_by_name(&self, name: &str) {
        if !name.is_empty() {
            self.set_file(name);
        }
    }

    pub(crate) fn set_file(&self, identity: impl Hash) {
        let mut hasher = DefaultHasher::new();
        identity.hash(&mut hasher);
        if let Some(opening) = &self.0 {
            opening.file.get_or_init(|| hasher.finish());
        }
    }

    /// Whether a reference from `other` is sure to be of this file, as it has to be if it is to be stored.
    pub fn includes(&self, other: &Self) -> bool {
        let (Some(own), Some(other)) = (&self.0, &other.0) else { return true };
        let is_same_file = own.file.get().is_some() && own.file.get() == other.file.get();
        own.number == other.number || (is_same_file && !(own.is_new && other.number < own.number))
    }

    /// Whether a reference from `other` is sure to be of another file.
    pub fn excludes(&self, other: &Self) -> bool {
        let is_identified = |home: &Self| home.0.as_ref().is_some_and(|opening| opening.file.get().is_some());
        is_identified(self) && is_identified(other) && !self.includes(other)
    }
}

impl fmt::Debug for Home {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("..")
    }
}

impl PartialEq for Home {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Home {}

impl Hash for Home {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}
