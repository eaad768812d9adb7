//! The extents of dataspaces.

use super::prelude::*;
use crate::space::{Space, SpaceClass};

/// `H5S_MAX_RANK`.
pub const MAX_RANK: usize = 32;

fn simple(rank: i32, shape: &In<u64>, max_shape: &In<u64>) -> Result<Space> {
    ensure!(rank as usize <= MAX_RANK, InvalidInput, "a dataspace cannot have {rank} axes");
    Space::new(shape.items(rank as usize)?, max_shape.optional(rank as usize)?)
}

/// As in libhdf5, the selection stays if it still makes sense.
fn set_extent(space: Id, mut new: Space) -> Result<()> {
    new.elements.select_all();
    ids::change_space(space, |old| {
        if !old.elements.is_all() && old.rank() == new.rank() {
            new.elements = old.elements.with_shape(new.elements.shape())?;
        }
        *old = new;
        Ok(())
    })
}

export!(
    fn H5Screate(class: i32) -> Result<Id> {
        let classes = [SpaceClass::Scalar, SpaceClass::Simple, SpaceClass::Null];
        Ok(ids::add_space(match crate::types::numbers::numbered(&classes, class)? {
            SpaceClass::Scalar => Space::new(&[], None),
            class => Space::without_extent(class),
        }?))
    }

    fn H5Screate_simple(rank: i32, shape: In<u64>, max_shape: In<u64>) -> Result<Id> {
        simple(rank, &shape, &max_shape).map(ids::add_space)
    }

    fn H5Scopy(space: Id) -> Result<Id> {
        ids::space(space).map(ids::add_space)
    }

    fn H5Sclose(space: Id) -> Result<()> {
        ids::close(space, IdKind::SPACE)
    }

    fn H5Sset_extent_simple(space: Id, rank: i32, shape: In<u64>, max_shape: In<u64>) -> Result<()> {
        set_extent(space, simple(rank, &shape, &max_shape)?)
    }

    fn H5Sset_extent_none(space: Id) -> Result<()> {
        set_extent(space, Space::without_extent(SpaceClass::Null)?)
    }

    fn H5Sextent_copy(target: Id, source: Id) -> Result<()> {
        set_extent(target, Space::clone(&*ids::space(source)?))
    }

    fn H5Sextent_equal(first: Id, second: Id) -> Result<bool> {
        let [first, second] = [ids::space(first)?, ids::space(second)?];
        Ok(first.class == second.class && first.shape() == second.shape() && first.max_shape == second.max_shape)
    }

    fn H5Sis_simple(space: Id) -> Result<bool> {
        Ok(ids::space(space)?.class != SpaceClass::Null)
    }

    fn H5Sget_simple_extent_type(space: Id) -> Result<i32> {
        Ok(ids::space(space)?.class as i32)
    }

    fn H5Sget_simple_extent_ndims(space: Id) -> Result<i32> {
        Ok(ids::space(space)?.rank() as i32)
    }

    fn H5Sget_simple_extent_dims(space: Id, shape: Out<u64>, max_shape: Out<u64>) -> Result<i32> {
        let space = ids::space(space)?;
        shape.set_all(space.shape().iter().copied());
        max_shape.set_all(space.max_shape.iter().copied());
        Ok(space.rank() as i32)
    }

    fn H5Sget_simple_extent_npoints(space: Id) -> Result<isize> {
        Ok(ids::space(space)?.len() as isize)
    }
);
