//! h5py's way to store a NumPy type that HDF5 lacks: as opaque bytes, tagged `NUMPY:` and the type string.

use std::sync::Arc;

use super::{DType, Kind, typestr};

impl DType {
    /// This type with NumPy's own in place of each opaque type that h5py has tagged with it, at any depth. Dates and
    /// durations are stored in HDF5 that way. The layout stays the same, and so does any other opaque type.
    ///
    /// A dataset's `dtype` shows the opaque type, but reads need no such step: `read::<SystemTime>()` gives the dates,
    /// `read::<i64>()` gives the ticks, and NumPy's files get the dates.
    ///
    /// ```
    /// use array_core::{DType, Kind};
    ///
    /// let stored = DType::new(8, Kind::Opaque("NUMPY:<M8[s]".into()))?;
    /// assert!(matches!(stored.untagged().kind(), Kind::DateTime(..)));
    /// # Ok::<(), array_core::Error>(())
    /// ```
    #[must_use]
    pub fn untagged(&self) -> Self {
        let kind = match &self.kind {
            Kind::Record(fields) => Kind::Record(
                fields.iter().map(|field| super::Field { dtype: field.dtype.untagged(), ..field.clone() }).collect(),
            ),
            Kind::Array(base, shape) => Kind::Array(Arc::new(base.untagged()), shape.clone()),
            Kind::Sequence(base) => Kind::Sequence(Arc::new(base.untagged())),
            kind => self.named_by_tag().map_or_else(|| kind.clone(), |named| named.kind),
        };
        Self::unchecked(self.size, kind)
    }

    /// `None` unless this is opaque, with a tag that names a NumPy type of its size.
    pub(crate) fn named_by_tag(&self) -> Option<Self> {
        let Kind::Opaque(tag) = &self.kind else { return None };
        typestr::decode(tag.strip_prefix("NUMPY:")?).ok().filter(|named| named.size == self.size)
    }
}
