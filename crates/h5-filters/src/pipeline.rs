//! A dataset's filters, run forwards or backwards over one chunk at a time.

use std::mem;

use array_core::Result;
use array_core::internal::{Context, Dims, Input, ensure};

use crate::codecs::fletcher32;
use crate::filter::Place;
use crate::partial::Verify;
use crate::registry::Action;
use crate::scratch::Buffers;
use crate::stage::Stage;
use crate::states::States;
use crate::{ChunkInfo, Codec, MissingValues, PartialChunk, Planes, Registry, Scratch, StoredFilter, id};

/// A chunk's filter mask has one bit for each filter.
const MAX_FILTERS: usize = 32;

/// The filters of one dataset, bound once and shared by all threads.
///
/// Bit `i` of a chunk's `mask` says that filter `i` was skipped for that chunk. Encoding skips SZIP, LZO, LZF and Blosc
/// for a chunk that they do not shrink, as libhdf5 does, and [ZFP](Codec::zfp) for one that it would spoil. Other
/// compressors always run, since libhdf5 keeps a chunk's old mask when it rewrites the chunk at the same size.
///
/// The same input always gives the same bytes. Decoding is bounded by the chunk's size, and must give exactly that
/// size.
///
/// ```
/// use h5_filters::{ChunkInfo, Codec, DType, Pipeline, Registry, Scratch};
///
/// let chunk = ChunkInfo::new([1000], DType::of::<u8>())?;
/// let pipeline = Pipeline::for_writing(&[Codec::lzf()], chunk, &Registry::default())?;
/// let mut scratch = Scratch::default();
/// let (stored, mask) = pipeline.encode(&[7; 1000], &mut scratch)?;
/// assert!(stored.len() < 100);
/// assert_eq!(pipeline.decode(stored, mask, &mut Scratch::default())?, [7; 1000]);
/// # Ok::<(), h5_filters::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Pipeline {
    stages: Vec<Stage>,
    chunk: ChunkInfo,
    max_shape: Option<Dims>,
}

impl Pipeline {
    /// Binds the filters that a file lists, in its order. A filter that `registry` lacks, or whose client values are
    /// damaged, fails only the chunks that went through it.
    ///
    /// # Errors
    ///
    /// If there are more than 32 filters.
    pub fn new(filters: impl IntoIterator<Item = StoredFilter>, chunk: ChunkInfo, registry: &Registry) -> Result<Self> {
        // Bounds compound along a pipeline and depend on client values, so a hostile file could inflate them at will.
        let ceiling = chunk.byte_len().saturating_mul(16).saturating_add(1 << 20);
        let mut len = chunk.byte_len();
        let mut stages = Vec::new();
        for filter in filters {
            ensure!(stages.len() < MAX_FILTERS, Corrupt, "a pipeline has at most {MAX_FILTERS} filters");
            let stage = Stage::new(filter, len, registry);
            len = stage.max_encoded_len(len).clamp(len, ceiling);
            stages.push(stage);
        }
        Ok(Self { stages, chunk, max_shape: None })
    }

    /// Binds the codecs of a new dataset, in the order in which they are applied. Store [`filters`](Self::filters)
    /// with it.
    ///
    /// # Errors
    ///
    /// If a codec is missing, has senseless settings, or cannot take such chunks.
    pub fn for_writing(codecs: &[Codec], chunk: ChunkInfo, registry: &Registry) -> Result<Self> {
        ensure!(codecs.len() <= MAX_FILTERS, InvalidInput, "a pipeline has at most {MAX_FILTERS} filters");
        let filters = Codec::configure_all(codecs, &chunk, registry)?;
        Self::new(filters, chunk, registry)
    }

    /// Tells [`encode_at`](Self::encode_at) how far the dataset can ever grow.
    #[doc(hidden)]
    #[must_use]
    pub fn with_max_shape(self, max_shape: &[u64]) -> Self {
        Self { max_shape: Some(max_shape.into()), ..self }
    }

    /// Tells the filters that round which numbers they must leave alone.
    #[doc(hidden)]
    pub fn set_missing_values(&mut self, missing: MissingValues) {
        self.chunk.missing = missing;
    }

    /// The numbers that its lossy filters keep as they are.
    #[doc(hidden)]
    pub fn missing_values(&self) -> &MissingValues {
        &self.chunk.missing
    }

    /// The filters, in the order in which they are applied.
    pub fn filters(&self) -> impl ExactSizeIterator<Item = &StoredFilter> {
        self.stages.iter().map(|stage| &stage.stored)
    }

    /// The chunks that the pipeline was bound to.
    pub fn chunk(&self) -> &ChunkInfo {
        &self.chunk
    }

    /// Whether a chunk that is decoded and encoded again may lose more. Filters of your own count as such.
    #[doc(hidden)]
    pub fn may_be_lossy(&self) -> bool {
        self.filters().any(|filter| filter.rounds() || id::name(filter.id()).is_empty())
    }

    /// Whether a chunk with this mask skipped a filter that rounds, and so holds its values exactly.
    #[doc(hidden)]
    pub fn skips_rounding(&self, mask: u32) -> bool {
        self.filters().enumerate().any(|(index, filter)| mask >> index & 1 == 1 && id::can_round(filter.id()))
    }

    /// Applies the filters to one whole chunk, and returns the bytes to store and their mask.
    ///
    /// # Errors
    ///
    /// If `chunk` has the wrong length, or a filter is missing or fails.
    pub fn encode<'a>(&self, chunk: &'a [u8], scratch: &'a mut Scratch) -> Result<(&'a [u8], u32)> {
        self.apply(chunk, None, scratch)
    }

    /// Like [`encode`](Self::encode), for the chunk at `position` in the grid of chunks. Its elements beyond the
    /// [maximum shape](Self::with_max_shape) may decode to anything. Those that a resize can uncover are kept.
    ///
    /// # Errors
    ///
    /// As for [`encode`](Self::encode).
    #[doc(hidden)]
    pub fn encode_at<'a>(
        &self,
        position: &[u64],
        chunk: &'a [u8],
        scratch: &'a mut Scratch,
    ) -> Result<(&'a [u8], u32)> {
        let shape = self.chunk.shape();
        let inside = self.max_shape.as_ref().map(|max_shape| {
            let kept = |((&len, &at), &max): ((&u64, &u64), &u64)| len.min(max.saturating_sub(at.saturating_mul(len)));
            shape.iter().zip(position).zip(max_shape).map(kept).collect::<Dims>()
        });
        self.apply(chunk, inside.as_deref().filter(|&inside| inside != shape), scratch)
    }

    fn apply<'a>(&self, chunk: &'a [u8], inside: Option<&[u64]>, scratch: &'a mut Scratch) -> Result<(&'a [u8], u32)> {
        self.check_argument(chunk)?;
        let Scratch { buffers: Buffers { latest, spare }, states } = scratch;
        let mut latest_len = None;
        let mut mask = 0;
        for (index, stage) in self.stages.iter().enumerate() {
            let input = latest_len.map_or(chunk, |len| latest.filled(len));
            let place = if latest_len.is_none() { Place { is_first: true, inside } } else { Place::default() };
            match stage.encode(input, spare, &self.chunk, place, states)? {
                Some(len) => {
                    mem::swap(latest, spare);
                    latest_len = Some(len);
                }
                None => mask |= 1 << index,
            }
        }
        Ok((latest_len.map_or(chunk, |len| latest.filled(len)), mask))
    }

    /// Undoes the filters, and returns the whole chunk.
    ///
    /// # Errors
    ///
    /// If a filter that the chunk needs is missing, or the chunk is damaged: a checksum differs, a stream is invalid, or
    /// the result is not exactly one chunk long.
    pub fn decode<'a>(&self, stored: &'a [u8], mask: u32, scratch: &'a mut Scratch) -> Result<&'a [u8]> {
        let bytes = self.undo_from(0, stored, mask, &mut scratch.buffers, &mut scratch.states)?;
        self.check_result(bytes.len())?;
        Ok(bytes)
    }

    /// Like [`decode`](Self::decode), but the result may have any length, as an edge chunk that is stored short does.
    ///
    /// # Errors
    ///
    /// If a filter that the chunk needs is missing, a checksum differs, or a stream is invalid.
    #[doc(hidden)]
    pub fn decode_any_length<'a>(&self, stored: &'a [u8], mask: u32, scratch: &'a mut Scratch) -> Result<&'a [u8]> {
        self.undo_from(0, stored, mask, &mut scratch.buffers, &mut scratch.states)
    }

    /// Like [`decode`](Self::decode), but the last filter writes straight into `output`.
    ///
    /// # Errors
    ///
    /// As for [`decode`](Self::decode), and if `output` is not one chunk long. `output` then holds arbitrary bytes.
    #[doc(hidden)]
    pub fn decode_into(&self, stored: &[u8], mask: u32, output: &mut [u8], scratch: &mut Scratch) -> Result<()> {
        self.check_argument(output)?;
        let Some((index, stage)) = self.first_applied(mask) else {
            output.copy_from_slice(self.decode(stored, mask, scratch)?);
            return Ok(());
        };
        let input = self.undo_from(index + 1, stored, mask, &mut scratch.buffers, &mut scratch.states)?;
        self.check_result(stage.decode(input, output, &self.chunk, &mut scratch.states)?)
    }

    /// Like [`decode`](Self::decode), but stops short of a final unshuffle, so that the elements that are wanted can be
    /// unshuffled straight to where they belong.
    ///
    /// # Errors
    ///
    /// As for [`decode`](Self::decode).
    #[doc(hidden)]
    pub fn decode_planes<'a>(&self, stored: &'a [u8], mask: u32, scratch: &'a mut Scratch) -> Result<Planes<'a>> {
        let size = self.chunk.dtype().size();
        let shuffle = self.first_applied(mask).filter(|(_, stage)| {
            stage.action == Action::Shuffle
                && matches!(stage.stored.client_values(), &[n] if n > 0 && n as usize == size)
        });
        let first = shuffle.map_or(0, |(index, _)| index + 1);
        let bytes = self.undo_from(first, stored, mask, &mut scratch.buffers, &mut scratch.states)?;
        self.check_result(bytes.len())?;
        Ok(Planes::new(bytes, size, shuffle.is_some()))
    }

    /// Reads the header of a `stored` chunk, so that its blocks can be decoded one by one. Returns nothing unless the
    /// chunk went through one filter that has such blocks, and after that through a checksum at most.
    ///
    /// # Errors
    ///
    /// If the header cannot be read or is damaged.
    #[doc(hidden)]
    pub fn open_blocks(&self, stored: &Input<'_>, mask: u32) -> Result<Option<PartialChunk>> {
        let mut stages = self.applied(mask).map(|(_, stage)| stage);
        let (stage, has_checksum) = match (stages.next(), stages.next(), stages.next()) {
            (Some(stage), None, _) => (stage, false),
            (Some(stage), Some(last), None) if last.action == Action::Checksum => (stage, true),
            _ => return Ok(None),
        };
        let len = stored.len().saturating_sub(if has_checksum { fletcher32::LEN as u64 } else { 0 });
        let blocks = stage.open_blocks(&stored.window(0, len)?, self.chunk.byte_len())?;
        let verify = has_checksum.then_some(fletcher32::verified as Verify);
        Ok(blocks.and_then(|blocks| PartialChunk::new(blocks, self.chunk.byte_len(), verify)))
    }

    fn applied(&self, mask: u32) -> impl DoubleEndedIterator<Item = (usize, &Stage)> {
        self.stages.iter().enumerate().filter(move |(index, _)| mask >> index & 1 == 0)
    }

    fn first_applied(&self, mask: u32) -> Option<(usize, &Stage)> {
        self.applied(mask).next()
    }

    /// Undoes the filters whose index is `first` or more.
    fn undo_from<'a>(
        &self,
        first: usize,
        mut stored: &'a [u8],
        mask: u32,
        Buffers { latest, spare }: &'a mut Buffers,
        states: &mut States,
    ) -> Result<&'a [u8]> {
        let mut latest_len = None;
        for (_, stage) in self.applied(mask).rev().take_while(|(index, _)| *index >= first) {
            let input = latest_len.map_or(stored, |len| latest.filled(len));
            if stage.action == Action::Checksum {
                let len = fletcher32::verified(input).context(|| &stage.stored)?.len();
                match &mut latest_len {
                    Some(latest_len) => *latest_len = len,
                    None => stored = &stored[..len],
                }
            } else {
                latest_len = Some(stage.decode(input, spare.room(stage.max_decoded_len)?, &self.chunk, states)?);
                mem::swap(latest, spare);
            }
        }
        Ok(latest_len.map_or(stored, |len| latest.filled(len)))
    }

    fn check_argument(&self, bytes: &[u8]) -> Result<()> {
        let len = bytes.len();
        let expected = self.chunk.byte_len();
        ensure!(len == expected, InvalidInput, "{len} bytes were given for a chunk of {expected}");
        Ok(())
    }

    fn check_result(&self, len: usize) -> Result<()> {
        let expected = self.chunk.byte_len();
        ensure!(len == expected, Corrupt, "the chunk decodes to {len} bytes, but its shape needs {expected}");
        Ok(())
    }
}
