//! Copies an array of any size into a dataset that exists.

use std::borrow::Borrow;

use array_core::internal::{Backend, Context, Mode, bail, check_broadcast, ensure};
use array_core::{Block, Blocks, DType, DynArray, Kind, ReadArray, Result, Selection, Selector, Slice};
use h5_read::Dataset;

use super::array::SourceArray;
use super::blocks::MemoryLimit;
use super::references::has_references;
use crate::{Handle, Location, Writer};

impl Writer {
    /// Sets a part of a dataset as NumPy's `dataset[part] = source` does: `source` is broadcast to the shape of the
    /// part. It is read in bounded memory, so it can be a file of any size.
    ///
    /// A value that would change is an error, unless `source` is a [`cast`](ReadArray::cast). All values are checked
    /// before any is written, so a large source is read twice.
    ///
    /// ```
    /// use h5_write::{DynArray, Writer, sel};
    ///
    /// let mut out = Writer::in_memory();
    /// let grid = out.dataset("grid").shape([100, 3]).create::<f64>()?;
    /// out.assign(&grid, sel![10..], &DynArray::new([1, 2, 3])?)?;
    /// # Ok::<(), h5_write::Error>(())
    /// ```
    ///
    /// # Errors
    /// If there is no such dataset, `part` is no slice of it, or `source` cannot be read, holds references, or does not
    /// fit the part or the type. The dataset is then unchanged.
    ///
    /// Also if a filter or writing fails. A large part is written in steps of up to 32 MiB, or 16,384 variable-length
    /// values, and the steps before the failure stay until a [`rollback`](Self::rollback).
    pub fn assign(
        &mut self,
        dataset: impl Location,
        part: impl Borrow<Selection>,
        source: &impl ReadArray,
    ) -> Result<()> {
        self.assign_to(&dataset, part.borrow(), None, source)
    }

    /// Like [`assign`](Self::assign), for one member of records. The others keep their values.
    ///
    /// # Errors
    /// As for [`assign`](Self::assign), and if there is no such member.
    pub fn assign_field(
        &mut self,
        dataset: impl Location,
        part: impl Borrow<Selection>,
        name: &str,
        source: &impl ReadArray,
    ) -> Result<()> {
        self.assign_to(&dataset, part.borrow(), Some(name), source)
    }

    /// Like [`append`](Self::append), from an array of any size, which is read as by [`assign`](Self::assign). It has the
    /// dataset's shape apart from the axis that grows, or lacks that axis and is one step along it.
    ///
    /// ```
    /// let mut out = h5_write::Writer::in_memory();
    /// out.dataset("log").unlimited(0).write([1, 2])?;
    /// out.append_from("log", &h5_write::DynArray::new([3, 4])?)?;
    /// assert_eq!(out.shape("log")?, [4]);
    /// # Ok::<(), h5_write::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for both of those.
    pub fn append_from(&mut self, dataset: impl Location, source: &impl ReadArray) -> Result<()> {
        let handle = self.handle(&dataset)?;
        let before = self.view(&handle)?.into_dataset()?;
        let prepared = Input::new(source, before.dtype()).and_then(|values| {
            let growth = growth(&before, values.outer_shape())?;
            values.check().map(|()| (values, growth))
        });
        let (values, Growth { axis, steps }) = prepared.context(|| dataset.place()).context(|| self.filename())?;
        let mut shape = before.shape().to_vec();
        let start = before.shape()[axis];
        shape[axis] = start.saturating_add(steps);
        self.resize(&handle, &shape[..])?;
        let is_one_step = values.outer_shape().len() < shape.len();
        let added = if is_one_step { Selector::from(start) } else { Selector::from(start..) };
        let part: Selection = std::iter::repeat_n(Selector::from(..), axis).chain([added]).collect();
        let part = self.view(&handle).and_then(|grown| Slice::new(grown.into_dataset()?, part));
        let written = part.and_then(|part| self.write_values(&handle, &part, None, &values));
        written.inspect_err(|_| _ = self.resize(&handle, before.shape()))
    }

    fn assign_to(
        &mut self,
        at: &dyn Location,
        part: &Selection,
        member: Option<&str>,
        source: &dyn SourceArray,
    ) -> Result<()> {
        let handle = self.handle(at)?;
        let part = Slice::new(self.view(&handle)?.into_dataset()?, part)?;
        let dtype = match member {
            Some(name) => part.field(name)?.dtype().clone(),
            None => part.dtype().clone(),
        };
        let values = Input::new(source, &dtype).and_then(|values| {
            ensure!(!part.is_null(), InvalidInput, "a null dataspace has no elements");
            values.check_broadcast(part.shape()).and_then(|()| values.check()).map(|()| values)
        });
        let values = values.context(|| at.place()).context(|| self.filename())?;
        self.write_values(&handle, &part, member, &values)
    }

    fn write_values(
        &mut self,
        dataset: &Handle,
        part: &Slice<Dataset>,
        member: Option<&str>,
        values: &Input<'_>,
    ) -> Result<()> {
        for block in Blocks::over(part.shape(), part.stored_chunk().unwrap_or_default(), block_length(part.dtype())) {
            let selection = part.selection_in_array(block.selection())?;
            let mut new = values.spread_over(&block)?;
            if let Some(member) = member {
                let old = self.view(dataset)?.into_dataset()?.read_slice_dyn(&selection)?;
                new = with_member(&old, member, &new)?;
            }
            self.write_slice(dataset, selection, new)?;
        }
        Ok(())
    }
}

fn block_length(dtype: &DType) -> u64 {
    MemoryLimit::default().block_length(dtype)
}

/// A source, and how its values become elements.
struct Input<'a> {
    source: &'a dyn SourceArray,
    /// What each value is converted to.
    dtype: DType,
    /// The shape of one element, if the dataset has an array type and the source spells that as further axes, as NumPy does.
    item_shape: Vec<u64>,
}

impl<'a> Input<'a> {
    fn new(source: &'a dyn SourceArray, mut dtype: &DType) -> Result<Self> {
        ensure!(!source.stores_null(), InvalidInput, "the source is a null dataspace, which has no values");
        ensure!(!has_references(source.stored_dtype()), InvalidInput, "references are valid in their own file only");
        let mut item_shape = Vec::new();
        while let Kind::Array(base, shape) = dtype.kind()
            && !matches!(source.stored_dtype().kind(), Kind::Array(..))
        {
            item_shape.extend_from_slice(shape);
            dtype = base;
        }
        Ok(Self { source, dtype: dtype.clone(), item_shape })
    }

    /// The source's shape without the axes that lie within an element.
    fn outer_shape(&self) -> &[u64] {
        let shape = self.source.stored_shape();
        &shape[..shape.len().saturating_sub(self.item_shape.len())]
    }

    fn check_broadcast(&self, part: &[u64]) -> Result<()> {
        check_broadcast(self.source.stored_shape(), &[part, &self.item_shape].concat())
    }

    /// Converts all values on trial, since elements that are overwritten in place cannot be restored.
    fn check(&self) -> Result<()> {
        let shape = self.source.stored_shape();
        let chunk = self.source.stored_chunk().unwrap_or_default();
        self.check_broadcast(self.outer_shape())?;
        let length = block_length(&self.dtype).min(block_length(self.source.stored_dtype()));
        Blocks::over(shape, chunk, length).try_for_each(|block| self.read(&block).map(drop))
    }

    fn read(&self, block: &Block) -> Result<DynArray> {
        let values = self.source.read_block(block)?;
        if self.source.read_mode() == Mode::Cast {
            values.astype(&self.dtype)
        } else {
            values.astype_checked(&self.dtype)
        }
    }

    /// The elements for a block of the part.
    fn spread_over(&self, block: &Block) -> Result<DynArray> {
        let full_shape = [block.shape(), &self.item_shape].concat();
        let full_origin = [block.origin(), &vec![0; self.item_shape.len()]].concat();
        let given = self.source.stored_shape();
        let mut origin = vec![0; given.len()];
        let mut shape = given.to_vec();
        for (own, axis) in (0..given.len()).rev().zip((0..full_shape.len()).rev()).filter(|&(own, _)| given[own] != 1) {
            origin[own] = full_origin[axis];
            shape[own] = full_shape[axis];
        }
        let values = self.read(&Block::new(&origin, &shape))?.broadcast_to(&full_shape)?;
        if self.item_shape.is_empty() {
            return Ok(values);
        }
        // The member of a record is the way to turn axes into an array type.
        DynArray::from_fields(block.shape(), [("items", values)])?.field("items")?.read_dyn()
    }
}

struct Growth {
    axis: usize,
    steps: u64,
}

/// How [`Writer::append`] makes a dataset longer for data of the shape `given`.
fn growth(dataset: &Dataset, given: &[u64]) -> Result<Growth> {
    let shape = dataset.shape();
    let max_shape = dataset.max_shape();
    let unlimited = max_shape.iter().position(Option::is_none);
    let with_room = || shape.iter().zip(max_shape.iter()).position(|(&extent, &max)| max > Some(extent));
    let axis = match unlimited.or_else(with_room) {
        Some(axis) if !dataset.is_null() => axis,
        _ => bail!(InvalidInput, "the dataset cannot grow beyond its shape {shape:?}"),
    };
    let without_axis = |shape: &[u64]| [&shape[..axis], &shape[axis + 1..]].concat();
    if given.len() == shape.len() && without_axis(given) == without_axis(shape) {
        return Ok(Growth { axis, steps: given[axis] });
    }
    let is_one_step = given == without_axis(shape);
    ensure!(is_one_step, InvalidInput, "data of shape {given:?} does not continue shape {shape:?} along axis {axis}");
    Ok(Growth { axis, steps: 1 })
}

fn with_member(records: &DynArray, name: &str, values: &DynArray) -> Result<DynArray> {
    let column = |own: &str| if own == name { Ok(values.clone()) } else { records.field(own)?.read_dyn() };
    let columns = records.dtype().fields().iter().map(|field| Ok((field.name(), column(field.name())?)));
    DynArray::from_fields(records.shape(), columns.collect::<Result<Vec<_>>>()?).context(|| format!("member {name:?}"))
}
