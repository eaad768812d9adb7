//! The objects and attributes of an HDF5 file as the nodes of a value.

use array_core::internal::serde::SharedArray;
use array_core::{ErrorKind, ReadArray};
use h5_read::{Attribute, Entry, Object};

use crate::de::{Child, Node};
use crate::failure::{Failure, Result};
use crate::form::{MARK_NAME, Mark};

pub enum Stored {
    Unopened(Entry),
    Object(Object),
    Attribute(Attribute),
}

impl Node for Stored {
    fn open(self) -> Result<Self> {
        Ok(if let Self::Unopened(entry) = self { Self::Object(entry.open()?) } else { self })
    }

    fn array(&self) -> Result<Option<SharedArray>> {
        match self {
            Self::Object(Object::Group(_)) => Ok(None),
            Self::Object(Object::Dataset(dataset)) => Ok(Some(SharedArray::new(dataset.clone()))),
            Self::Attribute(attribute) => Ok(Some(SharedArray::new(attribute.clone()))),
            _ => Err(Failure::new(ErrorKind::TypeMismatch, "a committed datatype has no value")),
        }
    }

    fn mark(&self) -> Result<Option<Mark>> {
        match self {
            Self::Object(object) if object.has_attr(MARK_NAME)? => {
                Mark::parse(&object.attr(MARK_NAME)?.read_scalar::<String>()?).map(Some)
            }
            _ => Ok(None),
        }
    }

    fn children(&self) -> Result<Vec<Child<Self>>> {
        let Self::Object(object) = self else { return Ok(Vec::new()) };
        let attributes = object.attrs_by_creation()?.into_iter().filter(|attribute| attribute.name() != MARK_NAME);
        let mut children: Vec<_> = attributes
            .map(|attribute| Child {
                name: attribute.name().into(),
                node: Self::Attribute(attribute),
                is_attribute: true,
            })
            .collect();
        if let Object::Group(group) = object {
            let member =
                |entry: Entry| Child { name: entry.name().into(), node: Self::Unopened(entry), is_attribute: false };
            children.extend(group.entries_by_creation()?.map(member));
        }
        Ok(children)
    }
}
