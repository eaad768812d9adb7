//! The client values: a method and its factor, the number and type of the elements, and the fill value.

use array_core::internal::{bail, ensure, error};
use array_core::{ByteOrder, Kind, Result};

use crate::ChunkInfo;
use crate::codecs::numbers::Numbers;
use crate::options::scale_offset::{DECIMAL, LEAST_BITS};

/// The classes of types.
const INTEGER: u32 = 0;
const FLOAT: u32 = 1;

/// libhdf5 insists on this many, and leaves the last ten at zero.
const CLIENT_VALUES: usize = 20;

#[derive(Clone, Copy)]
pub(super) enum Scale {
    /// The width that the writer asked for, or 0 for the least.
    Integer { bits: u32, is_signed: bool },
    /// The power of ten.
    Decimal(i32),
}

pub(super) struct Settings {
    pub(super) scale: Scale,
    /// The bytes of a chunk.
    pub(super) len: usize,
    pub(super) numbers: Numbers,
    /// The bits of the fill value, which is coded as all ones.
    pub(super) fill: Option<u64>,
}

impl Settings {
    pub(super) fn parse(values: &[u32]) -> Result<Self> {
        let &[method, factor, count, class, size, sign, order, has_fill, fill_low, fill_high, ..] = values else {
            bail!(Corrupt, "there are too few client values");
        };
        let scale = match (method, class, size) {
            (LEAST_BITS, INTEGER, 1 | 2 | 4 | 8) => Scale::Integer { bits: factor, is_signed: sign != 0 },
            (DECIMAL, FLOAT, 4 | 8) => Scale::Decimal(factor.cast_signed()),
            _ => bail!(Corrupt, "method {method} does not exist for class {class} and {size} bytes"),
        };
        ensure!(class == FLOAT || factor <= 8 * size, Corrupt, "{factor} bits are too many for {size} bytes");
        let fill = (u64::from(fill_high) << 32 | u64::from(fill_low)) & u64::MAX >> (64 - 8 * size);
        let size = size as usize;
        let fill = (has_fill == 1).then_some(fill);
        let numbers = Numbers { size, is_big_endian: order == 1 };
        Ok(Self { scale, len: (count as usize).saturating_mul(size), numbers, fill })
    }

    /// The bits of a number.
    pub(super) fn width(&self) -> u32 {
        8 * self.numbers.size as u32
    }

    /// Copies to or from a chunk whose codes are the numbers themselves, which are always little-endian.
    pub(super) fn copy_whole_numbers(&self, from: &[u8], to: &mut [u8]) {
        to.copy_from_slice(from);
        if self.numbers.is_big_endian {
            to.chunks_exact_mut(self.numbers.size).for_each(<[u8]>::reverse);
        }
    }

    /// Whether the writer asked for all bits. Chunks then have no header, and keep their byte order.
    pub(super) fn changes_nothing(&self) -> bool {
        matches!(self.scale, Scale::Integer { bits, .. } if bits == self.width())
    }
}

/// `given` is a factor alone, or starts with a method and a factor.
pub(super) fn client_values(given: &[u32], chunk: &ChunkInfo) -> Result<Vec<u32>> {
    let dtype = chunk.dtype();
    let size = chunk.dtype().size();
    let (method, class, is_signed, order) = match (dtype.kind(), size) {
        (Kind::Int(int), 1 | 2 | 4 | 8) => (LEAST_BITS, INTEGER, int.is_signed(), int.order()),
        (Kind::Float(float), 4 | 8) if dtype.is_plain_number() => (DECIMAL, FLOAT, false, float.order()),
        _ => bail!(InvalidInput, "scale-offset takes integers of 1, 2, 4 or 8 bytes, f32 and f64, not {dtype}"),
    };
    let factor = match *given {
        [factor] => factor,
        [asked, factor, ..] if asked == method => factor,
        _ => bail!(InvalidInput, "the options {given:?} name no method for {dtype}"),
    };
    ensure!(class == FLOAT || factor as usize <= 8 * size, InvalidInput, "{dtype} has fewer than {factor} bits");
    let count = u32::try_from(chunk.byte_len() / size).map_err(|_| error!(InvalidInput, "the chunk is too large"))?;
    let is_big_endian = order == ByteOrder::Big;
    let fill = number(&chunk.fill_value, is_big_endian);
    let mut values = vec![method, factor, count, class, size as u32, is_signed.into(), is_big_endian.into()];
    values.extend([true.into(), fill as u32, (fill >> 32) as u32]);
    values.resize(CLIENT_VALUES, 0);
    Ok(values)
}

/// The bits of an element of up to eight bytes.
fn number(element: &[u8], is_big_endian: bool) -> u64 {
    let append = |number: u64, &byte: &u8| number << 8 | u64::from(byte);
    if is_big_endian { element.iter().fold(0, append) } else { element.iter().rfold(0, append) }
}
