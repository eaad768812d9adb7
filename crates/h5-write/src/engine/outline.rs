//! What can be told of an object without staging it.

use array_core::internal::{Dims, bail};
use array_core::{ReadArray, Result};
use h5_read::{Layout, Object};

use super::objects::{Body, Found, Objects};
use crate::store::Disk;

/// What an object of a file is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ObjectKind {
    /// It holds links.
    Group,
    /// It holds elements.
    Dataset,
    /// It is a committed datatype.
    Datatype,
}

impl ObjectKind {
    pub(super) fn of(object: Found, objects: &Objects, disk: &Disk) -> Result<Self> {
        Ok(match objects.pending(object).map(|draft| &draft.body) {
            _ if objects.loaded_dataset(object).is_some() => Self::Dataset,
            Some(Body::Group(_)) => Self::Group,
            _ => match objects.stored(object, disk)? {
                Some(Object::Group(_)) => Self::Group,
                Some(Object::Dataset(_)) => Self::Dataset,
                _ => Self::Datatype,
            },
        })
    }
}

pub struct Outline {
    /// Empty for a null dataspace.
    pub shape: Dims,
    pub is_null: bool,
    pub chunk: Option<Dims>,
    pub is_virtual: bool,
    /// Whether any chunks have yet to go through the filters.
    pub holds_chunks: bool,
}

impl Outline {
    pub(super) fn of(object: Found, objects: &Objects, disk: &Disk) -> Result<Self> {
        if let Some(dataset) = objects.loaded_dataset(object) {
            return Ok(Self {
                shape: dataset.space.shape.clone(),
                is_null: dataset.space.is_null,
                chunk: dataset.as_chunked().map(|chunked| chunked.pipeline.chunk().shape().into()),
                is_virtual: dataset.is_virtual(),
                holds_chunks: dataset.holds_chunks(),
            });
        }
        let Some(Object::Dataset(stored)) = objects.stored(object, disk)? else {
            bail!(InvalidInput, "the object is no dataset");
        };
        Ok(Self {
            shape: if stored.is_null() { Dims::new() } else { stored.shape().into() },
            is_null: stored.is_null(),
            chunk: stored.chunk_shape().map(Dims::from),
            is_virtual: matches!(stored.layout(), Ok(Layout::Virtual)),
            holds_chunks: false,
        })
    }
}
