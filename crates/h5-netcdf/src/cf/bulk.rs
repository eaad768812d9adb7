//! Masking and unpacking in loops that the compiler can vectorise, on all cores. `numbers` has the rule for one value.

use std::iter::zip;
use std::ops::{Add, Mul};

use array_core::internal::{parallel, zeroed_bytes};
use array_core::{DType, DynArray, Element, ReadArray, Result, sel};
use bytemuck::Pod;

use super::mask::Mask;

/// So many values are converted at a time, which stay in the cache.
pub const RUN: usize = 1 << 14;

/// Turns stored numbers into floats of type `F`, which must hold each of them exactly.
pub struct Unpacking<F> {
    pub mask: Mask<F>,
    /// With `_Unsigned`, what is added to a negative number.
    pub wrap: Option<F>,
    /// The scale and the offset.
    pub factors: Option<(F, F)>,
    pub nan: F,
}

impl<F: Element + Pod + PartialOrd + Add<Output = F> + Mul<Output = F> + Sync> Unpacking<F> {
    pub fn apply(&self, stored: &DynArray) -> Result<DynArray> {
        let count = stored.values().len();
        let mut bytes = zeroed_bytes(count as u64 * size_of::<F>() as u64)?;
        for_each_run(stored, bytes.chunks_mut(RUN * size_of::<F>()), |run, is_masked, result| {
            self.apply_to_run(run, is_masked);
            result.copy_from_slice(bytemuck::cast_slice(run));
        })?;
        DynArray::from_bytes([count], DType::of::<F>(), bytes)
    }

    fn apply_to_run(&self, run: &mut [F], is_masked: &mut [bool]) {
        if let Some(wrap) = self.wrap {
            run.iter_mut().for_each(|number| *number = if *number < F::zeroed() { *number + wrap } else { *number });
        }
        self.mask.find_covered(run, is_masked);
        if let Some((scale, offset)) = self.factors {
            run.iter_mut().for_each(|number| *number = *number * scale + offset);
        }
        if is_any_set(is_masked) {
            let nan = self.nan;
            zip(run, is_masked).for_each(|(number, is_masked)| *number = if *is_masked { nan } else { *number });
        }
    }
}

/// Whether `mask` covers any of the `values`, which `T` must hold exactly.
pub fn is_any_masked<T: Element + Pod + PartialOrd + Sync>(values: &DynArray, mask: &Mask<T>) -> Result<bool> {
    let mut runs = vec![false; values.values().len().div_ceil(RUN)];
    for_each_run(values, runs.iter_mut(), |run, is_masked, has_masked| {
        mask.find_covered(run, is_masked);
        *has_masked = is_any_set(is_masked);
    })?;
    Ok(is_any_set(&runs))
}

/// Unlike `contains`, this has no branch, and takes many flags at a time.
fn is_any_set(flags: &[bool]) -> bool {
    flags.iter().fold(false, |any, &flag| any | flag)
}

/// Calls `visit` with each run of `values` as `T`, as many flags for its own use, and the run's item of `results`.
fn for_each_run<T: Element + Pod, R>(
    values: &DynArray,
    results: impl Iterator<Item = R> + Send,
    visit: impl Fn(&mut [T], &mut [bool], R) + Sync,
) -> Result<()> {
    let count = values.values().len();
    let is_large = (count * size_of::<T>()) as u64 >= parallel::WORTHWHILE_BYTES;
    let workers = if is_large { parallel::threads() } else { 1 };
    let scratch = || (vec![T::zeroed(); count.min(RUN)], vec![false; count.min(RUN)]);
    parallel::for_each(zip(values.runs(RUN), results), workers, scratch, |(run, flags), (stored, result)| {
        let length = stored.shape()[0] as usize;
        stored.cast().read_slice_into(sel![], &mut run[..length])?;
        visit(&mut run[..length], &mut flags[..length], result);
        Ok(())
    })
}
