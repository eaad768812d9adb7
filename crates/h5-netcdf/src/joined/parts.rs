//! Splits a read of a joined variable into reads of its files.

use std::collections::HashMap;

use array_core::Result;
use array_core::internal::{Axis, Plan};

pub struct Parts {
    /// The position of each file that is concerned, and what is read of its variable.
    pub plans: Vec<(usize, Plan)>,
    /// The result takes so many elements from the part at this index, then from the next, and so on.
    pattern: Vec<(usize, u64)>,
    /// How often the pattern comes, which is once for each position on the axes before the joined one.
    repeats: u64,
}

impl Parts {
    /// The files start at `edges` along `axis`.
    pub fn of(plan: &Plan, axis: usize, edges: &[u64]) -> Result<Self> {
        let extent_of = |file: usize| {
            let mut extent = plan.extent().to_vec();
            extent[axis] = edges[file + 1] - edges[file];
            extent
        };
        if plan.is_empty() {
            return Ok(Self { plans: Vec::new(), pattern: Vec::new(), repeats: 0 });
        }
        if let Some(points) = plan.points() {
            let rank = plan.extent().len();
            let (by_file, order) = sort_out(points.chunks(rank), axis, edges);
            let part = |(file, points): (usize, Vec<u64>)| {
                Ok((file, Plan::from_points(&extent_of(file), (points.len() / rank) as u64, points)?))
            };
            let pattern = order.into_iter().map(|part| (part, 1)).collect();
            return Ok(Self { plans: by_file.into_iter().map(part).collect::<Result<_>>()?, pattern, repeats: 1 });
        }
        let axes = plan.axes();
        let inner: u64 = axes[axis + 1..].iter().map(Axis::count).product();
        let (by_file, pattern): (Vec<_>, Vec<_>) = match axes[axis] {
            Axis::List(ref list) => {
                let (by_file, order) = sort_out(list.chunks(1), 0, edges);
                let by_file = by_file.into_iter().map(|(file, list)| (file, Axis::List(list)));
                (by_file.collect(), order.into_iter().map(|part| (part, inner)).collect())
            }
            Axis::Stride { start, step, count } => {
                let mut by_file = Vec::new();
                let mut taken = 0;
                while taken < count {
                    let at = start + taken * step;
                    let file = file_at(at, edges);
                    let count = (edges[file + 1] - at).div_ceil(step).min(count - taken);
                    by_file.push((file, Axis::Stride { start: at - edges[file], step, count }));
                    taken += count;
                }
                let pattern = by_file.iter().map(|(_, positions)| positions.count() * inner).enumerate().collect();
                (by_file, pattern)
            }
        };
        let part = |(file, positions)| {
            let own = axes[..axis].iter().cloned().chain([positions]).chain(axes[axis + 1..].iter().cloned());
            Ok((file, Plan::from_axes(&extent_of(file), own)?))
        };
        let repeats = axes[..axis].iter().map(Axis::count).product();
        Ok(Self { plans: by_file.into_iter().map(part).collect::<Result<_>>()?, pattern, repeats })
    }

    /// From which part the result takes its next elements, and how many.
    pub fn runs(&self) -> impl Iterator<Item = (usize, u64)> {
        (0..self.repeats).flat_map(|_| self.pattern.iter().copied())
    }
}

fn file_at(position: u64, edges: &[u64]) -> usize {
    edges.partition_point(|&edge| edge <= position) - 1
}

/// Gives each file that has some of the points their coordinates within it, and for each point the index of its file
/// among those.
fn sort_out<'a>(
    points: impl Iterator<Item = &'a [u64]>,
    axis: usize,
    edges: &[u64],
) -> (Vec<(usize, Vec<u64>)>, Vec<usize>) {
    let mut by_file = Vec::new();
    let mut indices = HashMap::new();
    let mut order = Vec::new();
    for point in points {
        let file = file_at(point[axis], edges);
        let index = *indices.entry(file).or_insert(by_file.len());
        if index == by_file.len() {
            by_file.push((file, Vec::new()));
        }
        let within = point.iter().enumerate().map(|(own, &at)| if own == axis { at - edges[file] } else { at });
        by_file[index].1.extend(within);
        order.push(index);
    }
    (by_file, order)
}
