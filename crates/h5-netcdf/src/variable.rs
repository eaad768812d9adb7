//! A variable: a dataset with named dimensions, which is as long as they are.

use std::fmt;
use std::sync::Arc;

use array_core::internal::{Backend, Context, Dims, Plan, StoredOrder, Target, ensure, zeroed_bytes};
use array_core::{DType, Decoded, DynArray, Kind, Limits, ReadArray, Result};
use h5_read::{Attribute, Dataset};

use crate::model::{Dimension, Model, Scale, VariableEntry};
use crate::{names, types};

/// A variable. Through [`ReadArray`] it gives the values as stored; [`decoded`](Self::decoded) gives what they mean.
///
/// Where less was written of it than its unlimited dimension is long, the rest reads as the fill value.
#[derive(Clone)]
pub struct Variable {
    model: Arc<Model>,
    position: usize,
    shape: Dims,
}

impl Variable {
    pub(crate) fn new(model: &Arc<Model>, position: usize) -> Self {
        let shape = model.variables[position].dimensions.iter().map(|&at| model.dimensions[at].length()).collect();
        Self { model: model.clone(), position, shape }
    }

    fn entry(&self) -> &VariableEntry {
        &self.model.variables[self.position]
    }

    /// Its name in its group.
    pub fn name(&self) -> &str {
        names::split(self.path()).1
    }

    /// From the root.
    pub fn path(&self) -> &str {
        &self.entry().path
    }

    /// One for each axis.
    pub fn dimensions(&self) -> Vec<&Dimension> {
        self.entry().dimensions.iter().map(|&at| &self.model.dimensions[at]).collect()
    }

    /// The variable that has the name of the dimension of `axis`, and a value for each of its positions.
    pub fn coordinate(&self, axis: usize) -> Option<Self> {
        let dimension = &self.model.dimensions[*self.entry().dimensions.get(axis)?];
        let position = *self.model.variables_by_path.get(&dimension.path)?;
        let is_coordinate =
            dimension.storage == Scale::Coordinate && self.model.variables[position].dimensions.len() == 1;
        is_coordinate.then(|| Self::new(&self.model, position))
    }

    /// Its attributes, without those of netCDF's own bookkeeping.
    ///
    /// # Errors
    /// If they cannot be listed.
    pub fn attrs(&self) -> Result<Vec<Attribute>> {
        names::shown_attributes(self.dataset())
    }

    /// # Errors
    /// If there is no such attribute.
    pub fn attr(&self, name: &str) -> Result<Attribute> {
        self.dataset().attr(name)
    }

    /// The dataset that stores it, which knows its chunks and filters.
    pub fn dataset(&self) -> &Dataset {
        &self.entry().dataset
    }

    /// The values as stored, in the variable's shape.
    pub(crate) fn padded(&self) -> Result<Decoded> {
        let stored = Decoded::of(self.dataset().clone());
        if self.is_short() { stored.padded(&self.shape, self.fill_value()?) } else { Ok(stored) }
    }

    fn is_short(&self) -> bool {
        *self.shape != *self.dataset().shape()
    }

    fn fill_value(&self) -> Result<DynArray> {
        let dataset = self.dataset();
        let dtype = self.dtype();
        if dataset.has_attr(names::FILL_VALUE)? {
            let fill = dataset.attr(names::FILL_VALUE)?.read_dyn()?;
            ensure!(fill.values().len() == 1, Corrupt, "{} is not one value", names::FILL_VALUE);
            return fill.astype(dtype).context(|| names::FILL_VALUE);
        }
        match (dataset.fill_value()?, types::default_fill(dtype)?, dtype.kind()) {
            (Some(fill), ..) => Ok(fill),
            (_, Some(fill), _) => fill.astype(dtype),
            (.., Kind::VarString(_)) => DynArray::new(""),
            (.., Kind::Sequence(base)) => {
                DynArray::from_sequences(base, [DynArray::from_bytes([0], (**base).clone(), Vec::new())?])
            }
            _ => DynArray::from_bytes((), dtype.clone(), zeroed_bytes(dtype.size() as u64)?),
        }
    }
}

impl Backend for Variable {
    fn stored_shape(&self) -> &[u64] {
        &self.shape
    }

    fn stored_dtype(&self) -> &DType {
        self.dataset().dtype()
    }

    fn fill(&self, plan: &Plan, target: &mut Target<'_>) -> Result<()> {
        if self.is_short() { self.padded()?.fill(plan, target) } else { self.dataset().fill(plan, target) }
    }

    fn stored_chunk(&self) -> Option<&[u64]> {
        self.dataset().stored_chunk()
    }

    fn stored_order(&self) -> Option<StoredOrder> {
        self.dataset().stored_order()
    }

    fn read_limits(&self) -> &Limits {
        self.dataset().read_limits()
    }

    fn error_place(&self) -> String {
        self.dataset().error_place()
    }

    fn check_readable(&self) -> Result<()> {
        self.dataset().check_readable()
    }
}

impl ReadArray for Variable {}

impl fmt::Debug for Variable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Variable").field("path", &self.path()).field("shape", &self.shape).finish_non_exhaustive()
    }
}
