//! Writes the stored values of variables.
//!
//! A variable is as long as its dimensions. Along an unlimited one, its dataset ends after what has been written of it.

use std::borrow::Borrow;
use std::iter::zip;

use array_core::internal::ensure;
use array_core::{Block, Result, Selection, ToArray, ToShape};
use h5_write::Location;

use super::Writer;
use super::books::VariableState;

impl Writer {
    /// Writes stored values, not decoded ones, into the box that starts at `origin` and has the shape of `data`. That may
    /// lack leading axes of length 1. Unlimited dimensions grow as needed.
    ///
    /// # Errors
    /// If there is no such variable, the box passes the end of a fixed dimension, or a value does not fit the type.
    pub fn write(&mut self, variable: impl Location, origin: impl ToShape, data: impl ToArray) -> Result<()> {
        let path = self.path_of(variable)?;
        let extent = self.out.shape(&self.books.variable(&path)?.stored)?;
        let origin = origin.to_shape()?;
        let lengths = data.to_raw()?.shape().to_vec();
        let rank = extent.len();
        ensure!(origin.len() == rank && lengths.len() <= rank, InvalidInput, "{path} has {rank} axes");
        let block = Block::new(&origin, &[vec![1; rank - lengths.len()], lengths].concat());
        let ends = zip(&origin, block.shape()).map(|(start, length)| start.saturating_add(*length));
        let shape: Vec<_> = zip(ends, extent).map(|(end, extent)| end.max(extent)).collect();
        self.grow_and_write(&path, &shape, &block.selection(), data)
    }

    /// Writes stored values to a part of a variable's present [`shape`](Self::shape).
    ///
    /// # Errors
    /// As for [`h5_write::Writer::write_slice`].
    pub fn write_slice(
        &mut self,
        variable: impl Location,
        part: impl Borrow<Selection>,
        data: impl ToArray,
    ) -> Result<()> {
        let path = self.path_of(variable)?;
        self.grow_and_write(&path, &self.shape(&path)?, part.borrow(), data)
    }

    /// Adds stored values along a variable's first unlimited dimension, after those that were written of this variable.
    /// So a record is added by one call for each variable, in any order.
    ///
    /// # Errors
    /// As for [`h5_write::Writer::append`].
    pub fn append(&mut self, variable: impl Location, data: impl ToArray) -> Result<()> {
        self.out.append(&self.books.variable(&self.path_of(variable)?)?.stored, data)
    }

    /// Gives a variable other lengths along its unlimited dimensions, each of which is as long as its longest variable.
    ///
    /// # Errors
    /// If there is no such variable, or the shape would change a fixed dimension.
    pub fn resize(&mut self, variable: impl Location, shape: impl ToShape) -> Result<()> {
        let variable = self.books.variable(&self.path_of(variable)?)?;
        let shape = shape.to_shape()?;
        self.check_fixed_dimensions(variable, &shape)?;
        self.out.resize(&variable.stored, &shape[..])
    }

    /// The present lengths of a variable's dimensions.
    ///
    /// # Errors
    /// If there is no such variable.
    pub fn shape(&self, variable: impl Location) -> Result<Vec<u64>> {
        let variable = self.books.variable(&self.path_of(variable)?)?;
        let mut shape = self.out.shape(&variable.stored)?;
        for (length, path) in zip(&mut shape, &variable.dimensions) {
            let unlimited = self.books.dimensions.get(path).filter(|dimension| dimension.length.is_none());
            for user in unlimited.iter().flat_map(|dimension| &dimension.users) {
                *length = self.out.shape(&self.books.variable(&user.variable)?.stored)?[user.axis].max(*length);
            }
        }
        Ok(shape)
    }

    /// The shape of a variable's chunks, if it has any. Writing is fastest in whole chunks.
    ///
    /// # Errors
    /// If there is no such variable.
    pub fn chunk_shape(&self, variable: impl Location) -> Result<Option<Vec<u64>>> {
        self.out.chunk_shape(&self.books.variable(&self.path_of(variable)?)?.stored)
    }

    fn grow_and_write(&mut self, path: &str, shape: &[u64], part: &Selection, data: impl ToArray) -> Result<()> {
        let variable = self.books.variable(path)?;
        let stored = &variable.stored;
        let old_shape = self.out.shape(stored)?;
        if shape == old_shape {
            return self.out.write_slice(stored, part, data);
        }
        self.check_fixed_dimensions(variable, shape)?;
        self.out.resize(stored, shape)?;
        // Values that are refused must not make the dimension longer.
        self.out.write_slice(stored, part, data).inspect_err(|_| _ = self.out.resize(stored, &old_shape))
    }

    fn check_fixed_dimensions(&self, variable: &VariableState, shape: &[u64]) -> Result<()> {
        for (path, &asked) in zip(&variable.dimensions, shape) {
            if let Some(length) = self.books.dimensions.get(path).and_then(|dimension| dimension.length) {
                ensure!(
                    asked == length,
                    OutOfBounds,
                    "the dimension {path} has the fixed length {length}, not {asked}"
                );
            }
        }
        Ok(())
    }
}
