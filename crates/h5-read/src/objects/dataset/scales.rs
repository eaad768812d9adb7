//! Dimension scales and labels, which are conventions of attributes (HDF5 Dimension Scale Specification).

use array_core::internal::ensure;
use array_core::{Element, ReadArray, Reference, Result, sel};

use super::Dataset;

impl Dataset {
    /// The datasets that give coordinates along `axis`. In a netCDF-4 file there is one, and it is the dimension.
    ///
    /// ```
    /// # std::env::set_current_dir("../../fixtures/hdf5")?;
    /// let file = h5_read::File::open("climate.h5")?;
    /// let scales = file.dataset("surface/temperature")?.scales(1)?;
    /// assert_eq!(scales[0].path(), "/coordinates/latitude");
    /// # Ok::<(), h5_read::Error>(())
    /// ```
    ///
    /// # Errors
    /// If there is no such axis, or the list of scales is damaged.
    pub fn scales(&self, axis: usize) -> Result<Vec<Dataset>> {
        let references: Vec<Reference> = self.of_axis("DIMENSION_LIST", axis)?.unwrap_or_default();
        references.iter().map(|reference| self.container().dereference(reference)?.into_dataset()).collect()
    }

    /// The label of `axis`, if it has one.
    ///
    /// # Errors
    /// If there is no such axis, or the list of labels is damaged.
    pub fn label(&self, axis: usize) -> Result<Option<String>> {
        Ok(self.of_axis::<String>("DIMENSION_LABELS", axis)?.filter(|label| !label.is_empty()))
    }

    /// If this dataset is a dimension scale, its name as such, which may be empty.
    ///
    /// # Errors
    /// If its attributes are damaged.
    pub fn scale_name(&self) -> Result<Option<String>> {
        let text = |name: &[u8]| self.find_attr(name)?.map(|attribute| attribute.read_scalar::<String>()).transpose();
        match text(b"CLASS") {
            Ok(Some(class)) if class == "DIMENSION_SCALE" => Ok(Some(text(b"NAME")?.unwrap_or_default())),
            // Other conventions use the same attribute, with any type.
            _ => self.has_attr("CLASS").map(|_| None),
        }
    }

    /// One element of an attribute that has one for each axis.
    fn of_axis<T: Element>(&self, name: &str, axis: usize) -> Result<Option<T>> {
        let shape = &self.0.space.shape;
        ensure!(axis < shape.len(), OutOfBounds, "{}: shape {shape:?} has no axis {axis}", self.place());
        let Some(attribute) = self.find_attr(name.as_bytes())? else { return Ok(None) };
        Ok(attribute.read_slice(sel![axis])?.into_vec().pop())
    }
}
