//! One entry of a filter pipeline message (HDF5 specification, IV.A.2.l).

use std::fmt;

use crate::id;
use crate::options::scale_offset;

/// A filter as a file describes it.
///
/// ```
/// let filter = h5_filters::StoredFilter::new(1, [4]);
/// assert_eq!((filter.name(), filter.client_values()), ("deflate", &[4][..]));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StoredFilter {
    id: u16,
    name: String,
    flags: u16,
    values: Vec<u32>,
}

impl StoredFilter {
    /// The flag that allows a writer to skip the filter for a chunk.
    pub const OPTIONAL: u16 = 1;

    /// A filter without a name or flags.
    pub fn new(id: u16, client_values: impl Into<Vec<u32>>) -> Self {
        Self { id, name: String::new(), flags: 0, values: client_values.into() }
    }

    /// Sets the name that the file gives.
    #[must_use]
    pub fn with_name(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// Sets the flags that the file gives, such as [`OPTIONAL`](Self::OPTIONAL).
    #[must_use]
    pub fn with_flags(self, flags: u16) -> Self {
        Self { flags, ..self }
    }

    /// The number under which The HDF Group registered the filter.
    pub fn id(&self) -> u16 {
        self.id
    }

    /// The name that the file gives, or else the usual one; empty if there is neither.
    pub fn name(&self) -> &str {
        if self.name.is_empty() { id::name(self.id) } else { &self.name }
    }

    /// The flags, of which only [`OPTIONAL`](Self::OPTIONAL) has a meaning.
    pub fn flags(&self) -> u16 {
        self.flags
    }

    /// The filter's parameters, which libhdf5 calls `cd_values`.
    pub fn client_values(&self) -> &[u32] {
        &self.values
    }

    /// Whether it is a built-in filter that changes values: ZFP unless it is reversible, or scale-offset on floats.
    #[doc(hidden)]
    pub fn rounds(&self) -> bool {
        match self.id {
            id::SCALE_OFFSET => self.values.first() != Some(&scale_offset::LEAST_BITS),
            #[cfg(feature = "zfp")]
            id::ZFP => !crate::codecs::zfp::is_lossless(&self.values),
            id => id::can_round(id),
        }
    }

    pub(crate) fn is_optional(&self) -> bool {
        self.flags & Self::OPTIONAL != 0
    }
}

/// For example `filter 32015 (zstd)`.
impl fmt::Display for StoredFilter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // The names that plugins store are often whole sentences.
        match [id::name(self.id), &self.name].into_iter().find(|name| !name.is_empty()) {
            Some(name) => write!(f, "filter {} ({})", self.id, name.escape_debug()),
            None => write!(f, "filter {}", self.id),
        }
    }
}
