//! Which bits of a number's bytes hold its value: what HDF5 calls its offset and precision.

use std::ops::Range;

use array_core::{ByteOrder, FloatType, IntType};

pub(super) struct SignificantBits {
    pub(super) bits: Range<u32>,
    pub(super) order: ByteOrder,
}

impl SignificantBits {
    pub(super) fn of_int(int: IntType) -> Self {
        Self { bits: int.offset()..int.offset() + int.precision(), order: int.order() }
    }

    pub(super) fn of_float(float: FloatType) -> Self {
        let format = float.format();
        let start = format.sign().min(format.exponent().start).min(format.mantissa().start);
        let end = (format.sign() + 1).max(format.exponent().end).max(format.mantissa().end);
        Self { bits: start..end, order: float.order() }
    }
}
