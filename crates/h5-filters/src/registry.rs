//! Which code serves a filter id.

use std::fmt;
use std::sync::Arc;

use array_core::internal::error;

use crate::filter::Filter;
use crate::{StoredFilter, codecs, id};

/// Another library for a built-in codec. Its cargo feature only compiles it in, and [`Registry::prefer`] selects it.
///
/// libdeflate and LLNL's ZFP are written in C, and so are outside Rust's safety guarantees. LLNL's ZFP checks no
/// bounds, so it is given a buffer that is longer than any stream can need.
///
/// ```
/// # #[cfg(feature = "libdeflate")]
/// let registry = h5_filters::Registry::default().prefer(h5_filters::Backend::Libdeflate);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Backend {
    /// libdeflate in place of our own deflate.
    #[cfg(feature = "libdeflate")]
    Libdeflate,
    /// LLNL's C library in place of `zfp-rs`.
    #[cfg(feature = "zfp-sys")]
    ZfpSys,
    /// The crate `flate2` in place of our own deflate, within Blosc too.
    #[cfg(feature = "flate2")]
    Flate2,
}

/// What the pipeline knows of a filter's effect, and can use to save a pass over the chunk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    Transform,
    Shuffle,
    Checksum,
}

/// The filters that a reader or writer knows: by default, all that are compiled in. It is a plain value, with no global
/// state behind it.
///
/// ```
/// use h5_filters::{Codec, Registry};
///
/// assert!(Registry::default().contains(Codec::lzf().id()));
/// ```
#[derive(Clone, Default)]
pub struct Registry {
    added: Vec<(u16, Arc<dyn Filter>)>,
    shared: codecs::Shared,
    fallback: Option<Fallback>,
}

type Fallback = fn(u16) -> Option<Arc<dyn Filter>>;

impl Registry {
    /// Serves `id` with `filter`, in place of any filter that served it before.
    #[must_use]
    pub fn with(mut self, id: u16, filter: impl Filter) -> Self {
        self.added.retain(|(known, _)| *known != id);
        self.added.push((id, Arc::new(filter)));
        self
    }

    /// Asks `find` for any id that nothing else serves, each time that a dataset needs it. That suits plugins.
    #[must_use]
    pub fn or_else(self, find: fn(u16) -> Option<Arc<dyn Filter>>) -> Self {
        Self { fallback: Some(find), ..self }
    }

    /// Runs a codec on another back end than the default.
    #[must_use]
    pub fn prefer(self, backend: Backend) -> Self {
        match backend {
            #[cfg(feature = "libdeflate")]
            Backend::Libdeflate => self.with(id::DEFLATE, codecs::deflate::Libdeflate),
            #[cfg(feature = "zfp-sys")]
            Backend::ZfpSys => self.with(id::ZFP, codecs::zfp::Zfp(codecs::zfp::ZfpSys)),
            #[cfg(feature = "flate2")]
            Backend::Flate2 => Self {
                added: self.added.into_iter().filter(|(known, _)| *known != id::DEFLATE).collect(),
                shared: codecs::Shared { deflate: array_deflate::Backend::Flate2 },
                ..self
            },
        }
    }

    /// Whether chunks that went through the filter `id` can be decoded.
    pub fn contains(&self, id: u16) -> bool {
        self.find(id).is_some()
    }

    pub(crate) fn has_added(&self, id: u16) -> bool {
        self.added.iter().any(|(known, _)| *known == id)
    }

    pub(crate) fn find(&self, id: u16) -> Option<(Arc<dyn Filter>, Action)> {
        if let Some((_, filter)) = self.added.iter().find(|(known, _)| *known == id) {
            return Some((Arc::clone(filter), Action::Transform));
        }
        let action = match id {
            id::SHUFFLE => Action::Shuffle,
            id::FLETCHER32 => Action::Checksum,
            _ => Action::Transform,
        };
        Some((codecs::built_in(id, self.shared).or_else(|| self.fallback?(id))?, action))
    }
}

/// The error for a filter that no code serves.
pub(crate) fn missing(filter: &StoredFilter) -> array_core::Error {
    match id::feature(filter.id()) {
        Some(feature) => error!(Unsupported, "{filter} is not compiled in; turn on the cargo feature `{feature}`"),
        None => error!(Unsupported, "{filter} is not available; a `Filter` of your own can be registered for it"),
    }
}

impl fmt::Debug for Registry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Registry").field("added", &self.added.iter().map(|(id, _)| id).collect::<Vec<_>>()).finish()
    }
}
