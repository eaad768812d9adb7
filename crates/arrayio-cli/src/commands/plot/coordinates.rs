//! The names, units and coordinates of a netCDF variable's axes.

use anyhow::Result;
use arrayio::netcdf::{Times, Variable};
use arrayio::{Decoded, ReadArray, Value, sel};

use crate::escape::escaped;
use crate::part::View;
use crate::references::Targets;
use crate::text;

/// It is empty for an array that is no netCDF variable.
#[derive(Default)]
pub struct Coordinates {
    units: String,
    /// One for each axis that the slice keeps.
    axes: Vec<Axis>,
}

struct Axis {
    /// The dimension's name, followed by its units.
    name: String,
    values: Option<Decoded>,
}

impl Coordinates {
    pub fn of(view: &View) -> Result<Self> {
        let Some(variable) = &view.variable else { return Ok(Self::default()) };
        let slice = view.to_slice()?;
        let mut axes = Vec::new();
        for &axis in slice.axes() {
            let name = escaped(variable.dimensions()[axis].name().as_bytes());
            axes.push(match variable.coordinate(axis) {
                None => Axis { name, values: None },
                // Times that cannot be dates, such as months since a day, are still good as numbers.
                Some(coordinate) => match coordinate.times() {
                    Ok(Some(Times::Dates(dates))) => Axis { name, values: Some(dates) },
                    _ => Axis { name: name + &units_of(&coordinate), values: Some(coordinate.decoded()?) },
                },
            });
        }
        Ok(Self { units: units_of(variable), axes })
    }

    /// What follows the title.
    pub fn caption(&self, down: Option<usize>, is_rising: bool, across: usize) -> String {
        let named = |direction, axis: Option<usize>| Some(format!("  {direction}: {}", self.axes.get(axis?)?.name));
        let vertical = if is_rising { "up" } else { "down" };
        [Some(self.units.clone()), named(vertical, down), named("across", Some(across))].into_iter().flatten().collect()
    }

    /// The coordinate at a position of the array, or else the position.
    pub fn label(&self, axis: usize, position: u64) -> String {
        let coordinate = || {
            let values = self.axes.get(axis)?.values.as_ref()?.read_slice_dyn(sel![position]).ok()?;
            Some(match values.values().next()? {
                Value::Float(number) => text::number_of(number, values.dtype()),
                other => {
                    let label = text::inline(&other, values.dtype(), &Targets::default()).ok()?;
                    label.trim_matches('\'').trim_end_matches(".000000").trim_end_matches("T00:00:00").into()
                }
            })
        };
        coordinate().unwrap_or_else(|| position.to_string())
    }
}

fn units_of(variable: &Variable) -> String {
    if let Ok(Some(units)) = variable.units() { format!(" [{}]", escaped(units)) } else { String::new() }
}
