//! Turns a caller's choice of a type into the type that the file stores.

use std::sync::Arc;

use array_core::internal::bail;
use array_core::{DType, Result};
use h5_format::message::{Generation, MessageType};
use h5_format::{Sizes, StoredType};

use super::Handle;
use super::datatype::FileType;
use super::objects::{Body, Draft, Found, Objects};
use crate::store::Disk;

/// A file has few types, which come again and again.
const REMEMBERED_TYPES: usize = 16;

#[derive(Debug)]
#[doc(hidden)]
pub enum TypeChoice {
    Described(DType),
    Stored(StoredType),
    Committed(Handle),
}

impl TypeChoice {
    /// The type as the program has described it, unless it comes from a file.
    pub(super) fn dtype(&self) -> Option<&DType> {
        if let Self::Described(dtype) = self { Some(dtype) } else { None }
    }
}

/// Remembers how the latest types are stored.
pub struct Types {
    generation: Generation,
    sizes: Sizes,
    latest: Vec<(DType, Arc<FileType>)>,
}

impl Types {
    pub fn new(generation: Generation, sizes: Sizes) -> Self {
        Self { generation, sizes, latest: Vec::new() }
    }

    pub fn generation(&self) -> Generation {
        self.generation
    }

    pub fn of(&mut self, dtype: &DType) -> Result<Arc<FileType>> {
        if let Some((_, known)) = self.latest.iter().find(|(described, _)| described == dtype) {
            return Ok(known.clone());
        }
        let standard = StoredType::from_dtype(dtype, self.generation)?;
        let new =
            if self.sizes == Sizes::STANDARD { FileType::new(&standard, self.sizes) } else { self.like(&standard) }?;
        self.latest.truncate(REMEMBERED_TYPES - 1);
        self.latest.insert(0, (dtype.clone(), new.clone()));
        Ok(new)
    }

    pub fn choose(&mut self, choice: TypeChoice, objects: &mut Objects, disk: &mut Disk) -> Result<Arc<FileType>> {
        match choice {
            TypeChoice::Described(dtype) => self.of(&dtype),
            TypeChoice::Stored(stored) => self.like(&stored),
            TypeChoice::Committed(handle) => {
                let id = objects.id_of(&handle)?;
                let dtype = committed_dtype(Found::Known(id), objects, disk)?;
                objects.prepare(id, disk)?;
                Ok(FileType::committed(dtype, id, objects.reserve_address(id, disk)?, self.sizes))
            }
        }
    }

    fn like(&self, stored: &StoredType) -> Result<Arc<FileType>> {
        FileType::new(&stored.for_writing(self.generation, self.sizes)?, self.sizes)
    }
}

fn committed_dtype(object: Found, objects: &Objects, disk: &Disk) -> Result<DType> {
    let pending = objects.pending(object);
    if let Some(Body::NewDatatype(datatype)) = pending.map(|draft| &draft.body) {
        return Ok(datatype.dtype().clone());
    }
    if pending.is_none_or(Draft::is_datatype) {
        let snapshot = disk.snapshot()?;
        let header = snapshot.header(objects.placed_address(object))?;
        if header.is_datatype()
            && let Some(frame) = header.first(MessageType::DATATYPE)
        {
            return snapshot.datatype(header.part(frame))?.dtype().cloned();
        }
    }
    bail!(InvalidInput, "the handle given as a type is no committed datatype")
}
