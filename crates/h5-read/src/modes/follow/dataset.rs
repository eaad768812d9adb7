//! Reads the elements of a dataset again, after a writer has overtaken the first attempt.

use std::sync::Arc;

use array_core::internal::{Plan, Target};
use array_core::{ReadArray, Result};

use super::{Follower, chunks, contiguous};
use crate::objects::{Dataset, Follow, Layout, Pointers};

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
        if chunks::copy(follower, dataset, &target.tiles(plan, shape)?)?.is_continue() {
            return Ok(());
        }
        // The handle was opened during a commit, and its chunks stood in for contiguous elements.
        target.restart();
        return contiguous::copy(follower, dataset, plan, target);
    }
    let layout = dataset.layout()?;
    if layout == Layout::Contiguous && dataset.container().salvage().is_none() {
        return contiguous::copy(follower, dataset, plan, target);
    }
    // Compact elements come with their header, and no commit covers those in other files.
    let is_compact = layout == Layout::Compact;
    follower.clone().retry(&mut |snapshot| {
        dataset.in_snapshot(snapshot)?.copy_stored(plan, target)?;
        Ok(!(is_compact && snapshot.has_counting_writer()))
    })
}
