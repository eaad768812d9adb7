//! The flags that choose chunks and filters.

use std::ffi::OsString;

use anyhow::{Result, ensure};
use arrayio::h5::{Bitshuffle, BloscCompressor, BloscShuffle, Codec, CopyBuilder, Zfp, path};
use clap::value_parser;

use super::picks::is_within;
use crate::failure::WrongCall;
use crate::input::Input;

#[derive(clap::Args)]
#[command(next_help_heading = "Storage (a filter replaces all that a dataset had, but a compressor keeps a shuffle)")]
pub struct StorageFlags {
    /// The shape of the chunks, for the datasets with as many axes
    ///
    /// It is cut to each dataset's maximum shape.
    #[arg(long, value_name = "A,B,..", value_delimiter = ',', value_parser = value_parser!(u64).range(1..))]
    pub chunks: Vec<u64>,
    /// Store datasets without chunks or filters, so that they cannot grow; netCDF's record variables keep their chunks
    #[arg(long, conflicts_with_all = ["chunks", "scale_offset", "nbit", "shuffle", "fletcher32", "Compressor"])]
    contiguous: bool,
    /// Remove all filters, and keep the chunks; with a compressor, remove the shuffle too
    #[arg(long, conflicts_with_all = ["scale_offset", "nbit", "shuffle", "fletcher32"])]
    no_filters: bool,
    /// Store each number as its distance from the chunk's minimum, which rounds floats to DIGITS decimals
    ///
    /// Integers lose nothing: they get DIGITS bits, or more if they need them.
    #[arg(long, value_name = "DIGITS", conflicts_with_all = ["nbit", "zfp"])]
    scale_offset: Option<u32>,
    /// Store only the bits that a type calls significant
    #[arg(long, conflicts_with = "zfp")]
    nbit: bool,
    /// Group the bytes of numbers by significance, which helps the compressor
    #[arg(long, conflicts_with = "zfp")]
    shuffle: bool,
    /// Add a checksum to each chunk
    #[arg(long)]
    fletcher32: bool,
    #[command(flatten)]
    compressor: Compressor,
    /// Apply these flags only to this dataset or group; can be repeated
    ///
    /// A lossy filter applies to a dataset that is named here even if it holds integers or coordinates.
    #[arg(long, value_name = "PATH")]
    storage_for: Vec<OsString>,
    /// The exact paths of what `--storage-for` names.
    #[arg(skip)]
    targets: Vec<Vec<u8>>,
}

#[derive(clap::Args)]
#[group(multiple = false)]
struct Compressor {
    /// Deflate (gzip) at a level from 0 to 9; every reader has it, and .npz too
    #[arg(long, visible_alias = "gzip", value_name = "LEVEL", value_parser = value_parser!(u32).range(..=9))]
    deflate: Option<u32>,
    /// Zstandard at a level up to 22
    #[arg(long, value_name = "LEVEL", allow_negative_numbers = true, value_parser = value_parser!(i32).range(..=22))]
    zstd: Option<i32>,
    /// bzip2 at a level from 1 to 9
    #[arg(long, value_name = "LEVEL", value_parser = value_parser!(u32).range(1..=9))]
    bzip2: Option<u32>,
    /// LZ4
    #[arg(long)]
    lz4: bool,
    /// LZF, which h5py reads without a plugin
    #[arg(long)]
    lzf: bool,
    /// SZIP in blocks of an even number of elements up to 32; h5py takes 8
    #[arg(long, value_name = "BLOCK", value_parser = szip)]
    szip: Option<Codec>,
    /// VBZ, for nanopore signals, with Zstandard at a level up to 22; .fast5 files have 1
    ///
    /// It cannot be combined with other filters.
    #[arg(long, value_name = "LEVEL", value_parser = value_parser!(i32).range(0..=22))]
    #[arg(conflicts_with_all = ["scale_offset", "nbit", "shuffle", "fletcher32"])]
    vbz: Option<i32>,
    /// Blosc: blosclz, lz4, lz4hc, snappy, zlib or zstd; a level from 0 to 9; none, byte or bit shuffle
    ///
    /// The defaults are level 5 and the byte shuffle.
    #[arg(long, value_name = "CODEC[,LEVEL[,SHUFFLE]]", value_parser = blosc)]
    blosc: Option<Codec>,
    /// Blosc2, with the choices of --blosc but snappy
    #[arg(long, value_name = "CODEC[,LEVEL[,SHUFFLE]]", value_parser = blosc2)]
    blosc2: Option<Codec>,
    /// Bitshuffle: lz4, zstd or zstd,LEVEL
    #[arg(long, value_name = "CODEC", value_parser = bitshuffle)]
    bitshuffle: Option<Codec>,
    /// ZFP: accuracy=X, rate=BITS, precision=BITS, expert=MINBITS,MAXBITS,MAXPREC,MINEXP or reversible
    ///
    /// All modes but reversible are lossy, and accuracy is for floats only.
    #[arg(long, value_name = "MODE", value_parser = zfp)]
    zfp: Option<Zfp>,
}

impl StorageFlags {
    pub fn find_targets(&mut self, input: &Input) -> Result<()> {
        let has_flags = !self.chunks.is_empty() || self.codecs().is_some();
        ensure!(has_flags || self.storage_for.is_empty(), WrongCall("--storage-for needs a flag for storage".into()));
        self.targets = self.storage_for.iter().map(|path| Ok(input.find(Some(path))?.path)).collect::<Result<_>>()?;
        Ok(())
    }

    /// Applies the flags to `path`, unless `--storage-for` names something.
    pub fn name_target(&mut self, path: &[u8]) {
        if self.targets.is_empty() {
            self.targets.push(path.into());
        }
    }

    /// Whether the flags apply to the array at `path`.
    pub fn concern(&self, path: &[u8]) -> bool {
        self.targets.is_empty() || self.targets.iter().any(|target| is_within(path, target))
    }

    /// Applies the flags to the copy of the HDF5 object at `start`.
    pub fn apply_below<'a>(&self, copy: CopyBuilder<'a>, start: &[u8]) -> CopyBuilder<'a> {
        let below = self.targets.iter().filter_map(|target| path::below(target, start));
        let mut paths: Vec<_> = below.filter(|path| !path.is_empty()).collect();
        if self.concern(start) {
            if paths.is_empty() {
                return self.apply_to(copy);
            }
            paths.push(b"");
        }
        self.apply_to(copy).storage_for(paths)
    }

    /// Applies the flags to the copy of the array at `path` in a file of any format.
    pub fn apply_to_array<'a>(&self, copy: CopyBuilder<'a>, path: &[u8]) -> CopyBuilder<'a> {
        if self.concern(path) {
            self.apply_to(copy).round_all(self.targets.iter().any(|target| target == path))
        } else {
            copy
        }
    }

    fn apply_to<'a>(&self, mut copy: CopyBuilder<'a>) -> CopyBuilder<'a> {
        if !self.chunks.is_empty() {
            copy = copy.chunks(&self.chunks[..]);
        }
        if let Some(codecs) = self.codecs() {
            copy = copy.filters(codecs).keep_shuffle(!self.no_filters);
        }
        if self.contiguous { copy.contiguous() } else { copy }
    }

    /// The filters that are asked for, in order; `None` leaves each dataset its own.
    fn codecs(&self) -> Option<Vec<Codec>> {
        let Compressor { deflate, zstd, bzip2, lz4, lzf, szip, vbz, blosc, blosc2, bitshuffle, zfp } = &self.compressor;
        let codecs = [
            self.scale_offset.map(Codec::scale_offset),
            self.nbit.then(Codec::nbit),
            self.shuffle.then(Codec::shuffle),
            deflate.map(Codec::deflate),
            zstd.map(Codec::zstd),
            bzip2.map(Codec::bzip2),
            lz4.then(Codec::lz4),
            lzf.then(Codec::lzf),
            szip.clone(),
            vbz.map(Codec::vbz),
            blosc.clone(),
            blosc2.clone(),
            bitshuffle.clone(),
            zfp.map(Codec::zfp),
            self.fletcher32.then(Codec::fletcher32),
        ];
        let codecs: Vec<_> = codecs.into_iter().flatten().collect();
        (self.no_filters || self.contiguous || !codecs.is_empty()).then_some(codecs)
    }

    pub fn deflate_level(&self) -> Option<u32> {
        self.compressor.deflate
    }

    /// Whether it asks for more than deflate.
    pub fn needs_hdf5(&self) -> bool {
        !self.chunks.is_empty() || self.codecs().unwrap_or_default().len() > usize::from(self.deflate_level().is_some())
    }
}

fn szip(text: &str) -> Result<Codec, &'static str> {
    let block_len = text.parse().ok().filter(|len| (2..=32).contains(len) && len % 2 == 0);
    block_len.map(Codec::szip).ok_or("expected an even number from 2 to 32")
}

fn blosc(text: &str) -> Result<Codec, &'static str> {
    blosc_choices(text).map(|(compressor, level, shuffle)| Codec::blosc(compressor, level, shuffle))
}

fn blosc2(text: &str) -> Result<Codec, &'static str> {
    match blosc_choices(text)? {
        (BloscCompressor::Snappy, ..) => Err("Blosc2 has no snappy"),
        (compressor, level, shuffle) => Ok(Codec::blosc2(compressor, level, shuffle)),
    }
}

fn blosc_choices(text: &str) -> Result<(BloscCompressor, u32, BloscShuffle), &'static str> {
    let mut parts = text.splitn(3, ',');
    let compressor = match parts.next().unwrap_or_default() {
        "blosclz" => BloscCompressor::BloscLz,
        "lz4" => BloscCompressor::Lz4,
        "lz4hc" => BloscCompressor::Lz4Hc,
        "snappy" => BloscCompressor::Snappy,
        "zlib" => BloscCompressor::Zlib,
        "zstd" => BloscCompressor::Zstd,
        _ => return Err("the codec is blosclz, lz4, lz4hc, snappy, zlib or zstd"),
    };
    let level = parts.next().unwrap_or("5").parse().ok().filter(|level| *level <= 9).ok_or("the level is 0 to 9")?;
    let shuffle = match parts.next().unwrap_or("byte") {
        "none" => BloscShuffle::None,
        "byte" => BloscShuffle::Byte,
        "bit" => BloscShuffle::Bit,
        _ => return Err("the shuffle is none, byte or bit"),
    };
    Ok((compressor, level, shuffle))
}

fn bitshuffle(text: &str) -> Result<Codec, &'static str> {
    let compressor = match text.split_once(',').unwrap_or((text, "")) {
        ("lz4", "") => Some(Bitshuffle::Lz4),
        ("zstd", "") => Some(Bitshuffle::Zstd(3)),
        ("zstd", level) => level.parse().ok().filter(|level| *level <= 22).map(Bitshuffle::Zstd),
        _ => None,
    };
    compressor.map(Codec::bitshuffle).ok_or("expected lz4, zstd, or zstd,LEVEL with a level up to 22")
}

fn zfp(text: &str) -> Result<Zfp, &'static str> {
    let (name, values) = text.split_once('=').unwrap_or((text, ""));
    let positive = |text: &str| text.parse().ok().filter(|value: &f64| value.is_finite() && *value > 0.0);
    let mode = || {
        Some(match (name, &values.split(',').collect::<Vec<_>>()[..]) {
            ("reversible", [""]) => Zfp::Reversible,
            ("accuracy", [tolerance]) => Zfp::Accuracy(positive(tolerance)?),
            ("rate", [bits]) => Zfp::Rate(positive(bits)?),
            ("precision", [bits]) => Zfp::Precision(bits.parse().ok().filter(|bits| (1..=64).contains(bits))?),
            ("expert", [min_bits, max_bits, max_precision, min_exponent]) => Zfp::Expert {
                min_bits: min_bits.parse().ok()?,
                max_bits: max_bits.parse().ok()?,
                max_precision: max_precision.parse().ok()?,
                min_exponent: min_exponent.parse().ok()?,
            },
            _ => return None,
        })
    };
    mode().ok_or("expected a mode with positive numbers, as in accuracy=0.01, rate=8 or precision=16")
}
