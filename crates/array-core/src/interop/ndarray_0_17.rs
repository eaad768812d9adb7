//! ndarray's arrays: owned ones convert both ways by moving their buffer, and any view can be written.

use ndarray::{ArrayBase, ArrayRef, Data, Dimension, IxDyn};

use crate::model::{
    Array, Dims, Error, Heap, RawArray, Result, Storable, ToArray, byte_count, error, to_usize, zeroed_bytes,
};

/// Fails if the number of axes is not `D`'s.
impl<T, D: Dimension> TryFrom<Array<T>> for ndarray::Array<T, D> {
    type Error = Error;

    fn try_from(array: Array<T>) -> Result<Self> {
        let shape = array.shape().iter().map(|&extent| to_usize(extent)).collect::<Result<Vec<_>>>()?;
        let converted = ndarray::Array::from_shape_vec(IxDyn(&shape), array.into_vec());
        converted.and_then(ndarray::Array::into_dimensionality).map_err(|_| match D::NDIM {
            Some(rank) if rank != shape.len() => error!(InvalidInput, "shape {shape:?} does not have {rank} axes"),
            _ => error!(Limit, "shape {shape:?} is too large for ndarray"),
        })
    }
}

/// Keeps the buffer if it is in C order; otherwise the values are moved to a new one.
impl<T, D: Dimension> From<ndarray::Array<T, D>> for Array<T> {
    fn from(array: ndarray::Array<T, D>) -> Self {
        let shape = array.shape().to_vec();
        let count = array.len();
        let values = if array.is_standard_layout() {
            let (mut values, start) = array.into_raw_vec_and_offset();
            values.drain(..start.unwrap_or(0));
            values.truncate(count);
            values
        } else {
            array.into_iter().collect()
        };
        Self::from_shape_vec(shape, values).expect("an ndarray has as many values as its shape")
    }
}

impl<T: Storable, D: Dimension> ToArray for ArrayRef<T, D> {
    fn to_raw(&self) -> Result<RawArray<'_>> {
        let shape: Dims = self.shape().iter().map(|&extent| extent as u64).collect();
        if let Some(values) = self.as_slice() {
            return RawArray::from_values(&shape, values);
        }
        let mut bytes = zeroed_bytes(byte_count(&shape, T::SIZE)?)?;
        let mut heap = Heap::new();
        let reversed = self.t();
        if let Some((plain, values)) = T::PLAIN.zip(reversed.as_slice()) {
            let stored: Dims = shape.iter().rev().copied().collect();
            crate::engine::transpose(plain.bytes(values), &mut bytes, &stored, T::SIZE);
        } else {
            for (index, value) in self.iter().enumerate() {
                value.encode(&mut bytes[index * T::SIZE..][..T::SIZE], &mut heap)?;
            }
        }
        Ok(RawArray { heap: std::borrow::Cow::Owned(heap), ..RawArray::from_bytes(&shape, T::dtype(), bytes)? })
    }
}

impl<S: Data<Elem: Storable>, D: Dimension> ToArray for ArrayBase<S, D> {
    fn to_raw(&self) -> Result<RawArray<'_>> {
        ArrayRef::to_raw(self)
    }
}
