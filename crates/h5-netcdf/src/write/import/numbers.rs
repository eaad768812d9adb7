//! Finds the type of netCDF's that holds numbers without changing or masking any.
//!
//! Integers are first searched for netCDF's default fill value: 65535 in an image is a value, which netCDF's readers would mask.

use array_core::internal::bail;
use array_core::{
    Block, ByteOrder, DType, Decoded, DynArray, Element, FloatFormat, FloatType, Kind, ReadArray, Result, Slice,
};
use h5_conventions::netcdf::{DEFAULT_FLOAT_FILL, default_fill};

use super::forms::{Form, converted, scan};
use crate::types;

/// So many values are tried as the `_FillValue` of floats and 64-bit integers, each with a pass over the array.
const FILL_TRIES: u8 = 8;

/// The narrowest of netCDF's types that holds all values of `dtype`, or else the widest of their kind. Anything that is no
/// number keeps its kind.
pub fn holder_of(dtype: &DType, is_classic_model: bool) -> Result<DType> {
    let is_allowed = !is_classic_model || types::is_in_classic_model(dtype);
    Ok(match dtype.kind() {
        Kind::Int(_) | Kind::Float(_) if is_allowed && default_fill(dtype)?.is_some() => dtype.clone(),
        Kind::Bool => DType::of::<i8>(),
        Kind::Int(int) | Kind::Bitfield(int) | Kind::Time(int) if is_classic_model => {
            integer(true, (int.precision() + u32::from(!int.is_signed())).min(i32::BITS))
        }
        Kind::Int(int) | Kind::Bitfield(int) | Kind::Time(int) => integer(int.is_signed(), int.precision()),
        Kind::Float(_) if dtype.size() < size_of::<f32>() => DType::of::<f32>(),
        Kind::Float(_) => DType::of::<f64>(),
        Kind::Complex(_) => {
            let (size, format) = if dtype.size() <= 8 { (8, FloatFormat::F32) } else { (16, FloatFormat::F64) };
            DType::new(size, Kind::Complex(FloatType::new(format, ByteOrder::NATIVE)))?
        }
        _ => dtype.with_order(ByteOrder::NATIVE),
    })
}

fn integer(is_signed: bool, bits: u32) -> DType {
    let (signed, unsigned) = match bits {
        ..=8 => (DType::of::<i8>(), DType::of::<u8>()),
        9..=16 => (DType::of::<i16>(), DType::of::<u16>()),
        17..=32 => (DType::of::<i32>(), DType::of::<u32>()),
        _ => (DType::of::<i64>(), DType::of::<u64>()),
    };
    if is_signed { signed } else { unsigned }
}

/// Without a `_FillValue`, netCDF takes one value of each type for missing, such as 65535 in `uint16`. If the numbers have
/// that value, this widens integers or gives them a fill value that they lack, and returns the end of a note. If the
/// `written` parts of a sparse dataset are known, only those are searched.
pub fn avoid_default_fill(form: &mut Form, written: Option<&[Block]>) -> Result<Option<String>> {
    let values = &form.values;
    let dtype = values.dtype();
    if matches!(dtype.kind(), Kind::Float(_)) {
        return avoid_default_float(form, written);
    }
    let (Kind::Int(int), Some(default)) = (dtype.kind(), default_fill(dtype)?) else { return Ok(None) };
    if dtype.size() == 1 || !holds_default_fill(values, written)? {
        return Ok(None);
    }
    let reason = format!("since netCDF would take its value {} for missing", default.read_scalar::<i128>()?);
    if dtype.size() < size_of::<i64>() {
        let wider = integer(true, 2 * int.precision());
        form.values = converted(values.clone(), wider.clone());
        return Ok(Some(format!("is stored as {wider}, {reason}")));
    }
    for step in 0..FILL_TRIES {
        let fill = if int.is_signed() {
            DynArray::new(i64::MIN + i64::from(step))
        } else {
            DynArray::new(u64::MAX - u64::from(step))
        }?;
        if !contains::<i128>(values, None, &fill)? {
            form.fill = Some(fill.astype(dtype)?);
            return Ok(Some(format!("gets a _FillValue that it does not hold, {reason}")));
        }
    }
    bail!(Unsupported, "no fill value is free for it, and it needs one {reason}")
}

/// A wider float would not help, since both have the same default. NaN is no choice, since it can be among the values.
fn avoid_default_float(form: &mut Form, written: Option<&[Block]>) -> Result<Option<String>> {
    let values = &form.values;
    let holds = |number: &DynArray| match values.dtype().size() {
        4 => contains::<f32>(values, written, number),
        _ => contains::<f64>(values, written, number),
    };
    let in_own_type = |number: f64| DynArray::new(number)?.astype(values.dtype());
    if !holds(&in_own_type(DEFAULT_FLOAT_FILL)?)? {
        return Ok(None);
    }
    let reason = format!("since netCDF would take its value {DEFAULT_FLOAT_FILL:.5e} for missing");
    for step in 1..=FILL_TRIES {
        let fill = in_own_type(-DEFAULT_FLOAT_FILL * f64::from(step))?;
        if !holds(&fill)? {
            form.fill = Some(fill);
            return Ok(Some(format!("gets a _FillValue that it does not hold, {reason}")));
        }
    }
    bail!(Unsupported, "no fill value is free for it, and it needs one {reason}")
}

pub fn holds_default_fill(values: &Decoded, written: Option<&[Block]>) -> Result<bool> {
    let dtype = values.dtype();
    let (Kind::Int(int), Some(default)) = (dtype.kind(), default_fill(dtype)?) else { return Ok(false) };
    match (dtype.size(), int.is_signed()) {
        (..=2, true) => contains::<i16>(values, written, &default),
        (..=2, false) => contains::<u16>(values, written, &default),
        (4, true) => contains::<i32>(values, written, &default),
        (4, false) => contains::<u32>(values, written, &default),
        (_, true) => contains::<i64>(values, written, &default),
        (_, false) => contains::<u64>(values, written, &default),
    }
}

fn contains<T: Element + PartialEq>(values: &Decoded, parts: Option<&[Block]>, sought: &DynArray) -> Result<bool> {
    let sought = sought.read_scalar::<T>()?;
    let whole = [Block::new(&vec![0; values.shape().len()], values.shape())];
    let mut is_found = false;
    for part in parts.unwrap_or(&whole) {
        scan(&Slice::new(values.clone(), part.selection())?, |block| {
            is_found |= block.read::<T>()?.contains(&sought);
            Ok(())
        })?;
    }
    Ok(is_found)
}
