//! Loops for the numbers that Rust has, and for the two 16-bit floats. They agree with `number`.

use super::number::{Layout, NumberType};
use crate::model::{ByteOrder, FloatFormat};

/// Converts all of its first argument into the start of its second, reversing each number's bytes first if told to.
pub(super) type Kernel = fn(&[u8], &mut [u8], bool);

/// Like a [`Kernel`], and tells whether every number kept its value.
pub(super) type CheckedKernel = fn(&[u8], &mut [u8], bool) -> bool;

#[derive(Clone, Copy)]
pub(super) struct Kernels {
    pub cast: Kernel,
    pub checked: CheckedKernel,
}

/// A loaded number. After inlining, the compiler sees through it.
#[derive(Clone, Copy)]
enum Wide {
    Signed(i64),
    Unsigned(u64),
    Float(f64),
}

impl Wide {
    /// Exact equality, under which NaN is itself.
    #[inline(always)]
    fn is_same(self, other: Self) -> bool {
        use Wide::{Float, Signed, Unsigned};

        match (self, other) {
            (Signed(a), Signed(b)) => a == b,
            (Unsigned(a), Unsigned(b)) => a == b,
            (Float(a), Float(b)) => a == b || (a.is_nan() && b.is_nan()),
            (Signed(signed), Unsigned(unsigned)) | (Unsigned(unsigned), Signed(signed)) => {
                u64::try_from(signed) == Ok(unsigned)
            }
            // The largest integer rounds up to a power of two, which saturates back to it and would pass for equal.
            (Float(float), Signed(int)) | (Signed(int), Float(float)) => {
                float == int as f64 && float as i64 == int && int != i64::MAX
            }
            (Float(float), Unsigned(int)) | (Unsigned(int), Float(float)) => {
                float == int as f64 && float as u64 == int && int != u64::MAX
            }
        }
    }
}

trait Load: Sized {
    fn load(bytes: &[u8], swap: bool) -> Wide;
}

trait Store: Sized {
    fn store(value: Wide, bytes: &mut [u8]);
}

#[inline(always)]
fn ordered<const N: usize>(bytes: &[u8], swap: bool) -> [u8; N] {
    std::array::from_fn(|index| bytes[if swap { N - 1 - index } else { index }])
}

macro_rules! loads {
    ($($number:ty => $wide:ident),*) => {$(
        impl Load for $number {
            #[inline(always)]
            fn load(bytes: &[u8], swap: bool) -> Wide {
                Wide::$wide(Self::from_ne_bytes(ordered(bytes, swap)) as _)
            }
        }
    )*};
}
loads!(i8 => Signed, i16 => Signed, i32 => Signed, i64 => Signed, f32 => Float, f64 => Float);
loads!(u8 => Unsigned, u16 => Unsigned, u32 => Unsigned, u64 => Unsigned);

macro_rules! stores {
    ($($number:ty)*: $value:ident => $from_signed:expr, $from_unsigned:expr) => {$(
        impl Store for $number {
            #[inline(always)]
            #[allow(clippy::useless_conversion, reason = "only for the widest types")]
            fn store(value: Wide, bytes: &mut [u8]) {
                let narrow: Self = match value {
                    Wide::Signed($value) => $from_signed,
                    Wide::Unsigned($value) => $from_unsigned,
                    Wide::Float(value) => value as Self,
                };
                bytes.copy_from_slice(&narrow.to_ne_bytes());
            }
        }
    )*};
}
stores!(f32 f64: value => value as Self, value as Self);
stores!(i8 i16 i32 i64 u8 u16 u32 u64: value =>
    Self::try_from(value).unwrap_or(if value < 0 { Self::MIN } else { Self::MAX }),
    Self::try_from(value).unwrap_or(Self::MAX)
);

struct Half(#[expect(dead_code, reason = "gives the size")] u16);
struct Brain(#[expect(dead_code, reason = "gives the size")] u16);

impl Load for Half {
    #[inline(always)]
    fn load(bytes: &[u8], swap: bool) -> Wide {
        let bits = u32::from(u16::from_ne_bytes(ordered(bytes, swap)));
        let sign = (bits & 0x8000) << 16;
        let rest = bits & 0x7fff;
        let magnitude = match rest {
            ..0x0400 => (rest as f32 / (1 << 24) as f32).to_bits(),
            0x7c00.. => rest << 13 | 0x7f80_0000,
            _ => (rest << 13) + ((127 - 15) << 23),
        };
        Wide::Float(f32::from_bits(sign | magnitude).into())
    }
}

impl Load for Brain {
    #[inline(always)]
    fn load(bytes: &[u8], swap: bool) -> Wide {
        Wide::Float(f32::from_bits(u32::from(u16::from_ne_bytes(ordered(bytes, swap))) << 16).into())
    }
}

fn convert<F: Load, T: Store>(from: &[u8], to: &mut [u8], swap: bool) {
    let pairs = from.chunks_exact(size_of::<F>()).zip(to.chunks_exact_mut(size_of::<T>()));
    if swap {
        pairs.for_each(|(from, to)| T::store(F::load(from, true), to));
    } else {
        pairs.for_each(|(from, to)| T::store(F::load(from, false), to));
    }
}

fn convert_checked<F: Load, T: Load + Store>(from: &[u8], to: &mut [u8], swap: bool) -> bool {
    let mut keeps_all = true;
    for (from, to) in from.chunks_exact(size_of::<F>()).zip(to.chunks_exact_mut(size_of::<T>())) {
        let value = F::load(from, swap);
        T::store(value, to);
        keeps_all &= T::load(to, false).is_same(value);
    }
    keeps_all
}

/// Evaluates `$then` with `$name` as the Rust type for `$number`, if there is one.
macro_rules! with_rust_type {
    ($number:expr, $name:ident => $then:expr) => {
        with_rust_type!($number, $name => $then, (true, 1) i8, (true, 2) i16, (true, 4) i32, (true, 8) i64,
            (false, 1) u8, (false, 2) u16, (false, 4) u32, (false, 8) u64; F32 4 f32, F64 8 f64)
    };
    ($number:expr, $name:ident => $then:expr, $(($signed:literal, $size:literal) $int:ty),*; $($format:ident $width:literal $float:ty),*) => {
        match ($number.layout, $number.size) {
            $((Layout::Int(int), $size) if int.is_signed() == $signed && int.fills($size) => { type $name = $int; $then })*
            $((Layout::Float(float), $width) if float.format() == FloatFormat::$format => { type $name = $float; $then })*
            _ => None,
        }
    };
}

pub(super) fn kernels(from: NumberType, to: NumberType) -> Option<Kernels> {
    if from.order() == ByteOrder::Vax || (to.order() != ByteOrder::NATIVE && to.size > 1) {
        return None;
    }
    match (from.layout, from.size) {
        (Layout::Float(float), 2) if float.format() == FloatFormat::F16 => kernels_from::<Half>(to),
        (Layout::Float(float), 2) if float.format() == FloatFormat::BF16 => kernels_from::<Brain>(to),
        _ => with_rust_type!(from, F => kernels_from::<F>(to)),
    }
}

fn kernels_from<F: Load>(to: NumberType) -> Option<Kernels> {
    with_rust_type!(to, T => Some(Kernels { cast: convert::<F, T>, checked: convert_checked::<F, T> }))
}

/// Copies words of `width` bytes, reversing each.
pub(super) fn swap(from: &[u8], to: &mut [u8], width: usize) {
    macro_rules! words {
        ($word:ty) => {
            for (from, to) in from.as_chunks().0.iter().zip(to.as_chunks_mut().0) {
                *to = <$word>::from_be_bytes(*from).to_le_bytes();
            }
        };
    }
    match width {
        2 => words!(u16),
        4 => words!(u32),
        8 => words!(u64),
        _ => {
            to.copy_from_slice(from);
            to.chunks_exact_mut(width).for_each(<[u8]>::reverse);
        }
    }
}
