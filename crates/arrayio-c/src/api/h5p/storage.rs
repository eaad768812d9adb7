//! The layout, the fill value and the other files of a dataset creation list.

use std::sync::Arc;

use arrayio::DynArray;
use arrayio::h5::VirtualMapping;
use arrayio::h5::foreign::{Conversion, ElementsMut};

use crate::api::h5s::MAX_RANK;
use crate::api::prelude::*;
use crate::c::Pointers;
use crate::files::listing::nth;
use crate::properties::storage::{External, Fill, FillValue, LayoutClass, Storage};
use crate::references::ReferencesOf;
use crate::space::Space;
use crate::transfer;
use crate::types::numbers::numbered;

fn creation(list: Id) -> Result<Arc<Properties>> {
    ids::properties(list, Class::DatasetCreate)
}

fn change(list: Id, change: impl FnOnce(&mut Storage)) -> Result<()> {
    ids::change_properties(list, Class::DatasetCreate, |list| {
        change(&mut list.storage);
        Ok(())
    })
}

fn mapping(list: Id, index: u64) -> Result<VirtualMapping> {
    nth(&creation(list)?.storage.mappings, index)
}

export!(
    fn H5Pset_layout(list: Id, layout: i32) -> Result<()> {
        use LayoutClass::*;
        let layout = numbered(&[Compact, Contiguous, Chunked, Virtual], layout)?;
        change(list, |storage| {
            storage.layout = layout;
            storage.chunk.clear();
            storage.mappings.clear();
        })
    }

    fn H5Pget_layout(list: Id) -> Result<i32> {
        Ok(creation(list)?.storage.layout as i32)
    }

    fn H5Pset_chunk(list: Id, rank: i32, shape: In<u64>) -> Result<()> {
        ensure!((1..=MAX_RANK).contains(&(rank as usize)), InvalidInput, "a chunk cannot have {rank} axes");
        let shape = shape.items(rank as usize)?;
        ensure!(!shape.contains(&0), InvalidInput, "a chunk cannot be empty");
        change(list, |storage| {
            storage.layout = LayoutClass::Chunked;
            storage.chunk = shape.into();
        })
    }

    fn H5Pget_chunk(list: Id, room: i32, shape: Out<u64>) -> Result<i32> {
        let storage = &creation(list)?.storage;
        ensure!(storage.layout == LayoutClass::Chunked, InvalidInput, "the layout is not chunked");
        shape.set_all(storage.chunk.iter().copied().take(room.max(0) as usize));
        Ok(storage.chunk.len() as i32)
    }

    /// A dataset whose fill value is undefined gets zeros.
    fn H5Pset_fill_value(list: Id, datatype: Id, value: In<u8>) -> Result<()> {
        if value.is_null() {
            return change(list, |storage| storage.fill = Fill::Undefined);
        }
        let dtype = ids::dtype(datatype)?;
        let mut element = DynArray::zeroed((), dtype.clone())?;
        transfer::import(&Conversion::new(&dtype, &dtype)?, value.items(dtype.size())?, &mut element)?;
        change(list, |storage| storage.fill = Fill::Value(Arc::new(FillValue { element, dtype })))
    }

    fn H5Pget_fill_value(list: Id, datatype: Id, value: Out<u8>) -> Result<()> {
        let dtype = ids::dtype(datatype)?;
        let mut value = value;
        let bytes = value.part(0, dtype.size())?;
        bytes.fill(0);
        match &creation(list)?.storage.fill {
            Fill::Undefined => Err(error!(NotFound, "the fill value is undefined")),
            Fill::Zeros => Ok(()),
            Fill::Value(fill) => fill.convert(&dtype, ElementsMut::new(bytes, &mut Pointers(&ReferencesOf(None)))),
        }
    }

    fn H5Pfill_value_defined(list: Id, status: Out<i32>) -> Result<()> {
        status.put(match creation(list)?.storage.fill {
            Fill::Undefined => 0,
            Fill::Zeros => 1,
            Fill::Value(_) => 2,
        })
    }

    fn H5Pset_external(list: Id, file: Text, offset: i64, size: u64) -> Result<()> {
        let offset = offset.try_into().map_err(|_| error!(InvalidInput, "an offset cannot be negative"))?;
        let part = External { file: file.name()?.into(), offset, size };
        change(list, |storage| storage.external.push(part))
    }

    fn H5Pget_external_count(list: Id) -> Result<i32> {
        Ok(creation(list)?.storage.external.len() as i32)
    }

    fn H5Pget_external(
        list: Id,
        index: u32,
        room: usize,
        file: Out<u8>,
        offset: Out<u64>,
        size: Out<u64>,
    ) -> Result<()> {
        let part = nth(&creation(list)?.storage.external, index.into())?;
        file.set_all(part.file.into_iter().chain([0]).take(room));
        offset.set(part.offset);
        size.set(part.size);
        Ok(())
    }

    fn H5Pset_virtual(list: Id, target: Id, file: Text, dataset: Text, source: Id) -> Result<()> {
        let target = ids::space(target)?;
        let mapping =
            VirtualMapping::new(&target.elements, file.name()?, dataset.name()?, &ids::space(source)?.elements)?;
        change(list, |storage| {
            storage.layout = LayoutClass::Virtual;
            storage.virtual_shape = target.shape().into();
            storage.mappings.push(mapping);
        })
    }

    fn H5Pget_virtual_count(list: Id, count: Out<usize>) -> Result<()> {
        let storage = &creation(list)?.storage;
        ensure!(storage.layout == LayoutClass::Virtual, InvalidInput, "the layout is not virtual");
        count.put(storage.mappings.len())
    }

    fn H5Pget_virtual_vspace(list: Id, index: u64) -> Result<Id> {
        let elements = mapping(list, index)?.target().dataspace(Some(&creation(list)?.storage.virtual_shape))?;
        Space::selecting(elements).map(ids::add_space)
    }

    fn H5Pget_virtual_srcspace(list: Id, index: u64) -> Result<Id> {
        Space::selecting(mapping(list, index)?.source().dataspace(None)?).map(ids::add_space)
    }

    fn H5Pget_virtual_filename(list: Id, index: u64, name: Out<u8>, room: usize) -> Result<isize> {
        Ok(name.set_text(mapping(list, index)?.file_name_bytes(), room))
    }

    fn H5Pget_virtual_dsetname(list: Id, index: u64, name: Out<u8>, room: usize) -> Result<isize> {
        Ok(name.set_text(mapping(list, index)?.dataset_name_bytes(), room))
    }
);
