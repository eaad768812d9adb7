//! Dataspaces: an extent with its maximum, and a selection in it.

use arrayio::h5::Dataspace;
use arrayio::{ReadArray, Result};

use crate::failure::ensure;

/// `H5S_UNLIMITED`.
pub const UNLIMITED: u64 = u64::MAX;

/// The values of `H5S_class_t`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SpaceClass {
    Scalar = 0,
    Simple = 1,
    Null = 2,
}

#[derive(Clone)]
pub struct Space {
    pub class: SpaceClass,
    pub elements: Dataspace,
    pub max_shape: Vec<u64>,
}

impl Space {
    /// It is a scalar if it has no axes.
    pub fn new(shape: &[u64], max_shape: Option<&[u64]>) -> Result<Self> {
        let max_shape = max_shape.unwrap_or(shape);
        let fits = shape.iter().zip(max_shape).all(|(&extent, &max)| extent <= max && extent != UNLIMITED);
        ensure!(fits, InvalidInput, "shape {shape:?} is unlimited, or beyond its maximum {max_shape:?}");
        let class = if shape.is_empty() { SpaceClass::Scalar } else { SpaceClass::Simple };
        Ok(Self { class, elements: Dataspace::new(shape)?, max_shape: max_shape.into() })
    }

    /// A null dataspace, or a simple one whose extent is yet to be set.
    pub fn without_extent(class: SpaceClass) -> Result<Self> {
        Ok(Self { class, elements: Dataspace::new([0])?, max_shape: Vec::new() })
    }

    pub fn of(array: &impl ReadArray, max_shape: Option<&[u64]>) -> Result<Self> {
        if array.is_null() { Self::without_extent(SpaceClass::Null) } else { Self::new(array.shape(), max_shape) }
    }

    pub fn selecting(elements: Dataspace) -> Result<Self> {
        Self::new(elements.shape(), None).map(|space| Self { elements, ..space })
    }

    pub fn rank(&self) -> usize {
        self.max_shape.len()
    }

    pub fn shape(&self) -> &[u64] {
        &self.elements.shape()[..self.rank()]
    }

    /// The number of elements, whether they are selected or not.
    pub fn len(&self) -> u64 {
        self.elements.shape().iter().product()
    }

    pub fn selected_len(&self) -> Result<u64> {
        ensure!(self.elements.count().is_some(), InvalidInput, "the selection is unlimited");
        Ok(self.elements.count().unwrap_or_default())
    }

    /// Refuses a simple dataspace whose extent was never set.
    pub fn check_extent(&self) -> Result<()> {
        ensure!(self.class != SpaceClass::Simple || self.rank() > 0, InvalidInput, "the dataspace has no extent");
        Ok(())
    }
}
