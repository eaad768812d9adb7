//! Reads the elements of a dataset again, after a writer has overtaken the first attempt.

use std::sync::Arc;

use array_core::internal::{Plan, Target};
use array_core::{ReadArray, Result};

use super::{Follower, chunks};
use crate::objects::{Dataset, Follow, Pointers, Storage};

pub(super) fn refill(follower: &Arc<Follower>, dataset: &Dataset, plan: &Plan, target: &mut Target) -> Result<()> {
    target.restart();
    let successor = follower.quiet_snapshot().and_then(|snapshot| dataset.in_snapshot(&snapshot).ok());
    if let Some(result) = successor.and_then(|successor| successor.try_fill(plan, target)) {
        return result;
    }
    target.restart();
    if !dataset.dtype().has_pointers() {
        return copy_stored(follower, dataset, plan, target);
    }
    dataset.container().fill_when_repeated(dataset, plan, target, |snapshot, target| {
        copy_stored(follower, dataset, plan, target)?;
        target.resolve(&mut Pointers::new(snapshot))
    })
}

/// Copies the selected elements while the writer goes on, and leaves their pointers as they are.
fn copy_stored(follower: &Arc<Follower>, dataset: &Dataset, plan: &Plan, target: &mut Target) -> Result<()> {
    if let Some(shape) = dataset.chunk_shape() {
        return chunks::copy(follower, dataset, &target.tiles(plan, shape)?);
    }
    // The elements are sure if the next snapshot still has them in the same place.
    let mut copied_from = None;
    follower.clone().retry(&mut |snapshot| {
        let now = dataset.in_snapshot(snapshot)?;
        let place = if let Storage::Contiguous { address, .. } = now.stored()?.storage { Some(address) } else { None };
        if copied_from.take() == Some(place) {
            return Ok(true);
        }
        now.copy_stored(plan, target)?;
        copied_from = Some(place);
        Ok(false)
    })
}
