//! Serialized selections, as region references and virtual mappings hold them (section VIII.A).

use array_core::Result;
use array_core::internal::{Axis, Plan, bail, ensure, with_capacity};

use crate::sizes::{MAX_RANK, UNLIMITED};
use crate::{Decoder, Encoder};

const NONE: u32 = 0;
const POINTS: u32 = 1;
const HYPERSLAB: u32 = 2;
const ALL: u32 = 3;

const REGULAR: u8 = 0x01;

/// Up to this many blocks of a regular hyperslab are written one by one, which is all that HDF5 1.8 reads.
const MAX_LISTED_BLOCKS: u64 = 1 << 16;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Selection {
    None,
    All,
    /// `rank` coordinates for each point, in the order of selection.
    Points {
        rank: usize,
        coordinates: Vec<u64>,
    },
    /// The outer product of one pattern for each axis.
    Regular(Vec<Pattern>),
    /// For each block its first corner and its last, of `rank` coordinates each. Their union is taken in C order.
    Blocks {
        rank: usize,
        corners: Vec<u64>,
    },
}

/// `count` blocks along one axis. Either `count` or `block` may be [`UNLIMITED`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Pattern {
    pub start: u64,
    pub stride: u64,
    pub count: u64,
    pub block: u64,
}

impl Selection {
    /// The selection of a region reference. Lists of indices become points, since a hyperslab would lose their order.
    pub fn of_plan(plan: &Plan) -> Result<Self> {
        let rank = plan.extent().len();
        Ok(match (plan.points(), plan.axes().iter().map(Pattern::of_axis).collect()) {
            _ if plan.is_empty() => Self::None,
            _ if rank == 0 => Self::All,
            (Some(coordinates), _) => Self::Points { rank, coordinates: coordinates.into() },
            (None, Some(patterns)) => Self::Regular(patterns),
            (None, None) => Self::Points { rank, coordinates: outer_product(plan)? },
        })
    }

    pub fn decode(d: &mut Decoder) -> Result<Self> {
        let kind = d.u32()?;
        let version = d.u32()?;
        let (flags, width) = match (kind, version) {
            (NONE..=ALL, 1) => d.skip(8).map(|()| (0, 4))?,
            (POINTS, 2) => (0, d.u8()?),
            (HYPERSLAB, 2) => (d.flags(REGULAR)?, d.skip(4).map(|()| 8)?),
            (HYPERSLAB, 3) => (d.flags(REGULAR)?, d.u8()?),
            _ => bail!(Unsupported, "selection type {kind} of version {version} is unknown"),
        };
        match kind {
            NONE => return Ok(Self::None),
            ALL => return Ok(Self::All),
            _ => {}
        }
        ensure!(matches!(width, 2 | 4 | 8), Corrupt, "a selection's numbers cannot be {width} bytes wide");
        let rank = d.u32()? as usize;
        let width = usize::from(width);
        ensure!((1..=MAX_RANK).contains(&rank), Corrupt, "a selection cannot have {rank} axes");
        if flags & REGULAR != 0 {
            return d.repeat(rank as u64, |d| Pattern::decode(d, width)).map(Self::Regular);
        }
        let per_item = if kind == POINTS { rank } else { 2 * rank };
        let count = d.uint(width)?.saturating_mul(per_item as u64);
        let numbers = d.repeat(count, |d| d.uint(width))?;
        if kind == POINTS {
            return Ok(Self::Points { rank, coordinates: numbers });
        }
        let is_ordered = |block: &[u64]| (0..rank).all(|axis| block[axis] <= block[rank + axis]);
        ensure!(numbers.chunks(per_item).all(is_ordered), Corrupt, "a selected block ends before it starts");
        Ok(Self::Blocks { rank, corners: numbers })
    }

    /// The number of axes, where the selection states it.
    pub fn rank(&self) -> Option<usize> {
        match self {
            Self::None | Self::All => None,
            Self::Points { rank, .. } | Self::Blocks { rank, .. } => Some(*rank),
            Self::Regular(patterns) => Some(patterns.len()),
        }
    }

    /// Writes the oldest version that can say this selection.
    pub fn encode(&self, e: &mut Encoder) {
        match self {
            Self::None => _ = e.u32(NONE).u32(1).zeros(8),
            Self::All => _ = e.u32(ALL).u32(1).zeros(8),
            Self::Points { rank, coordinates } => encode_list(e, POINTS, *rank, coordinates),
            Self::Blocks { rank, corners } => encode_list(e, HYPERSLAB, *rank, corners),
            Self::Regular(patterns) => match list_blocks(patterns) {
                Some(corners) => encode_list(e, HYPERSLAB, patterns.len(), &corners),
                None => {
                    let rank = patterns.len() as u32;
                    e.u32(HYPERSLAB).u32(2).u8(REGULAR).u32(4 + 32 * rank).u32(rank);
                    for pattern in patterns {
                        e.u64(pattern.start).u64(pattern.stride).u64(pattern.count).u64(pattern.block);
                    }
                }
            },
        }
    }
}

impl Pattern {
    /// `None` for a list of indices.
    pub fn of_axis(axis: &Axis) -> Option<Self> {
        match *axis {
            Axis::Stride { start, step: 1, count } => Some(Self { start, stride: 1, count: 1, block: count }),
            Axis::Stride { start, step, count } => Some(Self { start, stride: step, count, block: 1 }),
            Axis::List(_) => None,
        }
    }

    fn decode(d: &mut Decoder, width: usize) -> Result<Self> {
        let start = d.uint(width)?;
        let stride = d.uint(width)?;
        let count = d.optional_uint(width)?.unwrap_or(UNLIMITED);
        let block = d.optional_uint(width)?.unwrap_or(UNLIMITED);
        ensure!(count <= 1 || (stride != 0 && block <= stride), Corrupt, "the blocks of a hyperslab overlap");
        Ok(Self { start, stride, count, block })
    }

    pub fn is_unlimited(&self) -> bool {
        self.count == UNLIMITED || self.block == UNLIMITED
    }

    /// One past the last selected position, or `None` if that is beyond 64 bits.
    pub fn end(&self) -> Option<u64> {
        if self.count == 0 || self.block == 0 {
            return Some(0);
        }
        (self.count - 1).checked_mul(self.stride)?.checked_add(self.start)?.checked_add(self.block)
    }
}

fn outer_product(plan: &Plan) -> Result<Vec<u64>> {
    let mut coordinates = with_capacity(plan.len().saturating_mul(plan.axes().len() as u64))?;
    for index in 0..plan.len() {
        let mut stride = plan.len();
        coordinates.extend(plan.axes().iter().map(|axis| {
            stride /= axis.count();
            axis.at(index / stride % axis.count())
        }));
    }
    Ok(coordinates)
}

fn encode_list(e: &mut Encoder, kind: u32, rank: usize, numbers: &[u64]) {
    let count = numbers.len() / if kind == POINTS { rank } else { 2 * rank };
    let are_short = numbers.iter().all(|&number| number <= u32::MAX.into());
    let short_size = if are_short { u32::try_from(8 + 4 * numbers.len()).ok() } else { None };
    e.u32(kind);
    match short_size {
        Some(size) => e.u32(1).u32(0).u32(size),
        None if kind == POINTS => e.u32(2).u8(8),
        None => e.u32(3).u8(0).u8(8),
    };
    let width = if short_size.is_some() { 4 } else { 8 };
    e.u32(rank as u32).uint(count as u64, width);
    numbers.iter().for_each(|&number| _ = e.uint(number, width));
}

/// The corners of each block in C order, if they are few and fit version 1.
fn list_blocks(patterns: &[Pattern]) -> Option<Vec<u64>> {
    let count = patterns.iter().try_fold(1_u64, |count, pattern| {
        pattern.end().filter(|&end| end <= u32::MAX.into())?;
        count.checked_mul(pattern.count * pattern.block.min(1))
    });
    let count = count.filter(|&count| count <= MAX_LISTED_BLOCKS)?;
    let rank = patterns.len();
    let mut corners = vec![0; count as usize * 2 * rank];
    for (mut number, block) in (0..count).zip(corners.chunks_mut(2 * rank)) {
        for (axis, pattern) in patterns.iter().enumerate().rev() {
            block[axis] = pattern.start + number % pattern.count * pattern.stride;
            block[rank + axis] = block[axis] + pattern.block - 1;
            number /= pattern.count;
        }
    }
    Some(corners)
}
