//! Turns elements that are arrays into further axes, for the conventions that have no such elements.

use array_core::internal::{Axis, Backend, Plan, ensure, read_dyn};
use array_core::{DType, Decoded, DynArray, ReadArray, Result};

/// Each element is a block of `item`s with the shape `inner`, whose axes come after the array's own.
#[doc(hidden)]
pub fn with_item_axes(values: Decoded, item: &DType, inner: &[u64]) -> Result<Decoded> {
    ensure!(!item.has_pointers(), Unsupported, "the items of {} cannot become axes", values.dtype());
    let shape = [values.shape(), inner].concat();
    let item = item.clone();
    let inner = inner.to_vec();
    Ok(Decoded::computed(&shape, item.clone(), *values.read_limits(), values.error_place(), move |plan| {
        // Copies and scans read boxes, never lists of points.
        let (outer_axes, inner_axes) = plan.axes().split_at(values.shape().len());
        let outer = Plan::from_axes(values.shape(), outer_axes.iter().cloned())?;
        let extent = [&[outer.len()], &inner[..]].concat();
        let items = DynArray::from_bytes(&extent[..], item.clone(), read_dyn(&values, &outer)?.into_bytes()?)?;
        let all_elements = Axis::whole(outer.len());
        read_dyn(&items, &Plan::from_axes(&extent, std::iter::once(all_elements).chain(inner_axes.iter().cloned()))?)
    }))
}
