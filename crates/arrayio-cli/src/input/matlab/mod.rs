//! The names of a MAT-file as MATLAB means them. A cell array or a table that is no array is a group of its members.

mod items;
mod value;

use arrayio::{Error, ErrorKind, Result, h5, matlab};

use self::items::Items;
use self::value::{as_matlab, has_items, node_of};
use super::flags::Reach;
use super::node::{Item, Node};

pub struct Matlab {
    file: matlab::File,
    reach: Reach,
}

impl Matlab {
    pub fn new(file: &h5::File, reach: Reach) -> Self {
        Self { file: matlab::File::new(file), reach }
    }

    /// `None` if `object`, which is the node's, is no value of MATLAB's.
    pub fn apply(&self, node: &Node, object: &h5::Object) -> Result<Option<Node>> {
        self.file.variable_in(object)?.map(|variable| as_matlab(node.clone(), &variable, self.reach)).transpose()
    }

    /// What lies in a cell array or a table, where HDF5 has no path to it. `missing` is HDF5's error.
    pub fn item_at(&self, path: &[u8], missing: Error) -> Result<Node> {
        let path = h5::path::join(b"/", path);
        match str::from_utf8(&path) {
            Ok(text) if missing.kind() == ErrorKind::NotFound => {
                Ok(node_of(path.clone(), Ok(self.file.variable(text)?), self.reach))
            }
            _ => Err(missing),
        }
    }

    /// All below a node that HDF5's walk does not reach. A listing has the items only of the value that it starts at.
    pub fn items_below(&self, node: &Node, max_depth: usize) -> Option<Items> {
        let class = &node.meaning.as_ref()?.outline.as_ref()?.dtype;
        let is_only_listed = self.reach == Reach::Names && has_items(class);
        let is_open = if is_only_listed { node.depth == 0 } else { matches!(node.item, Item::Group(None)) };
        let variable = is_open.then(|| self.file.variable(str::from_utf8(&node.path).ok()?).ok())??;
        Some(Items::below(node, variable, self.reach, max_depth))
    }
}
