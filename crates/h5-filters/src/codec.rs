//! A writer's choice of filter.

use array_core::internal::{Context, ensure};
use array_core::{ByteOrder, DType, Kind, Result};

use crate::options::{bitshuffle, blosc, szip, zfp};
use crate::{Bitshuffle, BloscCompressor, BloscShuffle, ChunkInfo, Registry, StoredFilter, Zfp, id, registry};

/// A filter with its settings, for a dataset that is yet to be created.
///
/// Settings are checked, and a missing cargo feature is reported, by
/// [`Pipeline::for_writing`](crate::Pipeline::for_writing).
///
/// ```
/// use h5_filters::Codec;
///
/// let usual = [Codec::shuffle(), Codec::deflate(4)];
/// assert_eq!(usual.map(|codec| codec.id()), [2, 1]);
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Codec {
    given: StoredFilter,
    /// Whether a filter that [only a plugin rounds with](Self::needs_plugin_to_round) is taken over from a dataset, whose
    /// values that plugin has rounded.
    is_rounded_already: bool,
}

impl Codec {
    /// Any filter by its id, with the values that h5py takes as `compression_opts`.
    ///
    /// ```
    /// let zstd_at_level_3 = h5_filters::Codec::new(32015, [3]);
    /// ```
    pub fn new(id: u16, options: impl Into<Vec<u32>>) -> Self {
        let flags = if id == id::FLETCHER32 { 0 } else { StoredFilter::OPTIONAL };
        Self { given: StoredFilter::new(id, options).with_flags(flags), is_rounded_already: false }
    }

    /// Deflate, which h5py calls gzip, at a level from 0 to 9.
    pub fn deflate(level: u32) -> Self {
        Self::new(id::DEFLATE, [level])
    }

    /// Groups the bytes of all elements by significance, which helps the compressor that follows.
    pub fn shuffle() -> Self {
        Self::new(id::SHUFFLE, [])
    }

    /// Adds a Fletcher-32 checksum to each chunk, which every read then compares.
    pub fn fletcher32() -> Self {
        Self::new(id::FLETCHER32, [])
    }

    /// SZIP, for numbers of 1, 2, 4 or 8 bytes. It codes the differences between neighbours, in blocks of an even number
    /// of elements up to 32; h5py takes 8. `Codec::new(4, [4, block_len])` codes the numbers themselves.
    pub fn szip(block_len: u32) -> Self {
        Self::new(id::SZIP, [szip::NEAREST_NEIGHBOUR, block_len])
    }

    /// Stores only the bits that the type calls significant, such as 12 of a `u16`. It must be the first filter.
    pub fn nbit() -> Self {
        Self::new(id::NBIT, [])
    }

    /// Stores each number as its distance from the least in its chunk. It must be the first filter.
    ///
    /// Floats are rounded to `digits` decimal places, except in a chunk where that fails, as it does for NaN. Integers
    /// lose nothing: they get `digits` bits, or as many more as their chunk needs, so 0 gives the least.
    ///
    /// ```
    /// use h5_filters::{ChunkInfo, Codec, DType, Pipeline, Registry, Scratch};
    ///
    /// let chunk = ChunkInfo::new([1000], DType::of::<i64>())?;
    /// let pipeline = Pipeline::for_writing(&[Codec::scale_offset(0)], chunk, &Registry::default())?;
    /// let years: Vec<u8> = (1..=1000i64).flat_map(|year| (year + 1000).to_ne_bytes()).collect();
    /// assert!(pipeline.encode(&years, &mut Scratch::default())?.0.len() < 1300); // ten bits for each
    /// # Ok::<(), h5_filters::Error>(())
    /// ```
    pub fn scale_offset(digits: u32) -> Self {
        Self::new(id::SCALE_OFFSET, [digits])
    }

    /// LZF, which every h5py reads without a plugin.
    pub fn lzf() -> Self {
        Self::new(id::LZF, [])
    }

    /// Zstandard at a level up to 22. Negative levels are the fastest, and 0 means 3.
    pub fn zstd(level: i32) -> Self {
        Self::new(id::ZSTD, [level.cast_unsigned()])
    }

    /// LZ4, which compresses less than deflate and is much faster.
    pub fn lz4() -> Self {
        Self::new(id::LZ4, [0])
    }

    /// bzip2 at a level from 1 to 9.
    pub fn bzip2(level: u32) -> Self {
        Self::new(id::BZIP2, [level])
    }

    /// Groups the bits of all elements by significance, and compresses them.
    pub fn bitshuffle(compressor: Bitshuffle) -> Self {
        use bitshuffle::{DEFAULT_BLOCK, LZ4, PLAIN, ZSTD};
        match compressor {
            Bitshuffle::Plain => Self::new(id::BITSHUFFLE, [DEFAULT_BLOCK, PLAIN]),
            Bitshuffle::Lz4 => Self::new(id::BITSHUFFLE, [DEFAULT_BLOCK, LZ4]),
            Bitshuffle::Zstd(level) => Self::new(id::BITSHUFFLE, [DEFAULT_BLOCK, ZSTD, level.cast_unsigned()]),
        }
    }

    /// Blosc at a level from 0 to 9.
    pub fn blosc(compressor: BloscCompressor, level: u32, shuffle: BloscShuffle) -> Self {
        Self::new(id::BLOSC, [0, 0, 0, 0, level, shuffle as u32, compressor as u32])
    }

    /// Blosc2 at a level from 0 to 9.
    pub fn blosc2(compressor: BloscCompressor, level: u32, shuffle: BloscShuffle) -> Self {
        Self::new(id::BLOSC2, Self::blosc(compressor, level, shuffle).given.client_values())
    }

    /// Oxford Nanopore's VBZ, for signals in integers of 1, 2 or 4 bytes. It packs the differences between neighbours,
    /// and compresses them with Zstandard at a level up to 22, or not at all for 0; `.fast5` files use 1. It must be the
    /// only filter.
    pub fn vbz(level: i32) -> Self {
        Self::new(id::VBZ, [level.cast_unsigned()])
    }

    /// ZFP, for floats and integers of 32 or 64 bits in chunks with one to four axes longer than 1. It must be the
    /// first filter.
    ///
    /// A chunk is stored exactly, without the filter, if a lossy mode cannot code it (NaN, infinity, integers from 2^30
    /// or 2^62 on) or would miss its tolerance, as it does beside a huge value that marks missing data.
    pub fn zfp(mode: Zfp) -> Self {
        let with_float = |mode, value: f64| vec![mode, 0, value.to_bits() as u32, (value.to_bits() >> 32) as u32];
        let options = match mode {
            Zfp::Rate(rate) => with_float(zfp::RATE, rate),
            Zfp::Precision(planes) => vec![zfp::PRECISION, 0, planes],
            Zfp::Accuracy(tolerance) => with_float(zfp::ACCURACY, tolerance),
            Zfp::Expert { min_bits, max_bits, max_precision, min_exponent } => {
                vec![zfp::EXPERT, 0, min_bits, max_bits, max_precision, min_exponent.cast_unsigned()]
            }
            Zfp::Reversible => vec![zfp::REVERSIBLE, 0],
        };
        Self::new(id::ZFP, options)
    }

    /// Sets the name that the file will give, which readers show if they lack the filter.
    #[must_use]
    pub fn with_name(self, name: impl Into<String>) -> Self {
        Self { given: self.given.with_name(name), ..self }
    }

    /// The filter's id.
    pub fn id(&self) -> u16 {
        self.given.id()
    }

    /// The type in which elements of `dtype` are better stored, if that is another. libhdf5's ZFP plugin reads big-endian
    /// numbers, but garbles them when it writes.
    #[doc(hidden)]
    pub fn preferred_type(&self, dtype: &DType) -> Option<DType> {
        let is_affected = self.id() == id::ZFP && dtype.is_plain_number();
        is_affected.then(|| dtype.clone().with_order(ByteOrder::Little)).filter(|little| little != dtype)
    }

    /// Whether this is ZFP at a rate of as many bits as `dtype` has, or more.
    #[doc(hidden)]
    pub fn saves_nothing(&self, dtype: &DType) -> bool {
        match (self.id(), self.given.client_values()) {
            (id::ZFP, &[zfp::RATE, _, low, high, ..]) => zfp::float(low, high) >= 8.0 * dtype.size() as f64,
            _ => false,
        }
    }

    /// Whether it would change values of `dtype`; see [`StoredFilter::rounds`].
    #[doc(hidden)]
    pub fn rounds(&self, dtype: &DType) -> bool {
        match (self.id(), self.given.client_values()) {
            (id::SCALE_OFFSET, _) => matches!(dtype.kind(), Kind::Float(_)),
            (id::ZFP, [zfp::REVERSIBLE, ..]) => false,
            _ => self.given.rounds(),
        }
    }

    /// Whether this is ZFP with a bound on the absolute error, which leaves most chunks of integers unfiltered.
    #[doc(hidden)]
    pub fn has_tolerance(&self) -> bool {
        matches!((self.id(), self.given.client_values()), (id::ZFP, [zfp::ACCURACY, ..]))
    }

    /// Whether it packs the bits of numbers, and so comes before a shuffle, as it does in h5py.
    #[doc(hidden)]
    pub fn precedes_shuffle(&self) -> bool {
        matches!(self.id(), id::NBIT | id::SCALE_OFFSET)
    }

    /// Whether it asks for a rounding that readers need not undo, and that this crate leaves out.
    fn needs_plugin_to_round(&self) -> bool {
        match self.id() {
            id::BITGROOM | id::GRANULAR_BITROUND | id::BITROUND => true,
            id::BLOSC2 => self.given.client_values().get(blosc::TRANSFORM_AT) == Some(&blosc::TRUNCATION.into()),
            _ => false,
        }
    }

    pub(crate) fn configure_all(codecs: &[Self], chunk: &ChunkInfo, registry: &Registry) -> Result<Vec<StoredFilter>> {
        // These would take another filter's bytes for numbers, and drop some of their bits.
        for (id, name) in [(id::ZFP, "ZFP"), (id::NBIT, "N-bit"), (id::SCALE_OFFSET, "scale-offset")] {
            let is_late = codecs.iter().skip(1).any(|codec| codec.id() == id);
            ensure!(!is_late, InvalidInput, "{name} must be the first filter, since it works on numbers");
        }
        let is_mixed = codecs.len() > 1 && codecs.iter().any(|codec| codec.id() == id::VBZ);
        ensure!(
            !is_mixed,
            InvalidInput,
            "VBZ must be the only filter, since its plugin mistakes the lengths of others"
        );
        codecs.iter().map(|codec| codec.configure(chunk, registry)).collect()
    }

    fn configure(&self, chunk: &ChunkInfo, registry: &Registry) -> Result<StoredFilter> {
        let given = &self.given;
        let is_ignored = self.needs_plugin_to_round() && !self.is_rounded_already && !registry.has_added(given.id());
        ensure!(!is_ignored, Unsupported, "{given} cannot round the values of a new dataset");
        let (filter, _) = registry.find(given.id()).ok_or_else(|| registry::missing(given))?;
        let values = filter.configure(given.client_values(), chunk).context(|| given)?;
        Ok(StoredFilter::new(given.id(), values).with_flags(given.flags()).with_name(given.name()))
    }
}

/// The same filter and settings for another dataset, whose chunks may differ.
impl From<&StoredFilter> for Codec {
    fn from(stored: &StoredFilter) -> Self {
        // Bitshuffle puts three values before its options. The others accept their own client values as options.
        let first_option = if stored.id() == id::BITSHUFFLE { bitshuffle::PREFIX_LEN } else { 0 };
        let codec = Self::new(stored.id(), stored.client_values().get(first_option..).unwrap_or_default());
        Self { is_rounded_already: codec.needs_plugin_to_round(), ..codec }.with_name(stored.name())
    }
}
