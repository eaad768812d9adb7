//! MATLAB's classes of numbers, and how their elements are stored.

use array_core::internal::{bail, error};
use array_core::{ByteOrder, DType, Decoded, Error, FloatFormat, FloatType, Kind, ReadArray, Result};
use h5_conventions::matlab::{CANONICAL_EMPTY, CLASS};

fn numeric() -> [(&'static str, DType); 11] {
    [
        ("double", DType::of::<f64>()),
        ("single", DType::of::<f32>()),
        ("int8", DType::of::<i8>()),
        ("uint8", DType::of::<u8>()),
        ("int16", DType::of::<i16>()),
        ("uint16", DType::of::<u16>()),
        ("int32", DType::of::<i32>()),
        ("uint32", DType::of::<u32>()),
        ("int64", DType::of::<i64>()),
        ("uint64", DType::of::<u64>()),
        ("logical", DType::of::<bool>()),
    ]
}

pub fn dtype_of(class: &str) -> Option<DType> {
    let class = if class == CANONICAL_EMPTY { "double" } else { class };
    numeric().into_iter().find(|(name, _)| *name == class).map(|(_, dtype)| dtype)
}

fn pair_of(part: &DType) -> Result<DType> {
    DType::record([("real", part.clone()), ("imag", part.clone())])
}

/// Complex integers stay pairs, since no other type holds them.
fn complex_of(part: &DType) -> Result<DType> {
    match *part.kind() {
        Kind::Float(float) => DType::new(2 * part.size(), Kind::Complex(float)),
        _ => pair_of(part),
    }
}

/// Stored numbers as those of their class, which is `dtype`.
pub fn decode(stored: Decoded, dtype: DType) -> Result<Decoded> {
    let converted =
        |stored: Decoded, dtype: DType| stored.map(dtype.clone(), move |values| values.astype_checked(&dtype));
    let names: Vec<_> = stored.dtype().fields().iter().map(|field| field.name()).collect();
    Ok(match (stored.dtype().kind(), dtype.kind()) {
        (Kind::Int(_), Kind::Bool) => stored.map(dtype.clone(), move |values| values.astype(&dtype)),
        (Kind::Int(_) | Kind::Float(_) | Kind::Bool, _) => converted(stored, dtype),
        (Kind::Record(_), Kind::Int(_) | Kind::Float(_)) if names == ["real", "imag"] => {
            converted(stored, pair_of(&dtype)?).relabelled(complex_of(&dtype)?)
        }
        _ => bail!(Corrupt, "{CLASS} names numbers, but the elements are {}", stored.dtype()),
    })
}

/// The class of `array`, and its elements as they are stored. Floats of 16 bits or fewer become `single`.
pub fn encode(array: Decoded) -> Result<(&'static str, Decoded)> {
    let is_narrow_float = matches!(array.dtype().kind(), Kind::Float(_)) && array.dtype().size() <= 2;
    let dtype = if is_narrow_float { DType::of::<f32>() } else { array.dtype().with_order(ByteOrder::NATIVE) };
    let part = match (dtype.kind(), dtype.fields()) {
        (Kind::Complex(float), _) if [FloatFormat::F32, FloatFormat::F64].contains(&float.format()) => {
            DType::new(dtype.size() / 2, Kind::Float(FloatType::new(float.format(), ByteOrder::NATIVE)))?
        }
        (_, [real, _]) if dtype == pair_of(real.dtype())? && *real.dtype().kind() != Kind::Bool => real.dtype().clone(),
        _ => dtype.clone(),
    };
    let known = numeric().into_iter().find(|(_, known)| *known == part);
    let (class, _) = known.ok_or_else(|| refusal(array.dtype()))?;
    let stored = match dtype.kind() {
        Kind::Bool => DType::of::<u8>(),
        Kind::Complex(_) => pair_of(&part)?,
        _ => dtype.clone(),
    };
    Ok((class, array.map(dtype.clone(), move |values| values.astype(&dtype)).relabelled(stored)))
}

pub fn refusal(dtype: &DType) -> Error {
    error!(
        Unsupported,
        "MATLAB has no arrays of {dtype}, only of integers and floats of up to 64 bits, complex numbers, bools and text"
    )
}
