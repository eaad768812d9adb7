//! Edge chunks that are stored without the elements beyond the dataset's extent.
//!
//! The format asks for whole chunks, but some instruments write short ones with `H5Dwrite_chunk`. libhdf5 up to 2.0 takes
//! what is there as the start of the chunk, which is right if only the end is missing. Where rows are cut too, it
//! misplaces elements and returns uninitialised memory; such a chunk is recognised by its length, and read as the box
//! inside the extent.

use array_core::Result;
use array_core::internal::{Dims, copied, ensure, error, strides, zeroed_bytes};
use h5_filters::{Pipeline, Scratch};

/// How the elements of a short chunk are arranged.
enum Arrangement {
    /// As in a whole chunk, which ends somewhere after the last element inside the extent.
    Truncated,
    /// As an array of this shape, which is the part of the chunk inside the extent.
    Cropped(Dims),
}

/// The chunks of a dataset, and the extent that cuts through the last ones.
#[derive(Clone, Copy)]
pub(crate) struct Edges<'a> {
    pub pipeline: &'a Pipeline,
    pub extent: &'a [u64],
}

impl Edges<'_> {
    fn shape(&self) -> &[u64] {
        self.pipeline.chunk().shape()
    }

    fn element_size(&self) -> u64 {
        self.pipeline.chunk().dtype().size() as u64
    }

    /// The shape of the part of a chunk that lies inside the extent.
    pub fn shape_inside(&self, coordinates: &[u64]) -> Dims {
        let axes = coordinates.iter().zip(self.shape()).zip(self.extent);
        axes.map(|((at, &size), extent)| size.min(extent.saturating_sub(at.saturating_mul(size)))).collect()
    }

    /// Whether a chunk with `len` bytes, after its filters are undone, is short but has every element inside the extent.
    pub fn is_short(&self, coordinates: &[u64], len: u64) -> bool {
        self.arrangement(coordinates, len).is_some()
    }

    /// Decodes a short chunk into a whole one, with zeros for the elements that it lacks.
    pub fn decode_short(
        &self,
        coordinates: &[u64],
        stored: &[u8],
        mask: u32,
        scratch: &mut Scratch,
    ) -> Result<Vec<u8>> {
        ensure!(self.shape_inside(coordinates)[..] != *self.shape(), Corrupt, "it does not lie at an edge");
        let short = self.pipeline.decode_any_length(stored, mask, scratch)?;
        let arrangement = self.arrangement(coordinates, short.len() as u64);
        let arrangement = arrangement.ok_or_else(|| error!(Corrupt, "it lacks elements inside the extent"))?;
        let mut whole = zeroed_bytes(self.pipeline.chunk().byte_len() as u64)?;
        match arrangement {
            Arrangement::Cropped(inside) => self.spread(short, &inside, &mut whole),
            Arrangement::Truncated => whole[..short.len()].copy_from_slice(short),
        }
        Ok(whole)
    }

    fn arrangement(&self, coordinates: &[u64], len: u64) -> Option<Arrangement> {
        let inside = self.shape_inside(coordinates);
        let size = self.element_size();
        if len >= self.pipeline.chunk().byte_len() as u64 || !len.is_multiple_of(size) || inside.contains(&0) {
            return None;
        }
        let last_inside: u64 = inside.iter().zip(strides(self.shape())).map(|(len, stride)| (len - 1) * stride).sum();
        match len / size {
            count if count > last_inside => Some(Arrangement::Truncated),
            count if count == inside.iter().product::<u64>() => Some(Arrangement::Cropped(inside)),
            _ => None,
        }
    }

    /// Copies each row of an array of shape `inside` to its place in a whole chunk.
    fn spread(&self, cropped: &[u8], inside: &[u64], whole: &mut [u8]) {
        let Some((row_len, outer_shape)) = inside.split_last() else { return };
        let size = self.element_size();
        let chunk_strides = strides(self.shape());
        let outer_strides = strides(outer_shape);
        for (row, number) in cropped.chunks_exact((row_len * size) as usize).zip(0..) {
            let offset_on = |axis: usize| number / outer_strides[axis] % outer_shape[axis] * chunk_strides[axis];
            let first: u64 = (0..outer_shape.len()).map(offset_on).sum();
            whole[(first * size) as usize..][..row.len()].copy_from_slice(row);
        }
    }
}

/// Undoes the filters of a chunk in a dataset of shape `extent`. Also tells whether it was stored short.
pub fn decode_chunk(
    pipeline: &Pipeline,
    extent: &[u64],
    coordinates: &[u64],
    stored: &[u8],
    mask: u32,
) -> Result<(Vec<u8>, bool)> {
    let scratch = &mut Scratch::default();
    let error = match pipeline.decode(stored, mask, scratch) {
        Ok(whole) => return Ok((copied(whole)?, false)),
        Err(error) => error,
    };
    let short = Edges { pipeline, extent }.decode_short(coordinates, stored, mask, scratch);
    short.map(|whole| (whole, true)).map_err(|_| error)
}
