//! Allocation that can fail, and views of numbers as bytes.

#![allow(unsafe_code)]

use std::borrow::Cow;
use std::marker::PhantomData;

use super::pages::advise_huge_pages;
use crate::model::{Error, Result, error};

/// Proof that `T` has no padding, accepts every bit pattern and needs no drop, so that files can be read into it.
#[derive(Debug)]
pub struct Plain<T>(PhantomData<fn(T) -> T>);

impl<T: bytemuck::Pod> Plain<T> {
    pub(crate) const POD: Self = Self(PhantomData);
}

impl<T> Plain<T> {
    pub(crate) const fn of_array<const N: usize>(self) -> Plain<[T; N]> {
        Plain(PhantomData)
    }

    /// Large blocks come zeroed from the kernel, so this makes no pass over the memory.
    pub(crate) fn zeroed(&self, count: usize) -> Result<Vec<T>> {
        let layout = std::alloc::Layout::array::<T>(count).map_err(|_| out_of_memory::<T>(count))?;
        let start = match layout.size() {
            0 => std::ptr::NonNull::dangling().as_ptr(),
            // SAFETY: the layout's size is not zero.
            _ => unsafe { std::alloc::alloc_zeroed(layout) }.cast::<T>(),
        };
        if start.is_null() {
            return Err(out_of_memory::<T>(count));
        }
        advise_huge_pages(start.addr(), layout.size());
        // SAFETY: `start` is the global allocator's block for `count` values, or they take no memory; zeros are valid.
        Ok(unsafe { Vec::from_raw_parts(start, count, count) })
    }

    pub(crate) fn bytes<'a>(&self, values: &'a [T]) -> &'a [u8] {
        // SAFETY: without padding, every byte of the values is initialised.
        unsafe { std::slice::from_raw_parts(values.as_ptr().cast(), size_of_val(values)) }
    }

    pub(crate) fn bytes_mut<'a>(&self, values: &'a mut [T]) -> &'a mut [u8] {
        // SAFETY: as in `bytes`, and whatever is written there is a valid `T`.
        unsafe { std::slice::from_raw_parts_mut(values.as_mut_ptr().cast(), size_of_val(values)) }
    }

    /// `None` unless the bytes are aligned and hold whole values.
    pub(crate) fn values<'a>(&self, bytes: &'a [u8]) -> Option<&'a [T]> {
        // SAFETY: every bit pattern is a valid `T`.
        let (before, values, after) = unsafe { bytes.align_to() };
        (before.is_empty() && after.is_empty()).then_some(values)
    }

    pub(crate) fn values_mut<'a>(&self, bytes: &'a mut [u8]) -> Option<&'a mut [T]> {
        // SAFETY: every bit pattern is a valid `T`, and writing a `T` leaves every byte initialised.
        let (before, values, after) = unsafe { bytes.align_to_mut() };
        (before.is_empty() && after.is_empty()).then_some(values)
    }
}

/// `count` zero bytes, or an error where an ordinary allocation would abort.
pub fn zeroed_bytes(count: u64) -> Result<Vec<u8>> {
    Plain::POD.zeroed(to_usize(count)?)
}

/// Room for `count` more values, or an error where an ordinary allocation would abort.
pub fn reserve<T>(values: &mut Vec<T>, count: usize) -> Result<()> {
    values.try_reserve(count).map_err(|_| out_of_memory::<T>(count))
}

/// An empty vector with room for `count` values.
pub fn with_capacity<T>(count: u64) -> Result<Vec<T>> {
    let mut values = Vec::<T>::new();
    reserve(&mut values, to_usize(count)?)?;
    advise_huge_pages(values.as_ptr().addr(), values.capacity() * size_of::<T>());
    Ok(values)
}

/// A copy of `bytes`, or an error where an ordinary allocation would abort.
#[inline]
pub fn copied(bytes: &[u8]) -> Result<Vec<u8>> {
    let mut copy = Vec::new();
    copy.try_reserve_exact(bytes.len()).map_err(|_| out_of_memory::<u8>(bytes.len()))?;
    copy.extend_from_slice(bytes);
    Ok(copy)
}

/// Like [`Cow::into_owned`], with an error where that would abort.
pub fn owned(bytes: Cow<'_, [u8]>) -> Result<Vec<u8>> {
    match bytes {
        Cow::Borrowed(bytes) => {
            let mut copy = with_capacity(bytes.len() as u64)?;
            copy.extend_from_slice(bytes);
            Ok(copy)
        }
        Cow::Owned(bytes) => Ok(bytes),
    }
}

/// The first `count` bytes of reusable scratch, which grows as needed and keeps nothing of its contents.
pub fn scratch_bytes(scratch: &mut Vec<u8>, count: u64) -> Result<&mut [u8]> {
    if (scratch.len() as u64) < count {
        *scratch = zeroed_bytes(count)?;
    }
    Ok(&mut scratch[..count as usize])
}

/// A size from a file as a size in memory.
pub fn to_usize(count: u64) -> Result<usize> {
    count.try_into().map_err(|_| error!(Limit, "{count} is more than this machine can address"))
}

fn out_of_memory<T>(count: usize) -> Error {
    error!(Limit, "out of memory: cannot allocate {} bytes", count as u128 * size_of::<T>() as u128)
}
