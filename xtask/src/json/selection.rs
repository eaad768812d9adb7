//! Selections, as `xtask/python/random_selections.py` describes them.

use anyhow::{Context, Result};
use arrayio::{Selection, Selector};
use serde_json::{Value as Json, from_value};

/// `selection` has `points` or `axes`.
pub fn parse(selection: &Json) -> Result<Selection> {
    match selection.get("points") {
        Some(points) => Ok(Selection::points(from_value::<Vec<Vec<u64>>>(points.clone())?)),
        None => parse_axes(&selection["axes"]),
    }
}

/// Each axis is an index, a list of indices, or the `start`, `stop` and `step` of a range.
pub fn parse_axes(axes: &Json) -> Result<Selection> {
    axes.as_array().context("no axes")?.iter().map(parse_axis).collect()
}

fn parse_axis(axis: &Json) -> Result<Selector> {
    let number = |value: &Json| value.as_i64().context("not an integer");
    Ok(match axis {
        Json::Array(indices) => Selector::from(&indices.iter().map(number).collect::<Result<Vec<_>>>()?),
        Json::Object(slice) => {
            let range = number(&slice["start"])?..slice["stop"].as_i64().unwrap_or(i64::MAX);
            Selector::from(range).step_by(number(&slice["step"])?)
        }
        index => Selector::from(number(index)?),
    })
}
