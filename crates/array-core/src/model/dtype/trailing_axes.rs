//! The axes of an array type, which can also be the last axes of an array: `n` elements `[f32; 3]` are the same bytes
//! as `n` by 3 floats.

use super::{DType, Kind};
use crate::model::{Dims, Result, ensure};

impl DType {
    /// The type within any array types, and their axes, from the outermost.
    #[doc(hidden)]
    pub fn split_axes(&self) -> (&DType, Dims) {
        let mut item = self;
        let mut axes = Dims::new();
        while let Kind::Array(base, shape) = &item.kind {
            axes.extend_from_slice(shape);
            item = base;
        }
        (item, axes)
    }

    /// The type within any array types, in blocks of the shape `axes` instead.
    #[doc(hidden)]
    pub fn with_axes(&self, axes: &[u64]) -> Result<Self> {
        let item = self.split_axes().0.clone();
        if axes.is_empty() { Ok(item) } else { Self::array(item, axes) }
    }
}

/// The shape that an array has once its elements have the axes `new` instead of `old`.
pub(crate) fn regrouped_shape(shape: &[u64], old: &[u64], new: &[u64]) -> Result<Dims> {
    let mut all: Dims = shape.iter().chain(old).copied().collect();
    ensure!(all.ends_with(new), TypeMismatch, "shape {all:?} does not end with the element type's {new:?}");
    all.truncate(all.len() - new.len());
    Ok(all)
}
