//! One value of MATLAB's as a node.

use arrayio::matlab::Variable;
use arrayio::{ErrorKind, Result};

use crate::escape::{escaped, tuple};
use crate::failure::pointing_to_raw;
use crate::input::flags::Reach;
use crate::input::node::{Item, Meaning, Node, Outline};

pub fn as_matlab(mut node: Node, variable: &Variable, reach: Reach) -> Result<Node> {
    let class = variable.class();
    let outline = Outline { shape: tuple(variable.shape()), dtype: escaped(class) };
    node.meaning = Some(Meaning { outline: Some(outline), attributes: variable.attrs()? }.into());
    let is_stored_as_meant = if node.has_members() { class == "struct" } else { reach == Reach::Names };
    if is_stored_as_meant {
        return Ok(node);
    }
    match variable.array() {
        Ok(array) => Ok(node.with_values(array)),
        // A listing names an object, and leaves out the members that store it.
        Err(error) if error.kind() == ErrorKind::TypeMismatch && (has_items(class) || reach == Reach::Names) => {
            Ok(Node { item: Item::Group(None), ..node })
        }
        Err(error) => Err(error),
    }
}

/// The node of a value within a cell array. It is no group of HDF5's, whose members would have paths in `#refs#`.
pub fn node_of(path: Vec<u8>, variable: Result<Variable>, reach: Reach) -> Node {
    let node =
        variable.and_then(|variable| as_matlab(Node::of_hdf5(&*path, Ok(variable.object().clone())), &variable, reach));
    match node {
        Ok(node) if node.has_members() => Node { item: Item::Group(None), ..node },
        Ok(node) => node,
        Err(fault) => Node { fault: Some(pointing_to_raw(fault)), ..Node::new(path, Item::Unreadable("dataset")) },
    }
}

/// Whether values of this class have members to which HDF5 has no paths.
pub fn has_items(class: &str) -> bool {
    matches!(class, "cell" | "table")
}
