//! The forms that the selection of a dataspace can have.

use std::borrow::Cow;
use std::ops::Range;

use array_core::Result;
use array_core::internal::{bail, ensure};
use h5_format::selection::{Pattern, Selection};

use crate::objects::HyperslabAxis;
use crate::structure::{AxisBlocks, Hyperslab};

#[derive(Clone, Debug)]
pub(crate) enum Selected {
    All,
    Points {
        rank: usize,
        coordinates: Vec<u64>,
    },
    /// A hyperslab as the program has stated it. It may be without bound on one axis.
    Regular(Vec<Pattern>),
    Hyperslab(Hyperslab),
}

impl Selected {
    pub fn regular(axes: &[HyperslabAxis]) -> Result<Self> {
        let patterns: Vec<Pattern> = axes.iter().map(|axis| axis.0).collect();
        ensure!(!patterns.is_empty(), InvalidInput, "a hyperslab needs an axis");
        for pattern in &patterns {
            ensure!(pattern.stride > 0, InvalidInput, "the stride of a hyperslab cannot be zero");
            ensure!(pattern.count <= 1 || pattern.block <= pattern.stride, InvalidInput, "hyperslab blocks overlap");
        }
        if patterns.iter().any(|pattern| pattern.count == 0 || pattern.block == 0) {
            return Ok(Self::Hyperslab(Hyperslab::EMPTY));
        }
        let (unlimited, bounded): (Vec<Pattern>, _) = patterns.iter().partition(|pattern| pattern.is_unlimited());
        ensure!(unlimited.len() <= 1, InvalidInput, "only one axis of a hyperslab can be without bound");
        let is_countable = AxisBlocks::of_axes(&bounded).and_then(|axes| Hyperslab::regular(axes.into_iter())).is_ok();
        ensure!(is_countable, InvalidInput, "the hyperslab reaches beyond 64 bits");
        Ok(Self::Regular(patterns))
    }

    pub fn of_stored(stored: &Selection) -> Result<Self> {
        Ok(match stored.clone() {
            Selection::All => Self::All,
            Selection::Points { rank, coordinates } => Self::Points { rank, coordinates },
            Selection::Regular(patterns) => Self::Regular(patterns),
            Selection::Blocks { rank, corners } if !corners.is_empty() => {
                Self::Hyperslab(Hyperslab::of_corners(&corners, rank)?)
            }
            Selection::None | Selection::Blocks { .. } => Self::Hyperslab(Hyperslab::EMPTY),
        })
    }

    /// The number of axes, unless any number would do.
    pub fn rank(&self) -> Option<usize> {
        match self {
            Self::All => None,
            Self::Points { rank, .. } => Some(*rank),
            Self::Regular(patterns) => Some(patterns.len()),
            Self::Hyperslab(hyperslab) => (hyperslab.count > 0).then(|| hyperslab.bounds().len()),
        }
    }

    pub fn hyperslab(&self, shape: &[u64]) -> Result<Cow<'_, Hyperslab>> {
        match self {
            Self::All => Hyperslab::new(&Selection::All, shape).map(Cow::Owned),
            Self::Points { .. } => bail!(InvalidInput, "a list of points is no hyperslab"),
            Self::Regular(patterns) => {
                ensure!(!patterns.iter().any(Pattern::is_unlimited), InvalidInput, "the hyperslab has no bound");
                Hyperslab::regular(AxisBlocks::of_axes(patterns)?.into_iter()).map(Cow::Owned)
            }
            Self::Hyperslab(hyperslab) => Ok(Cow::Borrowed(hyperslab)),
        }
    }

    /// The pattern on each axis, if it is a regular hyperslab.
    pub fn patterns(&self) -> Option<Vec<Pattern>> {
        match self {
            Self::Regular(patterns) => Some(patterns.clone()),
            Self::Hyperslab(hyperslab) if hyperslab.count > 0 => {
                hyperslab.regular_axes().map(|axes| axes.iter().map(AxisBlocks::stored).collect())
            }
            _ => None,
        }
    }

    /// The least box around its elements, of which it must have some.
    pub fn bounds(&self, shape: &[u64]) -> Vec<Range<u64>> {
        match self {
            Self::All => shape.iter().map(|&extent| 0..extent).collect(),
            Self::Points { rank, coordinates } => {
                let on_axis = |axis| coordinates.iter().copied().skip(axis).step_by(*rank);
                let range = |axis| on_axis(axis).min().unwrap_or(0)..on_axis(axis).max().unwrap_or(0).saturating_add(1);
                (0..*rank).map(range).collect()
            }
            Self::Regular(patterns) => {
                patterns.iter().map(|pattern| pattern.start..pattern.end().unwrap_or(u64::MAX)).collect()
            }
            Self::Hyperslab(hyperslab) => hyperslab.bounds(),
        }
    }
}
