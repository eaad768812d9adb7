//! An open attribute.

use std::sync::Arc;

use arrayio::h5::{self, Object};
use arrayio::{DynArray, Result, ToArray};

use super::facts::{ListedAttribute, c_name};
use super::{NewType, Node};
use crate::failure::{ensure, shown};
use crate::space::{Space, SpaceClass};
use crate::types::ElementType;

pub struct Attribute {
    pub name: Vec<u8>,
    pub element: ElementType,
    /// The committed datatype that it uses.
    pub committed: Option<Arc<Node>>,
    pub space: Arc<Space>,
    /// In a file that is only read, it need not be looked up again.
    stored: Option<h5::Attribute>,
    pub owner: Arc<Node>,
}

pub fn exists(owner: &Node, name: &[u8]) -> Result<bool> {
    owner.ask(|writer, object| writer.has_attr(object, name), |object| object.has_attr(name))
}

pub fn remove(owner: &Node, name: &[u8]) -> Result<()> {
    owner.amend(|writer, object, known| {
        writer.remove_attr(object, name)?;
        if let Some(listed) = known.attributes.0.get_mut(object) {
            listed.retain(|attribute| attribute.name.as_bytes() != name);
        }
        Ok(())
    })
}

impl Attribute {
    pub fn open(owner: Arc<Node>, name: &[u8]) -> Result<Self> {
        let (attribute, committed) = owner.view(|object| {
            let attribute = object.attr(name)?;
            attribute.committed_type().map(|committed| (attribute, committed))
        })?;
        Ok(Self {
            name: name.into(),
            element: ElementType::new(attribute.stored_type()?)?,
            committed: committed.map(|datatype| owner.reach(|_| Ok(Object::Datatype(datatype)))).transpose()?,
            space: Space::of(&attribute, None)?.into(),
            stored: if owner.file().is_writable() { None } else { Some(attribute) },
            owner,
        })
    }

    /// Its elements are zeros until they are written.
    pub fn create(owner: Arc<Node>, name: &[u8], datatype: NewType, space: &Space) -> Result<Self> {
        space.check_extent()?;
        let NewType { element, committed } = datatype;
        let dtype = element.in_engine()?.clone();
        let is_null = space.class == SpaceClass::Null;
        let zeros = if is_null { DynArray::null(dtype) } else { DynArray::zeroed(space.shape(), dtype)? };
        let space = Space::of(&zeros, None)?.into();
        let attribute = Self { name: name.into(), element, committed, space, stored: None, owner };
        attribute.set(&zeros, false).map(|()| attribute)
    }

    /// The bytes that its elements take in the file.
    pub fn size(&self) -> u64 {
        self.space.len() * self.element.in_file.size() as u64
    }

    pub fn view<T>(&self, read: impl FnOnce(&h5::Attribute) -> Result<T>) -> Result<T> {
        match &self.stored {
            Some(attribute) => read(attribute),
            None => self.owner.view(|object| read(&object.attr(&self.name)?)),
        }
    }

    pub fn write(&self, value: impl ToArray) -> Result<()> {
        self.set(value, true)
    }

    fn set(&self, value: impl ToArray, should_exist: bool) -> Result<()> {
        let name = &self.name;
        self.owner.amend(|writer, object, known| {
            let exists = writer.has_attr(object, name)?;
            ensure!(exists || !should_exist, NotFound, "the attribute {} was removed or renamed", shown(name));
            ensure!(should_exist || !exists, InvalidInput, "the attribute {} already exists", shown(name));
            match &self.committed {
                Some(committed) => writer.set_attr_as(object, name, value, self.owner.handle_of(committed)?),
                None => writer.set_attr_as(object, name, value, &self.element.stored),
            }?;
            if let Some(listed) = known.attributes.0.get_mut(object) {
                let new = ListedAttribute { name: c_name(name)?, creation_order: None, size: self.size() };
                match listed.iter_mut().find(|old| old.name == new.name) {
                    Some(old) => *old = new,
                    None => listed.push(new),
                }
            }
            Ok(())
        })
    }
}
