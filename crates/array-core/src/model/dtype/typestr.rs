//! NumPy's type strings, such as `<f4`, `|S8` and `<M8[ns]` ("The array interface protocol").

use crate::model::{
    ByteOrder, DType, Encoding, FloatFormat, FloatType, IntType, Kind, Padding, Result, TimeBase, TimeUnit, bail, error,
};

/// A file does not say which `long double` it holds, so this is the machine's own, as in NumPy. Where that is no wider
/// than a double, it is x86's, from which nearly all such files come.
const LONG_DOUBLE: FloatFormat = {
    let is_arm_linux = cfg!(all(target_arch = "aarch64", target_os = "linux"));
    if is_arm_linux || cfg!(any(target_arch = "riscv64", target_arch = "s390x")) {
        FloatFormat::F128
    } else {
        FloatFormat::X87
    }
};

/// Spellings that NumPy reads but does not write. Those whose size depends on the platform are left out.
const ALIASES: [(&[&str], &str); 14] = [
    (&["?", "bool"], "b1"),
    (&["b", "int8"], "i1"),
    (&["h", "int16"], "i2"),
    (&["i", "int32"], "i4"),
    (&["q", "int64"], "i8"),
    (&["B", "uint8"], "u1"),
    (&["H", "uint16"], "u2"),
    (&["I", "uint32"], "u4"),
    (&["Q", "uint64"], "u8"),
    (&["e", "float16"], "f2"),
    (&["f", "float32"], "f4"),
    (&["d", "float64", "float", "double"], "f8"),
    (&["F", "complex64"], "c8"),
    (&["D", "complex128", "complex"], "c16"),
];

/// An error for an object array, and for text that names no type.
pub fn decode(text: &str) -> Result<DType> {
    let (order, code) = match text.split_at_checked(1) {
        Some(("<", code)) => (ByteOrder::Little, code),
        Some((">", code)) => (ByteOrder::Big, code),
        Some(("|" | "=", code)) => (ByteOrder::NATIVE, code),
        _ => (ByteOrder::NATIVE, text),
    };
    if matches!(code, "O" | "O4" | "O8" | "object") {
        bail!(Unsupported, "an object array (dtype {text:?}) holds pickled Python objects, which are never loaded");
    }
    let alias = || ALIASES.iter().find(|(names, _)| names.contains(&code));
    let dtype = sized(code, order).or_else(|| time(code, order)).or_else(|| sized(alias()?.1, order));
    dtype.ok_or_else(|| error!(Unsupported, "unknown dtype {:?}", text.chars().take(60).collect::<String>()))
}

fn sized(code: &str, order: ByteOrder) -> Option<DType> {
    let (letter, digits) = code.split_at_checked(1)?;
    let size: usize = digits.parse().ok()?;
    let kind = match (letter, size) {
        ("b", 1) => Kind::Bool,
        ("i" | "u", 1) => Kind::Int(IntType::new(letter == "i", 8, ByteOrder::NATIVE)),
        ("i" | "u", 2 | 4 | 8) => Kind::Int(IntType::new(letter == "i", 8 * size as u32, order)),
        ("f", _) => Kind::Float(FloatType::new(float_format(size)?, order)),
        ("c", 8..) => Kind::Complex(FloatType::new(float_format(size / 2)?, order)),
        ("S" | "a", _) => return DType::fixed_string(size, Encoding::Ascii).ok(),
        ("U", _) => return DType::fixed_string(size.checked_mul(4)?, Encoding::Utf32(order)).ok(),
        ("V", _) => Kind::Opaque("".into()),
        _ => return None,
    };
    DType::new(size, kind).ok()
}

fn time(code: &str, order: ByteOrder) -> Option<DType> {
    let (name, unit) = match code.split_once('[') {
        Some((name, unit)) => (name, unit.strip_suffix(']')?.parse().ok()?),
        None => (code, TimeUnit::new(1, TimeBase::Generic)),
    };
    let ticks = IntType::new(true, 64, order);
    match name {
        "M8" | "datetime64" => DType::new(8, Kind::DateTime(ticks, unit)).ok(),
        "m8" | "timedelta64" => DType::new(8, Kind::TimeDelta(ticks, unit)).ok(),
        _ => None,
    }
}

/// The format of NumPy's float of `size` bytes.
pub fn float_format(size: usize) -> Option<FloatFormat> {
    match size {
        2 => Some(FloatFormat::F16),
        4 => Some(FloatFormat::F32),
        8 => Some(FloatFormat::F64),
        12 => Some(FloatFormat::X87),
        // There it is a pair of doubles or IEEE's quadruple precision, as the system was built.
        16 if cfg!(any(target_arch = "powerpc", target_arch = "powerpc64")) => None,
        16 => Some(LONG_DOUBLE),
        _ => None,
    }
}

/// `None` unless NumPy has a type with just these bytes and this meaning.
pub fn encode(dtype: &DType) -> Option<String> {
    let size = dtype.size();
    let sign = |order| match order {
        ByteOrder::Little => Some('<'),
        ByteOrder::Big => Some('>'),
        _ => None,
    };
    let is_numpys = |float: &FloatType, size| float_format(size) == Some(float.format());
    Some(match dtype.kind() {
        Kind::Bool => "|b1".into(),
        Kind::Int(_) if dtype.is_plain_number() => dtype.to_string(),
        Kind::DateTime(ticks, _) | Kind::TimeDelta(ticks, _) if ticks.precision() == 64 => dtype.to_string(),
        Kind::Float(float) if is_numpys(float, size) => format!("{}f{size}", sign(float.order())?),
        Kind::Complex(part) if size >= 8 && is_numpys(part, size / 2) => format!("{}c{size}", sign(part.order())?),
        Kind::String(text) if text.padding() == Padding::NullPadded => match text.encoding() {
            Encoding::Utf32(order) => format!("{}U{}", sign(order)?, size / 4),
            _ => format!("|S{size}"),
        },
        Kind::Opaque(_) => format!("|V{size}"),
        _ => return None,
    })
}
