//! The shortest way for a small read, such as a row: elements that lie side by side in one chunk need no tiling.

use super::tiling::divide;
use crate::engine::Input;
use crate::engine::this_thread::check_cancelled;
use crate::model::{Axis, Dims, Plan, Result};

/// Elements that lie side by side in one chunk, in the order of the result.
#[derive(Debug)]
#[doc(hidden)]
pub struct Stretch {
    /// The chunk's position in the grid, counted in chunks.
    pub coordinates: Dims,
    /// Which element of the chunk is the first.
    first: u64,
}

impl Stretch {
    /// `None` unless all of `plan` is one stretch. `chunk` has the plan's number of axes.
    #[inline]
    pub fn of(plan: &Plan, chunk: &[u64]) -> Option<Self> {
        if plan.is_empty() || plan.points().is_some() {
            return None;
        }
        let mut stretch = Self { coordinates: Dims::new(), first: 0 };
        let mut elements = 1;
        for (axis, &size) in plan.axes().iter().zip(chunk) {
            let &(Axis::Stride { start, step: 1, count } | Axis::Stride { start, count: count @ 1, .. }) = axis else {
                return None;
            };
            let coordinate = divide(start, size);
            let within = start - coordinate * size;
            // After an axis with several positions, the others must be taken as far as the chunk reaches.
            if count > size - within || (elements > 1 && count < size) {
                return None;
            }
            elements *= count;
            stretch.coordinates.push(coordinate);
            stretch.first = stretch.first * size + within;
        }
        Some(stretch)
    }

    /// Fills `result` from the unfiltered chunk at `offset`.
    #[inline]
    pub fn read_from(&self, input: &Input<'_>, offset: u64, element_size: u64, result: &mut [u8]) -> Result<()> {
        check_cancelled()?;
        input.read_exact(offset + self.first * element_size, result)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The chunk of each selected element of a 5 by 7 array, and its place there.
    fn places(plan: &Plan, [rows, columns]: [u64; 2]) -> Vec<([u64; 2], u64)> {
        let positions = |axis: usize| (0..plan.axes()[axis].count()).map(move |index| plan.axes()[axis].at(index));
        let place = |row: u64, column: u64| ([row / rows, column / columns], row % rows * columns + column % columns);
        positions(0).flat_map(|row| positions(1).map(move |column| place(row, column))).collect()
    }

    fn strides_within(extent: u64) -> impl Iterator<Item = Axis> {
        let starts_and_steps = (0..extent).flat_map(|start| [(start, 1), (start, 2)]);
        starts_and_steps.flat_map(move |(start, step)| {
            (1..=(extent - start).div_ceil(step)).map(move |count| Axis::Stride { start, step, count })
        })
    }

    #[test]
    fn is_found_exactly_where_the_elements_lie_side_by_side_in_one_chunk() {
        for chunk in [[1, 7], [2, 3], [4, 1], [5, 7], [6, 8]] {
            for axes in strides_within(5).flat_map(|rows| strides_within(7).map(move |columns| [rows.clone(), columns]))
            {
                let plan = Plan::from_axes(&[5, 7], axes).unwrap();
                let places = places(&plan, chunk);
                let is_stretch = places.windows(2).all(|pair| pair[1] == (pair[0].0, pair[0].1 + 1));
                let found = Stretch::of(&plan, &chunk).map(|it| ([it.coordinates[0], it.coordinates[1]], it.first));
                assert_eq!(found, is_stretch.then_some(places[0]), "{plan:?} in {chunk:?}");
            }
        }
    }
}
