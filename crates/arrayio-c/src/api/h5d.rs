//! Datasets.

use arrayio::h5::foreign::{Conversion, ElementsMut, PointerSink};
use arrayio::h5::{self, Layout};
use arrayio::{DynArray, ReadArray, Reference, ReferenceKind};

use super::h5z::prepare_foreign_filters;
use super::places::{new_place, object_at};
use super::prelude::*;
use crate::c::{Pointers, free_pointers};
use crate::files::{Dataset, NewDataset, NewType, Node, NodeKind};
use crate::references::{self, ReferencesOf};
use crate::transfer::{self, Placement, Transfer};

/// Unlike the reader, libhdf5 counts elements in external files too.
fn storage_size(dataset: &h5::Dataset) -> Result<u64> {
    if dataset.layout()? != Layout::External {
        return dataset.storage_size();
    }
    Ok(dataset.shape().iter().fold(dataset.stored_type()?.literal()?.size() as u64, |size, &n| size.saturating_mul(n)))
}

fn create(group: &Node, name: Option<&[u8]>, datatype: Id, space: Id, creation: Id, access: Id) -> Result<Id> {
    let (given, committed) = ids::datatype(datatype)?;
    let new = NewDataset {
        datatype: NewType::new(&given, committed, group)?,
        space: ids::space(space)?,
        creation: prepare_foreign_filters(ids::properties(creation, Class::DatasetCreate)?, datatype)?,
        access: ids::properties(access, Class::DatasetAccess)?,
    };
    Ok(ids::add(Item::Dataset(group.create_dataset(name, new)?.into())))
}

fn open(location: Id, path: &Text, access: Id) -> Result<Id> {
    let node = object_at(location, path)?.expect(NodeKind::Dataset)?;
    Ok(ids::add(Item::Dataset(Dataset::open(node, ids::properties(access, Class::DatasetAccess)?)?.into())))
}

fn read(dataset: Id, datatype: Id, [memory_space, file_space]: [Id; 2], options: Id, buffer: Out<u8>) -> Result<()> {
    ids::properties(options, Class::DataTransfer)?;
    let dataset = ids::dataset(dataset)?;
    transfer::read_dataset(
        &dataset,
        &ids::dtype(datatype)?,
        &Transfer::new(&dataset, memory_space, file_space)?,
        buffer,
    )
}

fn write(dataset: Id, datatype: Id, [memory_space, file_space]: [Id; 2], options: Id, buffer: &In<u8>) -> Result<()> {
    ids::properties(options, Class::DataTransfer)?;
    let dataset = ids::dataset(dataset)?;
    transfer::write_dataset(
        &dataset,
        &ids::dtype(datatype)?,
        &Transfer::new(&dataset, memory_space, file_space)?,
        buffer,
    )
}

fn resize(dataset: Id, shape: &In<u64>, new_extent: fn(u64, u64) -> u64) -> Result<()> {
    let dataset = ids::dataset(dataset)?;
    dataset.node.amend(|writer, dataset, _| {
        let old = writer.shape(dataset)?;
        let new: Vec<u64> = old.iter().zip(shape.items(old.len())?).map(|(&old, &new)| new_extent(old, new)).collect();
        writer.resize(dataset, new)
    })
}

pub fn reclaim(datatype: Id, space: Id, mut buffer: Out<u8>) -> Result<()> {
    let dtype = ids::dtype(datatype)?;
    Placement::of(&*ids::space(space)?)?
        .stretches(dtype.size())
        .try_for_each(|(start, len)| free_pointers(&dtype, buffer.part(start, len)?, references::destroy))
}

/// Counts the bytes that a read would allocate.
struct Allocations(u64);

impl PointerSink for Allocations {
    fn put_string(&mut self, text: &[u8], _: &mut [u8]) -> Result<()> {
        self.0 += text.len() as u64 + 1;
        Ok(())
    }

    fn put_sequence(&mut self, items: &[u8], _: usize, _: &mut [u8]) -> Result<()> {
        self.0 += items.len() as u64;
        Ok(())
    }

    fn put_reference(&mut self, _: Reference, _: ReferenceKind, _: &mut [u8]) -> Result<()> {
        Ok(())
    }
}

export!(
    fn H5Dcreate1(location: Id, path: Text, datatype: Id, space: Id, creation: Id) -> Result<Id> {
        let (group, name) = new_place(location, &path, Id::DEFAULT)?;
        create(&group, Some(name), datatype, space, creation, Id::DEFAULT)
    }

    fn H5Dcreate2(location: Id, path: Text, datatype: Id, space: Id, link: Id, creation: Id, access: Id) -> Result<Id> {
        let (group, name) = new_place(location, &path, link)?;
        create(&group, Some(name), datatype, space, creation, access)
    }

    fn H5Dcreate_anon(location: Id, datatype: Id, space: Id, creation: Id, access: Id) -> Result<Id> {
        create(&*ids::location(location)?, None, datatype, space, creation, access)
    }

    fn H5Dopen1(location: Id, path: Text) -> Result<Id> {
        open(location, &path, Id::DEFAULT)
    }

    fn H5Dopen2(location: Id, path: Text, access: Id) -> Result<Id> {
        open(location, &path, access)
    }

    fn H5Dclose(dataset: Id) -> Result<()> {
        ids::close(dataset, IdKind::DATASET)
    }

    fn H5Dread(
        dataset: Id,
        datatype: Id,
        memory_space: Id,
        file_space: Id,
        options: Id,
        buffer: Out<u8>,
    ) -> Result<()> {
        read(dataset, datatype, [memory_space, file_space], options, buffer)
    }

    fn H5Dwrite(
        dataset: Id,
        datatype: Id,
        memory_space: Id,
        file_space: Id,
        options: Id,
        buffer: In<u8>,
    ) -> Result<()> {
        write(dataset, datatype, [memory_space, file_space], options, &buffer)
    }

    fn H5Dread_multi(
        count: usize,
        datasets: In<Id>,
        types: In<Id>,
        memory: In<Id>,
        file: In<Id>,
        options: Id,
        buffers: In<Out<u8>>,
    ) -> Result<()> {
        let [datasets, types, memory, file] =
            [datasets.items(count)?, types.items(count)?, memory.items(count)?, file.items(count)?];
        let mut buffers = buffers.items(count)?.iter().enumerate();
        buffers.try_for_each(|(n, buffer)| read(datasets[n], types[n], [memory[n], file[n]], options, buffer.again()))
    }

    fn H5Dwrite_multi(
        count: usize,
        datasets: In<Id>,
        types: In<Id>,
        memory: In<Id>,
        file: In<Id>,
        options: Id,
        buffers: In<In<u8>>,
    ) -> Result<()> {
        let [datasets, types, memory, file] =
            [datasets.items(count)?, types.items(count)?, memory.items(count)?, file.items(count)?];
        let mut buffers = buffers.items(count)?.iter().enumerate();
        buffers.try_for_each(|(n, buffer)| write(datasets[n], types[n], [memory[n], file[n]], options, buffer))
    }

    fn H5Dset_extent(dataset: Id, shape: In<u64>) -> Result<()> {
        resize(dataset, &shape, |_, new| new)
    }

    fn H5Dextend(dataset: Id, shape: In<u64>) -> Result<()> {
        resize(dataset, &shape, u64::max)
    }

    /// It flushes the whole file, since only that is atomic.
    fn H5Dflush(dataset: Id) -> Result<()> {
        ids::dataset(dataset)?.node.file().flush()
    }

    fn H5Drefresh(dataset: Id) -> Result<()> {
        ids::dataset(dataset)?.node.refresh()
    }

    fn H5Dget_space(dataset: Id) -> Result<Id> {
        Ok(ids::add_space(ids::dataset(dataset)?.space()?))
    }

    fn H5Dget_type(dataset: Id) -> Result<Id> {
        let dataset = ids::dataset(dataset)?;
        Ok(ids::add(Item::Type(dataset.element.in_memory.clone(), dataset.committed.clone())))
    }

    fn H5Dget_create_plist(dataset: Id) -> Result<Id> {
        Ok(ids::add_properties(ids::dataset(dataset)?.creation()?))
    }

    fn H5Dget_access_plist(dataset: Id) -> Result<Id> {
        let dataset = ids::dataset(dataset)?;
        Ok(ids::add_properties(super::h5p::with_cache_of_file(&dataset.access, &dataset.node.opening.access)?))
    }

    fn H5Dget_storage_size(dataset: Id) -> Result<Size> {
        ids::dataset(dataset)?.view_stored(storage_size).map(Size)
    }

    fn H5Dget_offset(dataset: Id) -> Result<Address> {
        ids::dataset(dataset)?.view(|dataset| Ok(Address(dataset.byte_range()?.map(|range| range.start))))
    }

    /// The status is 0 without any storage, 1 with some, and 2 with all.
    fn H5Dget_space_status(dataset: Id, status: Out<i32>) -> Result<()> {
        status.put(ids::dataset(dataset)?.view(|dataset| {
            let Some(chunk) = dataset.chunk_shape() else {
                // Programs such as h5repack do not copy the elements of a dataset that has no storage.
                let is_stored = dataset.layout()? == Layout::Virtual || storage_size(dataset)? > 0;
                return Ok(if is_stored { 2 } else { 0 });
            };
            let all: u64 = dataset.shape().iter().zip(chunk).map(|(extent, &chunk)| extent.div_ceil(chunk)).product();
            let stored = dataset.chunks()?.len() as u64;
            Ok(if stored == 0 { 0 } else { 1 + i32::from(stored >= all) })
        })?)
    }

    fn H5Dvlen_reclaim(datatype: Id, space: Id, _options: Id, buffer: Out<u8>) -> Result<()> {
        reclaim(datatype, space, buffer)
    }

    fn H5Dvlen_get_buf_size(dataset: Id, datatype: Id, space: Id, size: Out<u64>) -> Result<()> {
        let dataset = ids::dataset(dataset)?;
        let dtype = ids::dtype(datatype)?;
        let Transfer { selection, placement } = Transfer::new(&dataset, Id::DEFAULT, space)?;
        let mut allocations = Allocations(0);
        if placement.len() > 0 {
            let values = dataset.view(|dataset| dataset.read_slice_dyn(&selection))?;
            let mut elements = vec![0; placement.len() as usize * dtype.size()];
            let conversion = Conversion::new(&dataset.element.in_file, &dtype)?;
            conversion.run((&values).into(), ElementsMut::new(&mut elements, &mut allocations))?;
        }
        size.put(allocations.0)
    }

    fn H5Dfill(value: In<u8>, value_type: Id, buffer: Out<u8>, buffer_type: Id, space: Id) -> Result<()> {
        let [from, to] = [ids::dtype(value_type)?, ids::dtype(buffer_type)?];
        let mut element = DynArray::zeroed((), from.clone())?;
        if let Some(bytes) = value.optional(from.size())? {
            transfer::import(&Conversion::new(&from, &from)?, bytes, &mut element)?;
        }
        let conversion = Conversion::new(&from, &to)?;
        let mut pointers = Pointers(&ReferencesOf(None));
        Placement::of(&*ids::space(space)?)?.write(buffer, to.size(), |bytes| {
            let mut places = bytes.chunks_exact_mut(to.size());
            places.try_for_each(|place| conversion.run((&element).into(), ElementsMut::new(place, &mut pointers)))
        })
    }
);
