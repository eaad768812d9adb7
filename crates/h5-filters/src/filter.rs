//! For the authors of filters: the trait that every filter implements, and what it is told about a chunk.

use std::any::Any;
use std::fmt;

use array_core::Result;
use array_core::internal::{Input, bail, error};

use crate::ChunkInfo;
use crate::blocks::Blocks;
use crate::states::States;

/// A transformation of a chunk's bytes. Add your own with [`Registry::with`](crate::Registry::with).
///
/// Only [`decode`](Self::decode) is required. One value serves all threads; [`Call::state`] keeps what must be mutable.
///
/// ```
/// use h5_filters::filter::{Call, Filter};
/// use h5_filters::{ChunkInfo, DType, Error, ErrorKind, Pipeline, Registry, Result, Scratch, StoredFilter};
///
/// struct Xor;
///
/// impl Filter for Xor {
///     fn decode(&self, input: &[u8], output: &mut [u8], call: &mut Call<'_>) -> Result<usize> {
///         let (Some(output), &[key]) = (output.get_mut(..input.len()), call.client_values()) else {
///             return Err(Error::new(ErrorKind::Corrupt, "too many bytes, or no key"));
///         };
///         output.iter_mut().zip(input).for_each(|(to, from)| *to = from ^ key as u8);
///         Ok(input.len())
///     }
/// }
///
/// let registry = Registry::default().with(400, Xor);
/// let chunk = ChunkInfo::new([3], DType::of::<u8>())?;
/// let pipeline = Pipeline::new([StoredFilter::new(400, [1])], chunk, &registry)?;
/// assert_eq!(pipeline.decode(&[0, 3, 2], 0, &mut Scratch::default())?, [1, 2, 3]);
/// # Ok::<(), Error>(())
/// ```
pub trait Filter: Send + Sync + 'static {
    /// Undoes the filter into the start of `output`, and returns the number of bytes written.
    ///
    /// `output` holds arbitrary bytes, and is at least as long as the result of any valid chunk.
    ///
    /// # Errors
    ///
    /// If the input or the client values are damaged, which a result that does not fit also shows.
    fn decode(&self, input: &[u8], output: &mut [u8], call: &mut Call<'_>) -> Result<usize>;

    /// Applies the filter into the start of `output`, and returns the number of bytes written; or `None` to skip the
    /// filter for this chunk through its mask. Skip only where the filter's plugin for libhdf5 would.
    ///
    /// `output` holds [`max_encoded_len`](Self::max_encoded_len) arbitrary bytes.
    ///
    /// # Errors
    ///
    /// By default always, since a filter need not be able to write.
    fn encode(&self, input: &[u8], output: &mut [u8], call: &mut Call<'_>) -> Result<Option<usize>> {
        let _ = (input, output, call);
        bail!(Unsupported, "this filter can be read but not written")
    }

    /// The client values to store for a new dataset, from those that its creator gave. This is the work of libhdf5's
    /// `can_apply` and `set_local` callbacks. By default they are stored as given.
    ///
    /// # Errors
    ///
    /// If the values make no sense, or the filter cannot take such chunks.
    fn configure(&self, given: &[u32], chunk: &ChunkInfo) -> Result<Vec<u32>> {
        let _ = chunk;
        Ok(given.to_vec())
    }

    /// The most bytes that `len` bytes can become. It also bounds the output of the filter that is decoded before
    /// this one. By default a quarter more, and 4 KiB.
    fn max_encoded_len(&self, len: usize, client_values: &[u32]) -> usize {
        let _ = client_values;
        usual_encoded_len(len)
    }

    /// The blocks of a `stored` chunk, if each can be decoded by itself and they hold exactly `chunk_len` bytes. Only
    /// this crate's filters can name the result's type.
    #[doc(hidden)]
    fn open_blocks(
        &self,
        stored: &Input<'_>,
        chunk_len: usize,
        client_values: &[u32],
    ) -> Result<Option<Box<dyn Blocks>>> {
        let _ = (stored, chunk_len, client_values);
        Ok(None)
    }
}

pub(crate) fn usual_encoded_len(len: usize) -> usize {
    len.saturating_add(len / 4).saturating_add(4096)
}

/// The first `len` bytes of a decoder's output, where `len` comes from the file.
#[inline]
pub(crate) fn claim(output: &mut [u8], len: usize) -> Result<&mut [u8]> {
    let bound = output.len();
    output.get_mut(..len).ok_or_else(|| error!(Corrupt, "the data decodes to {len} bytes, but at most {bound} fit"))
}

/// Where the bytes that are to be encoded come from.
#[derive(Clone, Copy, Default)]
pub(crate) struct Place<'a> {
    /// Whether they are the chunk's elements, and not the result of another filter.
    pub(crate) is_first: bool,
    /// For an edge chunk, the number of its elements along each axis that can ever be in the dataset.
    #[cfg_attr(not(feature = "zfp"), allow(dead_code))]
    pub(crate) inside: Option<&'a [u64]>,
}

/// What a [`Filter`] is told beside the bytes.
///
/// ```
/// use h5_filters::filter::Call;
///
/// /// The key of a filter that takes one client value, which a damaged file may lack.
/// fn key(call: &Call<'_>) -> Option<u32> {
///     call.client_values().first().copied()
/// }
/// ```
pub struct Call<'a> {
    pub(crate) client_values: &'a [u32],
    /// Whether the file allows the filter to be skipped for a chunk.
    pub(crate) is_optional: bool,
    pub(crate) chunk: &'a ChunkInfo,
    pub(crate) place: Place<'a>,
    pub(crate) states: &'a mut States,
}

impl<'a> Call<'a> {
    /// The filter's client values. On reading they come from the file, and may be anything.
    pub fn client_values(&self) -> &'a [u32] {
        self.client_values
    }

    /// The chunk as it is before all filters.
    pub fn chunk(&self) -> &'a ChunkInfo {
        self.chunk
    }

    /// A value that stays in the [`Scratch`](crate::Scratch) between calls, such as a codec's tables. There is one of
    /// each type, shared by all datasets.
    pub fn state<T: Any + Default + Send>(&mut self) -> &mut T {
        self.states.get()
    }

    /// Skips a filter that made `len` bytes of `input` in vain. Only for filters whose plugins do the same: libhdf5 keeps
    /// a chunk's old mask when it rewrites the chunk at the same size, and so would corrupt one that only we skip.
    pub(crate) fn if_smaller(&self, len: usize, input: &[u8]) -> Option<usize> {
        (len < input.len() || !self.is_optional).then_some(len)
    }
}

impl fmt::Debug for Call<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Call")
            .field("client_values", &self.client_values)
            .field("chunk", self.chunk)
            .finish_non_exhaustive()
    }
}
