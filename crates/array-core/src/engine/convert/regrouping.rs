//! Conversions that move axes between an array's shape and its element type, as from `n` by 3 floats to `n` elements
//! `[f32; 3]` and back. No byte moves for that.

use super::{Converter, Mode};
use crate::model::dtype::regrouped_shape;
use crate::model::{Context, DType, Dims, RawArray, Result};

/// How an array becomes one of the wanted element type.
#[derive(Debug)]
pub(crate) struct Regrouping {
    /// The shape of the result.
    pub(crate) shape: Dims,
    /// What each of the original elements is converted to. Side by side, these are the bytes of the result.
    pub(crate) part: DType,
    pub(crate) converter: Converter,
}

impl Regrouping {
    /// Axes move only if the elements cannot be converted one for one.
    #[inline]
    pub(crate) fn new(shape: &[u64], from: &DType, to: DType, mode: Mode) -> Result<Self> {
        let mismatch = match Converter::new(from, &to, mode) {
            Ok(converter) => return Ok(Self { shape: Dims::from_slice(shape), part: to, converter }),
            Err(mismatch) => mismatch,
        };
        let (from_item, old) = from.split_axes();
        let (to_item, new) = to.split_axes();
        if old == new {
            return Err(mismatch);
        }
        let shape = Converter::new(from_item, to_item, mode).and_then(|_| regrouped_shape(shape, &old, &new));
        let shape = shape.context(|| format!("cannot convert {from} to {to}"))?;
        let part = to.with_axes(&old)?;
        Ok(Self { shape, converter: Converter::new(from, &part, mode)?, part })
    }
}

impl RawArray<'_> {
    /// The same array with the shape that it has as elements of `to`. It is yet to be [converted](Self::convert).
    pub fn regrouped_for(self, to: &DType) -> Result<Self> {
        let axes = to.split_axes().1;
        if self.is_null || self.dtype.split_axes().1 == axes {
            return Ok(self);
        }
        let Regrouping { shape, part, .. } = Regrouping::new(&self.shape, &self.dtype, to.clone(), Mode::Checked)?;
        if part == *to { Ok(self) } else { Ok(Self { shape, dtype: self.dtype.with_axes(&axes)?, ..self }) }
    }
}
