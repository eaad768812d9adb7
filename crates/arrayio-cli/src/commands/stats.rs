//! `arrayio stats`: a summary of the numbers in arrays of any size.

use std::ffi::OsString;
use std::io::Write;

use anyhow::{Result, bail};
use arrayio::{DType, DynArray, Element, Kind, ReadArray};
use console::Alignment::{Left, Right};
use console::style;

use crate::context::Context;
use crate::escape::escaped;
use crate::part::View;
use crate::text::table::Table;
use crate::text::{number, number_of};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  arrayio stats run.h5                       every array of numbers
  arrayio stats run.h5 'field[0, :, 10:20]'  one slice
  arrayio stats run.h5 \"log['value']\"        one member of the records")]
pub struct Stats {
    /// An .npy, .npz or HDF5 file
    file: OsString,
    /// A group, or an array with a slice if wanted [default: the whole file]
    #[arg(value_name = "PATH[SLICE]")]
    path: Option<OsString>,
}

impl Stats {
    pub fn run(self, context: &Context, out: &mut dyn Write) -> Result<()> {
        let input = context.open(&self.file)?;
        let (start, slice) = input.find_part(self.path.as_deref())?;
        let mut table = Table::new(out, &[Left, Right, Right, Right, Right, Right]);
        table
            .push(["path", "count", "min", "max", "mean", "NaNs"].map(|name| style(name).bold().to_string()).into())?;
        let mut report = |path: &[u8], view: &View| {
            let summary = summarize(context, path, view)?;
            Ok(context.progress.suspend(|| table.push([escaped(path)].into_iter().chain(summary).collect()))?)
        };
        if start.view().is_some() || slice.is_some() {
            let (node, view) = input.view(start, slice)?;
            report(&node.path, &view)?;
        } else {
            for node in input.walk(start) {
                context.go_on_after(node.check())?;
                if let Some(view) = node.view().filter(|view| is_numeric(view.dtype())) {
                    context.go_on_after(report(&node.path, view))?;
                }
            }
        }
        Ok(context.progress.suspend(|| table.flush())?)
    }
}

/// Whether the elements are real numbers.
pub fn is_numeric(dtype: &DType) -> bool {
    matches!(dtype.kind(), Kind::Bool | Kind::Int(_) | Kind::Bitfield(_) | Kind::Float(_))
}

/// Refuses an array of anything else, and says how to get at the numbers within records.
pub fn require_numbers(view: &View) -> Result<()> {
    match view.dtype().fields().iter().find(|field| is_numeric(field.dtype())) {
        _ if is_numeric(view.dtype()) => Ok(()),
        Some(field) => bail!("the elements are records; pick a member, as in [{:?}]", field.name()),
        None => bail!("the elements are no real numbers, but {}", view.dtype()),
    }
}

/// Integers keep their own type, since a double would round their extremes.
fn summarize(context: &Context, path: &[u8], view: &View) -> Result<[String; 5]> {
    require_numbers(view)?;
    context.note_missing_sources(view);
    context.progress.start(path, view.bytes())?;
    let dtype = view.dtype();
    match dtype.kind() {
        Kind::Float(_) => {
            scan(context, view, |value: f64| value).map(|found| found.cells(|value| number_of(value, dtype)))
        }
        Kind::Int(int) | Kind::Bitfield(int) if !int.is_signed() && int.precision() > 127 => {
            scan(context, view, |value: u128| value as f64).map(|found| found.cells(|value| value.to_string()))
        }
        Kind::Int(int) | Kind::Bitfield(int) if int.precision() - u32::from(int.is_signed()) > 63 => {
            scan(context, view, |value: i128| value as f64).map(|found| found.cells(|value| value.to_string()))
        }
        _ => scan(context, view, |value: i64| value as f64).map(|found| found.cells(|value| value.to_string())),
    }
}

struct Summary<T> {
    count: u64,
    nans: u64,
    extremes: Option<(T, T)>,
    sum: f64,
}

fn scan<T: Element + Copy + PartialOrd>(
    context: &Context,
    view: &View,
    to_float: impl Fn(T) -> f64,
) -> Result<Summary<T>> {
    let mut summary = Summary { count: 0, nans: 0, extremes: None, sum: 0.0 };
    for block in view.blocks() {
        let values = view.read(&block)?;
        for_each_run(&values, |run| summary.add(run, &to_float))?;
        context.progress.advance_by(&values)?;
    }
    Ok(summary)
}

/// Converts a block to `T` in runs that stay in the cache.
pub fn for_each_run<T: Element>(values: &DynArray, mut visit: impl FnMut(&[T])) -> Result<()> {
    const RUN: usize = 1 << 14;
    let bytes = values.as_bytes().unwrap_or_default();
    for run in bytes.chunks(RUN * values.dtype().size()) {
        let run = DynArray::from_bytes([run.len() / values.dtype().size()], values.dtype().clone(), run.to_vec())?;
        visit(&run.cast().read()?);
    }
    Ok(())
}

impl<T: Copy + PartialOrd> Summary<T> {
    /// Each run is summed on its own, which keeps the rounding error of a long array small.
    fn add(&mut self, run: &[T], to_float: impl Fn(T) -> f64) {
        let mut sum = 0.0;
        for &value in run {
            if to_float(value).is_nan() {
                self.nans += 1;
                continue;
            }
            sum += to_float(value);
            let (min, max) = self.extremes.unwrap_or((value, value));
            self.extremes = Some((if value < min { value } else { min }, if value > max { value } else { max }));
        }
        self.count += run.len() as u64;
        self.sum += sum;
    }

    fn cells(&self, spell: impl Fn(T) -> String) -> [String; 5] {
        let [min, max, mean] = match self.extremes {
            Some((min, max)) => [spell(min), spell(max), number(self.sum / (self.count - self.nans) as f64)],
            None => ["-"; 3].map(String::from),
        };
        [self.count.to_string(), min, max, mean, self.nans.to_string()]
    }
}
