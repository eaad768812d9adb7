//! A writer's own view of the file that it changes.

#![allow(missing_docs, missing_debug_implementations, reason = "only h5-write sees these")]

pub(crate) mod chunks;
pub(crate) mod snapshot;

use std::path::Path;

use crate::objects::{Mode, Node, ViewOrigin, Watch};
use crate::store::Rewritable;

impl<W: Watch> Rewritable for W {
    fn generation(&self) -> u64 {
        Watch::generation(self)
    }
}

/// The [`Watch::origin`] of an object that a writer's view has led to.
pub fn origin_of(node: &Node) -> Option<ViewOrigin> {
    if let Mode::View(watch) = node.container().mode() { watch.origin() } else { None }
}

/// An object's path, or nothing if finding it would take a walk.
pub fn known_path_of(node: &Node) -> &[u8] {
    node.known_path().map_or(&[], |path| path.bytes())
}

/// Whether an object's reader fills in what other files fail to supply.
pub fn fills_missing(node: &Node) -> bool {
    node.container().fills_missing()
}

/// The absolute path of an object's file, if that was opened by one.
pub fn file_path_of(node: &Node) -> Option<&Path> {
    node.container().opening().path.as_deref()
}
