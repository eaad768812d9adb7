//! What the formats share in making the references to one file.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use array_core::{ByteOrder, ErrorKind, ReadArray, Result};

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
        let is_repeated = self.joined_along.is_some_and(|joined| dimensions.iter().all(|name| name != joined));
        let (data, sample) = match chunks {
            Ok(chunks) => (Data::InPlace(chunks), if will_join { Inline::sample(array)? } else { None }),
            Err(reason) if reason.kind() != ErrorKind::Unsupported => return Err(reason),
            Err(reason) => {
                let inline = Inline::read(array)?.ok_or(reason)?;
                let sample = will_join.then(|| inline.clone());
                (Data::Inline(inline), sample)
            }
        };
        let digest = if is_repeated { Some(digest(array)?) } else { None };
        let shape = array.shape().to_vec();
        let attributes = Default::default();
        Ok(Array { shape, dimensions, attributes, fill: Fill::default(), data, sample, digest })
    }
}

/// A hash of the values, which is the same however they are stored.
fn digest(array: &impl ReadArray) -> Result<u64> {
    const BLOCK_BYTES: u64 = 16 << 20;

    let mut hasher = DefaultHasher::new();
    // The blocks do not follow the array's chunks, which may differ between the files.
    for block in array.blocks(BLOCK_BYTES).aligned_to(&[]) {
        let values = array.read_slice_dyn(block.selection())?;
        let little_endian = values.dtype().with_order(ByteOrder::Little);
        Inline::new(&values.astype(&little_endian)?)?.chunk().hash(&mut hasher);
    }
    Ok(hasher.finish())
}
