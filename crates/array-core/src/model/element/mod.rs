//! The Rust types that arrays can hold.

mod compound;
pub mod derive;
pub(crate) mod number;
pub(crate) mod text;
pub(crate) mod time;
mod tuple;

pub(crate) use tuple::for_tuples;

use crate::model::{DType, Heap, Plain, Result, with_capacity};

#[doc = include_str!("element.md")]
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an element of arrays",
    label = "this type cannot be stored in a file and read back",
    note = "a struct or enum of your own needs #[derive(Element)], and must own its fields to be read",
    note = "a field of any other type needs #[element(with = module)] or #[element(skip)]",
    note = "an `Option` of other than a float or a time needs #[element(none = value)] on its field",
    note = "the types of chrono, jiff, half and num-complex need the features `chrono-0_4`, `jiff-1`, `half-2` and `num-complex-0_4`"
)]
pub trait Element: Storable {
    #[doc(hidden)]
    fn decode(bytes: &[u8], heap: &Heap) -> Result<Self>;
}

/// A Rust type that can be written to files: any [`Element`], and borrowed ones such as `&str`, `&Path` and `&[T]`.
///
/// `#[derive(Element)]` implements it, also for a struct that borrows. Its items are not stable.
///
/// ```
/// use array_core::{DynArray, Element, ReadArray};
///
/// #[derive(Element)]
/// struct Event<'a> {
///     source: &'a str,
///     samples: &'a [i16],
/// }
///
/// let stored = DynArray::new([Event { source: "probe", samples: &[3, 4] }])?;
/// assert_eq!(stored.field("samples")?.read::<Vec<i16>>()?[0], [3, 4]);
/// # Ok::<(), array_core::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an element of arrays",
    label = "this type cannot be stored in a file",
    note = "a struct or enum of your own needs #[derive(Element)]",
    note = "a field of any other type needs #[element(with = module)] or #[element(skip)]",
    note = "an `Option` of other than a float or a time needs #[element(none = value)] on its field",
    note = "the types of chrono, jiff, half and num-complex need the features `chrono-0_4`, `jiff-1`, `half-2` and `num-complex-0_4`"
)]
pub trait Storable: Sized {
    /// The size of [`dtype`](Self::dtype).
    #[doc(hidden)]
    const SIZE: usize;

    /// Present if values lie in memory just as `dtype` says.
    #[doc(hidden)]
    const PLAIN: Option<Plain<Self>> = None;

    /// Whether it is a number or a time, or an `Option` or an array of one, and so has no conversion of a program's own.
    #[doc(hidden)]
    const IS_NUMERIC: bool = false;

    #[doc(hidden)]
    fn dtype() -> DType;

    #[doc(hidden)]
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
