//! The size, the byte order and the bits of atomic types.

use std::ops::Range;

use arrayio::{ByteOrder, DType, Encoding, Field, FloatFormat, FloatType, IntType, Kind, Padding, Result, StringType};

use super::{innermost, map_innermost};
use crate::failure::{ensure, error};

/// `H5T_VARIABLE`.
pub const VARIABLE: usize = usize::MAX;

// The position of each is its number in C.
pub const ORDERS: [ByteOrder; 3] = [ByteOrder::Little, ByteOrder::Big, ByteOrder::Vax];
pub const PADDINGS: [Padding; 3] = [Padding::NullTerminated, Padding::NullPadded, Padding::SpacePadded];
pub const ENCODINGS: [Encoding; 2] = [Encoding::Ascii, Encoding::Utf8];
const ORDER_MIXED: i32 = 3;
pub const ORDER_NONE: i32 = 4;

pub fn number_of<T: PartialEq>(all: &[T], value: T) -> i32 {
    all.iter().position(|listed| *listed == value).map_or(-1, |position| position as i32)
}

pub fn numbered<T: Copy>(all: &[T], number: i32) -> Result<T> {
    all.get(number as usize).copied().ok_or_else(|| error!(InvalidInput, "{number} is no valid setting"))
}

pub fn int_of(dtype: &DType) -> Result<IntType> {
    match *innermost(dtype).kind() {
        Kind::Int(int) | Kind::Bitfield(int) | Kind::Time(int) => Ok(int),
        _ => Err(error!(InvalidInput, "{dtype} is no integer")),
    }
}

pub fn float_of(dtype: &DType) -> Result<FloatType> {
    let Kind::Float(float) = *innermost(dtype).kind() else { return Err(error!(InvalidInput, "{dtype} is no float")) };
    Ok(float)
}

pub fn text_of(dtype: &DType) -> Result<StringType> {
    match *innermost(dtype).kind() {
        Kind::String(text) | Kind::VarString(text) => Ok(text),
        _ => Err(error!(InvalidInput, "{dtype} is no string")),
    }
}

pub fn order(dtype: &DType) -> i32 {
    let inner = innermost(dtype);
    if let Ok(own) = int_of(&inner).map(IntType::order).or_else(|_| float_of(&inner).map(FloatType::order)) {
        return number_of(&ORDERS, own);
    }
    let orders = inner.fields().iter().map(|field| order(field.dtype())).filter(|&order| order != ORDER_NONE);
    orders.reduce(|a, b| if a == b { a } else { ORDER_MIXED }).unwrap_or(ORDER_NONE)
}

/// The significant bits.
pub fn bits(dtype: &DType) -> Result<Range<u32>> {
    let inner = innermost(dtype);
    Ok(match inner.kind() {
        Kind::Int(int) | Kind::Bitfield(int) | Kind::Time(int) => int.offset()..int.offset() + int.precision(),
        Kind::Float(float) => {
            let format = float.format();
            let start = format.sign().min(format.exponent().start).min(format.mantissa().start);
            start..(format.sign() + 1).max(format.exponent().end).max(format.mantissa().end)
        }
        Kind::Record(_) => return Err(error!(InvalidInput, "a compound type has no precision or offset")),
        Kind::VarString(_) => 0..8,
        _ => 0..8 * inner.size() as u32,
    })
}

/// Replaces an integer, a bitfield or a time. It grows if the new bits need that.
pub fn with_int(dtype: &DType, size: usize, int: IntType) -> Result<DType> {
    let size = size.max((int.offset() as usize + int.precision() as usize).div_ceil(8));
    match dtype.kind() {
        Kind::Int(_) => DType::new(size, Kind::Int(int)),
        Kind::Bitfield(_) => DType::new(size, Kind::Bitfield(int)),
        _ => DType::new(size, Kind::Time(int)),
    }
}

pub fn with_bits(dtype: &DType, size: usize, offset: u32, precision: u32) -> Result<DType> {
    let int = int_of(dtype)?;
    with_int(dtype, size, IntType::new(int.is_signed(), precision, int.order()).with_offset(offset))
}

pub fn with_format(dtype: &DType, change: &dyn Fn(FloatFormat) -> FloatFormat) -> Result<DType> {
    map_innermost(dtype, &|inner| {
        let float = float_of(inner)?;
        DType::new(inner.size(), Kind::Float(FloatType::new(change(float.format()), float.order())))
    })
}

pub fn with_text(dtype: &DType, text: StringType) -> Result<DType> {
    map_innermost(dtype, &|inner| {
        DType::new(inner.size(), if inner.has_pointers() { Kind::VarString(text) } else { Kind::String(text) })
    })
}

pub fn with_order(dtype: &DType, order: ByteOrder) -> Result<DType> {
    map_innermost(dtype, &|inner| match inner.kind() {
        Kind::Int(int) | Kind::Bitfield(int) | Kind::Time(int) => with_int(
            inner,
            inner.size(),
            IntType::new(int.is_signed(), int.precision(), order).with_offset(int.offset()),
        ),
        Kind::Float(float) => DType::new(inner.size(), Kind::Float(FloatType::new(float.format(), order))),
        Kind::Record(fields) => {
            let field = |old: &Field| Ok(Field::new(old.name(), old.offset(), with_order(old.dtype(), order)?));
            DType::new(inner.size(), Kind::Record(fields.iter().map(field).collect::<Result<_>>()?))
        }
        _ => Ok(inner.clone()),
    })
}

pub fn with_size(dtype: &DType, size: usize) -> Result<DType> {
    ensure!(size > 0 && (size <= u32::MAX as usize || size == VARIABLE), InvalidInput, "no type has {size} bytes");
    let is_fixed = matches!(dtype.kind(), Kind::Array(..) | Kind::Reference(_));
    ensure!(!is_fixed, InvalidInput, "the size of {dtype} cannot be set");
    map_innermost(dtype, &|inner| match inner.kind() {
        Kind::String(text) | Kind::VarString(text) if size == VARIABLE => {
            DType::new(size_of::<usize>(), Kind::VarString(*text))
        }
        _ if size == VARIABLE => Err(error!(InvalidInput, "only a string can have any length")),
        Kind::VarString(text) => DType::new(size, Kind::String(*text)),
        Kind::Int(int) | Kind::Bitfield(int) | Kind::Time(int) => {
            let room = u32::try_from(8 * size).unwrap_or(u32::MAX);
            let precision = int.precision().min(room);
            with_bits(inner, size, int.offset().min(room - precision), precision)
        }
        kind => DType::new(size, kind.clone()),
    })
}
