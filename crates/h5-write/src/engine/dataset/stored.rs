//! Takes up a dataset that is in the file: to change it, or to list what it owns.

use array_core::internal::{Context, byte_count, copied, ensure, error};
use array_core::{DType, Limit, Result, ToArray};
use h5_filters::{ChunkInfo, Pipeline};
use h5_format::Decoder;
use h5_format::global_heap::Id;
use h5_format::message::layout::{ChunkIndex, Chunking};
use h5_format::message::{
    AllocationTime, Dataspace, ExternalFiles, FillValue, FilterPipeline, Generation, Layout, MessageType,
};
use h5_read::editing::{Header, Snapshot, stored_filters};

use super::external::Stretch;
use super::linear::SLAB_BYTES;
use super::stretches::Stretches;
use super::{Chunked, Contiguous, Dataset, ElementStorage, Elements, External, Fill, mappings};
use crate::engine::File;
use crate::engine::datatype::FileType;
use crate::index::{list_index, local_heap};
use crate::store::{BlockList, Content, Disk, Extent, first_message};

/// The messages of a stored dataset.
struct Description<'a> {
    header: &'a Header,
    snapshot: Snapshot,
    space: Dataspace,
    layout: Layout<'a>,
    external: Option<ExternalFiles>,
    datatype: h5_format::StoredType,
}

impl<'a> Description<'a> {
    fn read(header: &'a Header, disk: &Disk) -> Result<Self> {
        let snapshot = disk.snapshot()?.clone();
        let frame = |kind| header.first(kind).ok_or_else(|| error!(Corrupt, "it has no {kind}"));
        let space =
            snapshot.decode(header.part(frame(MessageType::DATASPACE)?), MessageType::DATASPACE, Dataspace::decode)?;
        let layout = Layout::decode(&mut Decoder::new(header.content(frame(MessageType::LAYOUT)?), disk.sizes()))
            .context(|| MessageType::LAYOUT)?;
        let external = first_message(header, MessageType::EXTERNAL_FILES, disk.sizes(), ExternalFiles::decode)?;
        let datatype = snapshot.datatype(header.part(frame(MessageType::DATATYPE)?))?;
        Ok(Self { header, space, layout, external, datatype, snapshot })
    }

    fn optional<T>(&self, kind: MessageType, decode: impl FnOnce(&mut Decoder) -> Result<T>) -> Result<Option<T>> {
        self.header.first(kind).map(|frame| self.snapshot.decode(self.header.part(frame), kind, decode)).transpose()
    }

    fn element_size(&self) -> usize {
        self.datatype.datatype().size as usize
    }

    /// The bytes of all elements, and the room that the layout gives them.
    fn contiguous_size(&self, stated: Option<u64>) -> Result<(u64, u64)> {
        let size = self.space.byte_size(self.element_size())?;
        let stated = stated.unwrap_or(size);
        ensure!(size <= stated, Corrupt, "its shape and type need {size} bytes, but {stated} are stored");
        Ok((size, stated))
    }

    fn chunked(&self, chunking: &Chunking, dtype: &DType, disk: &Disk) -> Result<Chunked> {
        let Chunking { shape, element_size, .. } = chunking;
        let space = &self.space;
        ensure!(shape.len() == space.shape.len(), Corrupt, "chunks of {shape:?} do not suit shape {:?}", space.shape);
        // Old versions of libhdf5 state the size that pointers have in memory.
        let agrees = *element_size == dtype.size() as u64 || dtype.has_pointers();
        ensure!(agrees, Corrupt, "its chunks have elements of {element_size} bytes, but its type is {dtype}");
        disk.readers().limits().check(Limit::ChunkBytes, byte_count(shape, dtype.size())?)?;
        let filters =
            stored_filters(self.optional(MessageType::FILTER_PIPELINE, FilterPipeline::decode)?.unwrap_or_default());
        let pipeline = Pipeline::new(filters, ChunkInfo::new(&shape[..], dtype.clone())?, disk.readers().registry())?;
        Ok(Chunked::stored(pipeline.with_max_shape(space.max_shape()), chunking.clone(), space, disk))
    }
}

impl Dataset {
    pub fn load(header: &Header, file: &mut File) -> Result<Self> {
        let stored = Description::read(header, &file.disk)?;
        let disk = &file.disk;
        let datatype = FileType::new(&stored.datatype, disk.sizes())?;
        let dtype = datatype.dtype();
        if matches!(stored.layout, Layout::Virtual { .. }) {
            return Err(mappings::not_writable());
        }
        let reader = stored.snapshot.object(header.address, None)?.into_dataset()?;
        let fill = stored.optional(MessageType::FILL_VALUE, |d| {
            FillValue::decode(d).and_then(|fill| Ok((copied(fill.value)?, fill.allocation_time)))
        })?;
        let mut space = stored.space.clone();
        let storage = match (&stored.layout, &stored.external) {
            (Layout::Compact(bytes), _) => {
                stored.contiguous_size(Some(bytes.len() as u64)).map(|_| ElementStorage::Compact(bytes.to_vec()))?
            }
            (Layout::Chunked(chunking), _) => {
                let mut chunked = stored.chunked(chunking, dtype, disk)?;
                chunked.allocates_early = matches!(fill, Some((_, AllocationTime::Early)));
                // Without stated maxima, the slots of an index would be numbered anew when the dataset shrinks.
                space.max_shape = Some(space.max_shape().into());
                ElementStorage::Chunked(Box::new(chunked))
            }
            (_, Some(message)) => {
                let stretch = |file: h5_read::ExternalFile| Stretch {
                    name: file.name_bytes().into(),
                    offset: file.offset(),
                    size: file.size(),
                };
                let stretches = reader.external_files()?.into_iter().map(stretch).collect();
                ElementStorage::External(Box::new(External::stored(
                    message.clone(),
                    stretches,
                    stored.contiguous_size(None)?.0,
                )?))
            }
            (&Layout::Contiguous { address: Some(address), size }, _) => {
                let (_, room) = stored.contiguous_size(size)?;
                disk.space()
                    .check(Extent::new(address, room))
                    .or_else(|error| if room == 0 { Ok(()) } else { Err(error) })?;
                ElementStorage::Contiguous(Contiguous::new(room, Some(address)))
            }
            _ => ElementStorage::Contiguous(Contiguous::new(stored.contiguous_size(None)?.0, None)),
        };
        // The reader knows when a fill value is in effect, and follows its pointers.
        let fill = match reader.fill_value()? {
            Some(value) => {
                Fill::stored(datatype.convert(value.to_raw()?)?.into_owned(), fill.map(|(element, _)| element))
            }
            None => Fill::default(),
        };
        // A dataspace keeps its version, and so its size, so that it can be replaced where it stands.
        let version = header.first(MessageType::DATASPACE).and_then(|frame| header.content(frame).first());
        let generation = if version == Some(&1) { Generation::Classic } else { Generation::V18 };
        Ok(Self { space, elements: Elements::new(dtype, fill), datatype, storage, generation })
    }
}

/// The layout message that leads to the copies of a dataset's overwritten elements, if it has any.
pub fn layout_with_copies(header: &Header, disk: &mut Disk) -> Result<Option<Vec<u8>>> {
    let stored = Description::read(header, disk)?;
    let Layout::Contiguous { address: Some(address), .. } = stored.layout else { return Ok(None) };
    Stretches::new(address, &stored.space.shape, stored.datatype.dtype()?.size() as u64).layout_with_copies(disk)
}

/// Is given stored elements that have pointers.
pub type VisitValues<'a> = &'a mut dyn FnMut(&mut File, &DType, &mut [u8]) -> Result<()>;

/// Adds the blocks that hold a dataset's elements, and visits those elements if they have pointers. For a virtual
/// dataset, returns the global heap object with its mappings.
pub fn list_storage(
    header: &Header,
    listed: &mut BlockList,
    visit_values: VisitValues<'_>,
    file: &mut File,
) -> Result<Option<Id>> {
    let stored = Description::read(header, &file.disk)?;
    let with_pointers = stored.datatype.dtype().ok().filter(|dtype| dtype.has_pointers() && dtype.size() > 0);
    if let Some(external) = &stored.external {
        return local_heap::list_blocks(external.heap, &file.disk, listed).map(|()| None);
    }
    match stored.layout {
        Layout::Compact(bytes) => with_pointers.map_or(Ok(()), |dtype| visit_values(file, dtype, &mut copied(bytes)?)),
        Layout::Contiguous { address: Some(address), size } => {
            let (size, room) = stored.contiguous_size(size)?;
            listed.add_as(Extent::new(address, room), Content::RawData)?;
            let Some(dtype) = with_pointers else { return Ok(None) };
            Extent::new(address, size).parts(SLAB_BYTES.next_multiple_of(dtype.size() as u64)).try_for_each(|part| {
                let mut elements = file.disk.read(part)?;
                visit_values(file, dtype, &mut elements)
            })
        }
        Layout::Contiguous { address: None, .. } => Ok(()),
        Layout::Chunked(ref chunking) => list_chunks(&stored, chunking, with_pointers, listed, visit_values, file),
        Layout::Virtual { collection, index } => return Ok(collection.map(|collection| Id { collection, index })),
    }?;
    Ok(None)
}

fn list_chunks(
    stored: &Description<'_>,
    chunking: &Chunking,
    with_pointers: Option<&DType>,
    listed: &mut BlockList,
    visit_values: VisitValues<'_>,
    file: &mut File,
) -> Result<()> {
    ensure!(chunking.shape.len() == stored.space.shape.len(), Corrupt, "its chunks do not suit its shape");
    list_index(chunking, &file.disk, listed)?;
    let decoder = with_pointers.map(|dtype| stored.chunked(chunking, dtype, &file.disk)).transpose()?;
    let chunks =
        file.disk.indexes()?.chunks(chunking, &stored.space, byte_count(&chunking.shape, stored.element_size())?)?;
    // The chunks of an implicit index were allocated as one block.
    let mut joined = None::<Extent>;
    chunks.for_each(|at, entry| {
        match (chunking.index, &mut joined) {
            (ChunkIndex::Implicit, Some(joined)) => joined.size += entry.size,
            (ChunkIndex::Implicit, None) => joined = Some(Extent::new(entry.address, entry.size)),
            _ => listed.add_as(Extent::new(entry.address, entry.size), Content::RawData)?,
        }
        let (Some(dtype), Some(decoder)) = (with_pointers, &decoder) else { return Ok(()) };
        let (mut elements, _) = decoder.decode(at, entry, &file.disk)?;
        visit_values(file, dtype, &mut elements)
    })?;
    joined.map_or(Ok(()), |block| listed.add_as(block, Content::RawData))
}
