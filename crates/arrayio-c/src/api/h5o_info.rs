//! Describing and visiting objects.

use std::ffi::c_char;
use std::sync::Arc;

use super::callbacks::required;
use super::h5l_listing::walk;
use super::places::{nth_link, object_at};
use super::prelude::*;
use crate::files::facts::Status;
use crate::files::listing::Order;
use crate::files::{Node, NodeKind};

/// `H5O_token_t`, which holds the address of an object's header.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
#[repr(C)]
pub struct Token([u8; 16]);

impl Token {
    pub fn new(address: u64) -> Self {
        Self(u128::from(address).to_le_bytes())
    }

    pub fn address(self) -> u64 {
        u128::from_le_bytes(self.0) as u64
    }
}

#[allow(unsafe_code, non_upper_case_globals)]
#[unsafe(no_mangle)]
static H5O_TOKEN_UNDEF_g: Token = Token([0xff; 16]);

/// `H5O_info2_t`.
#[repr(C)]
pub struct Info2 {
    pub file: u64,
    pub token: Token,
    pub kind: i32,
    pub link_count: u32,
    /// When it was accessed, modified, changed and made.
    pub times: [i64; 4],
    attribute_count: u64,
}

/// `H5O_info1_t`. The sizes of the header and the indexes are not known, and are zero.
#[repr(C)]
pub struct Info1 {
    file: u64,
    address: u64,
    kind: i32,
    link_count: u32,
    times: [i64; 4],
    attribute_count: u64,
    sizes: [u64; 12],
}

impl Info2 {
    // The flags `H5O_INFO_*`. All else is always filled in.
    const ATTRIBUTES: u32 = 4;
    const ALL: u32 = 7;

    pub fn new(node: &Node, fields: u32) -> Result<Self> {
        let Status { address, link_count, times } = node.status()?;
        let attribute_count =
            if fields & Self::ATTRIBUTES == 0 { 0 } else { node.attributes(Order::BY_CREATION)?.len() };
        let attribute_count = attribute_count as u64;
        let token = Token::new(address);
        Ok(Self { file: node.file().number, token, kind: node.kind as i32, link_count, times, attribute_count })
    }
}

impl From<Info2> for Info1 {
    fn from(Info2 { file, token, kind, link_count, times, attribute_count }: Info2) -> Self {
        Self { file, address: token.address(), kind, link_count, times, attribute_count, sizes: [0; _] }
    }
}

type Visit<I> = Option<extern "C" fn(Id, *const c_char, &I, Opaque) -> i32>;

fn describe<I: From<Info2>>(node: Result<Arc<Node>>, info: &Out<I>, fields: u32) -> Result<()> {
    info.put(Info2::new(&*node?, fields)?.into())
}

fn nth_object(location: Id, path: &Text, index: i32, order: i32, n: u64) -> Result<Arc<Node>> {
    nth_link(location, path, index, order, n).and_then(|(group, link)| group.open(link.name.as_bytes()))
}

fn visit_all<I: From<Info2>>(start: Id, order: Order, visit: Visit<I>, data: Opaque, fields: u32) -> Result<i32> {
    let visit = required(visit)?;
    let node = ids::location(start)?;
    let status = visit(start, c".".as_ptr(), &Info2::new(&node, fields)?.into(), data);
    if status != 0 || node.kind != NodeKind::Group {
        return Ok(status);
    }
    walk(&node, order, |path, _, object| {
        object.map_or(Ok(0), |object| Ok(visit(start, path.as_ptr(), &Info2::new(object, fields)?.into(), data)))
    })
}

/// Exports the functions of one version. Those of the first take no `fields`.
macro_rules! version {
    ($info:ty, $($fields:ident)?: $get:ident $by_name:ident $by_index:ident $visit:ident $visit_by_name:ident) => {
        export!(
            fn $get(object: Id, info: Out<$info> $(, $fields: u32)?) -> Result<()> {
                describe(ids::location(object), &info, Info2::ALL $(& $fields)?)
            }

            fn $by_name(at: Id, path: Text, info: Out<$info> $(, $fields: u32)?) -> Result<()> {
                describe(object_at(at, &path), &info, Info2::ALL $(& $fields)?)
            }

            fn $by_index(
                at: Id, path: Text, index: i32, order: i32, n: u64, info: Out<$info> $(, $fields: u32)?
            ) -> Result<()> {
                describe(nth_object(at, &path, index, order, n), &info, Info2::ALL $(& $fields)?)
            }

            fn $visit(
                start: Id, index: i32, order: i32, visit: Visit<$info>, data: Opaque $(, $fields: u32)?
            ) -> Result<i32> {
                visit_all(start, Order::new(index, order)?, visit, data, Info2::ALL $(& $fields)?)
            }

            fn $visit_by_name(
                at: Id, path: Text, index: i32, order: i32, visit: Visit<$info>, data: Opaque $(, $fields: u32)?
            ) -> Result<i32> {
                let start = ids::Lent(ids::add_object(object_at(at, &path)?)?);
                visit_all(start.0, Order::new(index, order)?, visit, data, Info2::ALL $(& $fields)?)
            }
        );
    };
}

version!(Info1, : H5Oget_info1 H5Oget_info_by_name1 H5Oget_info_by_idx1 H5Ovisit1 H5Ovisit_by_name1);
version!(Info1, fields: H5Oget_info2 H5Oget_info_by_name2 H5Oget_info_by_idx2 H5Ovisit2 H5Ovisit_by_name2);
version!(Info2, fields: H5Oget_info3 H5Oget_info_by_name3 H5Oget_info_by_idx3 H5Ovisit3 H5Ovisit_by_name3);
