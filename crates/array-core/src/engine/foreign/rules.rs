//! Which types libhdf5 converts to which, and by what step.

use std::collections::HashMap;

use super::{Conversion, Member, Step};
use crate::engine::convert::{Converter, Mode};
use crate::model::{Context, DType, Field, Kind, Result, Variant, bail, ensure};

impl Conversion {
    /// Plans the conversion of elements of `from` to elements of `to`.
    ///
    /// # Errors
    /// If libhdf5 has no conversion between the two.
    pub fn new(from: &DType, to: &DType) -> Result<Self> {
        ensure!(from.size() > 0 && to.size() > 0, InvalidInput, "a type of no size cannot be converted");
        let step = if from == to && !from.has_pointers() { Step::Copy } else { step(from, to)? };
        Ok(Self { from_size: from.size(), to_size: to.size(), step })
    }
}

fn step(from: &DType, to: &DType) -> Result<Step> {
    Ok(match (from.kind(), to.kind()) {
        (Kind::Int(_) | Kind::Float(_) | Kind::Enum(..), Kind::Int(_) | Kind::Float(_))
        | (Kind::Bitfield(_), Kind::Bitfield(_))
        | (Kind::Complex(_), Kind::Complex(_) | Kind::Record(_))
        | (Kind::Record(_), Kind::Complex(_)) => Step::Cast(Converter::new(&from.enum_base(), to, Mode::Cast)?),
        (Kind::Enum(_, old), Kind::Enum(_, new)) => by_names(from, old, to, new)?,
        (Kind::String(old), Kind::String(new)) => Step::Text { from: old.padding(), to: new.padding() },
        (Kind::VarString(_), Kind::VarString(_)) => Step::String,
        // libhdf5 takes opaque types of one size for equal if either has no tag.
        (Kind::Opaque(old), Kind::Opaque(new)) if from.size() == to.size() && (old.is_empty() || new.is_empty()) => {
            Step::Copy
        }
        (Kind::Record(old), Kind::Record(new)) => by_members(old, new)?,
        (Kind::Array(old, old_shape), Kind::Array(new, new_shape)) if old_shape == new_shape => {
            Step::Array(Conversion::new(old, new)?.into())
        }
        (Kind::Sequence(old), Kind::Sequence(new)) => Step::Sequence(Conversion::new(old, new)?.into()),
        (Kind::Reference(old), Kind::Reference(new)) => Step::Reference { from: *old, to: *new },
        _ => bail!(TypeMismatch, "there is no conversion from {from} to {to}"),
    })
}

fn by_members(from: &[Field], to: &[Field]) -> Result<Step> {
    let by_name: HashMap<&str, &Field> = from.iter().map(|field| (field.name(), field)).collect();
    let member = |(old, new): (&Field, &Field)| {
        let conversion = Conversion::new(old.dtype(), new.dtype()).context(|| format!("member {:?}", new.name()))?;
        Ok(Member { from_offset: old.offset(), to_offset: new.offset(), conversion })
    };
    let pairs = to.iter().filter_map(|new| Some((*by_name.get(new.name())?, new)));
    let members = pairs.map(member).collect::<Result<Vec<_>>>()?;
    Ok(Step::Members { is_partial: members.len() < to.len(), members })
}

fn by_names(from: &DType, old: &[Variant], to: &DType, new: &[Variant]) -> Result<Step> {
    let values: HashMap<&str, i128> = new.iter().map(|variant| (variant.name(), variant.value())).collect();
    let keeps_values = old.len() == new.len() && old.iter().all(|old| values.get(old.name()) == Some(&old.value()));
    if keeps_values && from.enum_base() == to.enum_base() {
        return Ok(Step::Copy);
    }
    let mut names = Vec::new();
    for variant in old {
        if let Some(&value) = values.get(variant.name()) {
            names.push((from.enum_bytes(variant.value())?, to.enum_bytes(value)?));
        }
    }
    names.sort();
    Ok(Step::Names(names))
}

impl DType {
    /// The integer type that stores the values of an enum. Any other type is its own base.
    #[must_use]
    pub fn enum_base(&self) -> Self {
        if let Kind::Enum(int, _) = *self.kind() { Self::unchecked(self.size(), Kind::Int(int)) } else { self.clone() }
    }

    /// The bytes with which this enum or integer stores `value`.
    ///
    /// # Errors
    /// If it cannot hold that value.
    pub fn enum_bytes(&self, value: i128) -> Result<Vec<u8>> {
        let mut bytes = vec![0; self.size()];
        let converter = Converter::new(&Self::of::<i128>(), &self.enum_base(), Mode::Checked)?;
        converter.run(&value.to_ne_bytes(), &mut bytes, 1, &mut Default::default())?;
        Ok(bytes)
    }
}
