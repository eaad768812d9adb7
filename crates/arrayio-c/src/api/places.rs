//! The ways in which arguments name an object or a place for a new one.

use std::sync::Arc;

use super::prelude::*;
use crate::files::Node;
use crate::files::facts::ListedLink;
use crate::files::listing::{Order, nth};
use crate::properties::settings::MAKES_PARENTS;

pub fn object_at(location: Id, path: &Text) -> Result<Arc<Node>> {
    ids::location(location)?.open(path.name()?)
}

/// The group in which `path` is to be made, and the path from there.
pub fn new_place(location: Id, path: &Text, link_creation: Id) -> Result<(Arc<Node>, &[u8])> {
    let makes_parents = ids::properties(link_creation, Class::LinkCreate)?.is_on(&MAKES_PARENTS);
    ids::location(location)?.place_for(path.name()?, makes_parents)
}

/// The group at `path`, and its `n`th link.
pub fn nth_link(location: Id, path: &Text, index: i32, order: i32, n: u64) -> Result<(Arc<Node>, ListedLink)> {
    let group = object_at(location, path)?;
    let link = nth(&group.links(Order::new(index, order)?)?, n)?;
    Ok((group, link))
}

/// Two locations, of which one may be `H5L_SAME_LOC`.
pub fn pair(first: Id, second: Id) -> (Id, Id) {
    (if first == Id::DEFAULT { second } else { first }, if second == Id::DEFAULT { first } else { second })
}
