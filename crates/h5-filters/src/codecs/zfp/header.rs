//! The client values: a version word, and a ZFP header (magic, field, mode) in 32-bit words.
//!
//! H5Z-ZFP writes the header's bytes over the words, so on a big-endian machine each word but the version comes out
//! swapped. That is also its only record of the order in which the codec took the chunk's numbers.

use array_core::internal::{bail, ensure, error};
use array_core::{ByteOrder, Kind, Result};
use zfp_rs::{ZFP_META_BITS, ZFP_MIN_EXP, ZfpConfig, ZfpFieldMetadata, ZfpMode, ZfpScalarType};

use super::mode;
use crate::ChunkInfo;
use crate::filter::Call;

const CODEC: u32 = 5;
/// ZFP 1.0.1, the codec, and H5Z-ZFP 1.1.1.
const VERSION: u32 = 0x1010 << 16 | CODEC << 12 | 0x111;
/// The magic's last byte is the codec.
const MAGIC: u32 = u32::from_le_bytes(*b"zfp\0");
/// Twelve bits of mode that announce 52 more.
const LONG_MODE: u64 = 0xfff;

pub(crate) struct Header {
    pub(super) field: ZfpFieldMetadata,
    pub(super) config: ZfpConfig,
    pub(super) order: ByteOrder,
}

impl Header {
    /// The header in a filter's client values, if it suits the chunk.
    pub(super) fn of(call: &Call<'_>) -> Result<Self> {
        let header = Self::decode(call.client_values())?;
        let chunk = call.chunk();
        let ZfpFieldMetadata { scalar_type, dims } = header.field;
        ensure!(
            field_of(chunk).is_some_and(|(field, _)| field == header.field),
            Corrupt,
            "the header describes {scalar_type:?} with the sizes {:?} from x on, but the chunk is {} of shape {:?}",
            &dims[..header.rank()],
            chunk.dtype(),
            chunk.shape()
        );
        Ok(header)
    }

    /// `options` may also be the client values of another dataset.
    pub(super) fn for_writing(options: &[u32], chunk: &ChunkInfo) -> Result<Self> {
        let dtype = chunk.dtype();
        let shape = chunk.shape();
        let is_unsigned = matches!(dtype.kind(), Kind::Int(int) if !int.is_signed());
        let takes_type = scalar_of(chunk).is_some() && dtype.is_plain_number() && !is_unsigned;
        ensure!(takes_type, InvalidInput, "ZFP takes f32, f64, i32 and i64, not {dtype}");
        let Some((field, order)) = field_of(chunk) else {
            bail!(InvalidInput, "ZFP takes chunks with one to four axes longer than 1, not {shape:?}");
        };
        let config = Self::decode(options).map(|other| other.config).or_else(|_| mode::config(options, field))?;
        let mut header = Self { field, config, order };
        // libhdf5 keeps a chunk's mask when it rewrites the chunk at the same size, and would then take the stream for
        // the numbers of a chunk that we had left unfiltered. A bit less for each block tells the two apart.
        while header.fixed_len() == Some(chunk.byte_len()) {
            let bits = header.config.max_bits() - 1;
            header.config = ZfpConfig::expert(bits, bits, config.max_prec(), config.min_exp())
                .map_err(|cause| error!(InvalidInput, "{cause}"))?;
        }
        ensure!(header.has_room_for_blocks(), InvalidInput, "max_bits leaves no room for a block's own header");
        ensure!(
            !header.spoils_streams(),
            InvalidInput,
            "ZFP cannot read its own reversible streams unless min_bits is 1"
        );
        Ok(header)
    }

    pub(super) fn decode(values: &[u32]) -> Result<Self> {
        let &[version, magic, ref words @ ..] = values else { bail!(Corrupt, "there are too few client values") };
        let (order, restore): (_, fn(u32) -> u32) = match magic {
            _ if magic << 8 == MAGIC << 8 => (ByteOrder::Little, |word| word),
            _ if magic.swap_bytes() << 8 == MAGIC << 8 => (ByteOrder::Big, u32::swap_bytes),
            _ => bail!(Corrupt, "the header starts with {magic:#010x}, which is not ZFP's magic in either byte order"),
        };
        // The version word names the codec too, since H5Z-ZFP 1.1.0.
        let stated = if version & 0xfff >= 0x110 { version >> 12 & 0xf } else { 0 };
        let codec = (restore(magic) >> 24).max(stated);
        ensure!(codec == CODEC, Unsupported, "the data is in version {codec} of ZFP's codec; only {CODEC} is known");
        let bits = words.iter().take(4).rev().fold(0, |bits, &word| bits << 32 | u128::from(restore(word)));
        let mode = (bits >> ZFP_META_BITS) as u64;
        let (mode, needed) = if mode & LONG_MODE == LONG_MODE { (mode, 4) } else { (mode & LONG_MODE, 2) };
        ensure!(words.len() >= needed, Corrupt, "the header is cut short");
        let field = ZfpFieldMetadata::from_bits(bits as u64 & ((1 << ZFP_META_BITS) - 1));
        let (Some(field), Some(config)) = (field, ZfpConfig::from_mode_bits(mode)) else {
            bail!(Corrupt, "the header's field or mode is invalid");
        };
        let header = Self { field, config, order };
        ensure!(header.has_room_for_blocks(), Unsupported, "max_bits leaves no room for a block's own header");
        Ok(header)
    }

    pub(super) fn encode(&self) -> Result<Vec<u32>> {
        let longest = 1u64 << (48 / self.rank());
        let field = self.field.to_bits().map_err(|_| {
            error!(InvalidInput, "with {} axes longer than 1, none may be longer than {longest}", self.rank())
        })?;
        let mode = self.config.checked_mode_bits().map_err(|cause| error!(InvalidInput, "{cause}"))?;
        let bits = u128::from(mode) << ZFP_META_BITS | u128::from(field);
        let words = (0..if mode < LONG_MODE { 2 } else { 4 }).map(|index| (bits >> (32 * index)) as u32);
        let header = [CODEC << 24 | MAGIC].into_iter().chain(words);
        let stored = header.map(|word| if self.order == ByteOrder::Big { word.swap_bytes() } else { word });
        Ok([VERSION].into_iter().chain(stored).collect())
    }

    /// The expert mode can choose the reversible coder and still limit its bits, which rounds.
    pub(super) fn is_lossless(&self) -> bool {
        self.config.mode() == ZfpMode::Reversible
    }

    /// Whether the reversible coder pads its blocks, which its decoder does not expect.
    pub(super) fn spoils_streams(&self) -> bool {
        self.has_reversible_coder() && self.config.min_bits() > 1
    }

    fn has_reversible_coder(&self) -> bool {
        self.config.min_exp() < ZFP_MIN_EXP
    }

    /// In the mode of fixed accuracy, the tolerance that was asked for, rounded down to a power of two.
    pub(super) fn tolerance_exponent(&self) -> Option<i32> {
        (self.config.mode() == ZfpMode::FixedAccuracy).then(|| self.config.min_exp())
    }

    pub(super) fn number_size(&self) -> usize {
        if matches!(self.field.scalar_type, ZfpScalarType::I32 | ZfpScalarType::F32) { 4 } else { 8 }
    }

    /// No stream is shorter, in bytes.
    pub(super) fn min_len(&self) -> usize {
        self.blocks().saturating_mul(self.config.min_bits() as usize).div_ceil(8)
    }

    /// The bytes in every stream, if the rate is fixed.
    pub(super) fn fixed_len(&self) -> Option<usize> {
        (self.config.min_bits() == self.config.max_bits()).then(|| self.min_len())
    }

    /// No coder touches more words, whatever the stream holds: a block has a header of under 32 bits, and for each number
    /// its bits and one group test.
    pub(super) fn max_words(&self) -> usize {
        let block_bits =
            (32 + ((8 * self.number_size() + 1) << (2 * self.rank()))).max(self.config.min_bits() as usize);
        self.blocks().saturating_mul(block_bits) / 64 + 4
    }

    pub(super) fn rank(&self) -> usize {
        self.field.dims.iter().filter(|&&len| len > 0).count()
    }

    fn blocks(&self) -> usize {
        self.field.dims[..self.rank()].iter().map(|len| len.div_ceil(4)).fold(1, usize::saturating_mul)
    }

    /// Whether a block may take the bits of its own header. If not, the C library's budget of bits wraps around, and
    /// the two libraries disagree.
    fn has_room_for_blocks(&self) -> bool {
        let (lossy, reversible) = match self.field.scalar_type {
            ZfpScalarType::I32 => (0, 5),
            ZfpScalarType::I64 => (0, 6),
            ZfpScalarType::F32 => (9, 15),
            ZfpScalarType::F64 => (12, 19),
        };
        self.config.max_bits() >= if self.has_reversible_coder() { reversible } else { lossy }
    }
}

/// H5Z-ZFP takes unsigned integers for signed ones.
fn scalar_of(chunk: &ChunkInfo) -> Option<(ZfpScalarType, ByteOrder)> {
    match (chunk.dtype().kind(), chunk.dtype().size()) {
        (Kind::Int(int), 4) => Some((ZfpScalarType::I32, int.order())),
        (Kind::Int(int), 8) => Some((ZfpScalarType::I64, int.order())),
        (Kind::Float(float), 4) => Some((ZfpScalarType::F32, float.order())),
        (Kind::Float(float), 8) => Some((ZfpScalarType::F64, float.order())),
        _ => None,
    }
}

/// Axes of length 1 are dropped, and x is the last axis.
fn field_of(chunk: &ChunkInfo) -> Option<(ZfpFieldMetadata, ByteOrder)> {
    let (scalar_type, order) = scalar_of(chunk)?;
    let mut dims = [0; 4];
    for (index, &len) in chunk.shape().iter().rev().filter(|&&len| len != 1).enumerate() {
        *dims.get_mut(index)? = usize::try_from(len).ok().filter(|&len| len > 0)?;
    }
    (dims[0] > 0).then_some((ZfpFieldMetadata { scalar_type, dims }, order))
}
