//! Which types convert to which, and by what step.

use std::collections::HashMap;

use super::number::NumberType;
use super::sentinel::Sentinel;
use super::text::ByteString;
use super::time::Rescaling;
use super::{Converter, Member, Mode, Step, native};
use crate::model::dtype::{Role, match_by_position};
use crate::model::{ByteOrder, Context, DType, Field, Kind, Result, Variant, bail, error};

impl Converter {
    #[inline]
    pub(crate) fn new(from: &DType, to: &DType, mode: Mode) -> Result<Self> {
        let step = if from == to { Step::Copy } else { step(from, to, mode)? };
        Ok(Self { from_size: from.size(), to_size: to.size(), step })
    }
}

fn step(from: &DType, to: &DType, mode: Mode) -> Result<Step> {
    let mismatch = || error!(TypeMismatch, "cannot convert {from} to {to}");
    let items = |from: &DType, to: &DType| Converter::new(from, to, mode).map(Box::new);
    let plain = |dtype: &DType| dtype.clone().with_role(Role::PLAIN);
    if to.role().is_time_index {
        return items(from, &plain(to)).map(Step::TimeIndex);
    }
    if let Some(none) = Sentinel::between(from, to, mode)? {
        return Ok(Step::Optional(Box::new(none), items(&plain(from), &plain(to))?));
    }
    if let Some((from, to)) = without_tags(from, to) {
        return Ok(Converter::new(&from, &to, mode)?.step);
    }
    if let Some((source, target)) = NumberType::of(from).zip(NumberType::of(to)) {
        return between_numbers(from, source, to, target, mode);
    }
    Ok(match (from.kind(), to.kind()) {
        (Kind::Complex(_), Kind::Complex(_)) => repeat(2, items(&complex_part(from), &complex_part(to))?),
        (Kind::Record(_) | Kind::Complex(_), Kind::Record(_) | Kind::Complex(_)) => {
            between_records(&members_of(from), &members_of(to), mode).context(mismatch)?
        }
        (Kind::Array(..), Kind::Array(..)) => {
            let (from_base, from_shape) = from.split_axes();
            let (to_base, to_shape) = to.split_axes();
            let is_flat = from_shape.len() == 1 || to_shape.len() == 1;
            if from_shape != to_shape && !(is_flat && length(&from_shape) == length(&to_shape)) {
                return Err(mismatch());
            }
            repeat(length(&to_shape), items(from_base, to_base).context(mismatch)?)
        }
        (Kind::Sequence(from_base), Kind::Sequence(to_base)) => match items(from_base, to_base).context(mismatch)? {
            items if items.is_copy() => Step::Pointer,
            items => Step::Sequence { length: None, items },
        },
        (Kind::Array(..), Kind::Sequence(to_base)) => {
            let (from_base, shape) = from.split_axes();
            Step::Sequence { length: Some(length(&shape)), items: items(from_base, to_base).context(mismatch)? }
        }
        (Kind::Enum(_, variants), Kind::VarString(_)) => {
            let names = variants.iter().map(|variant| (variant.value(), variant.name().into())).collect();
            Step::Name { from: NumberType::of(from).ok_or_else(mismatch)?, names }
        }
        (Kind::VarString(_), Kind::VarString(_)) | (Kind::Reference(_), Kind::Reference(_)) => Step::Pointer,
        (Kind::String(_), Kind::String(_)) if from.with_order(ByteOrder::Big) == to.with_order(ByteOrder::Big) => {
            Step::Swap(4)
        }
        _ => match ByteString::of(from).zip(ByteString::of(to)) {
            Some((source, target)) if source.converts_to(from.size(), target, to.size(), mode) => {
                Step::Bytes { from: source, to: target }
            }
            _ => return Err(mismatch()),
        },
    })
}

/// An opaque type with h5py's tag converts as the type that the tag names, except to and from bare bytes.
fn without_tags(from: &DType, to: &DType) -> Option<(DType, DType)> {
    let is_bytes = |dtype| matches!(ByteString::of(dtype), Some(ByteString::Block | ByteString::Sequence));
    match (from.named_by_tag(), to.named_by_tag()) {
        (Some(from), Some(to)) => Some((from, to)),
        (Some(from), None) if !is_bytes(to) => Some((from, to.clone())),
        (None, Some(to)) if !is_bytes(from) => Some((from.clone(), to)),
        _ => None,
    }
}

fn between_numbers(from: &DType, source: NumberType, to: &DType, target: NumberType, mode: Mode) -> Result<Step> {
    let from_kind = from.kind();
    let to_kind = to.kind();
    if let Kind::Enum(_, variants) = to_kind {
        let values =
            enum_values(from_kind, variants).ok_or_else(|| error!(TypeMismatch, "cannot convert {from} to {to}"))?;
        let keeps_values = matches!(from_kind, Kind::Enum(_, own) if own == variants);
        if !keeps_values {
            return Ok(Step::Variant { from: source, to: target, values });
        }
    }
    if let Some(rescaling) = Rescaling::between(from, to, mode)? {
        return Ok(Step::Time(Box::new(rescaling)));
    }
    if source.size == target.size && source.layout_in(ByteOrder::Little) == target.layout_in(ByteOrder::Little) {
        match (source.order(), target.order()) {
            (old, new) if old == new || source.size == 1 => return Ok(Step::Copy),
            (ByteOrder::Vax, _) | (_, ByteOrder::Vax) => {}
            _ => return Ok(Step::Swap(source.size)),
        }
    }
    let is_lossless = source.fits(target);
    let is_boolean = matches!((from_kind, to_kind), (Kind::Enum(_, variants), Kind::Bool) if names_booleans(variants));
    if mode == Mode::Lossless && !is_lossless && !is_boolean {
        bail!(
            TypeMismatch,
            "converting {from} to {to} could change values; `cast()` allows that, and `checked()` fails only if one does"
        );
    }
    let is_checked = !is_lossless && mode != Mode::Cast;
    let kernels = native::kernels(source, target);
    Ok(match kernels {
        Some(kernels) if !is_checked => {
            Step::Native { kernel: kernels.cast, swap: source.order() != ByteOrder::NATIVE }
        }
        _ => Step::Number { from: source, to: target, is_checked, shortcut: kernels.map(|kernels| kernels.checked) },
    })
}

/// Enums match by name, as in libhdf5. NumPy has no enums, so a plain integer matches by value.
fn enum_values(from: &Kind, to: &[Variant]) -> Option<HashMap<i128, i128>> {
    match from {
        Kind::Enum(_, stored) => {
            let by_name: HashMap<&str, i128> = to.iter().map(|variant| (variant.name(), variant.value())).collect();
            let shared = stored.iter().filter_map(|variant| Some((variant.value(), *by_name.get(variant.name())?)));
            Some(shared.collect::<HashMap<_, _>>()).filter(|values| !values.is_empty() || stored.is_empty())
        }
        Kind::Int(_) | Kind::Bool => Some(to.iter().map(|variant| (variant.value(), variant.value())).collect()),
        _ => None,
    }
}

fn names_booleans(variants: &[Variant]) -> bool {
    variants.iter().all(|variant| matches!((variant.name(), variant.value()), ("FALSE", 0) | ("TRUE", 1)))
}

fn between_records(from: &[Field], to: &[Field], mode: Mode) -> Result<Step> {
    let mut stored: HashMap<&str, &Field> = from.iter().map(|field| (field.name(), field)).collect();
    let is_write = mode == Mode::Checked;
    let is_by_position = match_by_position(to, from) || (is_write && match_by_position(from, to));
    let member = |(index, wanted): (usize, &Field)| {
        let name = if is_by_position { from[index].name() } else { wanted.name() };
        let (from_offset, converter) = match (stored.remove(name), wanted.default_encoder()) {
            (Some(found), _) => {
                let converter = Converter::new(found.dtype(), wanted.dtype(), mode);
                (found.offset(), converter.context(|| format!("member {name:?}"))?)
            }
            (None, Some(encode)) if !is_write => {
                (0, Converter { from_size: 0, to_size: wanted.dtype().size(), step: Step::Default(encode) })
            }
            (None, _) => bail!(TypeMismatch, "member {name:?} is missing"),
        };
        Ok(Member { from_offset, to_offset: wanted.offset(), converter })
    };
    let members = to.iter().enumerate().map(member).collect::<Result<_>>()?;
    match stored.keys().min() {
        Some(name) if is_write => bail!(TypeMismatch, "member {name:?} would be lost"),
        _ => Ok(Step::Members(members)),
    }
}

/// A complex number counts as h5py's record of `r` and `i`.
fn members_of(dtype: &DType) -> Vec<Field> {
    match dtype.kind() {
        Kind::Complex(_) => {
            vec![Field::new("r", 0, complex_part(dtype)), Field::new("i", dtype.size() / 2, complex_part(dtype))]
        }
        _ => dtype.fields().to_vec(),
    }
}

fn complex_part(dtype: &DType) -> DType {
    match dtype.kind() {
        Kind::Complex(part) => DType::unchecked(dtype.size() / 2, Kind::Float(*part)),
        _ => dtype.clone(),
    }
}

fn length(shape: &[u64]) -> usize {
    shape.iter().fold(1, |length: usize, &extent| length.saturating_mul(extent as usize))
}

fn repeat(length: usize, items: Box<Converter>) -> Step {
    if items.is_copy() { Step::Copy } else { Step::Repeat(length, items) }
}
