//! The header's `descr`: a type string, a list of fields, or a type with a shape (`numpy.dtype.descr`).

use std::collections::HashSet;

use array_core::internal::{Context, Dims, bail, ensure, error, typestr};
use array_core::{DType, ErrorKind, Field, Kind, Limit, Limits, Result};

use super::literal::{self, Literal};
use super::{MAX_RANK, repr};

/// The type that NumPy spells so: a type string such as `<f4`, or the Python literal of an `.npy` header, as in
/// `[('x', '<i2'), ('y', '<f8', (3,))]`. A literal is parsed, never evaluated.
///
/// Comma-separated types (`'i4,f8'`) and `\N{..}` escapes, which NumPy never writes, are refused. A title that is no
/// string is dropped, and a lone surrogate in a name becomes U+FFFD.
///
/// As in NumPy, `f16` is this machine's `long double`, since a file does not say which it holds. That is IEEE quadruple
/// precision on 64-bit ARM Linux, RISC-V and s390x, and x86's 80 bits elsewhere. On PowerPC it is refused.
///
/// ```
/// use npy_core::{DType, descr, parse_descr};
///
/// assert_eq!(parse_descr("uint8")?, DType::of::<u8>());
/// let point = parse_descr("[('x', '<i2'), ('y', '<f8', 3)]")?;
/// assert_eq!((point.size(), &*descr(&point)?), (26, "[('x', '<i2'), ('y', '<f8', (3,))]"));
/// # Ok::<(), npy_core::Error>(())
/// ```
///
/// # Errors
/// [`InvalidInput`](ErrorKind::InvalidInput) for a faulty literal, and [`Unsupported`](ErrorKind::Unsupported) for an
/// unknown type or Python objects.
pub fn parse_descr(text: &str) -> Result<DType> {
    let text = text.trim();
    let limits = Limits::default();
    if !text.starts_with(['[', '(', '\'', '"']) {
        return typestr::decode(text);
    }
    let dtype = literal::parse(text, &limits).and_then(|literal| decode(&literal, 0, &limits));
    dtype.map_err(|cause| if cause.kind() == ErrorKind::Corrupt { error!(InvalidInput, "{cause}") } else { cause })
}

pub(super) fn decode(descr: &Literal<'_>, depth: u64, limits: &Limits) -> Result<DType> {
    limits.check(Limit::TypeDepth, depth)?;
    match descr {
        Literal::Str(text) => typestr::decode(text),
        Literal::List(fields) => decode_record(fields, depth + 1, limits),
        Literal::Tuple(parts) => decode_parts(parts, depth, limits),
        _ => bail!(Corrupt, "a dtype is neither a string, a list nor a tuple"),
    }
}

/// A type, or a type and a shape.
fn decode_parts(parts: &[Literal<'_>], depth: u64, limits: &Limits) -> Result<DType> {
    let (base, shape) = match parts {
        // Old versions of NumPy wrote a type's metadata beside it.
        [base] | [base, Literal::Dict(_)] => return decode(base, depth, limits),
        [base, Literal::Tuple(shape) | Literal::List(shape)] => (base, extents(shape)?),
        [base, length] => (base, extents(std::slice::from_ref(length))?),
        _ => bail!(Corrupt, "a dtype has {} parts", parts.len()),
    };
    let base = decode(base, depth + 1, limits)?;
    if shape.is_empty() { Ok(base) } else { DType::array(base, &shape[..]).map_err(corrupt) }
}

fn decode_record(entries: &[Literal<'_>], depth: u64, limits: &Limits) -> Result<DType> {
    let mut fields = Vec::new();
    let mut offset = 0usize;
    for entry in entries {
        let (Literal::Tuple(parts) | Literal::List(parts)) = entry else { bail!(Corrupt, "a field is no tuple") };
        let (title, name) = match parts.first() {
            Some(Literal::Tuple(pair)) if pair.len() == 2 => (pair[0].as_str(), pair[1].as_str()),
            name => (None, name.and_then(Literal::as_str)),
        };
        let name = name.ok_or_else(|| error!(Corrupt, "a field has no name"))?;
        let dtype = decode_parts(&parts[1..], depth, limits).context(|| format!("field {name:?}"))?;
        let start = offset;
        offset = offset.checked_add(dtype.size()).ok_or_else(|| error!(Corrupt, "a record is too large"))?;
        let field = Field::new(name, start, dtype);
        let field = if let Some(title) = title { field.with_title(title) } else { field };
        if !is_padding(&field) {
            fields.push(field);
        }
    }
    DType::new(offset, Kind::Record(fields.into())).map_err(corrupt)
}

fn is_padding(field: &Field) -> bool {
    field.name().is_empty()
        && field.title().is_none()
        && matches!(field.dtype().kind(), Kind::Opaque(_) | Kind::Array(..))
}

pub(super) fn extents(items: &[Literal<'_>]) -> Result<Dims> {
    ensure!(items.len() <= MAX_RANK, Corrupt, "a shape has {} axes, and NumPy at most {MAX_RANK}", items.len());
    let extent = |item: &Literal<'_>| match *item {
        Literal::Int(extent) if (0..=i64::MAX.into()).contains(&extent) => Ok(extent as u64),
        Literal::Int(extent) => bail!(Corrupt, "a shape has an extent of {extent}"),
        _ => bail!(Corrupt, "a shape holds something other than integers"),
    };
    items.iter().map(extent).collect()
}

fn corrupt(cause: array_core::Error) -> array_core::Error {
    error!(Corrupt, "{cause}")
}

/// The fields of a record must lie in the order of their offsets.
pub(crate) fn encode(dtype: &DType) -> Result<String> {
    ensure!(dtype.size() <= i32::MAX as usize, Unsupported, "NumPy cannot hold elements of {} bytes", dtype.size());
    match dtype.kind() {
        Kind::Record(fields) => encode_record(fields, dtype.size()),
        Kind::Array(..) => Ok(format!("({})", encode_parts(dtype)?)),
        _ => {
            Ok(format!("'{}'", typestr::encode(dtype).ok_or_else(|| error!(Unsupported, "NumPy cannot hold {dtype}"))?))
        }
    }
}

fn encode_parts(dtype: &DType) -> Result<String> {
    match dtype.kind() {
        Kind::Array(base, shape) => Ok(format!("{}, {}", encode(base)?, repr::tuple(shape))),
        _ => encode(dtype),
    }
}

fn encode_record(fields: &[Field], size: usize) -> Result<String> {
    let padding = |from: usize, to: usize| (from < to).then(|| format!("('', '|V{}')", to - from));
    let mut names: HashSet<&str> = fields.iter().map(Field::name).collect();
    let mut entries = Vec::new();
    let mut end = 0;
    for field in fields {
        ensure!(
            !is_padding(field),
            Unsupported,
            "NumPy would take the nameless field of {} for padding",
            field.dtype()
        );
        let mut name = repr::string(field.name());
        if let Some(title) = field.title() {
            ensure!(names.insert(title), Unsupported, "NumPy cannot hold {title:?} as a title and as another name");
            name = format!("({}, {name})", repr::string(title));
        }
        entries.extend(padding(end, field.offset()));
        entries.push(format!("({name}, {})", encode_parts(field.dtype())?));
        end = field.offset() + field.dtype().size();
    }
    entries.extend(padding(end, size));
    Ok(format!("[{}]", entries.join(", ")))
}
