//! HDF5's time class, which the format leaves without a meaning. PyTables, its one user, keeps seconds since 1970 in it.

use array_core::{ByteOrder, DType, Decoded, DynArray, FloatFormat, FloatType, Kind, ReadArray, Result};

use super::Dataset;

impl Dataset {
    /// The elements with their times as PyTables gives them: seconds since 1970, as `f64` for its `Time64` and as `i32`
    /// for `Time32`. `None` if the type has no times, or has members of variable length.
    ///
    /// # Errors
    /// If the type is too large to describe.
    pub fn pytables_times(&self) -> Result<Option<Decoded>> {
        let mut has_times = false;
        let stored = self.dtype().with_order(ByteOrder::Little);
        let dtype = stored.map_leaves(&mut |leaf| {
            let Kind::Time(int) = *leaf.kind() else { return Ok(leaf.clone()) };
            has_times = true;
            let seconds = Kind::Float(FloatType::new(FloatFormat::F64, ByteOrder::Little));
            DType::new(leaf.size(), if leaf.size() == size_of::<f64>() { seconds } else { Kind::Int(int) })
        })?;
        if !has_times || stored.has_pointers() {
            return Ok(None);
        }
        Ok(Some(Decoded::of(self.clone()).map(dtype.clone(), move |values| {
            let shape = values.shape().to_vec();
            let mut bytes = values.astype(&stored)?.into_bytes()?;
            decode_all(&stored, &mut bytes);
            DynArray::from_bytes(shape, dtype.clone(), bytes)
        })))
    }
}

fn decode_all(dtype: &DType, elements: &mut [u8]) {
    for element in elements.chunks_exact_mut(dtype.size().max(1)) {
        match dtype.kind() {
            Kind::Array(base, _) => decode_all(base, element),
            Kind::Record(fields) => fields.iter().for_each(|field| {
                decode_all(field.dtype(), &mut element[field.offset()..][..field.dtype().size()]);
            }),
            Kind::Time(_) => {
                if let Ok(time) = <&mut [u8; 8]>::try_from(element) {
                    // The seconds are the upper half, and the microseconds the lower.
                    let both = i64::from_le_bytes(*time);
                    *time = (1e-6 * f64::from(both as i32) + (both >> 32) as f64).to_le_bytes();
                }
            }
            _ => return,
        }
    }
}
