//! An array of any size reduced to a grid that fits the plot.

use anyhow::Result;
use arrayio::ReadArray;
use embedded_graphics::prelude::Size;

use crate::numbers::RUN;
use crate::part::View;
use crate::progress::Progress;

/// The finite values that fall on one point.
#[derive(Clone, Copy)]
pub struct Bin {
    pub min: f64,
    pub max: f64,
    mean: f64,
    count: f64,
}

impl Bin {
    const EMPTY: Self = Self { min: f64::INFINITY, max: f64::NEG_INFINITY, mean: 0.0, count: 0.0 };

    fn add(&mut self, value: f64) {
        if value.is_finite() {
            self.min = self.min.min(value);
            self.max = self.max.max(value);
            self.count += 1.0;
            // A sum would overflow on the huge values that stand for missing data.
            self.mean += value / self.count - self.mean / self.count;
        }
    }

    pub fn mean(&self) -> Option<f64> {
        (self.count > 0.0).then_some(self.mean)
    }
}

pub struct Bins {
    pub rows: usize,
    pub columns: usize,
    bins: Vec<Bin>,
}

impl Bins {
    /// Every axis of `view` but `down` and `across` has length 1.
    pub fn gather(view: &View, down: Option<usize>, across: usize, size: Size, progress: &Progress) -> Result<Self> {
        let width = view.shape()[across];
        let height = down.map_or(1, |down| view.shape()[down]);
        let columns = width.min(size.width.into()) as usize;
        let rows = height.min(size.height.into()) as usize;
        let bin_of = |at: u64, extent: u64, bins: usize| {
            ((at as f64 + 0.5) / extent as f64 * bins as f64).min(bins as f64 - 1.0) as usize
        };
        let mut bins = vec![Bin::EMPTY; rows * columns];
        for block in view.blocks() {
            let span = |axis: usize| block.origin()[axis]..block.origin()[axis] + block.shape()[axis];
            let values = view.read(&block)?;
            let offsets =
                |axis: usize, extent, bins, stride| span(axis).map(move |at| bin_of(at, extent, bins) * stride);
            let xs = offsets(across, width, columns, 1);
            let ys = down.map(|down| offsets(down, height, rows, columns));
            // The values come in C order, whichever axis runs down.
            let (outer, inner) = match ys {
                Some(ys) if down > Some(across) => (xs.collect(), ys),
                Some(ys) => (ys.collect(), xs),
                None => (vec![0], xs),
            };
            let mut places = outer.into_iter().flat_map(|start: usize| inner.clone().map(move |offset| start + offset));
            for run in values.runs(RUN) {
                run.cast().read()?.iter().zip(&mut places).for_each(|(&value, at)| bins[at].add(value));
            }
            progress.advance_by(&values)?;
        }
        Ok(Self { rows, columns, bins })
    }

    pub fn row(&self, row: usize) -> &[Bin] {
        &self.bins[row * self.columns..][..self.columns]
    }

    /// The least and the greatest value, or the least and the greatest mean.
    pub fn extremes(&self, of_means: bool) -> Option<(f64, f64)> {
        let ranges = self
            .bins
            .iter()
            .filter_map(|bin| bin.mean().map(|mean| if of_means { (mean, mean) } else { (bin.min, bin.max) }));
        ranges.reduce(|(least, greatest), (min, max)| (least.min(min), greatest.max(max)))
    }
}
