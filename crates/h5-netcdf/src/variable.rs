//! A variable: a dataset with named dimensions, which is as long as they are.

use std::fmt;
use std::sync::Arc;

use array_core::internal::{Backend, Dims, Plan, Target};
use array_core::{ByteOrder, DType, Decoded, ReadArray, Result};
use h5_conventions::netcdf::{self, Scale};
use h5_read::{Attribute, Dataset};

use crate::catalog::{Catalog, Dimension};
use crate::names;

/// A variable. Through [`ReadArray`] it gives the values as stored; [`decoded`](Self::decoded) gives what they mean.
///
/// A variable can have fewer records than its unlimited dimension. The missing ones read as its fill value.
#[derive(Clone)]
pub struct Variable {
    catalog: Arc<Catalog>,
    position: usize,
    shape: Dims,
}

impl Variable {
    pub(crate) fn new(catalog: &Arc<Catalog>, position: usize) -> Self {
        let dimensions = &catalog.model.variables[position].dimensions;
        let shape = dimensions.iter().map(|&at| catalog.dimensions[at].length()).collect();
        Self { catalog: catalog.clone(), position, shape }
    }

    /// A dataset of a file that is not netCDF's, so that its attributes can be applied.
    pub(crate) fn alone(dataset: &Dataset) -> Self {
        Self::new(&Arc::new(Catalog::new(netcdf::Model::of_dataset(dataset))), 0)
    }

    pub(crate) fn is_alone(&self) -> bool {
        self.catalog.model.groups.is_empty()
    }

    fn entry(&self) -> &netcdf::Variable {
        &self.catalog.model.variables[self.position]
    }

    /// Its name in its group.
    pub fn name(&self) -> &str {
        names::split(self.path()).1
    }

    /// Its path from the root.
    pub fn path(&self) -> &str {
        &self.entry().path
    }

    /// The dimension of each axis.
    pub fn dimensions(&self) -> Vec<&Dimension> {
        self.entry().dimensions.iter().map(|&at| &self.catalog.dimensions[at]).collect()
    }

    /// The coordinate variable of `axis`: the one-dimensional variable that has the name of the axis's dimension.
    pub fn coordinate(&self, axis: usize) -> Option<Self> {
        let dimension = &self.catalog.model.dimensions[*self.entry().dimensions.get(axis)?];
        let position = *self.catalog.variables_by_path.get(&dimension.path)?;
        let is_coordinate = matches!(dimension.scale, Scale::Coordinate(_))
            && self.catalog.model.variables[position].dimensions.len() == 1;
        is_coordinate.then(|| Self::new(&self.catalog, position))
    }

    /// The variable that its attribute `bounds` or `climatology` names, which holds the edges of its cells.
    pub fn bounds(&self) -> Option<Self> {
        self.catalog.bounds_of(self.position).map(|position| Self::new(&self.catalog, position))
    }

    /// The variable whose [`bounds`](Self::bounds) these are.
    pub(crate) fn bounded_coordinate(&self) -> Option<Self> {
        self.catalog.bounded_by(self.position).map(|position| Self::new(&self.catalog, position))
    }

    /// The name of its compound, enum or variable-length type. As in netCDF-C, it is the first named type that is equal.
    pub fn type_name(&self) -> Option<&str> {
        let in_memory = |dtype: &DType| dtype.with_order(ByteOrder::NATIVE);
        let is_equal = |dtype| in_memory(dtype) == in_memory(self.dtype());
        let named = self.catalog.model.types.iter().find(|named| named.dtype().is_ok_and(is_equal))?;
        Some(names::split(named.path()).1)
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
        if self.is_short() { stored.padded(&self.shape, netcdf::padding_of(self.dataset())?) } else { Ok(stored) }
    }

    fn is_short(&self) -> bool {
        *self.shape != *self.dataset().shape()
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

    fn underlying(&self) -> Option<&dyn Backend> {
        Some(self.dataset())
    }
}

impl ReadArray for Variable {}

impl fmt::Debug for Variable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Variable").field("path", &self.path()).field("shape", &self.shape).finish_non_exhaustive()
    }
}
