//! Decodes a datatype, and refuses those whose parts do not fit their size.

use std::collections::HashSet;

use array_core::internal::{bail, ensure};
use array_core::{Limit, Limits, Result};

use super::*;
use crate::message::{MAX_RANK, until_nul};
use crate::{Decoder, bytes_to_hold};

/// The eight bytes that start every datatype, and how deep it lies.
#[derive(Clone, Copy)]
struct Head<'a> {
    version: u8,
    flags: u32,
    size: u32,
    depth: u64,
    limits: &'a Limits,
}

impl Datatype {
    pub fn decode(d: &mut Decoder, limits: &Limits) -> Result<Self> {
        decode_at(d, limits, 0)
    }
}

fn decode_at(d: &mut Decoder, limits: &Limits, depth: u64) -> Result<Datatype> {
    limits.check(Limit::TypeDepth, depth)?;
    let word = d.u32()?;
    let size = d.u32()?;
    let head = Head { version: word as u8 >> 4, flags: word >> 8, size, depth, limits };
    ensure!((1..=5).contains(&head.version), Unsupported, "datatype version {} is unknown", head.version);
    ensure!(size != 0, Corrupt, "a datatype has no size");
    let class = match word as u8 & 0x0f {
        INTEGER => Class::Integer { bits: head.integer_bits(d)?, signed: head.flag(3) },
        FLOAT => Class::Float(head.float(d)?),
        TIME => Class::Time { big_endian: head.flag(0), precision: d.u16()? },
        STRING => Class::String(text(head.flags)?),
        BITFIELD => Class::Bitfield(head.integer_bits(d)?),
        OPAQUE => Class::Opaque { tag: until_nul(d.bytes(head.flags as usize & 0xff)?).to_vec() },
        COMPOUND => head.compound(d)?,
        REFERENCE => Class::Reference(head.reference()?),
        ENUM => head.enumeration(d)?,
        VARIABLE_LENGTH => head.variable_length(d)?,
        ARRAY => head.array(d)?,
        COMPLEX => head.complex(d)?,
        class => bail!(Unsupported, "datatype class {class} is unknown"),
    };
    Ok(Datatype { version: head.version, size, class })
}

fn text(flags: u32) -> Result<Text> {
    let padding = match flags & 0x0f {
        0 => Padding::NullTerminated,
        1 => Padding::Nulls,
        2 => Padding::Spaces,
        other => bail!(Unsupported, "string padding {other} is unknown"),
    };
    let charset = flags >> 4 & 0x0f;
    ensure!(charset <= 1, Unsupported, "character set {charset} is unknown");
    Ok(Text { padding, is_utf8: charset == 1 })
}

/// The size of an array of `base`.
fn array_size(shape: &[u32], base: &Datatype) -> Result<u32> {
    match shape.iter().try_fold(base.size, |size, &extent| size.checked_mul(extent)) {
        Some(size @ 1..) => Ok(size),
        _ => bail!(Corrupt, "an array type cannot have the shape {shape:?}"),
    }
}

impl Head<'_> {
    fn flag(self, bit: u32) -> bool {
        self.flags >> bit & 1 != 0
    }

    fn child(self, d: &mut Decoder) -> Result<Datatype> {
        decode_at(d, self.limits, self.depth + 1)
    }

    fn name(self, d: &mut Decoder) -> Result<Vec<u8>> {
        let name = d.c_string()?;
        if self.version < 3 {
            d.skip(7 - name.len() % 8)?;
        }
        Ok(name.to_vec())
    }

    fn check_field(self, what: &str, position: u16, size: u16) -> Result<()> {
        ensure!(
            size != 0 && u64::from(position) + u64::from(size) <= 8 * u64::from(self.size),
            Corrupt,
            "{what} of {size} bits at bit {position} does not fit {} bytes",
            self.size
        );
        Ok(())
    }

    fn bits(self, d: &mut Decoder) -> Result<Bits> {
        let padding = [self.flag(1), self.flag(2)];
        Ok(Bits { big_endian: self.flag(0), offset: d.u16()?, precision: d.u16()?, padding })
    }

    fn integer_bits(self, d: &mut Decoder) -> Result<Bits> {
        let bits = self.bits(d)?;
        self.check_field("a number", bits.offset, bits.precision)?;
        Ok(bits)
    }

    fn float(self, d: &mut Decoder) -> Result<Float> {
        let float = Float {
            bits: self.bits(d)?,
            vax_order: self.version >= 3 && self.flag(6),
            internal_padding: self.flag(3),
            normalization: match self.flags >> 4 & 3 {
                0 => Normalization::None,
                1 => Normalization::LeadingBitSet,
                2 => Normalization::LeadingBitImplied,
                _ => bail!(Corrupt, "a float's normalization is unknown"),
            },
            sign_position: (self.flags >> 8) as u8,
            exponent_position: d.u8()?,
            exponent_size: d.u8()?,
            mantissa_position: d.u8()?,
            mantissa_size: d.u8()?,
            exponent_bias: d.u32()?,
        };
        ensure!(!float.vax_order || float.bits.big_endian, Corrupt, "a float's byte order is unknown");
        self.check_field("a sign", float.sign_position.into(), 1)?;
        self.check_field("an exponent", float.exponent_position.into(), float.exponent_size.into())?;
        self.check_field("a mantissa", float.mantissa_position.into(), float.mantissa_size.into())?;
        Ok(float)
    }

    fn compound(self, d: &mut Decoder) -> Result<Class> {
        let members = d.repeat((self.flags & 0xffff).into(), |d| self.member(d))?;
        let mut names = HashSet::new();
        let mut by_offset: Vec<&Member> = members.iter().collect();
        by_offset.sort_by_key(|member| member.offset);
        let mut end = 0;
        for member in by_offset {
            let name = member.name.escape_ascii();
            ensure!(names.insert(&member.name), Corrupt, "two members are named \"{name}\"");
            ensure!(end <= u64::from(member.offset), Corrupt, "the member \"{name}\" overlaps another");
            end = u64::from(member.offset) + u64::from(member.datatype.size);
            ensure!(end <= self.size.into(), Corrupt, "the member \"{name}\" reaches past its compound");
        }
        Ok(Class::Compound(members))
    }

    fn member(self, d: &mut Decoder) -> Result<Member> {
        let name = self.name(d)?;
        let offset = d.uint(if self.version < 3 { 4 } else { bytes_to_hold(self.size.into()) })? as u32;
        let mut shape = Vec::new();
        if self.version == 1 {
            let rank = d.u8()?;
            ensure!(rank <= 4, Corrupt, "a member cannot have {rank} dimensions");
            d.skip(11)?;
            shape = d.repeat(rank.into(), Decoder::u32)?;
            d.skip(4 * usize::from(4 - rank))?;
        }
        let mut datatype = self.child(d)?;
        if !shape.is_empty() {
            let size = array_size(&shape, &datatype)?;
            datatype = Datatype { version: 1, size, class: Class::Array { shape, base: datatype.into() } };
        }
        Ok(Member { name, offset, datatype })
    }

    fn reference(self) -> Result<ReferenceKind> {
        Ok(match (self.flags & 0x0f, self.flags >> 4 & 0x0f) {
            (0, _) => ReferenceKind::OldObject,
            (1, _) => ReferenceKind::OldRegion,
            (2, 1) => ReferenceKind::Object,
            (3, 1) => ReferenceKind::Region,
            (4, 1) => ReferenceKind::Attribute,
            (kind, version) => bail!(Unsupported, "reference type {kind} of version {version} is unknown"),
        })
    }

    fn enumeration(self, d: &mut Decoder) -> Result<Class> {
        let base = self.child(d)?;
        ensure!(base.size == self.size, Corrupt, "an enum and its base type differ in size");
        let names = d.repeat((self.flags & 0xffff).into(), |d| self.name(d))?;
        let values = d.bytes(names.len().saturating_mul(self.size as usize))?.to_vec();
        Ok(Class::Enum { base: base.into(), names, values })
    }

    fn variable_length(self, d: &mut Decoder) -> Result<Class> {
        let base = self.child(d)?.into();
        Ok(match self.flags & 0x0f {
            0 => Class::Sequence(base),
            1 => Class::VarString { text: text(self.flags >> 4)?, base },
            kind => bail!(Corrupt, "variable-length type {kind} is unknown"),
        })
    }

    fn array(self, d: &mut Decoder) -> Result<Class> {
        let rank = usize::from(d.u8()?);
        ensure!(rank <= MAX_RANK, Corrupt, "an array type cannot have {rank} dimensions");
        // Before version 3 there are reserved bytes, and permutation indices that nothing has used.
        let is_old = usize::from(self.version < 3);
        d.skip(3 * is_old)?;
        let shape = d.repeat(rank as u64, Decoder::u32)?;
        d.skip(4 * rank * is_old)?;
        let base = self.child(d)?;
        ensure!(array_size(&shape, &base)? == self.size, Corrupt, "an array type's size disagrees with its shape");
        Ok(Class::Array { shape, base: base.into() })
    }

    fn complex(self, d: &mut Decoder) -> Result<Class> {
        ensure!(self.flags == 1, Unsupported, "complex numbers that are not two like parts in rectangular form");
        let base = self.child(d)?;
        ensure!(array_size(&[2], &base)? == self.size, Corrupt, "a complex type is not twice the size of its parts");
        Ok(Class::Complex(base.into()))
    }
}
