//! The picked names as a list of arrays, for copies from or to NumPy's formats.

use anyhow::Result;

use super::blame::blame;
use super::picks::Picks;
use super::salvage;
use crate::context::Context;
use crate::escape::escaped;
use crate::input::{Item, Node};
use crate::part::View;

/// Calls `copy` for each array that is picked, and notes all else as left out.
pub fn for_each_array(
    context: &Context,
    picks: &Picks<'_>,
    copy: impl FnMut(&Node, &View) -> Result<()>,
) -> Result<()> {
    for_each_array_among(context, picks, picks.nodes(), copy)
}

/// Does as [`for_each_array`] for some of the picked names.
pub fn for_each_array_among(
    context: &Context,
    picks: &Picks<'_>,
    nodes: impl Iterator<Item = Node>,
    mut copy: impl FnMut(&Node, &View) -> Result<()>,
) -> Result<()> {
    let mut nodes = nodes.peekable();
    while let Some(node) = nodes.next() {
        if picks.input.is_salvaged && salvage::is_lost(context, picks.input, &node)? {
            continue;
        }
        node.check().map_err(|error| blame(error, &node.path))?;
        let path = escaped(&node.path);
        let attributes: Vec<_> = node.attributes()?.iter().map(|attribute| escaped(&attribute.name)).collect();
        if !attributes.is_empty() {
            context.note(&format!("{path}: attributes are left out: {}", attributes.join(", ")));
        }
        let has_members = nodes.peek().is_some_and(|next| next.depth > node.depth);
        match (picks.view_of(&node)?, &node.item) {
            (Some(view), _) => copy(&node, &view)?,
            (_, Item::Group(_)) if node.depth == 0 || has_members => {}
            _ => context.note(&format!("{path} is left out: {}", node.description())),
        }
    }
    Ok(())
}

/// The name of an array in the copy. That of an `.npy` file has none of its own.
pub fn name_of(node: &Node) -> &[u8] {
    if node.path == b"/" { b"data" } else { &node.path[1..] }
}
