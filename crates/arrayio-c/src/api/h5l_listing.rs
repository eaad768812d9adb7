//! Describing and listing links.

use std::collections::HashSet;
use std::ffi::{CStr, c_char};
use std::sync::Arc;

use arrayio::h5::Link;

use super::callbacks::{required, resume};
use super::h5l::value_of;
use super::places::{nth_link, object_at};
use super::prelude::*;
use crate::files::facts::{ListedLink, c_name};
use crate::files::listing::Order;
use crate::files::{Node, NodeKind};

/// `H5L_info1_t` with one word for the address or the size of the value, and `H5L_info2_t` with two.
#[repr(C)]
pub struct Info<const WORDS: usize> {
    kind: i32,
    has_creation_order: bool,
    creation_order: u64,
    encoding: i32,
    target: [u64; WORDS],
}

type Visit<const WORDS: usize> = Option<extern "C" fn(Id, *const c_char, &Info<WORDS>, Opaque) -> i32>;

impl<const WORDS: usize> Info<WORDS> {
    fn new(listed: &ListedLink) -> Result<Self> {
        let mut target = [0; WORDS];
        target[0] = if let Link::Hard(id) = listed.link { id.address() } else { value_of(&listed.link)?.len() as u64 };
        Ok(Self {
            kind: match listed.link {
                Link::Hard(_) => 0,
                Link::Soft(_) => 1,
                Link::UserDefined { kind, .. } => kind.into(),
                _ => 64,
            },
            has_creation_order: listed.creation_order.is_some(),
            creation_order: listed.creation_order.unwrap_or_default(),
            encoding: (!listed.name.as_bytes().is_ascii()).into(),
            target,
        })
    }

    fn at(location: Id, path: &Text) -> Result<Self> {
        let (group, name) = ids::location(location)?.parent_of(path.name()?)?;
        Self::new(&group.listed_link(name, true)?)
    }
}

fn lend_group(location: Id, path: &Text) -> Result<ids::Lent> {
    Ok(ids::Lent(ids::add(Item::Group(object_at(location, path)?.expect(NodeKind::Group)?))))
}

fn iterate<const N: usize>(group: Id, order: Order, position: &Out<u64>, visit: Visit<N>, data: Opaque) -> Result<i32> {
    let visit = required(visit)?;
    let links = ids::location(group)?.links(order)?;
    resume(&links, position, |link| Ok(visit(group, link.name.as_ptr(), &Info::new(link)?, data)))
}

fn visit_all<const N: usize>(group: Id, order: Order, visit: Visit<N>, data: Opaque) -> Result<i32> {
    let visit = required(visit)?;
    walk(&ids::location(group)?, order, |path, link, _| Ok(visit(group, path.as_ptr(), &Info::new(link)?, data)))
}

/// Visits all links below a group, depth first. The first hard link to each object comes with that object.
pub fn walk(
    start: &Arc<Node>,
    order: Order,
    mut visit: impl FnMut(&CStr, &ListedLink, Option<&Node>) -> Result<i32>,
) -> Result<i32> {
    let enter = |group: Arc<Node>, prefix: Vec<u8>| -> Result<_> {
        let is_tracked = group.view(|group| Ok(group.clone().into_group()?.tracks_link_order()))?;
        Ok((group.links(if is_tracked { order } else { order.of_names() })?, 0, group, prefix))
    };
    let mut seen = HashSet::from([start.view(|group| Ok(group.id()))?]);
    let mut stack = vec![enter(start.clone(), Vec::new())?];
    while let Some((links, next, group, prefix)) = stack.last_mut() {
        let Some(link) = links.get(*next) else {
            stack.pop();
            continue;
        };
        *next += 1;
        let path = [prefix, link.name.as_bytes()].concat();
        let is_first = matches!(link.link, Link::Hard(id) if seen.insert(id));
        let object = is_first.then(|| group.open(link.name.as_bytes())).transpose()?;
        match visit(&c_name(&path)?, link, object.as_deref())? {
            0 => {}
            status => return Ok(status),
        }
        if let Some(group) = object.filter(|object| object.kind == NodeKind::Group) {
            stack.push(enter(group, [&path[..], b"/"].concat())?);
        }
    }
    Ok(0)
}

/// Exports the functions that exist for each version of the structure.
macro_rules! versions {
    ($(
        $words:literal: $info:ident $info_by_index:ident $iterate:ident $iterate_by_name:ident
        $visit:ident $visit_by_name:ident;
    )*) => {$(
        export!(
            fn $info(location: Id, path: Text, info: Out<Info<$words>>) -> Result<()> {
                Info::at(location, &path).map(|found| info.set(found))
            }

            fn $info_by_index(
                at: Id, path: Text, index: i32, order: i32, n: u64, info: Out<Info<$words>>,
            ) -> Result<()> {
                Info::new(&nth_link(at, &path, index, order, n)?.1).map(|found| info.set(found))
            }

            fn $iterate(
                group: Id, index: i32, order: i32, position: Out<u64>, visit: Visit<$words>, data: Opaque,
            ) -> Result<i32> {
                iterate(group, Order::new(index, order)?, &position, visit, data)
            }

            fn $iterate_by_name(
                at: Id, path: Text, index: i32, order: i32, position: Out<u64>, visit: Visit<$words>, data: Opaque,
            ) -> Result<i32> {
                iterate(lend_group(at, &path)?.0, Order::new(index, order)?, &position, visit, data)
            }

            fn $visit(group: Id, index: i32, order: i32, visit: Visit<$words>, data: Opaque) -> Result<i32> {
                visit_all(group, Order::new(index, order)?, visit, data)
            }

            fn $visit_by_name(
                at: Id, path: Text, index: i32, order: i32, visit: Visit<$words>, data: Opaque,
            ) -> Result<i32> {
                visit_all(lend_group(at, &path)?.0, Order::new(index, order)?, visit, data)
            }
        );
    )*};
}

versions! {
    1: H5Lget_info1 H5Lget_info_by_idx1 H5Literate1 H5Literate_by_name1 H5Lvisit1 H5Lvisit_by_name1;
    2: H5Lget_info2 H5Lget_info_by_idx2 H5Literate2 H5Literate_by_name2 H5Lvisit2 H5Lvisit_by_name2;
}

export!(
    fn H5Lget_name_by_idx(
        location: Id,
        path: Text,
        index: i32,
        order: i32,
        n: u64,
        name: Out<u8>,
        room: usize,
    ) -> Result<isize> {
        Ok(name.set_text(nth_link(location, &path, index, order, n)?.1.name.as_bytes(), room))
    }
);
