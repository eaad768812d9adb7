//! Checks the data of a call against a dataset, and writes it.

use array_core::internal::{Axis, Dims, Plan, RawArray, element_count, ensure, error};
use array_core::{Result, Selection};

use super::Dataset;
use crate::engine::File;

impl Dataset {
    /// Without `part`, all elements are written.
    pub fn write_slice(&mut self, part: Option<&Selection>, data: RawArray<'_>, file: &mut File) -> Result<()> {
        ensure!(!self.space.is_null, InvalidInput, "a null dataspace has no elements");
        let plan = part.map_or_else(|| Plan::whole(&self.space.shape), |part| Plan::new(part, &self.space.shape))?;
        check_data_shape(&data, plan.shape())?;
        let bytes = self.datatype.store(data, file)?;
        self.write(&plan, &bytes, file)
    }

    pub fn append(&mut self, data: RawArray<'_>, file: &mut File) -> Result<()> {
        self.check_resize(&self.space.shape, file.disk.sizes())?;
        let axis = self.append_axis();
        let mut shape = self.space.shape.clone();
        let start = shape[axis];
        let count = appended_steps(data.shape(), &shape, axis)?;
        shape[axis] = start.saturating_add(count);
        self.check_resize(&shape, file.disk.sizes())?;
        let along =
            |(own, &extent)| if own == axis { Axis::Stride { start, step: 1, count } } else { Axis::whole(extent) };
        let plan = Plan::from_axes(&shape, shape.iter().enumerate().map(along))?;
        let bytes = self.datatype.store(data, file)?;
        self.chunked()?.check_encoder()?;
        self.change_shape(shape, file, |dataset, file| dataset.write(&plan, &bytes, file))
    }

    pub fn write_chunk(&mut self, origin: &[u64], bytes: &[u8], filter_mask: u32, file: &mut File) -> Result<()> {
        ensure!(!self.elements.has_pointers(), InvalidInput, "chunks with pointers cannot be written as stored");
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
