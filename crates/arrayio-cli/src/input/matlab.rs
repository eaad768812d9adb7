//! A name of a MAT-file as MATLAB means it.

use arrayio::matlab;

use super::flags::Reach;
use super::node::{Meaning, Node, Outline};
use crate::escape::{escaped, tuple};

pub fn as_matlab(mut node: Node, variable: &matlab::Variable, reach: Reach) -> arrayio::Result<Node> {
    let outline = Outline { shape: tuple(variable.shape()), dtype: escaped(variable.class()) };
    node.meaning = Some(Meaning { outline: Some(outline), attributes: variable.attrs()? }.into());
    if (reach != Reach::Names || node.has_members()) && variable.is_array()? {
        node = node.with_values(variable.array()?);
    }
    Ok(node)
}
