//! A dataset that is being changed: its shape, its elements' storage, and the messages that describe both.

mod chunk_shape;
mod chunked;
mod contiguous;
mod elements;
mod external;
mod fill;
mod linear;
mod mappings;
mod moving;
mod scattered;
mod settings;
mod stored;
mod stretches;
mod writing;

use std::sync::Arc;

use array_core::Result;
use array_core::internal::{Dims, Plan, Tiling, bail, byte_count, ensure};
use chunked::Chunked;
pub use chunked::{ChunkEncoder, EncodedChunks};
use contiguous::Contiguous;
use elements::Elements;
use external::External;
pub use external::Stretch;
use fill::Fill;
use h5_filters::{MissingValues, Pipeline, StoredFilter};
use h5_format::Sizes;
use h5_format::global_heap::Id;
use h5_format::message::{
    AllocationTime, Dataspace, FillTime, FillValue, FilterDescription, FilterPipeline, Generation, Layout, MAX_RANK,
    MessageFlags, MessageType, UNLIMITED,
};
pub use mappings::{NewMapping, VirtualSource};
pub use settings::Settings;
pub use stored::{VisitValues, layout_with_copies, list_storage};

use crate::engine::File;
use crate::engine::Staging;
use crate::engine::datatype::FileType;
use crate::store::{Disk, Messages, encoded};

enum ElementStorage {
    Compact(Vec<u8>),
    Contiguous(Contiguous),
    Chunked(Box<Chunked>),
    External(Box<External>),
    /// The global heap object with the mappings.
    Virtual(Id),
}

pub struct Dataset {
    pub space: Dataspace,
    pub datatype: Arc<FileType>,
    elements: Elements,
    storage: ElementStorage,
    generation: Generation,
}

/// The contents of the two messages of a dataset that can change: its dataspace and its layout.
pub struct ChangingMessages([Vec<u8>; 2]);

impl ChangingMessages {
    pub fn differing_from(self, before: &Self) -> Vec<(MessageType, Vec<u8>)> {
        let messages = [MessageType::DATASPACE, MessageType::LAYOUT].into_iter().zip(self.0);
        messages.zip(&before.0).filter(|((_, now), before)| now != *before).map(|(message, _)| message).collect()
    }
}

impl Dataset {
    /// `data` holds the elements of `plan` as they are stored.
    fn write(&mut self, plan: &Plan, data: &[u8], file: &mut File) -> Result<()> {
        match &mut self.storage {
            _ if plan.is_empty() => Ok(()),
            ElementStorage::Compact(bytes) => {
                self.elements.overwrite(&Tiling::new(plan, plan.extent())?.piece(0), data, bytes, file)
            }
            ElementStorage::Contiguous(contiguous) => contiguous.write(plan, data, &self.elements, file),
            ElementStorage::Chunked(chunked) => chunked.write(plan, data, &self.elements, file),
            ElementStorage::External(external) => external.write(plan, data, &self.elements, file),
            ElementStorage::Virtual(_) => Err(mappings::not_writable()),
        }
    }

    /// The axis along which appends go.
    fn append_axis(&self) -> usize {
        let max_shape = self.space.max_shape();
        let can_grow = |axis: &usize| max_shape[*axis] > self.space.shape[*axis];
        let unlimited = max_shape.iter().position(|&max| max == UNLIMITED);
        unlimited.or_else(|| (0..max_shape.len()).find(can_grow)).unwrap_or(0)
    }

    fn check_resize(&self, shape: &[u64], sizes: Sizes) -> Result<()> {
        let is_chunked = matches!(self.storage, ElementStorage::Chunked(_));
        ensure!(
            is_chunked,
            InvalidInput,
            "only a chunked dataset can change its shape; create it with `unlimited`, or copy it to one that has it"
        );
        check_shape(shape, self.space.max_shape(), self.elements.size, sizes)
    }

    /// Changes the shape, and leaves any new chunks unwritten.
    fn reshape(&mut self, shape: Dims, file: &mut File) -> Result<()> {
        if let ElementStorage::Chunked(chunked) = &mut self.storage {
            chunked.resize(&shape, &self.elements, file)?;
        }
        self.space.shape = shape;
        Ok(())
    }

    pub fn resize(&mut self, shape: Dims, file: &mut File) -> Result<()> {
        self.check_resize(&shape, file.disk.sizes())?;
        let before = self.space.shape.clone();
        if shape.iter().zip(&before).any(|(new, old)| new < old) {
            file.disk.probe()?;
        }
        self.change_shape(shape, file, |dataset, file| match &mut dataset.storage {
            ElementStorage::Chunked(chunked) if chunked.allocates_early => {
                chunked.allocate_beyond(&before, &dataset.elements, file)
            }
            _ => Ok(()),
        })
    }

    /// If `complete` fails, the shape goes back.
    fn change_shape(
        &mut self,
        shape: Dims,
        file: &mut File,
        complete: impl FnOnce(&mut Self, &mut File) -> Result<()>,
    ) -> Result<()> {
        let before = self.space.shape.clone();
        self.reshape(shape, file)?;
        complete(self, file).inspect_err(|error| {
            if self.chunked().is_ok_and(|chunked| chunked.take_back_growth(&before)) {
                self.space.shape = before;
            } else if self.reshape(before, file).is_err() {
                file.disk.fail(error);
            }
        })
    }

    pub(super) fn chunked(&mut self) -> Result<&mut Chunked> {
        match &mut self.storage {
            ElementStorage::Chunked(chunked) => Ok(chunked),
            _ => bail!(InvalidInput, "the dataset is not chunked"),
        }
    }

    /// Whether one of its filters changes values.
    pub fn rounds(&self) -> bool {
        self.as_chunked().is_some_and(|chunked| chunked.pipeline.filters().any(StoredFilter::rounds))
    }

    /// As stored, or nothing for the default of zeros.
    pub fn fill_element(&self) -> &[u8] {
        self.elements.fill.element()
    }

    pub fn protect(&mut self, missing: MissingValues) {
        if let ElementStorage::Chunked(chunked) = &mut self.storage {
            chunked.pipeline.set_missing_values(missing);
        }
    }

    pub(super) fn as_chunked(&self) -> Option<&Chunked> {
        if let ElementStorage::Chunked(chunked) = &self.storage { Some(chunked) } else { None }
    }

    pub fn is_virtual(&self) -> bool {
        matches!(self.storage, ElementStorage::Virtual(_))
    }

    /// Whether it has chunks that are open or parked, which would be lost if it were dropped and loaded again.
    pub fn holds_chunks(&self) -> bool {
        self.as_chunked().is_some_and(|chunked| chunked.cached_bytes() > 0 || chunked.has_parked_chunks())
    }

    pub fn store_chunks(&mut self, file: &mut File) -> Result<()> {
        if let ElementStorage::Chunked(chunked) = &mut self.storage {
            chunked.unpark(&self.elements, file)
        } else {
            Ok(())
        }
    }

    /// Whether any of its contiguous elements are in copies that the next commit brings home.
    pub fn has_copies(&self, disk: &Disk) -> bool {
        let ElementStorage::Contiguous(contiguous) = &self.storage else { return false };
        contiguous
            .extent()
            .is_some_and(|extent| !disk.space().is_fresh(extent.address) && disk.has_copies_within(extent))
    }

    /// Brings the stored elements and their index up to date.
    pub fn stage(&mut self, staging: Staging, disk: &mut Disk) -> Result<()> {
        match &mut self.storage {
            ElementStorage::Chunked(chunked) => chunked.stage(staging, disk),
            ElementStorage::Contiguous(contiguous) => contiguous.write_held(disk),
            _ => Ok(()),
        }
    }

    pub fn changing_messages(&self, sizes: Sizes) -> ChangingMessages {
        ChangingMessages([
            encoded(sizes, |e| self.space.encode(e, self.generation)),
            encoded(sizes, |e| self.layout().encode(e)),
        ])
    }

    /// All messages of a new dataset.
    pub fn describe(&self, out: &mut Messages) -> Result<()> {
        let generation = self.generation;
        out.push(MessageType::DATASPACE, MessageFlags::NONE, |e| self.space.encode(e, generation))?;
        let datatype = self.datatype.part();
        let shared = if datatype.is_shared { MessageFlags::SHARED } else { MessageFlags::NONE };
        out.push(MessageType::DATATYPE, MessageFlags::CONSTANT | shared, |e| _ = e.bytes(datatype.bytes))?;
        out.push(MessageType::FILL_VALUE, MessageFlags::CONSTANT, |e| self.fill_message().encode(e, generation))?;
        match &self.storage {
            ElementStorage::Chunked(chunked) if chunked.is_filtered() => {
                let message = pipeline_message(&chunked.pipeline);
                out.push(MessageType::FILTER_PIPELINE, MessageFlags::CONSTANT, |e| message.encode(e, generation))?;
            }
            ElementStorage::External(external) => {
                out.push(MessageType::EXTERNAL_FILES, MessageFlags::CONSTANT, |e| external.message.encode(e))?;
            }
            _ => {}
        }
        out.push(MessageType::LAYOUT, MessageFlags::NONE, |e| self.layout().encode(e))
    }

    fn layout(&self) -> Layout<'_> {
        match &self.storage {
            ElementStorage::Compact(bytes) => Layout::Compact(bytes),
            ElementStorage::Contiguous(Contiguous { address, size, .. }) => {
                Layout::Contiguous { address: *address, size: Some(*size) }
            }
            ElementStorage::Chunked(chunked) => Layout::Chunked(chunked.store.chunking.clone()),
            ElementStorage::External(external) => Layout::Contiguous { address: None, size: Some(external.size) },
            ElementStorage::Virtual(id) => Layout::Virtual { collection: Some(id.collection), index: id.index },
        }
    }

    fn fill_message(&self) -> FillValue<'_> {
        let allocation_time = match self.storage {
            ElementStorage::Compact(_) => AllocationTime::Early,
            ElementStorage::Contiguous(_) | ElementStorage::External(_) => AllocationTime::Late,
            ElementStorage::Chunked(_) | ElementStorage::Virtual(_) => AllocationTime::Incremental,
        };
        let (fill_time, value) = self.elements.fill.stated();
        // libhdf5 must not leave old bytes where it would take them for pointers.
        let fill_time = if self.elements.has_pointers() { FillTime::OnAllocation } else { fill_time };
        FillValue { allocation_time, fill_time, value }
    }
}

pub fn check_shape(shape: &[u64], max_shape: &[u64], element_size: usize, sizes: Sizes) -> Result<()> {
    ensure!(shape.len() <= MAX_RANK, InvalidInput, "HDF5 allows {MAX_RANK} axes, not {}", shape.len());
    let fits = shape.len() == max_shape.len() && shape.iter().zip(max_shape).all(|(extent, max)| extent <= max);
    ensure!(fits, InvalidInput, "shape {shape:?} does not fit the maximum shape {max_shape:?}");
    // libhdf5 computes with signed offsets.
    let largest = shape.iter().copied().fold(byte_count(shape, element_size)?, u64::max);
    ensure!(i64::try_from(largest).is_ok(), Limit, "shape {shape:?} is too large for HDF5");
    let mut extents = shape.iter().chain(max_shape.iter().filter(|&&max| max != UNLIMITED));
    ensure!(
        extents.all(|&extent| extent <= sizes.max_length()),
        Limit,
        "the file's lengths cannot state shape {shape:?}"
    );
    Ok(())
}

fn pipeline_message(pipeline: &Pipeline) -> FilterPipeline {
    let describe = |filter: &StoredFilter| FilterDescription {
        id: filter.id(),
        name: filter.name().into(),
        is_optional: filter.flags() & StoredFilter::OPTIONAL != 0,
        client_values: filter.client_values().into(),
    };
    FilterPipeline(pipeline.filters().map(describe).collect())
}
