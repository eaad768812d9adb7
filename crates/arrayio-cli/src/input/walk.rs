//! The names of an HDF5 group and of all below it, each with its own fault.

use std::collections::HashMap;
use std::iter::{self, Peekable};

use arrayio::h5::{self, Link};

use super::{Item, Node};

/// `start` is the node of `group`.
pub fn walk_group(start: Node, group: &h5::Group, max_depth: usize) -> impl Iterator<Item = Node> + use<> {
    let mut first_paths = HashMap::from([(group.id(), start.path.clone())]);
    let start_depth = if start.path == b"/" { 0 } else { slashes(&start.path) };
    let mut entries = group.walk().max_depth(max_depth).peekable();
    let start = with_fault(start, &mut entries);
    iter::once(start).chain(iter::from_fn(move || {
        let entry = entries.find_map(Result::ok)?;
        let path = entry.path_bytes();
        let node = match entry.link() {
            Link::Hard(id) => match first_paths.get(id) {
                Some(first) => Node::new(path, Item::HardLink(first.clone())),
                None => {
                    first_paths.insert(*id, path.into());
                    Node::of_hdf5(path, entry.open())
                }
            },
            Link::Soft(target) => Node::new(path, Item::SoftLink(target.clone())),
            Link::External { file, path: target } => {
                Node::new(path, Item::ExternalLink { file: file.clone(), target: target.clone() })
            }
            _ => Node::new(path, Item::UserDefinedLink),
        };
        let name_start = path.len() - entry.name_bytes().len();
        let depth = slashes(&path[..name_start]).saturating_sub(start_depth);
        Some(with_fault(Node { name_start, depth, ..node }, &mut entries))
    }))
}

/// A walk gives the error of an object right after its entry.
fn with_fault(node: Node, entries: &mut Peekable<h5::Walk>) -> Node {
    let fault = entries.next_if(Result::is_err).and_then(Result::err);
    Node { fault: node.fault.or(fault), ..node }
}

fn slashes(path: &[u8]) -> usize {
    path.iter().filter(|&&byte| byte == b'/').count()
}
