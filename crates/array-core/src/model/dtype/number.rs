//! Where the bits of integers and floats lie within an element.

use std::ops::Range;

use crate::model::{Result, ensure};

/// The order of a number's bytes.
///
/// ```
/// use array_core::{ByteOrder, DType, DynArray};
///
/// let big_endian = DType::of::<u16>().with_order(ByteOrder::Big);
/// assert_eq!(DynArray::new(1)?.astype(&big_endian)?.into_bytes()?, [0, 1]);
/// # Ok::<(), array_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ByteOrder {
    /// Least significant byte first.
    Little,
    /// Most significant byte first.
    Big,
    /// Little-endian 16-bit words, the most significant first. For floats only.
    Vax,
}

impl ByteOrder {
    /// The order of this machine.
    pub const NATIVE: Self = if cfg!(target_endian = "big") { Self::Big } else { Self::Little };
}

/// The layout of an integer.
///
/// ```
/// use array_core::{ByteOrder, DType, DynArray, IntType, Kind, ReadArray};
///
/// let upper_12_bits = IntType::new(false, 12, ByteOrder::Big).with_offset(4);
/// let sample = DynArray::from_bytes((), DType::new(2, Kind::Int(upper_12_bits))?, vec![0x12, 0x30])?;
/// assert_eq!(sample.read_scalar::<u16>()?, 0x123);
/// # Ok::<(), array_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct IntType {
    signed: bool,
    order: ByteOrder,
    precision: u32,
    offset: u32,
}

impl IntType {
    /// An integer of `precision` bits, in two's complement if it is `signed`.
    pub const fn new(signed: bool, precision: u32, order: ByteOrder) -> Self {
        Self { signed, order, precision, offset: 0 }
    }

    /// Moves the value up by `offset` bits of padding.
    #[must_use]
    pub const fn with_offset(self, offset: u32) -> Self {
        Self { offset, ..self }
    }

    /// Whether it has negative values.
    pub const fn is_signed(self) -> bool {
        self.signed
    }

    /// The byte order.
    pub const fn order(self) -> ByteOrder {
        self.order
    }

    /// The number of significant bits.
    pub const fn precision(self) -> u32 {
        self.precision
    }

    /// The number of padding bits below the value.
    pub const fn offset(self) -> u32 {
        self.offset
    }

    pub(crate) const fn with_order(self, order: ByteOrder) -> Self {
        Self { order, ..self }
    }

    pub(crate) fn fills(self, size: usize) -> bool {
        self.precision as usize / 8 == size
    }

    /// The bits available for the magnitude of a positive value.
    pub(crate) fn magnitude_bits(self) -> u32 {
        self.precision - u32::from(self.signed)
    }

    pub(super) fn check(self, size: usize) -> Result<()> {
        let Self { precision, offset, .. } = self;
        let fits = (u64::from(precision) + u64::from(offset)).div_ceil(8) <= size as u64;
        ensure!(precision > 0 && fits, InvalidInput, "{precision} bits at bit {offset} do not fit {size} bytes");
        ensure!(precision <= 128, Unsupported, "an integer of {precision} bits is wider than 128");
        ensure!(self.order != ByteOrder::Vax, Unsupported, "an integer has VAX byte order");
        Ok(())
    }
}

/// The fields of a floating-point number. Bits count from the least significant one of the element.
///
/// The highest exponent stands for infinity and NaN, except in the formats that are defined without infinities: FP8
/// E4M3, which reaches 448 and has a NaN, and FP6 E2M3, FP6 E3M2 and FP4 E2M1, which reach 7.5, 28 and 6 and have none.
///
/// A cast to those formats saturates, and turns NaN into zero where there is none.
///
/// ```
/// use array_core::FloatFormat;
///
/// assert_eq!(FloatFormat::new(15, 10..15, 0..10, 15, true), FloatFormat::F16);
/// assert_eq!(FloatFormat::BF16.exponent().len(), 8);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FloatFormat {
    pub(crate) sign_at: u32,
    pub(crate) exponent_at: u32,
    pub(crate) exponent_bits: u32,
    pub(crate) mantissa_at: u32,
    pub(crate) mantissa_bits: u32,
    pub(crate) bias: u32,
    pub(crate) implied_one: bool,
}

impl FloatFormat {
    /// IEEE 754 half precision.
    pub const F16: Self = Self::new(15, 10..15, 0..10, 15, true);
    /// bfloat16: the upper half of an `f32`.
    pub const BF16: Self = Self::new(15, 7..15, 0..7, 127, true);
    /// IEEE 754 single precision.
    pub const F32: Self = Self::new(31, 23..31, 0..23, 127, true);
    /// IEEE 754 double precision.
    pub const F64: Self = Self::new(63, 52..63, 0..52, 1023, true);
    /// x86's 80-bit `long double`, stored in 12 or 16 bytes.
    pub const X87: Self = Self::new(79, 64..79, 0..64, 16383, false);
    /// IEEE 754 quadruple precision.
    pub const F128: Self = Self::new(127, 112..127, 0..112, 16383, true);

    /// Any format. With `implied_one`, the mantissa of a normal number leaves out its leading bit.
    pub const fn new(sign: u32, exponent: Range<u32>, mantissa: Range<u32>, bias: u32, implied_one: bool) -> Self {
        Self {
            sign_at: sign,
            exponent_at: exponent.start,
            exponent_bits: exponent.end.saturating_sub(exponent.start),
            mantissa_at: mantissa.start,
            mantissa_bits: mantissa.end.saturating_sub(mantissa.start),
            bias,
            implied_one,
        }
    }

    /// The position of the sign bit.
    pub const fn sign(self) -> u32 {
        self.sign_at
    }

    /// The bits of the exponent.
    pub const fn exponent(self) -> Range<u32> {
        self.exponent_at..self.exponent_at + self.exponent_bits
    }

    /// The bits of the mantissa.
    pub const fn mantissa(self) -> Range<u32> {
        self.mantissa_at..self.mantissa_at + self.mantissa_bits
    }

    /// The stored exponent of 1.0.
    pub const fn bias(self) -> u32 {
        self.bias
    }

    /// Whether the mantissa of a normal number leaves out its leading bit.
    pub const fn has_implied_one(self) -> bool {
        self.implied_one
    }

    /// HDF5 does not store this, so the small formats of the OCP's specifications are known by their fields.
    pub(crate) fn specials(self) -> Specials {
        const FP8_E4M3: (u32, u32, u32) = (4, 3, 7);
        const FP6_E3M2: (u32, u32, u32) = (3, 2, 3);
        const FP6_E2M3: (u32, u32, u32) = (2, 3, 1);
        const FP4_E2M1: (u32, u32, u32) = (2, 1, 1);

        match (self.exponent_bits, self.mantissa_bits, self.bias) {
            FP8_E4M3 if self.implied_one => Specials::OnlyNan,
            FP6_E3M2 | FP6_E2M3 | FP4_E2M1 if self.implied_one => Specials::None,
            _ => Specials::InfinityAndNan,
        }
    }

    pub(crate) fn ieee(size: usize) -> Option<Self> {
        match size {
            2 => Some(Self::F16),
            4 => Some(Self::F32),
            8 => Some(Self::F64),
            _ => None,
        }
    }

    /// The bits of precision of a normal number.
    pub(crate) fn digits(self) -> u32 {
        self.mantissa_bits + u32::from(self.implied_one)
    }
}

/// Which values of a format are no finite numbers. Each variant has those of the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Specials {
    None,
    /// All bits of the exponent and of the mantissa are set.
    OnlyNan,
    /// As in IEEE 754, the highest exponent is kept for them.
    InfinityAndNan,
}

/// The layout of a floating-point number.
///
/// ```
/// use array_core::{ByteOrder, DType, DynArray, FloatFormat, FloatType, Kind};
///
/// let half = DType::new(2, Kind::Float(FloatType::new(FloatFormat::F16, ByteOrder::Big)))?;
/// assert_eq!(DynArray::new(1.0)?.astype(&half)?.into_bytes()?, [0x3c, 0]);
/// # Ok::<(), array_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FloatType {
    format: FloatFormat,
    order: ByteOrder,
}

impl FloatType {
    /// A format in a byte order.
    pub const fn new(format: FloatFormat, order: ByteOrder) -> Self {
        Self { format, order }
    }

    /// The fields.
    pub const fn format(self) -> FloatFormat {
        self.format
    }

    /// The byte order.
    pub const fn order(self) -> ByteOrder {
        self.order
    }

    pub(super) fn check(self, size: usize) -> Result<()> {
        let format = self.format;
        let end = format.exponent().end.max(format.mantissa().end).max(format.sign_at.saturating_add(1));
        let fits = end.div_ceil(8) as usize <= size && format.exponent_bits > 0 && format.mantissa_bits > 0;
        ensure!(fits, InvalidInput, "the fields of a float do not fit its {size} bytes");
        ensure!(
            format.exponent_bits <= 32 && format.mantissa_bits <= 126,
            Unsupported,
            "a float has {} bits of exponent and {} of mantissa",
            format.exponent_bits,
            format.mantissa_bits
        );
        ensure!(self.order != ByteOrder::Vax || size.is_multiple_of(2), InvalidInput, "a VAX float has {size} bytes");
        Ok(())
    }
}
