//! Elements that are in memory as the file stores them: an attribute, compact data, a fill value.

use std::sync::Arc;

use array_core::internal::{Backend, Input, Plan, Target, byte_count, ensure, read_dyn, to_usize};
use array_core::{DType, DynArray, Limits, MemorySource, Result};
use h5_format::message::Dataspace;

use crate::objects::{Container, Pointers};

/// The shape that `ReadArray` reports.
pub(crate) fn shape_of(space: &Dataspace) -> &[u64] {
    if space.is_null { &[0] } else { &space.shape }
}

/// The part of `bytes` that holds the elements, without any padding after it.
pub(crate) fn exact<'a>(bytes: &'a [u8], shape: &[u64], dtype: &DType) -> Result<&'a [u8]> {
    let needed = byte_count(shape, dtype.size())?;
    let found = bytes.len();
    ensure!(needed <= found as u64, Corrupt, "shape {shape:?} of {dtype} needs {needed} bytes, but {found} are stored");
    Ok(&bytes[..to_usize(needed)?])
}

/// Fills `target` from all the elements, and leaves their pointers as they are.
pub(crate) fn copy(bytes: &[u8], plan: &Plan, target: &mut Target) -> Result<()> {
    match target.as_whole_array(plan).filter(|result| result.len() == bytes.len()) {
        Some(result) => result.copy_from_slice(bytes),
        None => target.read_contiguous(plan, &Input::new(MemorySource::new(bytes))?, 0)?,
    }
    Ok(())
}

/// One element as a scalar array.
pub(crate) fn scalar(file: &Arc<Container>, bytes: &[u8], dtype: &DType) -> Result<DynArray> {
    let needed = dtype.size();
    let found = bytes.len();
    ensure!(needed == found, Corrupt, "a value of {dtype} takes {needed} bytes, but {found} are stored");
    let plan = Plan::whole(&[])?;
    read_with(&plan, dtype, file.store().limits(), &|target| {
        copy(bytes, &plan, target)?;
        target.resolve(&mut Pointers::new(file))
    })
}

type Fill<'a> = dyn Fn(&mut Target) -> Result<()> + 'a;

/// The elements of `plan` as an array of `dtype`, which `fill` writes as a [`Backend`] would.
pub(crate) fn read_with(plan: &Plan, dtype: &DType, limits: &Limits, fill: &Fill) -> Result<DynArray> {
    read_dyn(&FilledBy { shape: plan.extent(), dtype, limits, fill }, plan)
}

struct FilledBy<'a> {
    shape: &'a [u64],
    dtype: &'a DType,
    limits: &'a Limits,
    fill: &'a Fill<'a>,
}

impl Backend for FilledBy<'_> {
    fn stored_shape(&self) -> &[u64] {
        self.shape
    }

    fn stored_dtype(&self) -> &DType {
        self.dtype
    }

    fn fill(&self, _: &Plan, target: &mut Target) -> Result<()> {
        (self.fill)(target)
    }

    fn read_limits(&self) -> &Limits {
        self.limits
    }
}
