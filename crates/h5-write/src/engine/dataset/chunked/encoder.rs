//! Encodes a dataset's chunks without its file.

use array_core::internal::{Axis, Dims, Mode, Plan, RawArray, Tiling, ensure, error};
use array_core::{DType, Limits, Result, ToArray, ToShape};
use h5_filters::{ChunkInfo, MissingValues, Pipeline, Registry, Scratch};
use h5_format::StoredType;
use h5_format::message::{Datatype, FilterPipeline, Generation};
use h5_read::editing::stored_filters;

use super::encoded::{EncodedChunk, EncodedChunks};
use super::write::gather;
use crate::engine::dataset::{Dataset, Elements, Fill, pipeline_message};
use crate::store::envelope;

const SIGNATURE: &[u8; 4] = b"aioE";

/// Turns blocks of a dataset's elements into its stored chunks, in any process; from
/// [`Writer::chunk_encoder`](crate::Writer::chunk_encoder), which has an example.
#[derive(Clone, Debug)]
pub struct ChunkEncoder {
    description: Vec<u8>,
    shape: Dims,
    pipeline: Pipeline,
    /// One element, with which chunks are padded beyond the shape, or nothing for zeros.
    fill: Vec<u8>,
}

impl ChunkEncoder {
    /// The form in which it travels, which takes a few hundred bytes.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.description.clone()
    }

    /// Undoes [`to_bytes`](Self::to_bytes). `filters` has any filters of your own that the dataset uses.
    ///
    /// # Errors
    /// If the bytes are damaged, or something else.
    pub fn from_bytes(bytes: &[u8], filters: &Registry) -> Result<Self> {
        let (fields, _) = envelope::open(bytes, SIGNATURE, "chunk encoder", |d| {
            let shapes = [envelope::take_numbers(d)?, envelope::take_numbers(d)?, envelope::take_numbers(d)?];
            let marks = envelope::take_numbers(d)?.into_iter().map(f64::from_bits).collect();
            let missing = MissingValues { marks, valid: f64::from_bits(d.u64()?)..=f64::from_bits(d.u64()?) };
            let fill = envelope::take_bytes(d)?.to_vec();
            let datatype = envelope::take_nested(d, |d| Datatype::decode(d, &Limits::default()))?;
            Ok((shapes, missing, fill, datatype, envelope::take_nested(d, FilterPipeline::decode)?))
        })?;
        let ([shape, max_shape, chunk], missing, fill, datatype, message) = fields;
        let chunk = ChunkInfo::new(&chunk[..], StoredType::new(datatype).dtype()?.clone())?;
        let mut pipeline = Pipeline::new(stored_filters(message), chunk, filters)?.with_max_shape(&max_shape);
        pipeline.set_missing_values(missing);
        Ok(Self { description: bytes.into(), shape, pipeline, fill })
    }

    /// The shape that the dataset had when this was made.
    pub fn shape(&self) -> &[u64] {
        &self.shape
    }

    /// The shape of its chunks.
    pub fn chunk_shape(&self) -> &[u64] {
        self.pipeline.chunk().shape()
    }

    /// The type of its elements, as stored.
    pub fn dtype(&self) -> &DType {
        self.pipeline.chunk().dtype()
    }

    /// Encodes the block `data`, whose first element has the position `origin`, on the calling thread.
    ///
    /// The block has the dataset's number of axes and consists of whole chunks: on each axis, it starts where a chunk
    /// does, and ends with a chunk or with the dataset.
    ///
    /// # Errors
    /// If the block is no such one, its values do not fit the type, or a filter fails or is missing.
    pub fn encode(&self, origin: impl ToShape, data: impl ToArray) -> Result<EncodedChunks> {
        let data = data.to_raw()?.regrouped_for(self.dtype())?;
        let plan = self.plan(&origin.to_shape()?, data.shape())?;
        let data = if data.dtype() == self.dtype() { data } else { data.convert(self.dtype(), Mode::Checked)? };
        let data = data.with_clear_gaps()?;
        let fill = match &self.fill[..] {
            [] => Fill::default(),
            element => Fill::stored(RawArray::from_bytes(&[], self.dtype().clone(), element)?.into_owned(), None),
        };
        let elements = Elements::new(self.dtype(), fill);
        let mut chunks = Vec::new();
        let mut stored = Vec::new();
        let mut buffer = Vec::new();
        let mut scratch = Scratch::default();
        for piece in Tiling::new(&plan, self.chunk_shape())?.pieces() {
            let plain = gather(&piece, data.bytes(), &elements, self.pipeline.chunk().byte_len(), &mut buffer)?;
            let (bytes, mask) = self.pipeline.encode_at(piece.coordinates(), plain, &mut scratch)?;
            chunks.push(EncodedChunk { at: piece.coordinates().into(), size: bytes.len() as u64, mask });
            stored.extend_from_slice(bytes);
        }
        Ok(EncodedChunks::new(self.description.clone(), chunks, stored))
    }

    fn plan(&self, origin: &[u64], block: &[u64]) -> Result<Plan> {
        let shape = self.shape();
        let chunk = self.chunk_shape();
        let end = |axis: usize| origin[axis].saturating_add(block[axis]);
        let has_rank = origin.len() == shape.len() && block.len() == shape.len();
        let is_inside = has_rank && (0..shape.len()).all(|axis| end(axis) <= shape[axis]);
        ensure!(is_inside, OutOfBounds, "a block of {block:?} at {origin:?} does not lie within shape {shape:?}");
        let is_whole = (0..shape.len()).all(|axis| {
            origin[axis].is_multiple_of(chunk[axis])
                && (end(axis).is_multiple_of(chunk[axis]) || end(axis) == shape[axis])
        });
        ensure!(is_whole, InvalidInput, "a block of {block:?} at {origin:?} is not whole chunks of {chunk:?}");
        let along = |(&start, &count)| Axis::Stride { start, step: 1, count };
        Plan::from_axes(shape, origin.iter().zip(block).map(along))
    }
}

impl Dataset {
    /// `None` if only the writer can encode its elements.
    pub fn chunk_encoder(&mut self, filters: &Registry) -> Result<Option<ChunkEncoder>> {
        let Ok(description) = self.describe_encoding() else { return Ok(None) };
        self.chunked()?.check_encoder()?;
        let encoder = ChunkEncoder::from_bytes(&description, filters)?;
        Ok((encoder.dtype() == self.datatype.dtype()).then_some(encoder))
    }

    /// All that decides which bytes a block of elements becomes.
    pub(super) fn describe_encoding(&self) -> Result<Vec<u8>> {
        let chunked = self.as_chunked().filter(|chunked| !chunked.store.chunking.unfiltered_edges);
        let chunked = chunked.filter(|_| !self.elements.has_pointers());
        let pipeline =
            &chunked.ok_or_else(|| error!(InvalidInput, "only the writer can encode its elements"))?.pipeline;
        let stored = StoredType::from_dtype(self.datatype.dtype(), Generation::V18)?;
        let MissingValues { marks, valid } = pipeline.missing_values();
        Ok(envelope::seal(SIGNATURE, |e| {
            for shape in [&self.space.shape[..], self.space.max_shape(), pipeline.chunk().shape()] {
                envelope::put_numbers(e, shape);
            }
            envelope::put_numbers(e, &Vec::from_iter(marks.iter().map(|mark| mark.to_bits())));
            e.u64(valid.start().to_bits()).u64(valid.end().to_bits());
            // A dataset that is loaded from the file spells out the zeros that a new one leaves unsaid.
            envelope::put_bytes(e, if self.elements.fill.is_zero() { &[] } else { self.fill_element() });
            envelope::put_nested(e, |e| stored.datatype().encode(e));
            envelope::put_nested(e, |e| pipeline_message(pipeline).encode(e, Generation::V18));
        }))
    }
}
