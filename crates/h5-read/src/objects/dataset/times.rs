//! HDF5's time class, which the format leaves without a meaning. PyTables, its one user, keeps seconds since 1970 in it.

use array_core::internal::ensure;
use array_core::{ByteOrder, DType, Decoded, DynArray, FloatFormat, FloatType, Kind, ReadArray, Result};

use super::Dataset;

impl Dataset {
    /// The elements with their times as PyTables gives them: seconds since 1970, as `f64` for its `Time64` and as `i32`
    /// for `Time32`. `None` if the type has no times, or has members of variable length.
    ///
    /// # Errors
    /// If the type is too large to describe.
    pub fn pytables_times(&self) -> Result<Option<Decoded>> {
        let Some(dtype) = with_seconds(self.dtype())? else { return Ok(None) };
        let stored = self.dtype().with_order(ByteOrder::Little);
        Ok(Some(Decoded::of(self.clone()).map(dtype.clone(), move |values| {
            let shape = values.shape().to_vec();
            let mut bytes = values.astype(&stored)?.into_bytes()?;
            // The seconds are the upper half, and the microseconds the lower.
            let decode = |both: i64| 1e-6 * f64::from(both as i32) + (both >> 32) as f64;
            change_times(&stored, &mut bytes, &|time| Ok(decode(i64::from_le_bytes(time)).to_le_bytes()))?;
            DynArray::from_bytes(shape, dtype.clone(), bytes)
        })))
    }

    /// The inverse of [`pytables_times`](Self::pytables_times): `values` as the dataset, or one `member` of its records,
    /// stores them. Without times they stay as they are.
    ///
    /// # Errors
    /// If there is no such member. Reading fails at a value that does not fit.
    pub fn as_pytables_times(&self, member: Option<&str>, values: Decoded) -> Result<Decoded> {
        let mut stored = match member {
            Some(name) => self.field(name)?.dtype().with_order(ByteOrder::Little),
            None => self.dtype().with_order(ByteOrder::Little),
        };
        // The values of an array type are further axes.
        while let Kind::Array(base, _) = stored.kind().clone() {
            stored = DType::clone(&base);
        }
        let Some(given) = with_seconds(&stored)? else { return Ok(values) };
        Ok(values.map(stored.clone(), move |values| {
            let shape = values.shape().to_vec();
            let mut bytes = values.astype_checked(&given)?.into_bytes()?;
            change_times(&stored, &mut bytes, &|time| {
                let seconds = f64::from_le_bytes(time);
                ensure!(seconds.abs() <= i32::MAX.into(), InvalidInput, "PyTables' times cannot hold {seconds}");
                let microseconds = (seconds.fract() * 1e6).round() as i32;
                Ok(((seconds as i64) << 32 | i64::from(microseconds as u32)).to_le_bytes())
            })?;
            DynArray::from_bytes(shape, stored.clone(), bytes)
        }))
    }
}

/// The little-endian type with numbers in place of its times, if it has any and no members of variable length.
fn with_seconds(stored: &DType) -> Result<Option<DType>> {
    let mut has_times = false;
    let dtype = stored.with_order(ByteOrder::Little).map_leaves(&mut |leaf| {
        let Kind::Time(int) = *leaf.kind() else { return Ok(leaf.clone()) };
        has_times = true;
        let seconds = Kind::Float(FloatType::new(FloatFormat::F64, ByteOrder::Little));
        DType::new(leaf.size(), if leaf.size() == size_of::<f64>() { seconds } else { Kind::Int(int) })
    })?;
    Ok((has_times && !stored.has_pointers()).then_some(dtype))
}

/// Replaces the bytes of each `Time64` within `elements`.
fn change_times(dtype: &DType, elements: &mut [u8], change: &impl Fn([u8; 8]) -> Result<[u8; 8]>) -> Result<()> {
    for element in elements.chunks_exact_mut(dtype.size().max(1)) {
        match dtype.kind() {
            Kind::Array(base, _) => change_times(base, element, change)?,
            Kind::Record(fields) => fields.iter().try_for_each(|field| {
                change_times(field.dtype(), &mut element[field.offset()..][..field.dtype().size()], change)
            })?,
            Kind::Time(_) => {
                if let Ok(time) = <&mut [u8; 8]>::try_from(element) {
                    *time = change(*time)?;
                }
            }
            _ => break,
        }
    }
    Ok(())
}
