//! What has to change in the copies of variables and dimensions, so that netCDF reads in them what it read before.

use std::collections::HashMap;

use array_core::{Array, ReadArray, Result};
use h5_read::{Attribute, Dataset, Node, Object};

use super::{DIMENSION_ID, IDS_OF_AXES, Netcdf, ids_in, stated_id};
use crate::copy::by_object::{ByObject, is_same_file};
use crate::copy::survey::{Extent, Survey};
use crate::{Handle, Writer};

/// How the copies of variables and dimensions differ from their originals.
#[derive(Default)]
pub struct Amendments {
    ids: ByObject<Ids>,
    pub shapes: ByObject<Vec<u64>>,
    /// The datasets that are shorter or longer than others on one of their unlimited dimensions.
    pub uneven: ByObject<()>,
}

/// `None` drops the attribute.
struct Ids {
    own: Option<i32>,
    of_axes: Option<Vec<i32>>,
}

impl Amendments {
    /// Writes the attribute with new ids, if it is one that needs them. Tells whether it was.
    pub fn replace(&self, writer: &mut Writer, original: &Node, copy: &Handle, attribute: &Attribute) -> Result<bool> {
        let ids = match (attribute.name(), self.ids.get(original)) {
            (DIMENSION_ID, Some(ids)) => ids.own.map(|id| vec![id]),
            (IDS_OF_AXES, Some(ids)) => ids.of_axes.clone(),
            _ => return Ok(false),
        };
        if let Some(Ok(ids)) = ids.map(|ids| Array::from_shape_vec(attribute.shape(), ids)) {
            writer.set_attr_as(copy, attribute.name(), &ids, attribute.stored_type()?)?;
        }
        Ok(true)
    }

    /// States the id of a dimension that had it only from its place in the file.
    pub fn complete(&self, writer: &mut Writer, original: &Node, copy: &Handle) -> Result<()> {
        match self.ids.get(original) {
            Some(Ids { own: Some(id), .. }) if !original.has_attr(DIMENSION_ID)? => {
                writer.set_attr(copy, DIMENSION_ID, *id)
            }
            _ => Ok(()),
        }
    }
}

/// A variable that can grow.
struct Growing<'a> {
    variable: &'a Dataset,
    /// Of what is taken of it.
    shape: Vec<u64>,
    is_copied: bool,
    /// Each unlimited axis, with the position of its dimension.
    axes: Vec<(usize, usize)>,
}

/// The lengths of the variables along an unlimited dimension. The longest is that of the dimension.
#[derive(Clone, Copy, Default)]
struct Lengths {
    longest: u64,
    longest_copied: u64,
    shortest_copied: Option<u64>,
}

impl Netcdf {
    /// The dimensions that are copied get ids from `first_id` on.
    pub fn amendments(&self, survey: &Survey, first_id: i32) -> Result<Amendments> {
        let mut amendments = Amendments::default();
        self.renumber(survey, first_id, &mut amendments);
        self.keep_lengths(survey, &mut amendments)?;
        Ok(amendments)
    }

    /// Programs for netCDF's classic model take it that the ids count from 0 without a gap.
    fn renumber(&self, survey: &Survey, first_id: i32, amendments: &mut Amendments) {
        let mut kept = Vec::from_iter(0..self.dimensions.len());
        kept.retain(|&position| survey.item_of(&self.dimensions[position].scale).is_some());
        if kept.len() == self.dimensions.len() && first_id == 0 {
            return;
        }
        kept.sort_by_key(|&position| self.dimensions[position].id);
        let new_ids: HashMap<usize, i32> = kept.into_iter().zip(first_id..=i32::MAX).collect();
        let id_in_destination = |scale: &Dataset| match survey.shared.get(scale) {
            Some(shared) => shared.dimension_id,
            None => stated_id(scale).filter(|_| survey.is_within_file),
        };
        let new_id = |position: Option<usize>| {
            new_ids.get(&position?).copied().or_else(|| id_in_destination(&self.dimensions[position?].scale))
        };
        for item in survey.items.iter().filter(|item| is_same_file(&item.object, &self.file)) {
            let Object::Dataset(dataset) = &item.object else { continue };
            let of_axes: Vec<_> = self.axes_of(dataset).into_iter().map(new_id).collect();
            let as_dimension = new_id(self.by_scale.get(&dataset.id()).copied());
            // Some versions of netCDF give ordinary variables the id of their first dimension.
            let own =
                as_dimension.or_else(|| *of_axes.first().filter(|_| !ids_in(dataset, DIMENSION_ID).is_empty())?);
            amendments.ids.add(dataset, Ids { own, of_axes: of_axes.into_iter().collect() });
        }
    }

    /// netCDF reads the shorter variables of an unlimited dimension as if they were padded with their fill values. If
    /// the longest is left out, they are padded for real.
    fn keep_lengths(&self, survey: &Survey, amendments: &mut Amendments) -> Result<()> {
        let growing: Vec<_> = self.variables.iter().filter_map(|variable| self.growing(variable, survey)).collect();
        let lengths = self.lengths(&growing);
        for Growing { variable, shape: unpadded, axes, .. } in growing.iter().filter(|growing| growing.is_copied) {
            let mut shape = unpadded.clone();
            for &(axis, dimension) in axes {
                let Lengths { longest, longest_copied, shortest_copied } = lengths[dimension];
                let shares_dimension =
                    survey.is_within_file && survey.item_of(&self.dimensions[dimension].scale).is_none();
                if longest_copied < longest && !shares_dimension {
                    shape[axis] = longest;
                }
                if shortest_copied != Some(longest) {
                    amendments.uneven.add(variable, ());
                }
            }
            // Without a fill value the padding would be zeros, which netCDF takes for data.
            if shape != *unpadded && (variable.dtype().has_pointers() || variable.fill_value()?.is_some()) {
                amendments.shapes.add(variable, shape);
            }
        }
        for (dimension, lengths) in self.dimensions.iter().zip(lengths) {
            let own = survey.shape_of(&dimension.scale).first().copied();
            let is_even = |shortest| shortest == lengths.longest && own == Some(shortest);
            if !lengths.shortest_copied.is_none_or(is_even) {
                amendments.uneven.add(&dimension.scale, ());
            }
        }
        Ok(())
    }

    fn growing<'a>(&self, variable: &'a Dataset, survey: &Survey) -> Option<Growing<'a>> {
        let max_shape = Some(variable.max_shape()).filter(|max_shape| max_shape.contains(&None))?;
        let axes = self.axes_of(variable).into_iter().enumerate().filter(|&(axis, _)| max_shape[axis].is_none());
        let axes = axes.filter_map(|(axis, dimension)| Some((axis, dimension?))).collect();
        let is_copied = survey.item_of(variable).is_some_and(|item| item.extent == Extent::Whole);
        Some(Growing { variable, shape: survey.shape_of(variable), is_copied, axes })
    }

    /// By the position of the dimension.
    fn lengths(&self, growing: &[Growing<'_>]) -> Vec<Lengths> {
        let mut all = vec![Lengths::default(); self.dimensions.len()];
        for Growing { shape, is_copied, axes, .. } in growing {
            for &(axis, dimension) in axes {
                let length = shape[axis];
                let lengths = &mut all[dimension];
                lengths.longest = lengths.longest.max(length);
                if *is_copied {
                    lengths.longest_copied = lengths.longest_copied.max(length);
                    lengths.shortest_copied = Some(lengths.shortest_copied.unwrap_or(length).min(length));
                }
            }
        }
        all
    }
}
