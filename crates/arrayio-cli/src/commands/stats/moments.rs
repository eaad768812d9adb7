//! The count, sum and spread of numbers, and their extremes.

use anyhow::Result;
use arrayio::{DynArray, Element};

use crate::numbers::reduce_runs;

/// So many sums and extremes are kept side by side, so that none waits for the one before.
const LANES: usize = 8;

#[derive(Default)]
pub struct Moments {
    /// How many numbers there are that are not NaN.
    pub count: u64,
    pub nans: u64,
    pub sum: f64,
    /// The sum of the squared distances from the mean, if it is wanted.
    pub squares: Option<f64>,
}

impl Moments {
    /// Takes in `values`, and widens `range` to hold them. Each run is summed on its own, which keeps the rounding error
    /// of a long array small. The runs are joined in order, so the result does not depend on the number of threads.
    pub fn add<T: Element + Copy + PartialOrd + Send>(
        &mut self,
        values: &DynArray,
        range: &mut Option<(T, T)>,
        to_float: impl Fn(T) -> f64 + Sync,
    ) -> Result<()> {
        let with_squares = self.squares.is_some();
        let of_run = |run: &[T]| {
            let is_number = |value: &T| !to_float(*value).is_nan();
            // Leaving NaNs out first keeps every branch out of the other loops.
            if run.iter().fold(true, |all, value| all & is_number(value)) {
                return (Self::of(run, &to_float, with_squares), extremes(run));
            }
            let numbers: Vec<T> = run.iter().copied().filter(is_number).collect();
            let nans = (run.len() - numbers.len()) as u64;
            (Self { nans, ..Self::of(&numbers, &to_float, with_squares) }, extremes(&numbers))
        };
        for (moments, range_of_run) in reduce_runs(values, of_run)? {
            self.join(&moments);
            *range = range.iter().copied().chain(range_of_run).reduce(|a, b| (least(a.0, b.0), most(a.1, b.1)));
        }
        Ok(())
    }

    fn of<T: Copy>(numbers: &[T], to_float: impl Fn(T) -> f64, with_squares: bool) -> Self {
        let sum = sum_of(numbers, &to_float);
        let mean = sum / numbers.len() as f64;
        // Squares of the values themselves would cancel where the mean is far larger than the deviation.
        let squares = with_squares.then(|| sum_of(numbers, |value| (to_float(value) - mean).powi(2)));
        Self { count: numbers.len() as u64, nans: 0, sum, squares }
    }

    fn join(&mut self, other: &Self) {
        if let Some(squares) = &mut self.squares {
            *squares += other.squares.unwrap_or(0.0);
            if self.count > 0 && other.count > 0 {
                let old = self.count as f64;
                let new = other.count as f64;
                *squares += (other.sum / new - self.sum / old).powi(2) * old * new / (old + new);
            }
        }
        self.count += other.count;
        self.nans += other.nans;
        self.sum += other.sum;
    }
}

fn sum_of<T: Copy>(numbers: &[T], term: impl Fn(T) -> f64) -> f64 {
    fold_in_lanes(numbers, 0.0, term, |a, b| a + b)
}

fn extremes<T: Copy + PartialOrd>(numbers: &[T]) -> Option<(T, T)> {
    let first = *numbers.first()?;
    Some((fold_in_lanes(numbers, first, |value| value, least), fold_in_lanes(numbers, first, |value| value, most)))
}

fn fold_in_lanes<T: Copy, R: Copy>(numbers: &[T], start: R, term: impl Fn(T) -> R, join: impl Fn(R, R) -> R) -> R {
    let (rows, rest) = numbers.as_chunks::<LANES>();
    let lanes = rows.iter().fold([start; LANES], |lanes, row| std::array::from_fn(|at| join(lanes[at], term(row[at]))));
    lanes.into_iter().chain(rest.iter().copied().map(term)).fold(start, join)
}

fn least<T: PartialOrd>(a: T, b: T) -> T {
    if b < a { b } else { a }
}

fn most<T: PartialOrd>(a: T, b: T) -> T {
    if b > a { b } else { a }
}
