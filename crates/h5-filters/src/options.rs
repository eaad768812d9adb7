//! The numbers in the options of some filters. A [`Codec`](crate::Codec) can be made even if its filter is not compiled in.

/// H5Z-ZFP takes a mode's number, a zero, and the mode's parameters.
pub(crate) mod zfp {
    pub const RATE: u32 = 1;
    pub const PRECISION: u32 = 2;
    pub const ACCURACY: u32 = 3;
    pub const EXPERT: u32 = 4;
    pub const REVERSIBLE: u32 = 5;

    /// A double takes two options.
    pub fn float(low: u32, high: u32) -> f64 {
        f64::from_bits(u64::from(high) << 32 | u64::from(low))
    }
}

/// Bitshuffle takes the elements in a block, a compressor, and its level.
pub(crate) mod bitshuffle {
    pub const DEFAULT_BLOCK: u32 = 0;
    pub const PLAIN: u32 = 0;
    pub const LZ4: u32 = 2;
    pub const ZSTD: u32 = 3;
    /// The client values that come before the options: two versions and the element size.
    pub const PREFIX_LEN: usize = 3;
}

/// The places of Blosc's and Blosc2's options, which are those of their client values.
#[cfg_attr(not(feature = "blosc"), allow(dead_code))]
pub(crate) mod blosc {
    pub const BLOCK_LEN_AT: usize = 1;
    pub const TYPE_SIZE_AT: usize = 2;
    pub const LEVEL_AT: usize = 4;
    pub const TRANSFORM_AT: usize = 5;
    pub const COMPRESSOR_AT: usize = 6;
    pub const RANK_AT: usize = 7;
    /// The transform that clears the low bits of floats.
    pub const TRUNCATION: u8 = 4;
}

/// SZIP takes a set of these bits, and the pixels in a block.
pub(crate) mod szip {
    pub const ENTROPY: u32 = 4;
    pub const NEAREST_NEIGHBOUR: u32 = 32;
}

/// Scale-offset takes one of these methods, and a factor. Number 1 was planned for floats, and never written.
pub(crate) mod scale_offset {
    pub const DECIMAL: u32 = 0;
    pub const LEAST_BITS: u32 = 2;
}
