//! Checks the data of a call against a dataset, and writes it.

use array_core::internal::{Axis, Dims, Mode, Plan, RawArray, Tiling, element_count, ensure, error, parallel};
use array_core::{Result, Selection};

use super::linear::SLAB_BYTES;
use super::{Dataset, ElementStorage};
use crate::engine::File;
use crate::store::{Extent, unless_damaged};

impl Dataset {
    /// Without `part`, all elements are written.
    pub fn write_slice(&mut self, part: Option<&Selection>, data: RawArray<'_>, file: &mut File) -> Result<()> {
        self.write_converted(part, data, Mode::Checked, file)
    }

    /// `mode` says which numbers may change on their way into the dataset's type.
    pub fn write_converted(
        &mut self,
        part: Option<&Selection>,
        data: RawArray<'_>,
        mode: Mode,
        file: &mut File,
    ) -> Result<()> {
        ensure!(!self.space.is_null, InvalidInput, "a null dataspace has no elements");
        let plan = part.map_or_else(|| Plan::whole(&self.space.shape), |part| Plan::new(part, &self.space.shape))?;
        let data = data.regrouped_for(self.datatype.dtype())?;
        self.datatype.explain_axes(check_data_shape(&data, plan.shape()))?;
        let dtype = self.datatype.dtype();
        let are_other_numbers = data.dtype() != dtype && data.dtype().is_plain_number() && dtype.is_plain_number();
        if let ElementStorage::Contiguous(contiguous) = &mut self.storage
            && are_other_numbers
            && plan.is_whole()
            && contiguous.address.is_none()
            && contiguous.size > parallel::WORTHWHILE_BYTES
        {
            file.disk.catch_up()?;
            return contiguous.write_converted(&data, dtype, mode, &mut file.disk);
        }
        let data = self.datatype.convert_as(data, mode)?;
        file.disk.catch_up()?;
        self.find_heap_room(&plan, file)?;
        file.write_values(data, |bytes, file| self.write(&plan, bytes, file))
    }

    pub fn append(&mut self, data: RawArray<'_>, file: &mut File) -> Result<()> {
        self.check_resize(&self.space.shape, file.disk.sizes())?;
        let data = data.regrouped_for(self.datatype.dtype())?;
        let axis = self.append_axis();
        let mut shape = self.space.shape.clone();
        let start = shape[axis];
        let count = self.datatype.explain_axes(appended_steps(data.shape(), &shape, axis))?;
        shape[axis] = start.saturating_add(count);
        self.check_resize(&shape, file.disk.sizes())?;
        let along =
            |(own, &extent)| if own == axis { Axis::Stride { start, step: 1, count } } else { Axis::whole(extent) };
        let plan = Plan::from_axes(&shape, shape.iter().enumerate().map(along))?;
        let data = self.datatype.convert(data)?;
        file.disk.catch_up()?;
        self.chunked()?.check_encoder()?;
        self.find_heap_room(&plan, file)?;
        file.write_values(data, |bytes, file| {
            self.change_shape(shape, file, |dataset, file| dataset.write(&plan, bytes, file))
        })
    }

    /// Looks where the values of the stored elements near the first of `plan` are, so that new ones can join them.
    fn find_heap_room(&self, plan: &Plan, file: &mut File) -> Result<()> {
        if !self.elements.has_pointers() || !file.lacks_heap_room() || plan.is_empty() {
            return Ok(());
        }
        let size = self.elements.size as u64;
        let mut near = match &self.storage {
            ElementStorage::Compact(bytes) => bytes.clone(),
            ElementStorage::Contiguous(contiguous) => {
                let Some(all) = contiguous.extent() else { return Ok(()) };
                let first = Tiling::new(plan, plan.extent())?.piece(0).span().start;
                let reach = (SLAB_BYTES / size).max(1);
                let start = first.saturating_sub(reach) * size;
                file.disk.read(Extent::new(
                    all.address.plus(start),
                    (2 * reach * size).min((all.size - start) / size * size),
                ))?
            }
            ElementStorage::Chunked(chunked) => {
                let at = Dims::from_slice(Tiling::new(plan, &chunked.store.grid.chunk)?.piece(0).coordinates());
                let Some(entry) = chunked.store.find(&at, &file.disk)? else { return Ok(()) };
                unless_damaged(chunked.decode(&at, entry, &file.disk))?.unwrap_or_default().0
            }
            _ => return Ok(()),
        };
        file.find_heap_room(self.datatype.dtype(), &mut near)
    }

    pub fn write_chunk(&mut self, origin: &[u64], bytes: &[u8], filter_mask: u32, file: &mut File) -> Result<()> {
        ensure!(!self.elements.has_pointers(), InvalidInput, "chunks with pointers cannot be written as stored");
        file.disk.catch_up()?;
        self.chunked()?.write_stored(origin, bytes, filter_mask, &mut file.disk)
    }

    pub fn count_exact_chunks(&mut self, file: &mut File) -> Result<u64> {
        self.chunked()?.count_exact(&mut file.disk)
    }
}

fn check_data_shape(data: &RawArray<'_>, wanted: &[u64]) -> Result<()> {
    let given = data.shape();
    let is_long = |extent: &&u64| **extent != 1;
    let fits = given.iter().filter(is_long).eq(wanted.iter().filter(is_long)) || *given == [element_count(wanted)?];
    ensure!(fits, InvalidInput, "data of shape {given:?} does not fit shape {wanted:?}");
    Ok(())
}

/// How far data of shape `given` reaches along `axis` of a dataset.
fn appended_steps(given: &[u64], shape: &[u64], axis: usize) -> Result<u64> {
    let without_axis =
        |shape: &[u64]| -> Dims { [&shape[..axis], &shape[axis + 1..]].into_iter().flatten().copied().collect() };
    let step = without_axis(shape);
    let step_len = element_count(&step)?;
    match *given {
        _ if given.len() == shape.len() && without_axis(given) == step => Ok(given[axis]),
        _ if *given == *step => Ok(1),
        [len] if axis == 0 && step_len > 0 && len % step_len == 0 => Ok(len / step_len),
        _ => Err(error!(InvalidInput, "data of shape {given:?} does not continue shape {shape:?} along axis {axis}")),
    }
}
