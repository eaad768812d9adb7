//! The names of an HDF5 group and of all below it, each with its own fault.

use std::collections::HashMap;
use std::iter::{self, Peekable};

use arrayio::h5::{self, Link, ObjectId};

use super::node::{Item, Node};

/// `start` is the node of `group`.
pub fn walk_group(start: Node, group: &h5::Group, max_depth: usize) -> impl Iterator<Item = Node> + use<> {
    let mut first_paths = FirstPaths::default();
    first_paths.insert(group.id(), &start.path);
    let mut entries = group.walk().max_depth(max_depth).peekable();
    let start = with_fault(start, &mut entries);
    iter::once(start).chain(iter::from_fn(move || {
        let entry = entries.find_map(Result::ok)?;
        let path = entry.path_bytes();
        let name_start = path.len() - entry.name_bytes().len();
        let depth = first_paths.return_to_group(name_start);
        let node = match entry.link() {
            Link::Hard(id) => match first_paths.get(*id) {
                Some(first) => Node::new(path, Item::HardLink(first)),
                None => {
                    first_paths.insert(*id, path);
                    Node::of_hdf5(path, entry.open())
                }
            },
            Link::Soft(target) => Node::new(path, Item::SoftLink(target.clone())),
            Link::External { file, path: target } => {
                Node::new(path, Item::ExternalLink { file: file.clone(), target: target.clone() })
            }
            _ => Node::new(path, Item::UserDefinedLink),
        };
        Some(with_fault(Node { name_start, depth, ..node }, &mut entries))
    }))
}

/// A walk gives the error of an object right after its entry.
fn with_fault(node: Node, entries: &mut Peekable<h5::Walk>) -> Node {
    let fault = entries.next_if(Result::is_err).and_then(Result::err);
    Node { fault: node.fault.or(fault), ..node }
}

/// The path under which a walk met each object first. An object keeps only what its path adds to its group's, since
/// whole paths would take memory that grows with the square of the depth.
#[derive(Default)]
struct FirstPaths {
    endings: HashMap<ObjectId, Ending>,
    /// The latest object and the groups above it, outermost first, each with the length of its path.
    trail: Vec<(ObjectId, usize)>,
}

struct Ending {
    group: Option<ObjectId>,
    bytes: Box<[u8]>,
}

impl FirstPaths {
    /// Shortens the trail to the group of an entry whose name starts at `name_start` in its path, and returns the
    /// entry's depth.
    fn return_to_group(&mut self, name_start: usize) -> usize {
        while self.trail.last().is_some_and(|&(_, path_len)| path_len > name_start) {
            self.trail.pop();
        }
        self.trail.len()
    }

    fn insert(&mut self, id: ObjectId, path: &[u8]) {
        let (group, group_len) = self.trail.last().copied().unzip();
        self.endings.insert(id, Ending { group, bytes: path[group_len.unwrap_or(0)..].into() });
        self.trail.push((id, path.len()));
    }

    fn get(&self, id: ObjectId) -> Option<Vec<u8>> {
        let upwards = iter::successors(Some(self.endings.get(&id)?), |ending| self.endings.get(&ending.group?));
        let mut endings: Vec<&[u8]> = upwards.map(|ending| &*ending.bytes).collect();
        endings.reverse();
        Some(endings.concat())
    }
}
