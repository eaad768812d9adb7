//! References. `H5Rcreate` makes the old ones, and the functions for an `H5R_ref_t` the new.

use std::os::unix::ffi::OsStrExt;
use std::sync::Arc;

use arrayio::{DType, Reference, ReferenceKind};

use super::places::object_at;
use super::prelude::*;
use crate::c::References;
use crate::files::{Attribute, Node, NodeKind};
use crate::references::{self, ReferencesOf, follow};
use crate::space::Space;

fn old_kind(number: i32) -> Result<ReferenceKind> {
    crate::types::numbers::numbered(&[ReferenceKind::Object, ReferenceKind::Region], number)
}

fn size_of(kind: ReferenceKind) -> Result<usize> {
    Ok(DType::reference(kind).in_c_memory()?.size())
}

/// With `space`, it is a reference to a region.
fn create(location: Id, path: &Text, space: Option<Id>, kind: ReferenceKind, mut out: Out<u8>) -> Result<()> {
    let node = object_at(location, path)?;
    let reference = match space.map(ids::space).transpose()? {
        None => node.reference(),
        Some(space) => space.elements.region_in(&node.clone().expect(NodeKind::Dataset)?.reference()?),
    }?;
    ReferencesOf(Some(&node)).encode(reference, kind, out.part(0, size_of(kind)?)?)
}

fn old(location: Id, kind: i32, bytes: &In<u8>) -> Result<(Reference, Arc<Node>)> {
    let kind = old_kind(kind)?;
    Ok((ReferencesOf(None).decode(bytes.items(size_of(kind)?)?, kind)?, ids::location(location)?))
}

fn new(bytes: &In<u8>) -> Result<(Reference, Arc<Node>)> {
    references::held_by(bytes.items(size_of(ReferenceKind::Any)?)?)
}

fn target((reference, node): (Reference, Arc<Node>)) -> Result<Arc<Node>> {
    follow(&node, &reference)
}

fn region((reference, node): (Reference, Arc<Node>)) -> Result<Id> {
    Ok(ids::add_space(Space::selecting(node.view(|object| object.file().region(&reference)?.dataspace())?)?))
}

fn attribute_name(reference: &Reference) -> Result<&[u8]> {
    reference.attribute_name().ok_or_else(|| error!(InvalidInput, "the reference is not to an attribute"))
}

export!(
    fn H5Rcreate(out: Out<u8>, location: Id, path: Text, kind: i32, space: Id) -> Result<()> {
        let kind = old_kind(kind)?;
        create(location, &path, (kind == ReferenceKind::Region).then_some(space), kind, out)
    }

    fn H5Rdereference1(location: Id, kind: i32, reference: In<u8>) -> Result<Id> {
        ids::add_object(target(old(location, kind, &reference)?)?)
    }

    fn H5Rdereference2(location: Id, _access: Id, kind: i32, reference: In<u8>) -> Result<Id> {
        ids::add_object(target(old(location, kind, &reference)?)?)
    }

    fn H5Rget_region(location: Id, kind: i32, reference: In<u8>) -> Result<Id> {
        region(old(location, kind, &reference)?)
    }

    fn H5Rget_obj_type1(location: Id, kind: i32, reference: In<u8>) -> Result<i32> {
        Ok(target(old(location, kind, &reference)?)?.kind as i32)
    }

    fn H5Rget_obj_type2(location: Id, kind: i32, reference: In<u8>, answer: Out<i32>) -> Result<()> {
        answer.put(target(old(location, kind, &reference)?)?.kind as i32)
    }

    fn H5Rget_name(location: Id, kind: i32, reference: In<u8>, name: Out<u8>, room: usize) -> Result<isize> {
        Ok(name.set_text(&target(old(location, kind, &reference)?)?.name()?, room))
    }

    fn H5Rcreate_object(location: Id, path: Text, _access: Id, out: Out<u8>) -> Result<()> {
        create(location, &path, None, ReferenceKind::Any, out)
    }

    fn H5Rcreate_region(location: Id, path: Text, space: Id, _access: Id, out: Out<u8>) -> Result<()> {
        create(location, &path, Some(space), ReferenceKind::Any, out)
    }

    fn H5Rdestroy(reference: Out<u8>) -> Result<()> {
        references::destroy(reference.again().part(0, size_of(ReferenceKind::Any)?)?)
    }

    fn H5Rcopy(original: In<u8>, copy: Out<u8>) -> Result<()> {
        let (reference, node) = new(&original)?;
        ReferencesOf(Some(&node)).encode(
            reference,
            ReferenceKind::Any,
            copy.again().part(0, size_of(ReferenceKind::Any)?)?,
        )
    }

    fn H5Requal(first: In<u8>, second: In<u8>) -> Result<bool> {
        let [(first, first_node), (second, second_node)] = [new(&first)?, new(&second)?];
        Ok(first == second && first_node.is_in_file_of(&second_node))
    }

    /// The result is an `H5R_type_t`. libhdf5 calls a null reference one of the oldest type.
    fn H5Rget_type(reference: In<u8>) -> Result<i32> {
        let reference =
            ReferencesOf(None).decode(reference.items(size_of(ReferenceKind::Any)?)?, ReferenceKind::Any)?;
        Ok(match reference.attribute_name() {
            _ if reference.is_null() => 0,
            Some(_) => 4,
            None => 2 + i32::from(reference.is_region()),
        })
    }

    fn H5Ropen_object(reference: In<u8>) -> Result<Id> {
        ids::add_object(target(new(&reference)?)?)
    }

    fn H5Ropen_region(reference: In<u8>) -> Result<Id> {
        region(new(&reference)?)
    }

    fn H5Ropen_attr(reference: In<u8>) -> Result<Id> {
        let (reference, node) = new(&reference)?;
        Ok(ids::add(Item::Attribute(Attribute::open(follow(&node, &reference)?, attribute_name(&reference)?)?.into())))
    }

    fn H5Rget_obj_type3(reference: In<u8>, _access: Id, answer: Out<i32>) -> Result<()> {
        answer.put(target(new(&reference)?)?.kind as i32)
    }

    fn H5Rget_obj_name(reference: In<u8>, _access: Id, name: Out<u8>, room: usize) -> Result<isize> {
        Ok(name.set_text(&target(new(&reference)?)?.name()?, room))
    }

    fn H5Rget_attr_name(reference: In<u8>, name: Out<u8>, room: usize) -> Result<isize> {
        Ok(name.set_text(attribute_name(&new(&reference)?.0)?, room))
    }

    fn H5Rget_file_name(reference: In<u8>, name: Out<u8>, room: usize) -> Result<isize> {
        let (reference, node) = new(&reference)?;
        Ok(name.set_text(reference.file_name().unwrap_or(node.opening.name.as_os_str().as_bytes()), room))
    }
);
