//! What a format offers for reading, and the ways to take the children of a group.

use std::collections::HashSet;

use array_core::internal::serde::SharedArray;
use array_core::internal::{Backend, Context, element_count};
use array_core::{DynArray, Limit, ReadArray};
use serde::de::Error;

use crate::failure::{Failure, Result};
use crate::form::Mark;

/// A group or an array. It is opened only when its value is wanted, so a struct can pass over what cannot be read.
pub trait Node: Sized {
    /// Comes before the other calls.
    fn open(self) -> Result<Self>;

    /// Its elements, or `None` for a group. A null dataspace stands for Rust's `None`.
    fn array(&self) -> Result<Option<SharedArray>>;

    fn mark(&self) -> Result<Option<Mark>>;

    /// Its attributes and then its members, in the order of their creation where that is known.
    fn children(&self) -> Result<Vec<Child<Self>>>;
}

pub struct Child<N> {
    pub name: String,
    pub node: N,
    pub is_attribute: bool,
}

/// Reads all elements, with h5py's dates as dates.
pub fn load(array: &SharedArray) -> Result<DynArray> {
    // A shape such as [2^40, 0] has no elements, but each of its rows would become a `Vec`.
    let outer_axes = array.shape().split(|&extent| extent == 0).next().unwrap_or_default();
    if outer_axes.len() < array.shape().len() {
        let bytes = element_count(outer_axes).unwrap_or(u64::MAX).saturating_mul(size_of::<Vec<u8>>() as u64);
        array.read_limits().check(Limit::ReadBytes, bytes).context(|| array.error_place())?;
    }
    Ok(array.read_dyn()?.untagged())
}

/// Refuses a name that both an attribute and a member have, since a map would keep only one of them.
pub fn check_unique<N>(children: &[Child<N>]) -> Result<()> {
    let mut names = HashSet::new();
    match children.iter().find(|child| !names.insert(&child.name)) {
        Some(child) => Err(Failure::custom(format_args!("two values are both named {:?}", child.name))),
        None => Ok(()),
    }
}

/// Sorts the members of a list, which are named `0`, `1` and so on, or `arr_0` as `np.savez` does.
///
/// Attributes beside them describe the list, and are left out.
pub fn in_list_order<N>(mut children: Vec<Child<N>>) -> Result<Vec<Child<N>>> {
    if children.iter().any(|child| !child.is_attribute) {
        children.retain(|child| !child.is_attribute);
    }
    let position = |child: &Child<N>| child.name.strip_prefix("arr_").unwrap_or(&child.name).parse::<usize>().ok();
    children.sort_by_cached_key(position);
    match children.iter().enumerate().find(|&(index, child)| position(child) != Some(index)) {
        Some((index, child)) => Err(Failure::custom(format_args!(
            "a group is a sequence only if its members are numbered from 0, but {:?} is in place of {index}",
            child.name
        ))),
        None => Ok(children),
    }
}
