//! Which names of the input go into the copy.

use std::ffi::OsString;

use anyhow::Result;

use crate::input::{Input, Node};

pub struct Picks<'a> {
    pub input: &'a Input,
    /// None of them is below another.
    pub starts: Vec<Node>,
    pub excluded: Vec<Vec<u8>>,
}

impl<'a> Picks<'a> {
    pub fn new(input: &'a Input, paths: &[OsString], excluded: &[OsString]) -> Result<Self> {
        let excluded = excluded.iter().map(|path| input.find_name(path)).collect::<Result<_>>()?;
        let mut picks = Self { input, starts: Vec::new(), excluded };
        for path in paths.iter().map(|path| Some(&**path)).chain(paths.is_empty().then_some(None)) {
            let node = input.find(path)?;
            if !picks.starts.iter().any(|start| is_within(&node.path, &start.path)) && !picks.excludes(&node.path) {
                picks.starts.retain(|start| !is_within(&start.path, &node.path));
                picks.starts.push(node);
            }
        }
        Ok(picks)
    }

    pub fn excludes(&self, path: &[u8]) -> bool {
        self.excluded.iter().any(|excluded| is_within(path, excluded))
    }

    /// Every name that is picked. An array with several names comes under each of them.
    pub fn nodes(&self) -> impl Iterator<Item = Node> {
        let nodes = self.starts.iter().flat_map(|start| self.input.walk(start.clone()));
        nodes.filter(|node| !self.excludes(&node.path)).map(|node| self.input.through_hard_link(node))
    }
}

/// Whether `path` is `group` or lies below it.
fn is_within(path: &[u8], group: &[u8]) -> bool {
    group == b"/" || path.strip_prefix(group).is_some_and(|rest| matches!(rest, [] | [b'/', ..]))
}
