//! The generator's steps that make datasets and fill them.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use fastrand::Rng;
use h5_write::{DatasetBuilder, DynArray, Selection, Selector};
use serde_json::json;

use super::elements::{Elements, pick};
use super::generator::Generator;
use super::model::{Array, Id, Object, points};

/// Datasets do not grow beyond about this many elements.
const LARGE: u64 = 3000;

impl Generator {
    pub fn add_dataset(&mut self) -> Result<()> {
        let ((parent, name), (elements, committed)) = (self.new_place(), self.any_type()?);
        let shape = random_shape(&mut self.rng);
        let maximum = (!shape.is_empty() && self.rng.u8(..4) > 0).then(|| random_maximum(&mut self.rng, &shape));
        // libhdf5 cannot supply a fill value with pointers in a file that is open for reading only.
        let has_fill = matches!(elements, Elements::Fixed(_)) && self.rng.bool();
        let fill = if has_fill { self.values(&elements, &[1])?.0 } else { elements.zero()? };
        let mut array = Array { shape, maximum, fill: self.spell(&fill)?.remove(0), written: BTreeMap::new() };
        let (data, values) = self.values(&elements, &array.shape)?;

        let builder = self.out.dataset((&self.handles[parent], &name));
        let builder = match committed {
            Some(datatype) => builder.dtype(datatype),
            None => builder.dtype(data.dtype()),
        };
        let (handle, array) = if self.rng.u8(..20) == 0 {
            (builder.write(DynArray::null(data.dtype().clone()))?, None)
        } else {
            let builder = if has_fill { builder.fill_value(fill) } else { builder };
            let builder = random_storage(&mut self.rng, builder, &array, data.dtype().size());
            if self.rng.bool() {
                array.written.extend(points(array.shape.iter().map(|&extent| 0..extent)).into_iter().zip(values));
                (builder.write(data)?, Some(array))
            } else {
                (builder.create_dyn()?, Some(array))
            }
        };
        let id = self.add((parent, name), handle, Object::new("dataset", array));
        self.types.insert(id, elements);
        Ok(())
    }

    pub fn write_slice(&mut self) -> Result<()> {
        let Some((id, shape)) = self.any_array(|array| !array.shape.contains(&0)) else { return Ok(()) };
        let (selection, axes) = random_selection(&mut self.rng, &shape);
        let data = self.put(id, &axes)?;
        Ok(self.out.write_slice(&self.handles[id], selection, data)?)
    }

    pub fn append(&mut self) -> Result<()> {
        let unlimited_axis = |array: &Array| array.maximum.as_ref()?.iter().position(Option::is_none);
        let has_room = |array: &Array| unlimited_axis(array).is_some() && array.shape.iter().product::<u64>() < LARGE;
        let Some((id, mut shape)) = self.any_array(has_room) else { return Ok(()) };
        let axis = unlimited_axis(self.array(id)?).context("no unlimited axis")?;
        let mut axes: Vec<Vec<u64>> = shape.iter().map(|&extent| (0..extent).collect()).collect();
        let length = self.rng.u64(..if shape.len() == 1 { 300 } else { 5 });
        axes[axis] = (shape[axis]..shape[axis] + length).collect();
        shape[axis] += length;
        self.array(id)?.resize(shape);
        let data = self.put(id, &axes)?;
        Ok(self.out.append(&self.handles[id], data)?)
    }

    /// Datasets that a region points into only grow.
    pub fn resize(&mut self) -> Result<()> {
        let Some((id, old)) = self.any_array(|array| array.maximum.is_some()) else { return Ok(()) };
        let maximum = self.array(id)?.maximum.clone();
        let may_shrink = !self.model.referenced.contains(&id);
        let extent = |(&extent, limit): (&u64, Option<u64>)| {
            self.rng.u64(if may_shrink { extent / 3 } else { extent }..=limit.unwrap_or(extent + 3))
        };
        let shape: Vec<u64> = old.iter().zip(maximum.unwrap_or_default()).map(extent).collect();
        self.out.resize(&self.handles[id], &shape)?;
        self.array(id)?.resize(shape);
        Ok(())
    }

    pub fn add_region(&mut self) -> Result<()> {
        let has_elements = |array: &Array| !array.shape.is_empty() && !array.shape.contains(&0);
        let Some((id, shape)) = self.any_array(has_elements) else { return Ok(()) };
        let (selection, axes) = random_selection(&mut self.rng, &shape);
        let reference = self.out.region_reference(&self.handles[id], selection)?;
        let count: usize = axes.iter().map(Vec::len).product();
        self.spellings.insert(reference.clone(), json!({ "target": self.model.reference(id), "count": count }));
        self.targets.regions.push(reference);
        Ok(())
    }

    /// A random one of the datasets that are `wanted`, and its shape.
    fn any_array(&mut self, wanted: impl Fn(&Array) -> bool) -> Option<(Id, Vec<u64>)> {
        let id = self.any(|object| object.array.as_ref().is_some_and(&wanted))?;
        Some((id, self.array(id).ok()?.shape.clone()))
    }

    fn array(&mut self, id: Id) -> Result<&mut Array> {
        self.model.objects[id].array.as_mut().context("not an array")
    }

    /// Puts random elements at the outer product of `axes` in the model, and returns them.
    fn put(&mut self, id: Id, axes: &[Vec<u64>]) -> Result<DynArray> {
        let shape: Vec<u64> = axes.iter().map(|axis| axis.len() as u64).collect();
        let (data, values) = self.values(&self.types[&id].clone(), &shape)?;
        self.array(id)?.written.extend(points(axes.iter().map(|axis| axis.iter().copied())).into_iter().zip(values));
        Ok(data)
    }
}

fn random_shape(rng: &mut Rng) -> Vec<u64> {
    let rank = pick(rng, &[0, 1, 1, 1, 2, 2, 2, 3, 4]);
    let longest = f64::powf(pick(rng, &[10.0, 100.0, 100.0, LARGE as f64]), 1.0 / f64::from(rank)).ceil() as u64;
    (0..rank).map(|_| if rng.u8(..20) == 0 { 0 } else { rng.u64(1..=longest) }).collect()
}

fn random_maximum(rng: &mut Rng, shape: &[u64]) -> Vec<Option<u64>> {
    let unlimited = pick(rng, &[0.0, 0.5, 0.8]);
    shape.iter().map(|extent| (rng.f64() >= unlimited).then(|| (extent + pick(rng, &[0, 0, 5])).max(1))).collect()
}

fn random_storage<'a>(rng: &mut Rng, builder: DatasetBuilder<'a>, array: &Array, size: usize) -> DatasetBuilder<'a> {
    let mut builder = builder.shape(&array.shape);
    let Some(maximum) = &array.maximum else {
        let fits_header = array.shape.iter().product::<u64>() * (size as u64) < 20_000;
        return if fits_header && rng.bool() { builder.compact() } else { builder };
    };
    let limits: Vec<u64> = maximum.iter().map(|limit| limit.unwrap_or(u64::MAX)).collect();
    let longest = pick(rng, &[1, 3, 10, 300]);
    let extent = |(limit, extent): (&u64, &u64)| rng.u64(1..=longest).min(*limit).min(extent + 8);
    let chunks: Vec<u64> = limits.iter().zip(&array.shape).map(extent).collect();
    builder = builder.max_shape(&limits);
    // With a filter, the writer has to choose chunks if none are given.
    let is_deflated = rng.bool();
    builder = if is_deflated { builder.deflate(rng.u32(..=9)) } else { builder };
    builder = if is_deflated && rng.u8(..8) == 0 { builder } else { builder.chunks(&chunks) };
    builder = if rng.u8(..3) == 0 { builder.shuffle() } else { builder };
    if rng.u8(..4) == 0 { builder.fletcher32() } else { builder }
}

/// A selection without repeats, and the indices that it takes from each axis.
fn random_selection(rng: &mut Rng, shape: &[u64]) -> (Selection, Vec<Vec<u64>>) {
    let axis = |&extent: &u64| {
        let start = rng.u64(..extent);
        let step = pick(rng, &[1, 1, 1, 2, 7]);
        let range = if rng.u8(..4) == 0 { 0..extent } else { start..rng.u64(start + 1..=extent) };
        let mut indices: Vec<u64> = range.clone().step_by(step).collect();
        if rng.u8(..6) > 0 {
            return (Selector::from(range).step_by(step), indices);
        }
        rng.shuffle(&mut indices);
        (Selector::from(&indices), indices)
    };
    let (selectors, axes): (Vec<Selector>, _) = shape.iter().map(axis).unzip();
    (selectors.into_iter().collect(), axes)
}
