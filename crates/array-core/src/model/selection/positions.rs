//! A selector resolved against the length of its axis.

use super::Axis;
use crate::model::{Result, with_capacity};

/// Positions that exist on an axis, in the order of the result. The copy engine takes the last two forms as lists.
#[derive(Clone, Debug)]
pub(crate) enum Positions {
    /// The result lacks this axis.
    Index(u64),
    Plain(Axis),
    /// `first`, `first - step`, and so on.
    Backward {
        first: u64,
        step: u64,
        count: u64,
    },
    /// `length` consecutive positions from `start`, as many from `start + step`, and so on.
    Blocks {
        start: u64,
        step: u64,
        length: u64,
        blocks: u64,
    },
}

impl Positions {
    pub(crate) fn keeps_axis(&self) -> bool {
        !matches!(self, Self::Index(_))
    }

    pub(crate) fn are_consecutive(&self) -> bool {
        matches!(self, Self::Plain(Axis::Stride { step: 1, .. }))
    }

    pub(crate) fn count(&self) -> u64 {
        match self {
            Self::Index(_) => 1,
            Self::Plain(axis) => axis.count(),
            Self::Backward { count, .. } => *count,
            Self::Blocks { length, blocks, .. } => length * blocks,
        }
    }

    /// The position of the result's `index`th element.
    pub(crate) fn at(&self, index: u64) -> u64 {
        match self {
            Self::Index(position) => *position,
            Self::Plain(axis) => axis.at(index),
            Self::Backward { first, step, .. } => first - index * step,
            Self::Blocks { start, step, length, .. } => start + index / length * step + index % length,
        }
    }

    #[inline]
    pub(crate) fn into_axis(self) -> Result<Axis> {
        match self {
            Self::Index(start) => Ok(Axis::Stride { start, step: 1, count: 1 }),
            Self::Plain(axis) => Ok(axis),
            _ => self.part(&Axis::whole(self.count())),
        }
    }

    /// The positions that have these `indices` in the result.
    pub(crate) fn part(&self, indices: &Axis) -> Result<Axis> {
        Ok(match (self, indices) {
            _ if indices.count() == 1 => Axis::Stride { start: self.at(indices.at(0)), step: 1, count: 1 },
            (Self::Plain(Axis::Stride { step: own_step, .. }), &Axis::Stride { start, step, count: count @ 2.. }) => {
                Axis::Stride { start: self.at(start), step: own_step * step, count }
            }
            _ => {
                let mut list = with_capacity(indices.count())?;
                list.extend((0..indices.count()).map(|index| self.at(indices.at(index))));
                Axis::List(list)
            }
        })
    }
}
