//! What the formats share in making the references to one file.

use std::sync::Arc;

use anyhow::Result;
use arrayio::ReadArray;

use super::array::{Array, Data, Fill};
use super::chunks::Chunks;
use super::inline::Inline;

pub struct Indexing {
    /// How references name the file.
    pub location: Arc<str>,
    pub will_join: bool,
}

impl Indexing {
    /// Where there are no `chunks` that Zarr can read, a small array's values are copied.
    pub fn array(&self, array: &impl ReadArray, dimensions: Vec<String>, chunks: Result<Chunks>) -> Result<Array> {
        let (data, sample) = match chunks {
            Ok(chunks) => (Data::InPlace(chunks), if self.will_join { Inline::sample(array)? } else { None }),
            Err(reason) if reason.is::<arrayio::Error>() => return Err(reason),
            Err(reason) => {
                let inline = Inline::read(array)?.ok_or(reason)?;
                let sample = self.will_join.then(|| inline.clone());
                (Data::Inline(inline), sample)
            }
        };
        let (shape, attributes) = (array.shape().to_vec(), Default::default());
        Ok(Array { shape, dimensions, attributes, fill: Fill::default(), data, sample })
    }
}
