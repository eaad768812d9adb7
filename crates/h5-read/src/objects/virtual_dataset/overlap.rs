//! Which elements of a read lie in the target of a mapping.

use array_core::Result;
use array_core::internal::{Axis, Dims, Plan, strides};

use crate::structure::{AxisBlocks, Hyperslab};

/// Elements that lie side by side both in the result and in the mapping's numbering.
#[derive(Clone, Copy)]
pub(super) struct Stretch {
    pub result: u64,
    pub number: u64,
    pub len: u64,
}

type Visit<'a> = dyn FnMut(Stretch) -> Result<()> + 'a;

/// Whether the plan takes any of these elements. If not, their source is not opened.
pub(super) fn exists(target: &Hyperslab, plan: &Plan) -> bool {
    match plan.points() {
        Some(_) => points(plan).any(|point| target.number_of(point).is_some()),
        None => target.count > 0 && exists_on(target, plan.axes()),
    }
}

fn exists_on(target: &Hyperslab, axes: &[Axis]) -> bool {
    let Some((axis, later)) = axes.split_first() else { return true };
    target.spans.iter().any(|span| matches(axis, &span.positions).next().is_some() && exists_on(&span.inner, later))
}

pub(super) fn for_each(target: &Hyperslab, plan: &Plan, visit: &mut Visit) -> Result<()> {
    if plan.points().is_some() {
        let stretch = |(point, result)| Some(Stretch { result, number: target.number_of(point)?, len: 1 });
        return points(plan).zip(0..).filter_map(stretch).try_for_each(visit);
    }
    let counts: Dims = plan.axes().iter().map(Axis::count).collect();
    descend(target, plan.axes(), &strides(&counts), Stretch { result: 0, number: 0, len: 1 }, visit)
}

fn points(plan: &Plan) -> impl Iterator<Item = &[u64]> {
    let coordinates = plan.points().unwrap_or_default();
    let rank = plan.extent().len();
    (0..plan.len() as usize).map(move |index| &coordinates[index * rank..][..rank])
}

/// Visits what `target` and `axes` have in common. `at` has the offsets, in the result and in the numbering, that the
/// positions on the earlier axes contribute.
fn descend(target: &Hyperslab, axes: &[Axis], strides: &[u64], at: Stretch, visit: &mut Visit) -> Result<()> {
    let Some((axis, later)) = axes.split_first() else { return visit(at) };
    for span in &target.spans {
        for Stretch { result, number, len } in matches(axis, &span.positions) {
            let step = |step: u64| Stretch {
                result: at.result + (result + step) * strides[0],
                number: at.number + span.first_number + (number + step) * span.inner.count,
                len: 1,
            };
            match later {
                [] => visit(Stretch { len, ..step(0) })?,
                _ => (0..len).try_for_each(|index| descend(&span.inner, later, &strides[1..], step(index), visit))?,
            }
        }
    }
    Ok(())
}

/// The stretches that one axis of a plan has in common with `positions`.
fn matches<'a>(axis: &'a Axis, positions: &'a AxisBlocks) -> impl Iterator<Item = Stretch> + 'a {
    let mut result = 0;
    std::iter::from_fn(move || {
        while result < axis.count() {
            let position = axis.at(result);
            if let Some((number, available)) = positions.locate(position) {
                let is_contiguous = matches!(axis, Axis::Stride { step: 1, .. });
                let len = if is_contiguous { available.min(axis.count() - result) } else { 1 };
                result += len;
                return Some(Stretch { result: result - len, number, len });
            }
            result = match *axis {
                Axis::List(_) => result + 1,
                // Jump to the first step at or after the next selected position.
                Axis::Stride { start, step, .. } => {
                    let next = Some(positions.count_below(position)).filter(|&index| index < positions.len)?;
                    (positions.position(next) - start).div_ceil(step)
                }
            };
        }
        None
    })
}
