//! Which way north lies in a netCDF variable (CF Conventions, sections 4.1, 4.2 and 5.2).

use anyhow::Result;
use arrayio::netcdf::{File, Variable};
use arrayio::{ReadArray, Selection, Selector};

use crate::part::View;

/// How a coordinate shows that it runs in one direction.
struct Signs {
    units_endings: [&'static str; 2],
    axis: &'static str,
    names: [&'static str; 4],
}

const NORTH: Signs = Signs {
    units_endings: ["north", "n"],
    axis: "y",
    names: ["lat", "latitude", "grid_latitude", "projection_y_coordinate"],
};
const EAST: Signs = Signs {
    units_endings: ["east", "e"],
    axis: "x",
    names: ["lon", "longitude", "grid_longitude", "projection_x_coordinate"],
};

impl Signs {
    fn are_on(&self, coordinate: &Variable) -> bool {
        let units = text_of(coordinate, "units").to_lowercase();
        let direction = units.strip_prefix("degrees").or_else(|| units.strip_prefix("degree"));
        let names = [coordinate.name().to_lowercase(), text_of(coordinate, "standard_name")];
        direction.is_some_and(|direction| self.units_endings.contains(&direction.trim_start_matches(['_', ' '])))
            || text_of(coordinate, "axis").eq_ignore_ascii_case(self.axis)
            || names.iter().any(|name| self.names.contains(&&**name))
    }
}

/// Whether `down` runs along longitudes and `across` along latitudes, so that a map has to swap them.
pub fn is_sideways(view: &View, down: usize, across: usize) -> Result<bool> {
    let Some(variable) = &view.variable else { return Ok(false) };
    let slice = view.to_slice()?;
    let has = |signs: &Signs, axis: usize| variable.coordinate(slice.axes()[axis]).is_some_and(|c| signs.are_on(&c));
    Ok(has(&EAST, down) && has(&NORTH, across))
}

/// Whether the last position on an axis of the view lies north of the first.
pub fn runs_north(view: &View, axis: usize) -> Result<bool> {
    let Some(variable) = &view.variable else { return Ok(false) };
    let own_axis = view.to_slice()?.axes()[axis];
    let dimension = variable.dimensions()[own_axis];
    let is_latitude = |candidate: &Variable| NORTH.are_on(candidate) && candidate.dimensions().contains(&dimension);
    let latitude = match variable.coordinate(own_axis).filter(is_latitude) {
        Some(coordinate) => Some(coordinate),
        None => auxiliary_coordinates(variable)?.into_iter().find(is_latitude),
    };
    let Some(latitude) = latitude else { return Ok(false) };
    // A curved grid is judged by its middle line.
    let line = latitude.dimensions().into_iter().map(|other| match other == dimension {
        true => Selector::from(vec![view.position(axis, 0), view.position(axis, view.shape()[axis] - 1)]),
        false => Selector::from(other.length() / 2),
    });
    let ends = latitude.decoded()?.cast().read_slice::<f64>(line.collect::<Selection>());
    Ok(ends.is_ok_and(|ends| ends[0] < ends[1]))
}

fn auxiliary_coordinates(variable: &Variable) -> Result<Vec<Variable>> {
    let names = text_of(variable, "coordinates");
    if names.is_empty() {
        return Ok(Vec::new());
    }
    let (group, _) = variable.path().rsplit_once('/').unwrap_or_default();
    let file = File::new(&variable.dataset().file())?;
    let group = file.group(group)?;
    Ok(names.split_whitespace().filter_map(|name| group.variable(name).or_else(|_| file.variable(name)).ok()).collect())
}

fn text_of(variable: &Variable, attribute: &str) -> String {
    variable.attr(attribute).and_then(|attribute| attribute.read_scalar()).unwrap_or_default()
}
