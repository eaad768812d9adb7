//! A dataset between commits: its shape, its elements' storage, and the messages that describe both.

mod builder;
mod chunk_shape;
mod chunked;
mod contiguous;
mod fill;
mod settings;
mod writing;

use std::sync::Arc;

use array_core::Result;
use array_core::internal::{Dims, Plan, Tiling, bail, byte_count, ensure};
pub use builder::DatasetBuilder;
use chunked::Chunked;
use contiguous::Contiguous;
use fill::Fill;
use h5_filters::{Pipeline, StoredFilter};
use h5_format::message::{
    AllocationTime, Dataspace, FillTime, FillValue, FilterDescription, FilterPipeline, Layout, MAX_RANK, MessageFlags,
    MessageType,
};
pub use writing::CacheAccount;

use crate::Format;
use crate::datatype::FileType;
use crate::file::{Disk, File};
use crate::object::Messages;

/// What each kind of storage has to know of the elements.
pub struct Elements {
    size: usize,
    has_pointers: bool,
    fill: Fill,
}

enum Storage {
    Compact(Vec<u8>),
    Contiguous(Contiguous),
    Chunked(Box<Chunked>),
}

pub struct Dataset {
    pub space: Dataspace,
    pub datatype: Arc<FileType>,
    elements: Elements,
    storage: Storage,
    /// The axis along which appends go.
    growing_axis: usize,
}

impl Dataset {
    /// `data` holds the elements of `plan` as they are stored.
    fn write(&mut self, plan: &Plan, data: &[u8], file: &mut File) -> Result<()> {
        match &mut self.storage {
            _ if plan.is_empty() => Ok(()),
            Storage::Compact(bytes) => {
                Tiling::new(plan, plan.extent())?.piece(0).gather(data, bytes, self.elements.size)
            }
            Storage::Contiguous(contiguous) => contiguous.write(plan, data, &self.elements, file),
            Storage::Chunked(chunked) => chunked.write(plan, data, &self.elements, file),
        }
    }

    fn check_resize(&self, shape: &[u64]) -> Result<()> {
        let is_chunked = matches!(self.storage, Storage::Chunked(_));
        ensure!(is_chunked, InvalidInput, "only a chunked dataset can change its shape; create it with `unlimited`");
        check_shape(shape, self.space.max_shape(), self.elements.size)
    }

    fn resize(&mut self, shape: Dims, file: &mut File) -> Result<()> {
        self.check_resize(&shape)?;
        let shrinking: Vec<_> = (0..shape.len()).filter(|&axis| shape[axis] < self.space.shape[axis]).collect();
        if let Storage::Chunked(chunked) = &mut self.storage
            && !shrinking.is_empty()
        {
            // The edges come first, since only they can fail.
            shrinking.into_iter().try_for_each(|axis| chunked.clear_edge(axis, shape[axis], &self.elements, file))?;
            chunked.drop_outside(&shape, &mut file.disk);
        }
        self.space.shape = shape;
        Ok(())
    }

    /// Grows to `shape` and writes the new part, or does neither.
    fn extend(&mut self, shape: Dims, plan: &Plan, data: &[u8], file: &mut File) -> Result<()> {
        self.chunked()?.check_encoder()?;
        let before = std::mem::replace(&mut self.space.shape, shape);
        self.write(plan, data, file).inspect_err(|error| {
            if self.resize(before, file).is_err() {
                file.disk.fail(error);
            }
        })
    }

    fn chunked(&mut self) -> Result<&mut Chunked> {
        match &mut self.storage {
            Storage::Chunked(chunked) => Ok(chunked),
            _ => bail!(InvalidInput, "the dataset is not chunked"),
        }
    }

    pub fn commit(&mut self, format: Format, out: &mut Messages, disk: &mut Disk) -> Result<()> {
        let generation = format.generation();
        out.push(MessageType::DATASPACE, MessageFlags::NONE, |e| self.space.encode(e, generation))?;
        let datatype = self.datatype.part();
        let shared = if datatype.is_shared { MessageFlags::SHARED } else { MessageFlags::NONE };
        out.push(MessageType::DATATYPE, MessageFlags::CONSTANT | shared, |e| _ = e.bytes(datatype.bytes))?;
        out.push(MessageType::FILL_VALUE, MessageFlags::CONSTANT, |e| self.fill_message().encode(e, generation))?;
        let layout = match &mut self.storage {
            Storage::Compact(bytes) => Layout::Compact(bytes),
            Storage::Contiguous(Contiguous { address, size, .. }) => {
                Layout::Contiguous { address: *address, size: Some(*size) }
            }
            Storage::Chunked(chunked) => {
                if chunked.is_filtered() {
                    let message = pipeline_message(&chunked.pipeline);
                    out.push(MessageType::FILTER_PIPELINE, MessageFlags::CONSTANT, |e| message.encode(e, generation))?;
                }
                Layout::Chunked(chunked.commit(&self.space, format, disk)?)
            }
        };
        out.push(MessageType::LAYOUT, MessageFlags::NONE, |e| layout.encode(e))
    }

    fn fill_message(&self) -> FillValue<'_> {
        let allocation_time = match self.storage {
            Storage::Compact(_) => AllocationTime::Early,
            Storage::Contiguous(_) => AllocationTime::Late,
            Storage::Chunked(_) => AllocationTime::Incremental,
        };
        // libhdf5 must not leave old bytes where it would take them for pointers.
        let fill_time = if self.elements.has_pointers { FillTime::OnAllocation } else { FillTime::IfSet };
        FillValue { allocation_time, fill_time, value: self.elements.fill.element() }
    }

    pub fn catch_up(&mut self, disk: &mut Disk) -> Result<()> {
        match &mut self.storage {
            Storage::Chunked(chunked) => chunked.store.catch_up(disk),
            _ => Ok(()),
        }
    }
}

pub fn check_shape(shape: &[u64], max_shape: &[u64], element_size: usize) -> Result<()> {
    ensure!(shape.len() <= MAX_RANK, InvalidInput, "HDF5 allows {MAX_RANK} axes, not {}", shape.len());
    let fits = shape.len() == max_shape.len() && shape.iter().zip(max_shape).all(|(extent, max)| extent <= max);
    ensure!(fits, InvalidInput, "shape {shape:?} does not fit the maximum shape {max_shape:?}");
    // libhdf5 computes with signed offsets.
    let largest = shape.iter().copied().fold(byte_count(shape, element_size)?, u64::max);
    ensure!(i64::try_from(largest).is_ok(), Limit, "shape {shape:?} is too large for HDF5");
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
