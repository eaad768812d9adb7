//! A walk through the items of a cell array or the columns of a table, and all that is in those.

use std::collections::HashMap;

use arrayio::h5::{self, ObjectId};
use arrayio::matlab::Variable;

use super::value::node_of;
use crate::input::flags::Reach;
use crate::input::node::{Item, Node};

pub struct Items {
    reach: Reach,
    max_depth: usize,
    /// The cells and structs above the next node, outermost first.
    open: Vec<Container>,
    /// Each container is entered once, so the walk ends even if a cell holds itself.
    first_paths: HashMap<ObjectId, Vec<u8>>,
}

struct Container {
    path: Vec<u8>,
    depth: usize,
    members: Box<dyn Iterator<Item = (String, arrayio::Result<Variable>)>>,
}

impl Items {
    pub fn below(start: &Node, variable: Variable, reach: Reach, max_depth: usize) -> Self {
        let mut items = Self { reach, max_depth, open: Vec::new(), first_paths: HashMap::new() };
        items.enter(start.clone(), &variable);
        items
    }

    /// Returns the node, or what a walk shows in its place.
    fn enter(&mut self, node: Node, variable: &Variable) -> Node {
        if let Some(first) = self.first_paths.get(&variable.object().id()) {
            return Node { item: Item::HardLink(first.clone()), meaning: None, ..node };
        }
        self.first_paths.insert(variable.object().id(), node.path.clone());
        match variable.members() {
            Ok(members) if node.depth < self.max_depth => {
                self.open.push(Container { path: node.path.clone(), depth: node.depth, members: Box::new(members) });
                node
            }
            members => Node { fault: members.err(), ..node },
        }
    }
}

impl Iterator for Items {
    type Item = Node;

    fn next(&mut self) -> Option<Node> {
        loop {
            let container = self.open.last_mut()?;
            let Some((name, variable)) = container.members.next() else {
                self.open.pop();
                continue;
            };
            let path = h5::path::join(&container.path, name.as_bytes());
            let name_start = path.len().saturating_sub(name.len());
            let node = Node { name_start, depth: container.depth + 1, ..node_of(path, variable.clone(), self.reach) };
            return Some(match variable {
                Ok(variable) if node.has_members() => self.enter(node, &variable),
                _ => node,
            });
        }
    }
}
