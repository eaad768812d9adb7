//! A writer's choice of filter.

use array_core::internal::{Context, ensure};
use array_core::{ByteOrder, DType, Kind, Result};

use crate::options::{bitshuffle, blosc, szip, zfp};
use crate::{Bitshuffle, BloscCompressor, BloscShuffle, ChunkInfo, Registry, StoredFilter, Zfp, id, registry};

/// A filter with its settings, for a dataset that is yet to be created. `Codec::from(&stored_filter)` repeats a filter
/// of an existing dataset.
///
/// Settings are checked, and a missing cargo feature is reported, when the dataset is created, by
/// [`Pipeline::for_writing`](crate::Pipeline::for_writing).
///
/// ```
/// use h5_filters::Codec;
///
/// let usual = [Codec::shuffle(), Codec::deflate(4)];
/// assert_eq!(usual.map(|codec| codec.id()), [2, 1]);
/// ```
///
/// # Missing values
///
/// Rounding must not turn a marker such as -999 into data, or let one such as 1e36 spoil its neighbours. So when the
/// HDF5 writer applies ZFP or scale-offset, it keeps these values exact, and rounds no other number into one of them:
///
/// - the dataset's fill value, and netCDF's default fill value for floats;
/// - the values of the attributes `_FillValue` and `missing_value`;
/// - values outside `valid_range`, `valid_min` or `valid_max`.
///
/// A chunk in which that is not possible is stored without loss. Set the attributes before writing the elements.
/// Setting one later is an error if a number near its value has been rounded already.
///
/// # Small reads from large chunks
///
/// Blosc, Blosc2 and bitshuffle cut a chunk into blocks. For a small part of a chunk of 256 KiB or more, the HDF5
/// reader fetches and decodes only the blocks that it needs, and keeps them in the chunk cache. Once a loop walks
/// through the chunk, the rest is decoded at once. Idle threads share the blocks of a chunk of 512 KiB or more.
///
/// - Bitshuffle has no table of its blocks, so the first read fetches the whole chunk.
/// - With Fletcher-32 after the compressor, the whole chunk is fetched once, to verify the checksum.
/// - Without it, damage in a block can show only when that block is decoded. `Dataset::verify` decodes all of them.
/// - The whole chunk is decoded if it has any other filter, or Fletcher-32 before the compressor, as in PyTables. The
///   same holds for Blosc2's delta, for frames of several chunks, for remote files, and for files that an SWMR writer
///   has open.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Codec {
    given: StoredFilter,
    /// Whether a filter that [only a plugin rounds with](Self::needs_plugin_to_round) is taken over from a dataset, whose
    /// values that plugin has rounded.
    is_rounded_already: bool,
}

impl Codec {
    /// Any filter by its id, with the values that h5py takes as `compression_opts`. The client values that are stored
    /// equal those of libhdf5 and hdf5plugin 7.1.
    ///
    /// Some built-in filters have no constructor of their own:
    ///
    /// - LZO is `Codec::new(305, [])`. Streams with the checksum that PyTables added before its version 0.8 count as
    ///   damaged.
    /// - BitGroom (32022), Granular BitRound (32023) and BitRound (32032) store ordinary floats, so reading has nothing
    ///   to undo. An edit or a copy keeps such a filter, but does not round new values. Asking for one in a new dataset
    ///   is an error.
    ///
    /// ```
    /// let zstd_at_level_3 = h5_filters::Codec::new(32015, [3]);
    /// ```
    pub fn new(id: u16, options: impl Into<Vec<u32>>) -> Self {
        let flags = if id == id::FLETCHER32 { 0 } else { StoredFilter::OPTIONAL };
        Self { given: StoredFilter::new(id, options).with_flags(flags), is_rounded_already: false }
    }

    /// Deflate, which h5py calls gzip, at a level from 0 to 9.
    ///
    /// The levels search about as hard as zlib's. Parts of a chunk that would shrink by less than 1.2%, such as the low
    /// bytes of noisy numbers, are not compressed, which saves most of the time. The result is an ordinary zlib stream.
    ///
    /// It is usually at most 2% larger than zlib's for numbers, and 3% for images, text and tables. Known exceptions
    /// are palette images and sorted indices at level 1 (up to 18%), and counters in padded strings at level 9 (up to
    /// 15%). An output of a few hundred bytes can double.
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

    /// SZIP, for numbers of 1, 2, 4 or 8 bytes. It codes the differences between neighbours, in blocks of an even
    /// number of elements up to 32; h5py takes 8. A chunk must hold at least one block.
    ///
    /// `Codec::new(4, [4, block_len])` codes the numbers themselves instead of their differences.
    pub fn szip(block_len: u32) -> Self {
        Self::new(id::SZIP, [szip::NEAREST_NEIGHBOUR, block_len])
    }

    /// Stores only the bits that the type calls significant, such as 12 of a `u16`. It must be the first filter, so a
    /// dataset builder puts its `shuffle` after it.
    ///
    /// It takes integers, floats, and records and arrays of them. A record with a member after an array of records or
    /// of arrays is refused, since libhdf5 packs the wrong bytes for it.
    pub fn nbit() -> Self {
        Self::new(id::NBIT, [])
    }

    /// Stores each number as its distance from the least in its chunk. It takes integers of 1, 2, 4 or 8 bytes, `f32`
    /// and `f64`. It must be the first filter, so a dataset builder puts its `shuffle` after it.
    ///
    /// Floats are rounded to `digits` decimal places, but [missing values](Self#missing-values) stay exact. A chunk
    /// with NaN, infinity or too wide a range is not rounded. Integers lose nothing: they get `digits` bits, or as many
    /// more as their chunk needs, so 0 gives the smallest result. libhdf5 would lose data in writing such chunks, but
    /// it reads ours.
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
    ///
    /// Streams with randomised blocks, which only bzip2 before 0.9.5 wrote, cannot be read.
    pub fn bzip2(level: u32) -> Self {
        Self::new(id::BZIP2, [level])
    }

    /// Groups the bits of all elements by significance, and compresses them in blocks.
    ///
    /// A [small read](Self#small-reads-from-large-chunks) decodes only the blocks that it needs.
    pub fn bitshuffle(compressor: Bitshuffle) -> Self {
        use bitshuffle::{DEFAULT_BLOCK, LZ4, PLAIN, ZSTD};
        match compressor {
            Bitshuffle::Plain => Self::new(id::BITSHUFFLE, [DEFAULT_BLOCK, PLAIN]),
            Bitshuffle::Lz4 => Self::new(id::BITSHUFFLE, [DEFAULT_BLOCK, LZ4]),
            Bitshuffle::Zstd(level) => Self::new(id::BITSHUFFLE, [DEFAULT_BLOCK, ZSTD, level.cast_unsigned()]),
        }
    }

    /// Blosc at a level from 0 to 9. The level sets the size of the blocks and the effort of the
    /// [compressor](BloscCompressor). Level 0 compresses nothing.
    ///
    /// A [small read](Self#small-reads-from-large-chunks) decodes only the blocks that it needs.
    pub fn blosc(compressor: BloscCompressor, level: u32, shuffle: BloscShuffle) -> Self {
        Self::new(id::BLOSC, [0, 0, 0, 0, level, shuffle as u32, compressor as u32])
    }

    /// Blosc2, with the settings of [`blosc`](Self::blosc) except Snappy. A chunk of 2 to 16 axes is stored as a `b2nd`
    /// array, whose blocks are contiguous in C order. For Blosc2's delta filter, use `Codec::new(32026, [0, 0, 0, 0,
    /// level, 3, compressor])`.
    ///
    /// Reading takes frames of one or several chunks, with any sequence of shuffle, bitshuffle, delta, bytedelta and
    /// truncation. The first version of bytedelta (id 34) is read as builds with vector code wrote it, such as Python's
    /// `blosc2`. Dictionaries, blocks of varying length, plugin codecs, NDCELL and NDMEAN are refused; the HDF5 filter
    /// writes none of them.
    ///
    /// An edit or a copy keeps the setting for truncation, but does not round new values. Asking for it in a new
    /// dataset is an error.
    pub fn blosc2(compressor: BloscCompressor, level: u32, shuffle: BloscShuffle) -> Self {
        Self::new(id::BLOSC2, Self::blosc(compressor, level, shuffle).given.client_values())
    }

    /// Oxford Nanopore's VBZ, for signals in integers of 1, 2 or 4 bytes. It packs the differences between neighbours,
    /// and compresses them with Zstandard at a level up to 22, or not at all for 0. It must be the only filter, since
    /// its plugin misreads the length of a chunk that another filter has changed.
    ///
    /// `Codec::vbz(1)` on `i16` gives the client values of `.fast5` files, `[0, 2, 1, 1]`. They are the version (0 or
    /// 1), the size of an integer, whether differences are coded, and the level. `Codec::new(32020, values)` takes all
    /// four.
    pub fn vbz(level: i32) -> Self {
        Self::new(id::VBZ, [level.cast_unsigned()])
    }

    /// ZFP, for `f32`, `f64`, `i32` and `i64` in either byte order. It must be the first filter. Unsigned integers,
    /// which H5Z-ZFP codes as signed ones, can be read but not written.
    ///
    /// Chunks must have one to four axes longer than 1. With two, three or four such axes, each can be at most 2^24,
    /// 2^16 or 2^12 long.
    ///
    /// A lossy mode stores a chunk exactly, without the filter, in these cases:
    ///
    /// - The chunk holds NaN, infinity, or an integer whose magnitude reaches 2^30 (`i32`) or 2^62 (`i64`).
    /// - ZFP would miss the tolerance, as it does for small numbers next to a huge one.
    /// - A [missing value](Self#missing-values) would change.
    ///
    /// The streams are those of H5Z-ZFP, padded with up to seven zero bytes unless the rate is fixed. They differ only
    /// for a block whose values are all below 2^-98 (`f32`) or 2^-962 (`f64`): the C library loses such values, and
    /// `zfp-rs` keeps them. As in H5Z-ZFP, the filter's header decides the byte order of the numbers, so files from
    /// big-endian machines read as they do in h5py.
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
