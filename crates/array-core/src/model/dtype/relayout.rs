//! New types from old: another byte order, or other leaves in the same tree of records and arrays.

use std::sync::Arc;

use super::{ByteOrder, DType, Encoding, Field, FloatType, Kind, StringType, VARIABLE_SLOT, match_by_position};
use crate::model::Result;

impl DType {
    /// The same type with every number in byte order `order`. [`ByteOrder::Vax`] changes nothing.
    #[must_use]
    pub fn with_order(&self, order: ByteOrder) -> Self {
        let kind = match &self.kind {
            kind if order == ByteOrder::Vax => kind.clone(),
            Kind::Int(int) => Kind::Int(int.with_order(order)),
            Kind::Bitfield(int) => Kind::Bitfield(int.with_order(order)),
            Kind::Time(int) => Kind::Time(int.with_order(order)),
            Kind::Enum(int, variants) => Kind::Enum(int.with_order(order), variants.clone()),
            Kind::DateTime(int, unit) => Kind::DateTime(int.with_order(order), *unit),
            Kind::TimeDelta(int, unit) => Kind::TimeDelta(int.with_order(order), *unit),
            Kind::Float(float) => Kind::Float(FloatType::new(float.format(), order)),
            Kind::Complex(part) => Kind::Complex(FloatType::new(part.format(), order)),
            Kind::String(text) if text.encoding().unit_size() > 1 => {
                Kind::String(StringType::new(Encoding::Utf32(order), text.padding()))
            }
            Kind::Record(fields) => Kind::Record(
                fields.iter().map(|field| Field { dtype: field.dtype.with_order(order), ..field.clone() }).collect(),
            ),
            Kind::Array(base, shape) => Kind::Array(Arc::new(base.with_order(order)), shape.clone()),
            Kind::Sequence(base) => Kind::Sequence(Arc::new(base.with_order(order))),
            kind => kind.clone(),
        };
        Self::unchecked(self.size, kind)
    }

    /// Replaces every type that is no record or array, depth first. A record keeps its layout unless a member changes
    /// in size; then it is packed.
    #[doc(hidden)]
    pub fn map_leaves(&self, replace: &mut dyn FnMut(&DType) -> Result<DType>) -> Result<Self> {
        match &self.kind {
            Kind::Record(old) => {
                let with_new_type =
                    |field: &Field| Ok(Field { dtype: field.dtype.map_leaves(replace)?, ..field.clone() });
                let new = old.iter().map(with_new_type).collect::<Result<Vec<_>>>()?;
                if old.iter().zip(&new).all(|(old, new)| old.dtype.size == new.dtype.size) {
                    Ok(Self::unchecked(self.size, Kind::Record(new.into())))
                } else {
                    Self::packed(new)
                }
            }
            Kind::Array(base, shape) => Self::array(base.map_leaves(replace)?, &shape[..]),
            _ => replace(self),
        }
    }

    /// The same type with pointers as wide as in an HDF5 file with 8-byte addresses.
    #[doc(hidden)]
    pub fn with_standard_pointers(&self) -> Result<Self> {
        self.map_leaves(&mut |leaf| match &leaf.kind {
            Kind::VarString(_) => Ok(Self::unchecked(VARIABLE_SLOT, leaf.kind.clone())),
            Kind::Sequence(base) => Ok(Self::sequence(base.with_standard_pointers()?)),
            Kind::Reference(kind) => Ok(Self::reference(*kind)),
            _ => Ok(leaf.clone()),
        })
    }

    /// This type without the record members that `wanted` has no use for.
    pub(crate) fn projected(&self, wanted: &DType) -> Result<Self> {
        match (&self.kind, &wanted.kind) {
            (Kind::Record(stored), Kind::Record(wanted)) if !match_by_position(wanted, stored) => {
                let keep = |(stored, wanted): (&Field, &Field)| {
                    Ok(Field::new(&stored.name, 0, stored.dtype.projected(&wanted.dtype)?))
                };
                let pairs = wanted.iter().filter_map(|wanted| Some((self.field(&wanted.name).ok()?, wanted)));
                Self::packed(pairs.map(keep).collect::<Result<Vec<_>>>()?)
            }
            _ => Ok(self.clone()),
        }
    }
}
