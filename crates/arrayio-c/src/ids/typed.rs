//! Looks identifiers up as what a function needs them to be.

use std::sync::Arc;

use arrayio::{DType, Error, Result};

use super::{Item, Label, add, get, predefined, release, replace, update};
use crate::c::{Id, IdKind};
use crate::failure::{ensure, error};
use crate::files::{Attribute, Dataset, Node, NodeKind};
use crate::properties::{Class, Properties};
use crate::space::Space;
use crate::types::{ElementType, Type};

fn wrong(id: Id, wanted: &str) -> Error {
    error!(InvalidInput, "{} is not the identifier of {wanted}", id.0)
}

/// The object that a file, an object or an attribute stands for.
pub fn location(id: Id) -> Result<Arc<Node>> {
    get(id)?.node().cloned().ok_or_else(|| wrong(id, "a file or an object in one"))
}

pub fn file(id: Id) -> Result<Arc<Node>> {
    if let Item::File(root) = get(id)? { Ok(root) } else { Err(wrong(id, "a file")) }
}

pub fn dataset(id: Id) -> Result<Arc<Dataset>> {
    if let Item::Dataset(dataset) = get(id)? { Ok(dataset) } else { Err(wrong(id, "a dataset")) }
}

pub fn attribute(id: Id) -> Result<Arc<Attribute>> {
    if let Item::Attribute(attribute) = get(id)? { Ok(attribute) } else { Err(wrong(id, "an attribute")) }
}

pub fn datatype(id: Id) -> Result<(Arc<Type>, Option<Arc<Node>>)> {
    if let Item::Type(datatype, node) = get(id)? { Ok((datatype, node)) } else { Err(wrong(id, "a datatype")) }
}

pub fn dtype(id: Id) -> Result<DType> {
    Ok(datatype(id)?.0.dtype.clone())
}

pub fn space(id: Id) -> Result<Arc<Space>> {
    if let Item::Space(space) = get(id)? { Ok(space) } else { Err(wrong(id, "a dataspace")) }
}

pub fn label(id: Id, kind: IdKind) -> Result<Arc<Label>> {
    match get(id)? {
        Item::Label(label) if label.kind == kind => Ok(label),
        _ => Err(wrong(id, "the right kind")),
    }
}

pub fn property_class(id: Id) -> Result<Class> {
    if let Item::PropertyClass(class) = get(id)? { Ok(class) } else { Err(wrong(id, "a class of property lists")) }
}

/// A list of `class`, or its defaults for `H5P_DEFAULT`.
pub fn properties(id: Id, class: Class) -> Result<Arc<Properties>> {
    if id == Id::DEFAULT {
        return Ok(predefined::defaults(class));
    }
    match get(id)? {
        Item::Properties(list) if list.class.is_a(class) => Ok(list),
        _ => Err(wrong(id, &format!("a property list of the class {class:?}"))),
    }
}

/// Changes a copy, since that can call the program, and a failure then changes nothing.
pub fn change_properties(id: Id, class: Class, change: impl FnOnce(&mut Properties) -> Result<()>) -> Result<()> {
    let mut list = Arc::unwrap_or_clone(properties(id, class)?);
    change(&mut list)?;
    replace(id, Item::Properties(list.into()))
}

pub fn change_space(id: Id, change: impl FnOnce(&mut Space) -> Result<()>) -> Result<()> {
    update(
        id,
        |item| if let Item::Space(space) = item { change(Arc::make_mut(space)) } else { Err(wrong(id, "a dataspace")) },
    )
}

pub fn change_type(id: Id, change: impl FnOnce(&Type) -> Result<Type>) -> Result<()> {
    let (old, node) = datatype(id)?;
    ensure!(!old.is_locked && node.is_none(), InvalidInput, "the datatype is read-only");
    replace(id, Item::Type(change(&old)?.into(), None))
}

pub fn change_dtype(id: Id, change: impl FnOnce(&DType) -> Result<DType>) -> Result<()> {
    change_type(id, |old| change(&old.dtype).map(Type::new))
}

pub fn add_type(dtype: DType) -> Id {
    add(Item::Type(Type::new(dtype).into(), None))
}

pub fn add_space(space: impl Into<Arc<Space>>) -> Id {
    add(Item::Space(space.into()))
}

pub fn add_properties(list: impl Into<Arc<Properties>>) -> Id {
    add(Item::Properties(list.into()))
}

/// Opens an object as whatever it is.
pub fn add_object(node: Arc<Node>) -> Result<Id> {
    Ok(add(match node.kind {
        NodeKind::Group => Item::Group(node),
        NodeKind::Dataset => Item::Dataset(Dataset::open(node, predefined::defaults(Class::DatasetAccess))?.into()),
        NodeKind::Datatype => {
            let element = node.view(|object| ElementType::new(object.clone().into_datatype()?.stored_type()?))?;
            Item::Type(element.in_memory, Some(node))
        }
    }))
}

pub fn close(id: Id, kind: IdKind) -> Result<()> {
    ensure!(id.kind() == kind, InvalidInput, "{} is not an identifier of the kind that this function closes", id.0);
    release(id).map(drop)
}

/// An identifier for the time of a callback.
pub struct Lent(pub Id);

impl Drop for Lent {
    fn drop(&mut self) {
        _ = release(self.0);
    }
}
