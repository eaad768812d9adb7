//! Gives unlimited mappings a bound, by looking at their sources, and the dataset its shape.

use array_core::internal::{Backend, Context, Dims, bail, ensure, error};
use array_core::{Limit, ReadArray, Result};
use h5_format::message::{Dataspace, UNLIMITED};
use h5_format::selection::{self, Selection};
use h5_format::virtual_mapping;

use super::sources::{SourceName, is_numbered};
use super::{Descent, Mapping, SourceSelection, Virtual};
use crate::objects::Node;
use crate::structure::{AxisBlocks, Hyperslab, check_rank};

pub(super) struct Expansion<'a> {
    node: &'a Node,
    space: &'a Dataspace,
    descent: &'a Descent,
    mappings: Vec<Mapping>,
    absent: Vec<Absent>,
    /// The least shape that holds the mappings.
    reach: Dims,
    is_unlimited: Vec<bool>,
    weight: u64,
}

/// The source of an unlimited mapping that does not exist.
struct Absent {
    name: SourceName,
    /// Where its elements, and those of any numbered sources after it, would go.
    target: Unlimited,
    /// Whether it is a numbered source after the first. That only ends the series, unless the dataset reaches further.
    is_later: bool,
}

/// A regular hyperslab with one axis that has no bound.
#[derive(Clone)]
struct Unlimited {
    axes: Vec<AxisBlocks>,
    axis: usize,
    pattern: selection::Pattern,
}

impl Unlimited {
    fn of(selection: &Selection) -> Result<Option<Self>> {
        let Selection::Regular(patterns) = selection else { return Ok(None) };
        let mut axes = (0..patterns.len()).filter(|&axis| patterns[axis].is_unlimited());
        let Some(axis) = axes.next() else { return Ok(None) };
        ensure!(axes.next().is_none(), Corrupt, "a selection has several unlimited axes");
        Ok(Some(Self { axes: AxisBlocks::of_axes(patterns)?, axis, pattern: patterns[axis] }))
    }

    fn positions(&self) -> AxisBlocks {
        self.axes[self.axis]
    }

    /// The hyperslab with `positions` on the unlimited axis.
    fn bounded(&self, positions: AxisBlocks) -> Result<Hyperslab> {
        Hyperslab::regular(
            self.axes.iter().enumerate().map(|(axis, own)| if axis == self.axis { positions } else { *own }),
        )
    }
}

impl<'a> Expansion<'a> {
    pub fn new(node: &'a Node, space: &'a Dataspace, descent: &'a Descent) -> Self {
        let reach = Dims::from_elem(0, space.shape.len());
        let is_unlimited = vec![false; space.shape.len()];
        Self { node, space, descent, mappings: Vec::new(), absent: Vec::new(), reach, is_unlimited, weight: 0 }
    }

    pub fn add(&mut self, stored: virtual_mapping::Mapping) -> Result<()> {
        ensure!(!self.space.is_null, Corrupt, "a null dataspace has no elements to map");
        check_rank(&stored.target, &self.space.shape)?;
        let name = || SourceName::new(stored.file, stored.dataset, None);
        let Some(target) = Unlimited::of(&stored.target)? else {
            let target = Hyperslab::new(&stored.target, &self.space.shape)?;
            return self.push(Mapping { name: name()?, source: SourceSelection::Stored(stored.source), target });
        };
        self.is_unlimited[target.axis] = true;
        match Unlimited::of(&stored.source)? {
            Some(source) => self.add_growing(name()?, &stored.source, &source, &target),
            None => self.add_numbered(&stored, &target),
        }
    }

    /// One source that grows along with the dataset.
    fn add_growing(
        &mut self,
        name: SourceName,
        stored: &Selection,
        source: &Unlimited,
        target: &Unlimited,
    ) -> Result<()> {
        let Some(dataset) = name.open(self.node, &self.descent.deeper(self.node)?)? else {
            return self.push_absent(Absent { name, target: target.clone(), is_later: false });
        };
        // A source that is virtual itself has its true shape only if its mappings could be read.
        dataset.check_readable().and_then(|()| check_rank(stored, dataset.shape())).context(|| dataset.place())?;
        let present = source.positions().below(dataset.shape()[source.axis]);
        let source = SourceSelection::Clipped(source.bounded(present)?, source.axes.len());
        self.push(Mapping { name, source, target: target.bounded(target.positions().first(present.len))? })
    }

    /// A source for each block, with the block's number in its name.
    fn add_numbered(&mut self, stored: &virtual_mapping::Mapping, target: &Unlimited) -> Result<()> {
        let selection::Pattern { start, stride, block, .. } = target.pattern;
        if block == UNLIMITED || !(is_numbered(stored.file)? || is_numbered(stored.dataset)?) {
            bail!(Corrupt, "its target is unlimited, but its source is neither unlimited nor numbered");
        }
        for number in 0.. {
            let name = SourceName::new(stored.file, stored.dataset, Some(number))?;
            if name.open(self.node, &self.descent.deeper(self.node)?)?.is_none() {
                let mut rest = target.clone();
                rest.axes[rest.axis].start = stride.saturating_mul(number).saturating_add(start);
                return self.push_absent(Absent { name, target: rest, is_later: number > 0 });
            }
            let first = stride.checked_mul(number).and_then(|offset| offset.checked_add(start));
            let first = first.filter(|first| first.checked_add(block).is_some());
            let positions =
                AxisBlocks::range(first.ok_or_else(|| error!(Corrupt, "block {number} ends beyond 64 bits"))?, block);
            self.push(Mapping {
                name,
                source: SourceSelection::Stored(stored.source.clone()),
                target: target.bounded(positions)?,
            })?;
        }
        Ok(())
    }

    fn push(&mut self, mapping: Mapping) -> Result<()> {
        // Names and selections can be shared in the file, and are not here.
        let listed = if let SourceSelection::Stored(Selection::Blocks { corners, .. }) = &mapping.source {
            corners.len()
        } else {
            0
        };
        self.charge(mapping.name.weight() + (size_of::<Mapping>() + 8 * listed) as u64)?;
        self.reach.iter_mut().zip(mapping.target.bounds()).for_each(|(reach, range)| *reach = range.end.max(*reach));
        self.mappings.push(mapping);
        Ok(())
    }

    fn push_absent(&mut self, absent: Absent) -> Result<()> {
        self.charge(absent.name.weight() + size_of::<Absent>() as u64)?;
        self.absent.push(absent);
        Ok(())
    }

    fn charge(&mut self, bytes: u64) -> Result<()> {
        self.weight += bytes;
        self.node.store().limits().check(Limit::HeaderBytes, self.weight)
    }

    /// The mappings, and the shape that they give the dataset.
    pub fn finish(self) -> Result<(Virtual, Dims)> {
        let extent = |axis| if self.is_unlimited[axis] { self.reach[axis] } else { self.space.shape[axis] };
        let shape: Dims = (0..self.reach.len()).map(|axis: usize| extent(axis)).collect();
        let mut absent = Vec::new();
        for Absent { name, target, is_later } in self.absent {
            let positions = target.positions().below(shape[target.axis]);
            if !is_later || positions.len > 0 {
                absent.push((name, target.bounded(positions)?));
            }
        }
        Ok((Virtual { mappings: self.mappings, absent }, shape))
    }
}
