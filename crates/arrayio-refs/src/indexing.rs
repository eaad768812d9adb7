//! What the formats share in making the references to one file.

use std::sync::Arc;

use array_core::internal::error;
use array_core::{ErrorKind, ReadArray, Result};
use h5_netcdf::joining::Share;
use h5_read::Dataset;

use crate::array::{Array, Data, Fill};
use crate::chunks::Chunks;
use crate::inline::Inline;

pub struct Indexing<'a> {
    /// How references name the file.
    pub location: Arc<str>,
    /// The dimension along which the file is to be joined with others.
    pub joined_along: Option<&'a str>,
}

impl Indexing<'_> {
    /// Describes `array`. If Zarr cannot read its `chunks` and it is small, its values are copied into the set.
    pub fn array(&self, array: &impl ReadArray, dimensions: Vec<String>, chunks: Result<Chunks>) -> Result<Array> {
        let will_join = self.joined_along.is_some();
        let (data, sample) = match chunks {
            Ok(chunks) => (Data::InPlace(chunks), if will_join { Inline::sample(array)? } else { None }),
            Err(reason) if reason.kind() != ErrorKind::Unsupported || !Inline::can_hold(array.dtype()) => {
                return Err(reason);
            }
            Err(reason) => {
                let too_large =
                    || error!(Unsupported, "{reason}, and the array is too large to be copied into the set");
                let inline = Inline::read(array)?.ok_or_else(too_large)?;
                let sample = will_join.then(|| inline.clone());
                (Data::Inline(inline), sample)
            }
        };
        let shape = array.shape().to_vec();
        let attributes = Default::default();
        Ok(Array { shape, dimensions, attributes, fill: Fill::default(), data, sample, share: None })
    }

    /// Adds what joining needs to know of an array with these `values`, if the file is to be joined.
    pub fn surveyed(&self, array: Array, values: &impl ReadArray, dataset: Option<&Dataset>) -> Result<Array> {
        let share = self.joined_along.map(|along| Share::of(values, dataset, array.dimensions.clone(), along));
        Ok(Array { share: share.transpose()?, ..array })
    }
}
