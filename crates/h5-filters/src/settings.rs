//! The choices that some codecs offer to a writer.

/// How ZFP trades size for error. See [`Codec::zfp`](crate::Codec::zfp).
///
/// ```
/// use h5_filters::{Codec, Zfp};
///
/// let to_a_millikelvin = Codec::zfp(Zfp::Accuracy(0.001));
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Zfp {
    /// A fixed number of bits for each value.
    Rate(f64),
    /// A fixed number of bit planes, which roughly bounds the relative error.
    Precision(u32),
    /// A bound on the absolute error. A chunk in which ZFP would exceed it is stored exactly, as most chunks of
    /// integers are.
    Accuracy(f64),
    /// The four parameters behind the other modes.
    Expert {
        /// The fewest bits for a block.
        min_bits: u32,
        /// The most bits for a block.
        max_bits: u32,
        /// The most bit planes.
        max_precision: u32,
        /// The exponent of the lowest bit plane.
        min_exponent: i32,
    },
    /// No loss.
    Reversible,
}

/// The compressor that follows bitshuffle. See [`Codec::bitshuffle`](crate::Codec::bitshuffle).
///
/// ```
/// use h5_filters::{Bitshuffle, Codec};
///
/// let for_detector_frames = Codec::bitshuffle(Bitshuffle::Lz4);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Bitshuffle {
    /// None: another filter is expected to follow.
    Plain,
    /// LZ4.
    Lz4,
    /// Zstandard at a level up to 22.
    Zstd(i32),
}

/// The compressor within Blosc. See [`Codec::blosc`](crate::Codec::blosc).
///
/// ```
/// use h5_filters::{BloscCompressor, BloscShuffle, Codec};
///
/// let small = Codec::blosc(BloscCompressor::Zstd, 7, BloscShuffle::Byte);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BloscCompressor {
    /// Blosc's own compressor. A higher level has a larger hash table, and searches longer before it skips ahead.
    BloscLz = 0,
    /// LZ4, with an acceleration of 10 minus the level.
    Lz4 = 1,
    /// LZ4 with a slower search at the given level. Its chunks are smaller, and are read just as fast.
    Lz4Hc = 2,
    /// Snappy, which has no levels. Blosc2 and some builds of Blosc lack it.
    Snappy = 3,
    /// Deflate at the given level.
    Zlib = 4,
    /// Zstandard. Blosc's levels 1 to 9 are its levels 1, 3, ... 15 and 22.
    Zstd = 5,
}

/// How Blosc rearranges a block before it compresses it. See [`Codec::blosc`](crate::Codec::blosc).
///
/// ```
/// use h5_filters::{BloscCompressor, BloscShuffle, Codec};
///
/// let for_low_counts = Codec::blosc2(BloscCompressor::Lz4, 5, BloscShuffle::Bit);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BloscShuffle {
    /// Leaves the bytes as they are.
    None = 0,
    /// Groups the bytes of all elements by significance.
    Byte = 1,
    /// Groups the bits of all elements by significance.
    Bit = 2,
}
