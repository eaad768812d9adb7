//! The filter numbers that The HDF Group has registered.

pub(crate) const DEFLATE: u16 = 1;
pub(crate) const SHUFFLE: u16 = 2;
pub(crate) const FLETCHER32: u16 = 3;
pub(crate) const SZIP: u16 = 4;
pub(crate) const NBIT: u16 = 5;
pub(crate) const SCALE_OFFSET: u16 = 6;
pub(crate) const LZO: u16 = 305;
pub(crate) const BZIP2: u16 = 307;
pub(crate) const LZF: u16 = 32000;
pub(crate) const BLOSC: u16 = 32001;
pub(crate) const LZ4: u16 = 32004;
pub(crate) const BITSHUFFLE: u16 = 32008;
pub(crate) const ZFP: u16 = 32013;
pub(crate) const ZSTD: u16 = 32015;
pub(crate) const VBZ: u16 = 32020;
pub(crate) const BITGROOM: u16 = 32022;
pub(crate) const GRANULAR_BITROUND: u16 = 32023;
pub(crate) const BLOSC2: u16 = 32026;
pub(crate) const BITROUND: u16 = 32032;

/// The usual name of a filter of this crate; empty for any other.
pub(crate) fn name(id: u16) -> &'static str {
    match id {
        DEFLATE => "deflate",
        SHUFFLE => "shuffle",
        FLETCHER32 => "fletcher32",
        SZIP => "szip",
        NBIT => "nbit",
        SCALE_OFFSET => "scaleoffset",
        LZO => "lzo",
        BZIP2 => "bzip2",
        LZF => "lzf",
        BLOSC => "blosc",
        LZ4 => "lz4",
        BITSHUFFLE => "bitshuffle",
        ZFP => "zfp",
        ZSTD => "zstd",
        VBZ => "vbz",
        BITGROOM => "bitgroom",
        GRANULAR_BITROUND => "granular-bitround",
        BLOSC2 => "blosc2",
        BITROUND => "bitround",
        _ => "",
    }
}

/// The cargo feature that compiles a filter in.
pub(crate) fn feature(id: u16) -> Option<&'static str> {
    match id {
        DEFLATE | BZIP2 | BLOSC | LZ4 | BITSHUFFLE | ZFP | ZSTD => Some(name(id)),
        VBZ => Some(name(ZSTD)),
        BLOSC2 => Some(name(BLOSC)),
        _ => None,
    }
}

/// Whether a filter of this crate has settings at which it changes values.
pub(crate) fn can_round(id: u16) -> bool {
    matches!(id, SCALE_OFFSET | ZFP)
}
