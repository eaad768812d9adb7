//! A variable as netCDF means it.

use arrayio::netcdf::{Dimension, Times, Variable};
use arrayio::{Decoded, ReadArray};

use super::flags::Reach;
use super::node::{Item, Meaning, Node, Outline};
use crate::escape::escaped;

pub fn as_netcdf(mut node: Node, variable: Variable, reach: Reach) -> arrayio::Result<Node> {
    let axis = |dimension: &&Dimension| format!("{}: {}", escaped(dimension.name().as_bytes()), dimension.length());
    let axes: Vec<_> = variable.dimensions().iter().map(axis).collect();
    let outline = Outline { shape: format!("({})", axes.join(", ")), dtype: variable.dtype().to_string() };
    node.meaning = Some(Meaning { outline: Some(outline), attributes: variable.attrs()? }.into());
    with_meant_values(node, variable, reach)
}

pub fn with_meant_values(node: Node, variable: Variable, reach: Reach) -> arrayio::Result<Node> {
    if reach == Reach::Names {
        return Ok(node);
    }
    let mut node = node.with_values(meant_values(&variable, reach)?);
    if let Item::Array(view) = &mut node.item {
        view.variable = Some(variable);
    }
    Ok(node)
}

fn meant_values(variable: &Variable, reach: Reach) -> arrayio::Result<Decoded> {
    if reach == Reach::Numbers {
        return variable.decoded_lazily();
    }
    match variable.times()? {
        Some(Times::Dates(dates)) => Ok(dates),
        Some(Times::Numbers { values, .. }) if reach == Reach::Text => Ok(variable.dates_as_text()?.unwrap_or(values)),
        Some(Times::Numbers { values, .. }) => Ok(values),
        _ => variable.decoded_lazily(),
    }
}
