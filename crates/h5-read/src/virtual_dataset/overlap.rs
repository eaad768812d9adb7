//! Which elements of a read lie in the target of a mapping.

use array_core::Result;
use array_core::internal::{Axis, Dims, Plan, strides};

use crate::pattern::{Line, Pattern};

/// Elements that lie side by side both in the result and in the mapping's numbering.
#[derive(Clone, Copy)]
pub(super) struct Stretch {
    pub result: u64,
    pub number: u64,
    pub len: u64,
}

type Visit<'a> = dyn FnMut(Stretch) -> Result<()> + 'a;

/// Whether the plan takes any of these elements. If not, their source is not opened.
pub(super) fn exists(target: &Pattern, plan: &Plan) -> bool {
    match plan.points() {
        Some(_) => points(plan).any(|point| target.number_of(point).is_some()),
        None => target.count > 0 && exists_on(target, plan.axes()),
    }
}

fn exists_on(target: &Pattern, axes: &[Axis]) -> bool {
    let Some((axis, later)) = axes.split_first() else { return true };
    target.bands.iter().any(|band| matches(axis, &band.line).next().is_some() && exists_on(&band.rest, later))
}

pub(super) fn for_each(target: &Pattern, plan: &Plan, visit: &mut Visit) -> Result<()> {
    if plan.points().is_some() {
        let stretch = |(point, result)| Some(Stretch { result, number: target.number_of(point)?, len: 1 });
        return points(plan).zip(0..).filter_map(stretch).try_for_each(visit);
    }
    let counts: Dims = plan.axes().iter().map(Axis::count).collect();
    descend(target, plan.axes(), &strides(&counts), Stretch { result: 0, number: 0, len: 1 }, visit)
}

fn points(plan: &Plan) -> impl Iterator<Item = &[u64]> {
    let (coordinates, rank) = (plan.points().unwrap_or_default(), plan.extent().len());
    (0..plan.len() as usize).map(move |index| &coordinates[index * rank..][..rank])
}

/// `at` is where the earlier axes have led.
fn descend(target: &Pattern, axes: &[Axis], strides: &[u64], at: Stretch, visit: &mut Visit) -> Result<()> {
    let Some((axis, later)) = axes.split_first() else { return visit(at) };
    for band in &target.bands {
        for Stretch { result, number, len } in matches(axis, &band.line) {
            let step = |step: u64| Stretch {
                result: at.result + (result + step) * strides[0],
                number: at.number + band.before + (number + step) * band.rest.count,
                len: 1,
            };
            match later {
                [] => visit(Stretch { len, ..step(0) })?,
                _ => (0..len).try_for_each(|index| descend(&band.rest, later, &strides[1..], step(index), visit))?,
            }
        }
    }
    Ok(())
}

/// The stretches that one axis of a plan has in common with a line.
fn matches<'a>(axis: &'a Axis, line: &'a Line) -> impl Iterator<Item = Stretch> + 'a {
    let mut result = 0;
    std::iter::from_fn(move || {
        while result < axis.count() {
            let position = axis.at(result);
            if let Some((number, available)) = line.locate(position) {
                let is_solid = matches!(axis, Axis::Stride { step: 1, .. });
                let len = if is_solid { available.min(axis.count() - result) } else { 1 };
                result += len;
                return Some(Stretch { result: result - len, number, len });
            }
            result = match *axis {
                Axis::List(_) => result + 1,
                // Jump to the line's next position.
                Axis::Stride { start, step, .. } => {
                    let next = Some(line.count_below(position)).filter(|&index| index < line.len)?;
                    (line.position(next) - start).div_ceil(step)
                }
            };
        }
        None
    })
}
