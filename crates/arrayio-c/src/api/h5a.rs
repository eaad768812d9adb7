//! Attributes.

use std::ffi::c_char;
use std::sync::Arc;

use super::callbacks::{required, resume};
use super::places::object_at;
use super::prelude::*;
use crate::files::facts::ListedAttribute;
use crate::files::listing::{Order, nth};
use crate::files::{Attribute, NewType, Node, attribute};
use crate::transfer;

/// `H5A_info_t`.
#[repr(C)]
pub struct Info {
    has_creation_order: bool,
    creation_order: u32,
    encoding: i32,
    size: u64,
}

impl From<&ListedAttribute> for Info {
    fn from(listed: &ListedAttribute) -> Self {
        Self {
            has_creation_order: listed.creation_order.is_some(),
            creation_order: listed.creation_order.unwrap_or_default(),
            encoding: (!listed.name.as_bytes().is_ascii()).into(),
            size: listed.size,
        }
    }
}

type Visit1 = extern "C" fn(Id, *const c_char, Opaque) -> i32;
type Visit2 = extern "C" fn(Id, *const c_char, &Info, Opaque) -> i32;

fn create(owner: Arc<Node>, name: &Text, datatype: Id, space: Id, creation: Id) -> Result<Id> {
    ids::properties(creation, Class::AttributeCreate)?;
    let (datatype, committed) = ids::datatype(datatype)?;
    let datatype = NewType::new(&datatype, committed, &owner)?;
    Ok(ids::add(Item::Attribute(Attribute::create(owner, name.name()?, datatype, &*ids::space(space)?)?.into())))
}

fn open(owner: Arc<Node>, name: &[u8]) -> Result<Id> {
    Ok(ids::add(Item::Attribute(Attribute::open(owner, name)?.into())))
}

fn nth_of(location: Id, path: &Text, index: i32, order: i32, n: u64) -> Result<(Arc<Node>, ListedAttribute)> {
    let owner = object_at(location, path)?;
    let listed = nth(&owner.attributes(Order::new(index, order)?)?, n)?;
    Ok((owner, listed))
}

fn rename(owner: &Node, old: &Text, new: &Text) -> Result<()> {
    owner.edit(|writer, object| writer.rename_attr(object, old.name()?, new.name()?))
}

fn iterate(owner: Id, order: Order, position: &Out<u64>, visit: Option<Visit2>, data: Opaque) -> Result<i32> {
    let visit = required(visit)?;
    let attributes = ids::location(owner)?.attributes(order)?;
    resume(&attributes, position, |listed| Ok(visit(owner, listed.name.as_ptr(), &listed.into(), data)))
}

export!(
    fn H5Acreate1(owner: Id, name: Text, datatype: Id, space: Id, creation: Id) -> Result<Id> {
        create(ids::location(owner)?, &name, datatype, space, creation)
    }

    fn H5Acreate2(owner: Id, name: Text, datatype: Id, space: Id, creation: Id, _access: Id) -> Result<Id> {
        create(ids::location(owner)?, &name, datatype, space, creation)
    }

    fn H5Acreate_by_name(location: Id, path: Text, name: Text, datatype: Id, space: Id, creation: Id) -> Result<Id> {
        create(object_at(location, &path)?, &name, datatype, space, creation)
    }

    fn H5Aopen(owner: Id, name: Text, _access: Id) -> Result<Id> {
        open(ids::location(owner)?, name.name()?)
    }

    fn H5Aopen_name(owner: Id, name: Text) -> Result<Id> {
        open(ids::location(owner)?, name.name()?)
    }

    fn H5Aopen_by_name(location: Id, path: Text, name: Text) -> Result<Id> {
        open(object_at(location, &path)?, name.name()?)
    }

    fn H5Aopen_idx(owner: Id, n: u32) -> Result<Id> {
        let owner = ids::location(owner)?;
        let listed = nth(&owner.attributes(Order::BY_CREATION)?, n.into())?;
        open(owner, listed.name.as_bytes())
    }

    fn H5Aopen_by_idx(location: Id, path: Text, index: i32, order: i32, n: u64) -> Result<Id> {
        let (owner, listed) = nth_of(location, &path, index, order, n)?;
        open(owner, listed.name.as_bytes())
    }

    fn H5Aclose(attribute: Id) -> Result<()> {
        ids::close(attribute, IdKind::ATTRIBUTE)
    }

    fn H5Aread(attribute: Id, datatype: Id, buffer: Out<u8>) -> Result<()> {
        transfer::read_attribute(&*ids::attribute(attribute)?, &ids::dtype(datatype)?, buffer)
    }

    fn H5Awrite(attribute: Id, datatype: Id, buffer: In<u8>) -> Result<()> {
        transfer::write_attribute(&*ids::attribute(attribute)?, &ids::dtype(datatype)?, &buffer)
    }

    fn H5Aexists(owner: Id, name: Text) -> Result<bool> {
        attribute::exists(&*ids::location(owner)?, name.name()?)
    }

    fn H5Aexists_by_name(location: Id, path: Text, name: Text) -> Result<bool> {
        attribute::exists(&*object_at(location, &path)?, name.name()?)
    }

    fn H5Adelete(owner: Id, name: Text) -> Result<()> {
        attribute::remove(&*ids::location(owner)?, name.name()?)
    }

    fn H5Adelete_by_name(location: Id, path: Text, name: Text) -> Result<()> {
        attribute::remove(&*object_at(location, &path)?, name.name()?)
    }

    fn H5Adelete_by_idx(location: Id, path: Text, index: i32, order: i32, n: u64) -> Result<()> {
        let (owner, listed) = nth_of(location, &path, index, order, n)?;
        attribute::remove(&owner, listed.name.as_bytes())
    }

    fn H5Arename(owner: Id, old: Text, new: Text) -> Result<()> {
        rename(&*ids::location(owner)?, &old, &new)
    }

    fn H5Arename_by_name(location: Id, path: Text, old: Text, new: Text) -> Result<()> {
        rename(&*object_at(location, &path)?, &old, &new)
    }

    fn H5Aget_name(attribute: Id, room: usize, name: Out<u8>) -> Result<isize> {
        Ok(name.set_text(&ids::attribute(attribute)?.name, room))
    }

    fn H5Aget_name_by_idx(
        location: Id,
        path: Text,
        index: i32,
        order: i32,
        n: u64,
        name: Out<u8>,
        room: usize,
    ) -> Result<isize> {
        Ok(name.set_text(nth_of(location, &path, index, order, n)?.1.name.as_bytes(), room))
    }

    fn H5Aget_space(attribute: Id) -> Result<Id> {
        Ok(ids::add_space(ids::attribute(attribute)?.space.clone()))
    }

    fn H5Aget_type(attribute: Id) -> Result<Id> {
        let attribute = ids::attribute(attribute)?;
        Ok(ids::add(Item::Type(attribute.element.in_memory.clone(), attribute.committed.clone())))
    }

    fn H5Aget_create_plist(attribute: Id) -> Result<Id> {
        ids::attribute(attribute).map(|_| ids::add_properties(Properties::new(Class::AttributeCreate)))
    }

    fn H5Aget_storage_size(attribute: Id) -> Result<Size> {
        Ok(Size(ids::attribute(attribute)?.size()))
    }

    fn H5Aget_info(attribute: Id, info: Out<Info>) -> Result<()> {
        info.put((&ids::attribute(attribute)?.view(ListedAttribute::new)?).into())
    }

    fn H5Aget_info_by_name(location: Id, path: Text, name: Text, info: Out<Info>) -> Result<()> {
        let listed = object_at(location, &path)?.view(|object| ListedAttribute::new(&object.attr(name.name()?)?))?;
        info.put((&listed).into())
    }

    fn H5Aget_info_by_idx(location: Id, path: Text, index: i32, order: i32, n: u64, info: Out<Info>) -> Result<()> {
        info.put((&nth_of(location, &path, index, order, n)?.1).into())
    }

    fn H5Aget_num_attrs(owner: Id) -> Result<i32> {
        Ok(ids::location(owner)?.attributes(Order::BY_CREATION)?.len() as i32)
    }

    fn H5Aiterate1(owner: Id, position: Out<u32>, visit: Option<Visit1>, data: Opaque) -> Result<i32> {
        let visit = required(visit)?;
        let attributes = ids::location(owner)?.attributes(Order::BY_CREATION)?;
        resume(&attributes, &position, |listed| Ok(visit(owner, listed.name.as_ptr(), data)))
    }

    fn H5Aiterate2(
        owner: Id,
        index: i32,
        order: i32,
        position: Out<u64>,
        visit: Option<Visit2>,
        data: Opaque,
    ) -> Result<i32> {
        iterate(owner, Order::new(index, order)?, &position, visit, data)
    }

    fn H5Aiterate_by_name(
        location: Id,
        path: Text,
        index: i32,
        order: i32,
        position: Out<u64>,
        visit: Option<Visit2>,
        data: Opaque,
    ) -> Result<i32> {
        let owner = ids::Lent(ids::add_object(object_at(location, &path)?)?);
        iterate(owner.0, Order::new(index, order)?, &position, visit, data)
    }
);
