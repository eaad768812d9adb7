//! The Rust types that arrays can hold.

pub(crate) mod compound;
pub mod derive;
pub(crate) mod number;

use crate::model::{DType, Heap, Plain, Result, with_capacity};

/// A Rust type that can be read from and written to files.
///
/// | Rust | NumPy | HDF5 |
/// | --- | --- | --- |
/// | `bool`, integers, `f32`, `f64` | the same | the same; `bool` as h5py's enum |
/// | `half::f16`, `half::bf16`, `num_complex::Complex` (features) | `f2`, none, `c8` and `c16` | the same; complex as h5py's compound |
/// | `String` | `U`; reads `S` too | variable-length UTF-8; reads any string |
/// | `[T; N]` | subarray | array |
/// | `Vec<T>` | none | variable-length sequence |
/// | [`Reference`](crate::Reference) | none | reference |
/// | `#[derive(Element)] struct` | structured type | compound |
/// | `#[derive(Element)] enum` | its integer | enum |
///
/// `Vec<u8>` also reads the bytes of any string or opaque value, and `i64` the ticks of a date or duration.
/// Implement this trait with the derive only: its items are not stable.
pub trait Element: Storable {
    #[doc(hidden)]
    fn decode(bytes: &[u8], heap: &Heap) -> Result<Self>;
}

/// The writing half of [`Element`], which borrowed types such as `&str` have too.
#[doc(hidden)]
pub trait Storable: Sized {
    /// The size of [`dtype`](Self::dtype).
    const SIZE: usize;

    /// Present if values lie in memory just as `dtype` says.
    const PLAIN: Option<Plain<Self>> = None;

    fn dtype() -> DType;

    fn encode(&self, bytes: &mut [u8], heap: &mut Heap) -> Result<()>;
}

pub(crate) fn decode_all<T: Element>(bytes: &[u8], count: usize, heap: &Heap) -> Result<Vec<T>> {
    if let Some(plain) = T::PLAIN {
        let mut values = plain.zeroed(count)?;
        plain.bytes_mut(&mut values).copy_from_slice(&bytes[..count * T::SIZE]);
        return Ok(values);
    }
    let mut values = with_capacity(count as u64)?;
    decode_onto(&mut values, bytes, count, heap)?;
    Ok(values)
}

pub(crate) fn decode_onto<T: Element>(values: &mut Vec<T>, bytes: &[u8], count: usize, heap: &Heap) -> Result<()> {
    for index in 0..count {
        values.push(T::decode(&bytes[index * T::SIZE..][..T::SIZE], heap)?);
    }
    Ok(())
}

pub(crate) fn encode_all<T: Storable>(values: &[T], bytes: &mut [u8], heap: &mut Heap) -> Result<()> {
    values
        .iter()
        .enumerate()
        .try_for_each(|(index, value)| value.encode(&mut bytes[index * T::SIZE..][..T::SIZE], heap))
}
