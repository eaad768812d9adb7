//! The selections in dataspaces.

use std::ops::Range;

use arrayio::h5::{Combine, Dataspace, HyperslabAxis};

use super::prelude::*;
use crate::space::{Space, UNLIMITED};
use crate::types::numbers::numbered;

/// The position of each is its `H5S_seloper_t`.
const OPERATIONS: [Combine; 6] =
    [Combine::Set, Combine::Or, Combine::And, Combine::Xor, Combine::OnlyOld, Combine::OnlyNew];
const SET: i32 = 0;
const APPEND: i32 = 6;
const PREPEND: i32 = 7;

fn select_hyperslab(space: &mut Space, operation: i32, [start, stride, count, block]: [In<u64>; 4]) -> Result<()> {
    let rank = space.rank();
    ensure!(rank > 0, InvalidInput, "a scalar or null dataspace has no hyperslabs");
    let how = numbered(&OPERATIONS, operation)?;
    let [start, count] = [start.items(rank)?, count.items(rank)?];
    let ones = &[1; super::h5s::MAX_RANK][..rank];
    let [stride, block] = [stride.optional(rank)?.unwrap_or(ones), block.optional(rank)?.unwrap_or(ones)];
    ensure!(!stride.contains(&0), InvalidInput, "a stride cannot be zero");
    if count.contains(&0) || block.contains(&0) {
        if matches!(how, Combine::Set | Combine::And | Combine::OnlyNew) {
            space.elements.select_none();
        }
        return Ok(());
    }
    let bounded = |number: u64| (number != UNLIMITED).then_some(number);
    let axis = |n: usize| HyperslabAxis::new(start[n], stride[n], bounded(count[n]), bounded(block[n]));
    space.elements.select_hyperslab(&(0..rank).map(axis).collect::<Vec<_>>(), how)
}

fn elements(space: Id) -> Result<Dataspace> {
    Ok(ids::space(space)?.elements.clone())
}

fn points(space: &Space) -> Result<&[u64]> {
    space.elements.points().ok_or_else(|| error!(InvalidInput, "the selection is not a list of points"))
}

fn part<T>(all: &[T], start: u64, count: u64, width: usize) -> Result<&[T]> {
    let items = |count: u64| (count as usize).saturating_mul(width);
    let part = all.get(items(start)..).and_then(|rest| rest.get(..items(count)));
    part.ok_or_else(|| error!(OutOfBounds, "the selection has fewer parts than are asked for"))
}

fn firsts(ranges: &[Range<u64>]) -> impl Iterator<Item = u64> {
    ranges.iter().map(|range| range.start)
}

fn lasts(ranges: &[Range<u64>]) -> impl Iterator<Item = u64> {
    ranges.iter().map(|range| if range.end == UNLIMITED { UNLIMITED } else { range.end - 1 })
}

export!(
    fn H5Sselect_all(space: Id) -> Result<()> {
        ids::change_space(space, |space| {
            space.elements.select_all();
            Ok(())
        })
    }

    fn H5Sselect_none(space: Id) -> Result<()> {
        ids::change_space(space, |space| {
            space.elements.select_none();
            Ok(())
        })
    }

    fn H5Sselect_hyperslab(
        space: Id,
        operation: i32,
        start: In<u64>,
        stride: In<u64>,
        count: In<u64>,
        block: In<u64>,
    ) -> Result<()> {
        ids::change_space(space, |space| select_hyperslab(space, operation, [start, stride, count, block]))
    }

    fn H5Scombine_hyperslab(
        space: Id,
        operation: i32,
        start: In<u64>,
        stride: In<u64>,
        count: In<u64>,
        block: In<u64>,
    ) -> Result<Id> {
        let mut space = Space::clone(&*ids::space(space)?);
        select_hyperslab(&mut space, operation, [start, stride, count, block]).map(|()| ids::add_space(space))
    }

    fn H5Smodify_select(space: Id, operation: i32, other: Id) -> Result<()> {
        let other = elements(other)?;
        ids::change_space(space, |space| space.elements.combine(&other, numbered(&OPERATIONS, operation)?))
    }

    fn H5Scombine_select(space: Id, operation: i32, other: Id) -> Result<Id> {
        let mut space = Space::clone(&*ids::space(space)?);
        space.elements.combine(&elements(other)?, numbered(&OPERATIONS, operation)?).map(|()| ids::add_space(space))
    }

    fn H5Sselect_copy(target: Id, source: Id) -> Result<()> {
        let source = elements(source)?;
        ids::change_space(target, |space| source.with_shape(space.elements.shape()).map(|new| space.elements = new))
    }

    fn H5Sselect_elements(space: Id, operation: i32, count: usize, coordinates: In<u64>) -> Result<()> {
        ids::change_space(space, |space| {
            ensure!(count > 0 && space.rank() > 0, InvalidInput, "there are no points, or the dataspace has no axes");
            let new = coordinates.items(count.saturating_mul(space.rank()))?;
            let old = space.elements.points().unwrap_or_default();
            space.elements.select_points(match operation {
                SET => new.into(),
                APPEND => [old, new].concat(),
                PREPEND => [new, old].concat(),
                _ => return Err(error!(InvalidInput, "points can only be set, appended or prepended")),
            })
        })
    }

    fn H5Sselect_valid(space: Id) -> Result<bool> {
        let elements = &ids::space(space)?.elements;
        Ok(elements.bounds().iter().flatten().zip(elements.shape()).all(|(range, &extent)| range.end <= extent))
    }

    /// The result is an `H5S_sel_type`: none, points, hyperslabs or all.
    fn H5Sget_select_type(space: Id) -> Result<i32> {
        let elements = &ids::space(space)?.elements;
        Ok(match elements.count() {
            _ if elements.is_all() => 3,
            Some(0) => 0,
            _ => 2 - i32::from(elements.points().is_some()),
        })
    }

    fn H5Sget_select_npoints(space: Id) -> Result<isize> {
        Ok(ids::space(space)?.elements.count().unwrap_or(UNLIMITED) as isize)
    }

    fn H5Sget_select_bounds(space: Id, first: Out<u64>, last: Out<u64>) -> Result<()> {
        let bounds = ids::space(space)?.elements.bounds().ok_or_else(|| error!(InvalidInput, "nothing is selected"))?;
        first.set_all(firsts(&bounds));
        last.set_all(lasts(&bounds));
        Ok(())
    }

    fn H5Sget_select_elem_npoints(space: Id) -> Result<isize> {
        let space = ids::space(space)?;
        Ok((points(&space)?.len() / space.rank()) as isize)
    }

    fn H5Sget_select_elem_pointlist(space: Id, start: u64, count: u64, coordinates: Out<u64>) -> Result<()> {
        let space = ids::space(space)?;
        coordinates.set_all(part(points(&space)?, start, count, space.rank())?.iter().copied());
        Ok(())
    }

    fn H5Sget_select_hyper_nblocks(space: Id) -> Result<isize> {
        Ok(ids::space(space)?.elements.blocks()?.len() as isize)
    }

    fn H5Sget_select_hyper_blocklist(space: Id, start: u64, count: u64, corners: Out<u64>) -> Result<()> {
        let blocks = ids::space(space)?.elements.blocks()?;
        corners.set_all(part(&blocks, start, count, 1)?.iter().flat_map(|block| firsts(block).chain(lasts(block))));
        Ok(())
    }

    fn H5Sis_regular_hyperslab(space: Id) -> Result<bool> {
        Ok(ids::space(space)?.elements.regular().is_some())
    }

    fn H5Sget_regular_hyperslab(
        space: Id,
        start: Out<u64>,
        stride: Out<u64>,
        count: Out<u64>,
        block: Out<u64>,
    ) -> Result<()> {
        let axes = ids::space(space)?.elements.regular();
        let axes = axes.ok_or_else(|| error!(InvalidInput, "the selection is not a regular hyperslab"))?;
        start.set_all(axes.iter().map(HyperslabAxis::start));
        stride.set_all(axes.iter().map(HyperslabAxis::stride));
        count.set_all(axes.iter().map(|axis| axis.count().unwrap_or(UNLIMITED)));
        block.set_all(axes.iter().map(|axis| axis.block().unwrap_or(UNLIMITED)));
        Ok(())
    }
);
